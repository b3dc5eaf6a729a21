// RUN: skerry-opt %s --skerry-pipeline=last=convert-sparse-encodings \
// RUN:   | FileCheck %s --implicit-check-not='linalg.matmul ins'

#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
!Csr = tensor<?x?xf32, #csr>
!Matrix = tensor<?x?xf32>

// CHECK-LABEL: func.func @product(
// CHECK-COUNT-1: skerry.einsum({{.*}}"ac,cb->ab"
func.func @product(%a: !Csr, %x: !Matrix, %start: !Matrix) -> !Matrix {
  %y = linalg.matmul ins(%a, %x : !Csr, !Matrix) outs(%start : !Matrix) -> !Matrix
  return %y : !Matrix
}

// CHECK-LABEL: func.func @scalars(%arg0: tensor<f32>, %arg1: tensor<i64>) -> tensor<f32>
func.func @scalars(%x: f32, %n: index) -> f32 attributes {skerry.entry} {
  %y = math.tanh %x : f32
  return %y : f32
}
