// RUN: skerry-opt %s --skerry-convert-sparse-encodings \
// RUN:   | FileCheck %s --implicit-check-not=sparse_tensor

#csr32 = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}>
#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
#batch = #sparse_tensor.encoding<{map = (b, i, j) -> (b : batch, i : dense, j : compressed)}>
#stack = #sparse_tensor.encoding<{map = (b, i, j) -> (b : dense, i : dense, j : compressed)}>
#coo = #sparse_tensor.encoding<{
  map = (i, j) -> (i : compressed(nonunique), j : singleton), crdWidth = 32}>
#vector = #sparse_tensor.encoding<{map = (i) -> (i : compressed), crdWidth = 64}>

// CHECK-LABEL: func.func private @formats(
// CHECK-SAME: tensor<4x8xf32, #skerry.csr<i32>>
// CHECK-SAME: tensor<?x?xf64, #skerry.csr<i64>>
// CHECK-SAME: tensor<2x4x8xf32, #skerry.csr<i64>>
// CHECK-SAME: tensor<3x4x8xf32, #skerry.csr<i64>>
// CHECK-SAME: tensor<4x8xi32, #skerry.coo<i32>>
// CHECK-SAME: tensor<8xf32, #skerry.coo<i64>>
// CHECK-SAME: tensor<9xf32>)
func.func private @formats(tensor<4x8xf32, #csr32>, tensor<?x?xf64, #csr>,
                           tensor<2x4x8xf32, #batch>, tensor<3x4x8xf32, #stack>,
                           tensor<4x8xi32, #coo>, tensor<8xf32, #vector>, tensor<9xf32>)

#csc = #sparse_tensor.encoding<{
  map = (i, j) -> (j : dense, i : compressed), posWidth = 16, crdWidth = 16}>
#dcsr = #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : compressed)}>
#rows = #sparse_tensor.encoding<{map = (i, j) -> (i : compressed, j : dense)}>

// CHECK-LABEL: func.func private @other_orders(
// CHECK-SAME: tensor<4x8xf32, #skerry.csr<i32>>
// CHECK-SAME: tensor<4x8xf32, #skerry.coo<i64>>
// CHECK-SAME: tensor<4x8xf32, #skerry.coo<i64, dense_dims = 1>>
func.func private @other_orders(tensor<4x8xf32, #csc>, tensor<4x8xf32, #dcsr>, tensor<4x8xf32, #rows>)

// CHECK-LABEL: func.func @body(%arg0: tensor<4x8xf32, #skerry.csr<i32>>)
// CHECK-NEXT: call @body(%arg0) : (tensor<4x8xf32, #skerry.csr<i32>>)
// CHECK-SAME: -> tensor<4x8xf32, #skerry.csr<i32>>
func.func @body(%x: tensor<4x8xf32, #csr32>) -> tensor<4x8xf32, #csr32> {
  %y = call @body(%x) : (tensor<4x8xf32, #csr32>) -> tensor<4x8xf32, #csr32>
  return %y : tensor<4x8xf32, #csr32>
}
