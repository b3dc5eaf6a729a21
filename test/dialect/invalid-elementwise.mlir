// RUN: skerry-opt %s --split-input-file --verify-diagnostics

// Elementwise ops, losses and their gradient ops on the wrong types.

func.func @integers(%x: tensor<4xi32>) {
  // expected-error @below {{must be a Skerry tensor of floats or complex numbers}}
  skerry.sin(%x) : tensor<4xi32>
  return
}

// -----

func.func @complex_numbers(%x: tensor<4xcomplex<f32>>) {
  // expected-error @below {{must be a Skerry tensor of floats}}
  skerry.relu(%x) : tensor<4xcomplex<f32>>
  return
}

// -----

func.func @booleans(%x: tensor<4xi1>) {
  // expected-error @below {{must be a Skerry tensor of numbers}}
  skerry.add(%x, %x) : tensor<4xi1>
  return
}

// -----

func.func @unsupported_element(%x: tensor<4xi24>) {
  // expected-error @below {{must be a Skerry tensor}}
  skerry.square(%x) : tensor<4xi24>
  return
}

// -----

func.func @unranked(%x: tensor<*xf32>) {
  // expected-error @below {{must be a Skerry tensor}}
  skerry.sin(%x) : tensor<*xf32>
  return
}

// -----

func.func @rank_ten(%x: tensor<1x1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @below {{must be a Skerry tensor}}
  skerry.sin(%x) : tensor<1x1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @foreign_encoding(%x: tensor<4xf32, "other">) {
  // expected-error @below {{must be a Skerry tensor}}
  skerry.sin(%x) : tensor<4xf32, "other">
  return
}

// -----

func.func @result_shape(%x: tensor<4xf32>) {
  // expected-error @below {{gives 'tensor<4xf32>', but its type says 'tensor<5xf32>'}}
  skerry.sin(%x) : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @result_element(%x: tensor<4xcomplex<f32>>) {
  // expected-error @below {{gives 'tensor<4xf32>', but its type says}}
  skerry.abs(%x) : tensor<4xcomplex<f32>>
  return
}

// -----

func.func @result_format(%x: tensor<4x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{but its type says 'tensor<4x8xf32>'}}
  skerry.sin(%x) : (tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<4x8xf32>
  return
}

// -----

func.func @two_element_types(%x: tensor<4xf32>, %y: tensor<4xf64>) {
  // expected-error @below {{one element type, but got 'f32' and 'f64'; use skerry.cast}}
  skerry.add(%x, %y) : (tensor<4xf32>, tensor<4xf64>) -> tensor<4xf64>
  return
}

// -----

func.func @no_broadcast(%x: tensor<4x8xf32>, %y: tensor<4xf32>) {
  // expected-error @below {{cannot broadcast 'tensor<4x8xf32>' and 'tensor<4xf32>' together}}
  skerry.add(%x, %y) : (tensor<4x8xf32>, tensor<4xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @two_encodings(
    %x: tensor<4x8xf32, #skerry.csr<i32>>,
    %y: tensor<4x8xf32, #skerry.coo<i64>>) {
  // expected-error @below {{needs sparse operands of one encoding}}
  skerry.add(%x, %y)
      : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<4x8xf32, #skerry.coo<i64>>)
      -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @sparse_never_stretches(
    %x: tensor<4x8xf32, #skerry.csr<i32>>,
    %y: tensor<1x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{needs operands of one shape}}
  skerry.mul(%x, %y)
      : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<1x8xf32, #skerry.csr<i32>>)
      -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @sparse_plus_dense(%x: tensor<4x8xf32, #skerry.csr<i32>>, %y: tensor<4x8xf32>) {
  // expected-error @below {{use skerry.to_dense on the sparse operand}}
  skerry.add(%x, %y) : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @dense_over_sparse(%x: tensor<4x8xf32>, %y: tensor<4x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{use skerry.to_dense on the sparse operand}}
  skerry.div(%x, %y)
      : (tensor<4x8xf32>, tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @dense_larger_than_sparse(%x: tensor<4x8xf32, #skerry.csr<i32>>, %y: tensor<2x4x8xf32>) {
  // expected-error @below {{cannot broadcast 'tensor<2x4x8xf32>' to}}
  skerry.mul(%x, %y)
      : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<2x4x8xf32>) -> tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @sparse_maximum(%x: tensor<4x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{must be a Skerry dense tensor of floats or integers}}
  skerry.maximum(%x, %x) : tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @complex_order(%x: tensor<4xcomplex<f32>>) {
  // expected-error @below {{cannot order complex numbers by "lt"}}
  skerry.compare(%x, %x, predicate = "lt")
      : (tensor<4xcomplex<f32>>, tensor<4xcomplex<f32>>) -> tensor<4xi1>
  return
}

// -----

func.func @float_condition(%x: tensor<4xf32>) {
  // expected-error @below {{operand #0 must be a Skerry dense tensor of i1}}
  skerry.select(%x, %x, %x) : tensor<4xf32>
  return
}

// -----

func.func @condition_shape(%c: tensor<3xi1>, %x: tensor<4xf32>) {
  // expected-error @below {{cannot broadcast}}
  skerry.select(%c, %x, %x) : (tensor<3xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @half_parts(%x: tensor<4xf16>) {
  // expected-error @below {{dense tensor of f32 or f64}}
  skerry.complex(%x, %x) : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xcomplex<f32>>
  return
}

// -----

func.func @cast_format(%x: tensor<4x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{cannot change the format}}
  skerry.cast(%x) : (tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<4x8xf32, #skerry.coo<i64>>
  return
}

// -----

func.func @cast_blocks(%x: tensor<4x8xf32, #skerry.coo<i64, dense_dims = 1>>) {
  // expected-error @below {{cannot change the format}}
  skerry.cast(%x)
      : (tensor<4x8xf32, #skerry.coo<i64, dense_dims = 1>>) -> tensor<4x8xf32, #skerry.coo<i64>>
  return
}

// -----

func.func @cast_shape(%x: tensor<4xf32>) {
  // expected-error @below {{cannot change the shape}}
  skerry.cast(%x) : (tensor<4xf32>) -> tensor<5xf64>
  return
}

// -----

func.func @gradient_shape(%x: tensor<4xf32>, %g: tensor<1xf32>) {
  // expected-error @below {{needs a gradient of shape [4], but got 'tensor<1xf32>'}}
  skerry.sin_grad(%x, %g) : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @gradient_element(%x: tensor<4xcomplex<f32>>) {
  // expected-error @below {{needs a gradient of element type 'f32'}}
  skerry.abs_grad(%x, %x) : tensor<4xcomplex<f32>>
  return
}

// -----

func.func @cast_gradient_shape(%x: tensor<4xf32>, %g: tensor<5xf64>) {
  // expected-error @below {{needs a gradient of shape [4]}}
  skerry.cast_grad(%x, %g) : (tensor<4xf32>, tensor<5xf64>) -> tensor<4xf32>
  return
}

// -----

func.func @loss_never_stretches(%p: tensor<4xf32>, %y: tensor<1xf32>) {
  // expected-error @below {{needs operands of one shape}}
  skerry.log_loss(%p, %y) : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @sparse_loss(%x: tensor<4x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{must be a Skerry dense tensor of floats}}
  skerry.hinge_loss(%x, %x) : tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @norm_gradient_rank(%x: tensor<4xf32>, %g: tensor<1xf32>) {
  // expected-error @below {{needs a gradient of shape []}}
  skerry.l1_norm_grad(%x, %g) : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  return
}
