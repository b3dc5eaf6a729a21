// RUN: skerry-opt %s --skerry-pipeline=last=convert-sparse-encodings --split-input-file --verify-diagnostics

#format = #sparse_tensor.encoding<{
  map = (i, j) -> (i floordiv 2 : dense, j floordiv 2 : compressed, i mod 2 : dense, j mod 2 : dense)}>
// expected-error @below {{Skerry has no format for #sparse_tensor.encoding}}
func.func @blocks(%x: tensor<4x8xf32, #format>) {
  return
}

// -----

func.func @unknown(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @below {{'math.ctlz' op is not an op that Skerry can compile}}
  %y = math.ctlz %x : tensor<4xi32>
  return %y : tensor<4xi32>
}

// -----

func.func @element(%x: tensor<4xf32>) {
  // expected-error @below {{'arith.extf' op has the type 'tensor<4xf80>', which Skerry lacks}}
  %y = arith.extf %x : tensor<4xf32> to tensor<4xf80>
  return
}

// -----

func.func @recurrence(%x: tensor<4xf32>, %start: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{must combine each result with one term}}
  %y = linalg.reduce ins(%x : tensor<4xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%cell: f32, %total: f32) {
      %next = math.powf %total, %cell : f32
      linalg.yield %next : f32
    }
  return %y : tensor<f32>
}
