// RUN: skerry-opt %s --split-input-file --verify-diagnostics

// Sparse construction and products on the wrong types.

func.func @to_sparse_shape(%x: tensor<8x4xf32>) {
  // expected-error @below {{cannot change the shape or the element type}}
  skerry.to_sparse(%x) : (tensor<8x4xf32>) -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @to_sparse_element(%x: tensor<4x8xf64>) {
  // expected-error @below {{cannot change the shape or the element type}}
  skerry.to_sparse(%x) : (tensor<4x8xf64>) -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @to_sparse_dense_result(%x: tensor<4x8xf32>) {
  // expected-error @below {{result #0 must be a Skerry sparse tensor}}
  skerry.to_sparse(%x) : tensor<4x8xf32>
  return
}

// -----

func.func @values_of_dense(%x: tensor<?xf32>) {
  // expected-error @below {{operand #0 must be a Skerry sparse tensor}}
  skerry.values(%x) : tensor<?xf32>
  return
}

// -----

func.func @values_without_blocks(
    %x: tensor<4x8xf32, #skerry.coo<i64, dense_dims = 1>>,
    %v: tensor<?xf32>) {
  // expected-error @below {{needs values of shape [?, 8]}}
  skerry.with_values(%x, %v)
      : (tensor<4x8xf32, #skerry.coo<i64, dense_dims = 1>>, tensor<?xf32>)
      -> tensor<4x8xf32, #skerry.coo<i64, dense_dims = 1>>
  return
}

// -----

func.func @from_coo_element(%i: tensor<2x5xi64>, %v: tensor<5xf64>) {
  // expected-error @below {{needs values of type 'tensor<?xf32>'}}
  skerry.from_coo(%i, %v) : (tensor<2x5xi64>, tensor<5xf64>) -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @from_coo_axes(%i: tensor<5x2xi64>, %v: tensor<5xf32>) {
  // expected-error @below {{needs indices of type 'tensor<2x5xi64>'}}
  skerry.from_coo(%i, %v) : (tensor<5x2xi64>, tensor<5xf32>) -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @from_coo_count(%i: tensor<2x4xi32>, %v: tensor<5xf32>) {
  // expected-error @below {{needs indices of type 'tensor<2x5xi32>'}}
  skerry.from_coo(%i, %v) : (tensor<2x4xi32>, tensor<5xf32>) -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @from_coo_extent(%i: tensor<2x5xi64>, %v: tensor<5xf32>, %n: index) {
  // expected-error @below {{needs an extent for each of the 2 dynamic axes}}
  skerry.from_coo(%i, %v, %n)
      : (tensor<2x5xi64>, tensor<5xf32>, index) -> tensor<?x?xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @mask_shape(%x: tensor<8xf32>, %m: tensor<4x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{needs operands of one shape}}
  skerry.mask_as(%x, %m)
      : (tensor<8xf32>, tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @integer_product(%x: tensor<4x4xi32>) {
  // expected-error @below {{tensor of floats or complex numbers}}
  skerry.matmul(%x, %x) : tensor<4x4xi32>
  return
}

// -----

func.func @product_elements(%a: tensor<4x8xf32>, %b: tensor<8xf64>) {
  // expected-error @below {{needs operands of one element type}}
  skerry.matmul(%a, %b) : (tensor<4x8xf32>, tensor<8xf64>) -> tensor<4xf32>
  return
}

// -----

func.func @two_sparse_factors(%a: tensor<4x4xf32, #skerry.csr<i32>>) {
  // expected-error @below {{gives 'tensor<4x4xf32, #skerry.csr<i32>>', but its type says 'tensor<4x4xf32>'}}
  skerry.matmul(%a, %a)
      : (tensor<4x4xf32, #skerry.csr<i32>>, tensor<4x4xf32, #skerry.csr<i32>>) -> tensor<4x4xf32>
  return
}

// -----

func.func @vector_on_the_left(%a: tensor<4xf32>, %b: tensor<4x8xf32>) {
  // expected-error @below {{needs two matrices, two batches or a vector on the right}}
  skerry.matmul(%a, %b) : (tensor<4xf32>, tensor<4x8xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @batch_by_matrix(%a: tensor<2x4x4xf32>, %b: tensor<4x4xf32>) {
  // expected-error @below {{needs two matrices, two batches or a vector on the right}}
  skerry.matmul(%a, %b) : (tensor<2x4x4xf32>, tensor<4x4xf32>) -> tensor<2x4x4xf32>
  return
}

// -----

func.func @inner_extents(%a: tensor<4x8xf32>) {
  // expected-error @below {{cannot multiply 'tensor<4x8xf32>' by 'tensor<4x8xf32>'}}
  skerry.matmul(%a, %a) : tensor<4x8xf32>
  return
}

// -----

func.func @batch_sizes(%a: tensor<2x4x4xf32>, %b: tensor<1x4x4xf32>) {
  // expected-error @below {{cannot multiply}}
  skerry.matmul(%a, %b) : (tensor<2x4x4xf32>, tensor<1x4x4xf32>) -> tensor<2x4x4xf32>
  return
}

// -----

func.func @masked_vector(
    %a: tensor<4x8xf32>,
    %b: tensor<8xf32>,
    %m: tensor<4xf32, #skerry.coo<i64>>) {
  // expected-error @below {{needs operands of one rank}}
  skerry.masked_matmul(%a, %b, %m)
      : (tensor<4x8xf32>, tensor<8xf32>, tensor<4xf32, #skerry.coo<i64>>)
      -> tensor<4xf32, #skerry.coo<i64>>
  return
}

// -----

func.func @masked_shape(%a: tensor<4x4xf32>, %m: tensor<4x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{needs a mask of shape [4, 4]}}
  skerry.masked_matmul(%a, %a, %m)
      : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x8xf32, #skerry.csr<i32>>)
      -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @scalar_softmax(%x: tensor<f32>) {
  // expected-error @below {{needs an operand of rank 1 or more}}
  skerry.softmax(%x) : tensor<f32>
  return
}
