// RUN: skerry-opt %s --skerry-decompose --skerry-simplify | FileCheck %s \
// RUN:   --implicit-check-not=skp.transpose

!Matrix = tensor<?x?xf32>
!Vector = tensor<?xf32>

// CHECK-LABEL: func.func @contract_in_place(
// CHECK: skp.contract %arg0 [2, 0], %arg1 [1, 2]
func.func @contract_in_place(%a: !Matrix, %b: !Matrix) -> !Matrix {
  %at = skerry.transpose(%a, perm = [1, 0]) : !Matrix
  %bt = skerry.transpose(%b, perm = [1, 0]) : !Matrix
  %r = skerry.matmul(%at, %bt) : !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: func.func @transpose_contraction(
// CHECK: skp.contract %arg0 [1, 2], %arg1 [2, 0]
func.func @transpose_contraction(%a: !Matrix, %b: !Matrix) -> !Matrix {
  %product = skerry.matmul(%a, %b) : !Matrix
  %r = skerry.transpose(%product, perm = [1, 0]) : !Matrix
  return %r : !Matrix
}

// x[:, i]
// CHECK-LABEL: func.func @gather_in_place(
// CHECK: skp.gather %arg0[{{.*}}] along [1]
func.func @gather_in_place(%x: !Matrix, %columns: tensor<?xi64>) -> !Matrix {
  %t = skerry.transpose(%x, perm = [1, 0]) : !Matrix
  %rows = skerry.index(%t, %columns) : (!Matrix, tensor<?xi64>) -> !Matrix
  %r = skerry.transpose(%rows, perm = [1, 0]) : !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: func.func @scatter_in_place(
// CHECK: skp.scatter sum {{.*}} along [1]
func.func @scatter_in_place(%v: !Vector, %column: tensor<i64>) -> tensor<8x4xf32> {
  %zeros = skerry.constant(value = 0) : tensor<4x8xf32>
  %t = skerry.index_put(%zeros, %v, %column, accumulate = true)
      : (tensor<4x8xf32>, !Vector, tensor<i64>) -> tensor<4x8xf32>
  %r = skerry.transpose(%t, perm = [1, 0]) : (tensor<4x8xf32>) -> tensor<8x4xf32>
  return %r : tensor<8x4xf32>
}
