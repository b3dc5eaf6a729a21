// RUN: skerry-opt %s --split-input-file --verify-diagnostics

// Indices and values that do not fit.

func.func @float_index(%x: tensor<4xf32>) {
  // expected-error @below {{dense tensor of i1, i32 or i64}}
  skerry.index(%x, %x) : tensor<4xf32>
  return
}

// -----

func.func @too_many(%x: tensor<4xf32>, %i: tensor<2xi32>) {
  // expected-error @below {{has too many indices for 'tensor<4xf32>'}}
  skerry.index(%x, %i, %i) : (tensor<4xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @mask_of_too_many_axes(%x: tensor<4xf32>, %m: tensor<4x1xi1>) {
  // expected-error @below {{has too many indices}}
  skerry.index(%x, %m) : (tensor<4xf32>, tensor<4x1xi1>) -> tensor<?xf32>
  return
}

// -----

func.func @scalar_mask(%x: tensor<4xf32>, %m: tensor<i1>) {
  // expected-error @below {{needs masks of rank 1 or more}}
  skerry.index(%x, %m) : (tensor<4xf32>, tensor<i1>) -> tensor<?x4xf32>
  return
}

// -----

func.func @mask_shape(%x: tensor<4x8xf32>, %m: tensor<8xi1>) {
  // expected-error @below {{needs a mask of shape [4], but got 'tensor<8xi1>'}}
  skerry.index(%x, %m) : (tensor<4x8xf32>, tensor<8xi1>) -> tensor<?x8xf32>
  return
}

// -----

func.func @indices_disagree(%x: tensor<4x8xf32>, %i: tensor<2xi32>, %j: tensor<3xi64>) {
  // expected-error @below {{cannot broadcast the index 'tensor<3xi64>' with shape [2]}}
  skerry.index(%x, %i, %j) : (tensor<4x8xf32>, tensor<2xi32>, tensor<3xi64>) -> tensor<?xf32>
  return
}

// -----

func.func @rank_ten(%x: tensor<4x8xf32>, %i: tensor<1x1x1x1x1x1x1x1x1xi32>) {
  // expected-error @below {{would give rank 10}}
  skerry.index(%x, %i) : (tensor<4x8xf32>, tensor<1x1x1x1x1x1x1x1x1xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @value_shape(%x: tensor<4x8xf32>, %v: tensor<3x8xf32>, %i: tensor<2xi32>) {
  // expected-error @below {{cannot broadcast the value 'tensor<3x8xf32>' to [2, 8]}}
  skerry.index_put(%x, %v, %i)
      : (tensor<4x8xf32>, tensor<3x8xf32>, tensor<2xi32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @value_element(%x: tensor<4xf32>, %v: tensor<2xf64>, %i: tensor<2xi32>) {
  // expected-error @below {{needs operands of one element type}}
  skerry.index_put(%x, %v, %i) : (tensor<4xf32>, tensor<2xf64>, tensor<2xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @gradient_shape(%x: tensor<4xf32>, %v: tensor<2xf32>, %i: tensor<2xi32>) {
  // expected-error @below {{needs a gradient of shape [4]}}
  skerry.index_put_grad(%x, %v, %v, %i)
      : (tensor<4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xi32>)
      -> (tensor<4xf32>, tensor<2xf32>)
  return
}
