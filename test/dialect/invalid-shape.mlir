// RUN: skerry-opt %s --split-input-file --verify-diagnostics

// Shape ops and sums with the wrong axes or extents.

func.func @short_perm(%x: tensor<4x4xf32>) {
  // expected-error @below {{needs 2 axes in 'perm', but got 1}}
  skerry.transpose(%x, perm = [0]) : tensor<4x4xf32>
  return
}

// -----

func.func @axis_too_large(%x: tensor<4x4xf32>) {
  // expected-error @below {{axis 2 is out of range for rank 2}}
  skerry.transpose(%x, perm = [0, 2]) : tensor<4x4xf32>
  return
}

// -----

func.func @axis_too_small(%x: tensor<4x4xf32>) {
  // expected-error @below {{axis -3 is out of range for rank 2}}
  skerry.reverse(%x, axes = [-3]) : tensor<4x4xf32>
  return
}

// -----

func.func @axis_of_a_scalar(%x: tensor<f32>) {
  // expected-error @below {{axis 0 is out of range for rank 0}}
  skerry.reduce_sum(%x, axes = [0]) : tensor<f32>
  return
}

// -----

func.func @repeated_axis(%x: tensor<4x8xf32>) {
  // expected-error @below {{axis -1 is repeated}}
  skerry.reduce_sum(%x, axes = [1, -1]) : (tensor<4x8xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @dense_axis_among_sparse(%x: tensor<4x4xf32, #skerry.coo<i64, dense_dims = 1>>) {
  // expected-error @below {{cannot move dense axis 1}}
  skerry.transpose(%x, perm = [1, 0]) : tensor<4x4xf32, #skerry.coo<i64, dense_dims = 1>>
  return
}

// -----

func.func @two_inferred(%x: tensor<?x?xf32>) {
  // expected-error @below {{can infer only one -1}}
  skerry.reshape(%x, shape = [-1, -1]) : tensor<?x?xf32>
  return
}

// -----

func.func @negative_extent(%x: tensor<?xf32>) {
  // expected-error @below {{needs extents of -1 or more in 'shape', but got -2}}
  skerry.reshape(%x, shape = [-2]) : tensor<?xf32>
  return
}

// -----

func.func @nothing_to_copy(%x: tensor<4xf32>) {
  // expected-error @below {{cannot copy the extent of axis 1}}
  skerry.reshape(%x, shape = [4, 0]) : (tensor<4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @other_count(%x: tensor<4xf32>) {
  // expected-error @below {{cannot reshape 'tensor<4xf32>' to [5]}}
  skerry.reshape(%x, shape = [5]) : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @no_divisor(%x: tensor<4xf32>) {
  // expected-error @below {{cannot reshape 'tensor<4xf32>' to [3, -1]}}
  skerry.reshape(%x, shape = [3, -1]) : (tensor<4xf32>) -> tensor<3x?xf32>
  return
}

// -----

func.func @rank_ten(%x: tensor<1xf32>) {
  // expected-error @below {{would give rank 10, but the limit is 9}}
  skerry.reshape(%x, shape = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]) : tensor<1xf32>
  return
}

// -----

func.func @csr_vector(%x: tensor<4x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{tensor must have rank 2 or 3, but has rank 1}}
  skerry.reshape(%x, shape = [32])
      : (tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<32xf32, #skerry.coo<i64>>
  return
}

// -----

func.func @other_blocks(%x: tensor<4x8xf32, #skerry.coo<i64, dense_dims = 1>>) {
  // expected-error @below {{must keep the dense axes}}
  skerry.reshape(%x, shape = [8, 4])
      : (tensor<4x8xf32, #skerry.coo<i64, dense_dims = 1>>)
      -> tensor<8x4xf32, #skerry.coo<i64, dense_dims = 1>>
  return
}

// -----

func.func @narrower_index(%x: tensor<4x8xf32, #skerry.coo<i64>>) {
  // expected-error @below {{but its type says}}
  skerry.reshape(%x, shape = [32])
      : (tensor<4x8xf32, #skerry.coo<i64>>) -> tensor<32xf32, #skerry.coo<i32>>
  return
}

// -----

func.func @reshape_gradient_count(%x: tensor<4xf32>, %g: tensor<2x3xf32>) {
  // expected-error @below {{cannot reshape 'tensor<2x3xf32>' to 'tensor<4xf32>'}}
  skerry.reshape_grad(%x, %g) : (tensor<4xf32>, tensor<2x3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @reshape_gradient_shape(%x: tensor<4xf32>) {
  // expected-error @below {{needs a gradient of shape [2, 2]}}
  skerry.reshape_grad(%x, %x, shape = [2, 2]) : tensor<4xf32>
  return
}

// -----

func.func @reshape_gradient_element(%x: tensor<4xf32>, %g: tensor<4xf64>) {
  // expected-error @below {{needs operands of one element type}}
  skerry.reshape_grad(%x, %g) : (tensor<4xf32>, tensor<4xf64>) -> tensor<4xf32>
  return
}

// -----

func.func @missing_bound(%x: tensor<?x?xf32>) {
  // expected-error @below {{needs a start and an end for each of 2 axes, but got 2 and 1}}
  skerry.slice(%x, axes = [0, 1], starts = [0, 0], ends = [1]) : tensor<?x?xf32>
  return
}

// -----

func.func @slice_gradient_shape(%x: tensor<4xf32>) {
  // expected-error @below {{needs a gradient of shape [2]}}
  skerry.slice_grad(%x, %x, axes = [0], starts = [1], ends = [3]) : tensor<4xf32>
  return
}

// -----

func.func @sparse_reverse(%x: tensor<4x8xf32, #skerry.csr<i32>>) {
  // expected-error @below {{must be a Skerry dense tensor}}
  skerry.reverse(%x, axes = [0]) : tensor<4x8xf32, #skerry.csr<i32>>
  return
}

// -----

func.func @short_padding(%x: tensor<?x?xf32>) {
  // expected-error @below {{needs 2 numbers in 'low', one per axis, but got 1}}
  skerry.pad(%x, low = [1], high = [1, 1]) : tensor<?x?xf32>
  return
}

// -----

func.func @negative_padding(%x: tensor<?xf32>) {
  // expected-error @below {{needs no negative number in 'high', but got -1}}
  skerry.pad(%x, low = [0], high = [-1]) : tensor<?xf32>
  return
}

// -----

func.func @huge_padding(%x: tensor<4xf32>) {
  // expected-error @below {{would give an extent too large for i64}}
  skerry.pad(%x, low = [9223372036854775807], high = [0]) : (tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @negative_repeats(%x: tensor<?xf32>) {
  // expected-error @below {{needs no negative number in 'repeats', but got -2}}
  skerry.broadcast(%x, repeats = [-2]) : tensor<?xf32>
  return
}

// -----

func.func @sum_shape(%x: tensor<4x8xf32>) {
  // expected-error @below {{gives 'tensor<8xf32>', but its type says 'tensor<4xf32>'}}
  skerry.reduce_sum(%x, axes = [0]) : (tensor<4x8xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @sparse_sum_of_dense(%x: tensor<4x8xf32>) {
  // expected-error @below {{gives a dense result for a dense operand}}
  skerry.reduce_sum(%x, axes = [0]) : (tensor<4x8xf32>) -> tensor<8xf32, #skerry.coo<i64>>
  return
}

// -----

func.func @sum_gradient_shape(%x: tensor<4x8xf32>, %g: tensor<8xf32>) {
  // expected-error @below {{needs a gradient of shape [1, 8]}}
  skerry.reduce_sum_grad(%x, %g, axes = [0], keep_dim = true)
      : (tensor<4x8xf32>, tensor<8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @missing_extent() {
  // expected-error @below {{needs an extent for each of the 1 dynamic axes}}
  skerry.constant(value = 1) : tensor<?x4xf32>
  return
}

// -----

func.func @sparse_constant() {
  // expected-error @below {{must be a Skerry dense tensor}}
  skerry.constant(value = 1) : tensor<4x8xf32, #skerry.csr<i32>>
  return
}
