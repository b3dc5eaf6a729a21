// RUN: skerry-opt %s --skerry-decompose --split-input-file --verify-diagnostics

func.func @foreign(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'math.floor' op is not an op that Skerry can compile}}
  %y = math.floor %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @computed_axis(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %rows = tensor.dim %x, %zero : tensor<?x?xf32>
  // expected-error @below {{needs a Skerry tensor, and a constant axis below its rank}}
  %n = tensor.dim %x, %rows : tensor<?x?xf32>
  %y = skerry.constant(%n, value = 0) : (index) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @half_number(%x: tensor<f16>) -> tensor<f16> {
  // expected-error @below {{needs a dense tensor of signed integers, i1, f32 or f64}}
  %number = tensor.extract %x[] : tensor<f16>
  %twice = arith.addf %number, %number : f16
  %y = tensor.from_elements %twice : tensor<f16>
  return %y : tensor<f16>
}

// -----

func.func @other_branch(%x: tensor<4xf32>) -> tensor<4xf32> {
  %zero = arith.constant 0 : index
  // expected-error @below {{'scf.index_switch' op is not an op that Skerry can compile}}
  %y = scf.index_switch %zero -> tensor<4xf32>
  default {
    %sin = skerry.sin(%x) : tensor<4xf32>
    scf.yield %sin : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}
