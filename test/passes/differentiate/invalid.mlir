// RUN: skerry-opt %s --skerry-differentiate --split-input-file --verify-diagnostics

func.func @itself(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{makes @itself recursive, and recursion is not supported}}
  %y = call @itself(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func @outer(%x: tensor<f32>) -> tensor<f32> {
  %y = call @inner(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

func.func private @inner(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{'skerry.grad' op makes @outer recursive}}
  %y, %dx = skerry.grad(%x, callee = @outer, wrt = [0])
      : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %dx : tensor<f32>
}

// -----

func.func private @declared(tensor<f32>) -> tensor<f32>

func.func @no_body(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{needs @declared to be a func.func with a body of one block}}
  %y = call @declared(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func private @branching(%x: tensor<f32>) -> tensor<f32> {
  cf.br ^exit
^exit:
  return %x : tensor<f32>
}

func.func @two_blocks(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{needs @branching to be a func.func with a body of one block}}
  %y, %dx = skerry.grad(%x, callee = @branching, wrt = [0])
      : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %dx : tensor<f32>
}

// -----

func.func private @foreign(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{'math.floor' op cannot be differentiated}}
  %y = math.floor %x : tensor<f32>
  return %y : tensor<f32>
}

func.func @no_grad_maker(%x: tensor<f32>) -> tensor<f32> {
  %y, %dx = skerry.grad(%x, callee = @foreign, wrt = [0])
      : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %dx : tensor<f32>
}
