// RUN: skerry-opt %s --skerry-split-sparse --split-input-file --verify-diagnostics

func.func @foreign(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'math.floor' op is not an op that Skerry can compile}}
  %y = math.floor %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @below {{'builtin.module' op is not an op that Skerry can compile}}
module @nested {}
func.func @beside_it() {
  return
}

// -----

func.func @composite(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{must go through skerry-differentiate and skerry-decompose first}}
  %y = skerry.sin_grad(%x, %x) : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @below {{@scalar has the type 'f32', but Skerry needs tensors}}
func.func @scalar(%x: f32) -> f32 {
  return %x : f32
}

// -----

// expected-error @below {{@two_blocks must have a body of one block}}
func.func @two_blocks() {
  cf.br ^exit
^exit:
  return
}

// -----

func.func @constant() {
  // expected-error @below {{must be a number or a dense tensor that Skerry supports}}
  %c = arith.constant dense<1> : tensor<4xi4>
  return
}
