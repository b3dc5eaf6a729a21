// RUN: skerry-opt %s --split-input-file --verify-diagnostics

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @no_callee(%x: tensor<4xf32>, %n: tensor<i32>) {
  // expected-error @below {{names no function: @g}}
  skerry.grad(%x, %n, callee = @g, wrt = [0])
      : (tensor<4xf32>, tensor<i32>) -> (tensor<f32>, tensor<4xf32>)
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @missing_argument(%x: tensor<4xf32>) {
  // expected-error @below {{needs 2 arguments, but has 1}}
  skerry.grad(%x, callee = @f, wrt = [0]) : (tensor<4xf32>) -> (tensor<f32>, tensor<4xf32>)
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @argument_type(%x: tensor<5xf32>, %n: tensor<i32>) {
  // expected-error @below {{needs the type 'tensor<4xf32>' for argument 0, but got 'tensor<5xf32>'}}
  skerry.grad(%x, %n, callee = @f, wrt = [0])
      : (tensor<5xf32>, tensor<i32>) -> (tensor<f32>, tensor<4xf32>)
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @past_the_end(%x: tensor<4xf32>, %n: tensor<i32>) {
  // expected-error @below {{asks for the gradient of argument 2, but there are 2}}
  skerry.grad(%x, %n, callee = @f, wrt = [2])
      : (tensor<4xf32>, tensor<i32>) -> (tensor<f32>, tensor<4xf32>)
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @negative(%x: tensor<4xf32>, %n: tensor<i32>) {
  // expected-error @below {{asks for the gradient of argument -1}}
  skerry.grad(%x, %n, callee = @f, wrt = [-1])
      : (tensor<4xf32>, tensor<i32>) -> (tensor<f32>, tensor<4xf32>)
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @twice(%x: tensor<4xf32>, %n: tensor<i32>) {
  // expected-error @below {{asks twice for the gradient of argument 0}}
  skerry.grad(%x, %n, callee = @f, wrt = [0, 0])
      : (tensor<4xf32>, tensor<i32>) -> (tensor<f32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @integers(%x: tensor<4xf32>, %n: tensor<i32>) {
  // expected-error @below {{but 'tensor<i32>' holds integers}}
  skerry.grad(%x, %n, callee = @f, wrt = [1])
      : (tensor<4xf32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @missing_result(%x: tensor<4xf32>, %n: tensor<i32>) {
  // expected-error @below {{needs 2 results, but has 1}}
  skerry.grad(%x, %n, callee = @f, wrt = [0]) : (tensor<4xf32>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @result_type(%x: tensor<4xf32>, %n: tensor<i32>) {
  // expected-error @below {{needs the type 'tensor<4xf32>' for result 1}}
  skerry.grad(%x, %n, callee = @f, wrt = [0])
      : (tensor<4xf32>, tensor<i32>) -> (tensor<f32>, tensor<4xf64>)
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @two_seeds(%x: tensor<4xf32>, %n: tensor<i32>, %g: tensor<f32>) {
  // expected-error @below {{but has 2}}
  skerry.grad(%x, %n, %g, %g, callee = @f, wrt = [0])
      : (tensor<4xf32>, tensor<i32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<4xf32>)
  return
}

// -----

func.func private @f(tensor<4xf32>, tensor<i32>) -> tensor<f32>
func.func @seed_type(%x: tensor<4xf32>, %n: tensor<i32>) {
  // expected-error @below {{needs the type 'tensor<f32>' for seed 0}}
  skerry.grad(%x, %n, %x, callee = @f, wrt = [0])
      : (tensor<4xf32>, tensor<i32>, tensor<4xf32>) -> (tensor<f32>, tensor<4xf32>)
  return
}
