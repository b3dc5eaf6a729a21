// RUN: skerry explain %s | FileCheck %s

// CHECK: @main: 1 kernel, 0 temporary buffers
func.func @main(%t: tensor<?x?x?xf32, #skerry.coo<i32>>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>)
    -> tensor<?x?xf32> {
  %y = skerry.einsum(%t, %b, %c, subscripts = "ijk,jr,kr->ir")
      : (tensor<?x?x?xf32, #skerry.coo<i32>>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
