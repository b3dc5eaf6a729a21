// RUN: skerry-opt %s --skerry-differentiate | FileCheck %s

// The grad makers of the ops that move, add and convert elements. G is the seed.

!Csr = tensor<4x8xf32, #skerry.csr<i32>>
!Coo = tensor<4x8xf32, #skerry.coo<i64>>
!Vector = tensor<4xf32>
!Matrix = tensor<4x8xf32>
!AnyVector = tensor<?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>
!Cube = tensor<?x?x?xf32>

// CHECK-LABEL: func.func @transpose(
// CHECK-DAG: %[[Y:.+]] = skerry.transpose(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.transpose_grad(%[[G]], perm = [1, 2, 0])
// CHECK: return %[[Y]], %[[DX]] :
func.func @transpose(%x: !Cube) -> (!Cube, !Cube) {
  %out, %dx = skerry.grad(%x, callee = @transpose_forward, wrt = [0]) : (!Cube) -> (!Cube, !Cube)
  return %out, %dx : !Cube, !Cube
}
func.func private @transpose_forward(%x: !Cube) -> !Cube {
  %r = skerry.transpose(%x, perm = [1, 2, 0]) : !Cube
  return %r : !Cube
}

// transpose_grad keeps its operand's pattern, so that must be the result's.
// CHECK-LABEL: func.func @sparse_transpose(
// CHECK-DAG: %[[Y:.+]] = skerry.transpose(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[S:.+]] = skerry.mask_as(%[[G]], %[[Y]])
// CHECK-DAG: %[[DX:.+]] = skerry.transpose_grad(%[[S]], perm = [1, 0])
// CHECK: return %[[Y]], %[[DX]] :
func.func @sparse_transpose(%x: !AnyCsr) -> (!AnyCsr, !AnyCsr) {
  %out, %dx = skerry.grad(%x, callee = @sparse_transpose_forward, wrt = [0])
      : (!AnyCsr) -> (!AnyCsr, !AnyCsr)
  return %out, %dx : !AnyCsr, !AnyCsr
}
func.func private @sparse_transpose_forward(%x: !AnyCsr) -> !AnyCsr {
  %r = skerry.transpose(%x, perm = [1, 0]) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @reshape(
// CHECK-DAG: %[[Y:.+]] = skerry.reshape(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.reshape_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @reshape(%x: !Coo) -> (tensor<32xf32, #skerry.coo<i64>>, !Coo) {
  %out, %dx = skerry.grad(%x, callee = @reshape_forward, wrt = [0])
      : (!Coo) -> (tensor<32xf32, #skerry.coo<i64>>, !Coo)
  return %out, %dx : tensor<32xf32, #skerry.coo<i64>>, !Coo
}
func.func private @reshape_forward(%x: !Coo) -> tensor<32xf32, #skerry.coo<i64>> {
  %r = skerry.reshape(%x, shape = [-1]) : (!Coo) -> tensor<32xf32, #skerry.coo<i64>>
  return %r : tensor<32xf32, #skerry.coo<i64>>
}

// CHECK-LABEL: func.func @slice(
// CHECK-DAG: %[[Y:.+]] = skerry.slice(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.slice_grad(%arg0, %[[G]], axes = [1], starts = [2], ends = [7])
// CHECK: return %[[Y]], %[[DX]] :
func.func @slice(%x: !Csr) -> (tensor<4x5xf32, #skerry.csr<i32>>, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @slice_forward, wrt = [0])
      : (!Csr) -> (tensor<4x5xf32, #skerry.csr<i32>>, !Csr)
  return %out, %dx : tensor<4x5xf32, #skerry.csr<i32>>, !Csr
}
func.func private @slice_forward(%x: !Csr) -> tensor<4x5xf32, #skerry.csr<i32>> {
  %r = skerry.slice(%x, axes = [1], starts = [2], ends = [7])
      : (!Csr) -> tensor<4x5xf32, #skerry.csr<i32>>
  return %r : tensor<4x5xf32, #skerry.csr<i32>>
}

// CHECK-LABEL: func.func @reverse(
// CHECK-DAG: %[[Y:.+]] = skerry.reverse(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.reverse(%[[G]], axes = [1])
// CHECK: return %[[Y]], %[[DX]] :
func.func @reverse(%x: !Matrix) -> (!Matrix, !Matrix) {
  %out, %dx = skerry.grad(%x, callee = @reverse_forward, wrt = [0])
      : (!Matrix) -> (!Matrix, !Matrix)
  return %out, %dx : !Matrix, !Matrix
}
func.func private @reverse_forward(%x: !Matrix) -> !Matrix {
  %r = skerry.reverse(%x, axes = [1]) : !Matrix
  return %r : !Matrix
}

// An end of -0 would select nothing.
// CHECK-LABEL: func.func @pad(
// CHECK-DAG: %[[Y:.+]] = skerry.pad(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[S:.+]] = skerry.slice(%[[G]], axes = [0, 1], starts = [1, 3], ends = [-2, 922337203685477{{.*}}])
// CHECK-DAG: %[[DX:.+]] = skc.sample(%[[S]], %arg0)
// CHECK: return %[[Y]], %[[DX]] :
func.func @pad(%x: !Matrix) -> (tensor<7x11xf32>, !Matrix) {
  %out, %dx = skerry.grad(%x, callee = @pad_forward, wrt = [0])
      : (!Matrix) -> (tensor<7x11xf32>, !Matrix)
  return %out, %dx : tensor<7x11xf32>, !Matrix
}
func.func private @pad_forward(%x: !Matrix) -> tensor<7x11xf32> {
  %r = skerry.pad(%x, low = [1, 3], high = [2, 0]) : (!Matrix) -> tensor<7x11xf32>
  return %r : tensor<7x11xf32>
}

// CHECK-LABEL: func.func @broadcast(
// CHECK-DAG: %[[Y:.+]] = skerry.broadcast(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.broadcast_grad(%arg0, %[[G]], repeats = [3])
// CHECK: return %[[Y]], %[[DX]] :
func.func @broadcast(%x: !Vector) -> (tensor<12xf32>, !Vector) {
  %out, %dx = skerry.grad(%x, callee = @broadcast_forward, wrt = [0])
      : (!Vector) -> (tensor<12xf32>, !Vector)
  return %out, %dx : tensor<12xf32>, !Vector
}
func.func private @broadcast_forward(%x: !Vector) -> tensor<12xf32> {
  %r = skerry.broadcast(%x, repeats = [3]) : (!Vector) -> tensor<12xf32>
  return %r : tensor<12xf32>
}

// CHECK-LABEL: func.func @reduce_sum(
// CHECK-DAG: %[[Y:.+]] = skerry.reduce_sum(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.reduce_sum_grad(%arg0, %[[G]], axes = [0], keep_dim = true)
// CHECK: return %[[Y]], %[[DX]] :
func.func @reduce_sum(%x: !Csr) -> (tensor<1x8xf64>, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @reduce_sum_forward, wrt = [0])
      : (!Csr) -> (tensor<1x8xf64>, !Csr)
  return %out, %dx : tensor<1x8xf64>, !Csr
}
func.func private @reduce_sum_forward(%x: !Csr) -> tensor<1x8xf64> {
  %r = skerry.reduce_sum(%x, axes = [0], keep_dim = true) : (!Csr) -> tensor<1x8xf64>
  return %r : tensor<1x8xf64>
}

// CHECK-LABEL: func.func @l1_norm(
// CHECK-DAG: %[[Y:.+]] = skerry.l1_norm(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.l1_norm_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @l1_norm(%x: !Csr) -> (tensor<f32>, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @l1_norm_forward, wrt = [0]) : (!Csr) -> (tensor<f32>, !Csr)
  return %out, %dx : tensor<f32>, !Csr
}
func.func private @l1_norm_forward(%x: !Csr) -> tensor<f32> {
  %r = skerry.l1_norm(%x) : (!Csr) -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: func.func @index(
// CHECK-DAG: %[[Y:.+]] = skerry.index(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[Z:.+]] = skc.full_like(%arg0, value = 0)
// CHECK-DAG: %[[DX:.+]] = skerry.index_put(%[[Z]], %[[G]], %arg1, accumulate = true)
// CHECK: return %[[Y]], %[[DX]] :
func.func @index(%x: !Vector, %i: tensor<9xi64>) -> (tensor<9xf32>, !Vector) {
  %out, %dx = skerry.grad(%x, %i, callee = @index_forward, wrt = [0])
      : (!Vector, tensor<9xi64>) -> (tensor<9xf32>, !Vector)
  return %out, %dx : tensor<9xf32>, !Vector
}
func.func private @index_forward(%x: !Vector, %i: tensor<9xi64>) -> tensor<9xf32> {
  %r = skerry.index(%x, %i) : (!Vector, tensor<9xi64>) -> tensor<9xf32>
  return %r : tensor<9xf32>
}

// CHECK-LABEL: func.func @to_dense(
// CHECK-DAG: %[[Y:.+]] = skerry.to_dense(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skc.sample(%[[G]], %arg0)
// CHECK: return %[[Y]], %[[DX]] :
func.func @to_dense(%x: !Csr) -> (!Matrix, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @to_dense_forward, wrt = [0]) : (!Csr) -> (!Matrix, !Csr)
  return %out, %dx : !Matrix, !Csr
}
func.func private @to_dense_forward(%x: !Csr) -> !Matrix {
  %r = skerry.to_dense(%x) : (!Csr) -> !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: func.func @to_sparse(
// CHECK-DAG: %[[Y:.+]] = skerry.to_sparse(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skc.sample(%[[G]], %arg0)
// CHECK: return %[[Y]], %[[DX]] :
func.func @to_sparse(%x: !Matrix) -> (!Csr, !Matrix) {
  %out, %dx = skerry.grad(%x, callee = @to_sparse_forward, wrt = [0]) : (!Matrix) -> (!Csr, !Matrix)
  return %out, %dx : !Csr, !Matrix
}
func.func private @to_sparse_forward(%x: !Matrix) -> !Csr {
  %r = skerry.to_sparse(%x) : (!Matrix) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @values(
// CHECK-DAG: %[[Y:.+]] = skerry.values(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.with_values(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @values(%x: !Csr) -> (!AnyVector, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @values_forward, wrt = [0]) : (!Csr) -> (!AnyVector, !Csr)
  return %out, %dx : !AnyVector, !Csr
}
func.func private @values_forward(%x: !Csr) -> !AnyVector {
  %r = skerry.values(%x) : (!Csr) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @from_coo(
// CHECK-DAG: %[[Y:.+]] = skerry.from_coo(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skc.lookup(%[[G]], %arg1)
// CHECK: return %[[Y]], %[[DX]] :
func.func @from_coo(%v: !AnyVector, %i: tensor<2x?xi64>) -> (!Csr, !AnyVector) {
  %out, %dv = skerry.grad(%v, %i, callee = @from_coo_forward, wrt = [0])
      : (!AnyVector, tensor<2x?xi64>) -> (!Csr, !AnyVector)
  return %out, %dv : !Csr, !AnyVector
}
func.func private @from_coo_forward(%v: !AnyVector, %i: tensor<2x?xi64>) -> !Csr {
  %r = skerry.from_coo(%i, %v) : (tensor<2x?xi64>, !AnyVector) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @softmax(
// CHECK-DAG: %[[Y:.+]] = skerry.softmax(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[G]], %[[Y]])
// CHECK-DAG: %[[S:.+]] = skerry.reduce_sum(%[[P]], axes = [-1]
// CHECK-DAG: %[[B:.+]] = skerry.reduce_sum_grad(%[[Y]], %[[S]], axes = [-1]
// CHECK-DAG: %[[D:.+]] = skerry.sub(%[[G]], %[[B]])
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[Y]], %[[D]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @softmax(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @softmax_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @softmax_forward(%x: !Csr) -> !Csr {
  %r = skerry.softmax(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @log_softmax(
// CHECK-DAG: %[[Y:.+]] = skerry.log_softmax(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[E:.+]] = skerry.exp(%[[Y]])
// CHECK-DAG: %[[S:.+]] = skerry.reduce_sum(%[[G]], axes = [-1]
// CHECK-DAG: %[[B:.+]] = skerry.reduce_sum_grad(%[[G]], %[[S]], axes = [-1]
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[E]], %[[B]])
// CHECK-DAG: %[[D:.+]] = skerry.sub(%[[G]], %[[P]])
// CHECK-DAG: %[[OTHERS:.+]] = skerry.with_values(%[[D]],
// CHECK-DAG: skerry.reduce_sum(%[[OTHERS]], axes = [-1]
// CHECK-DAG: %[[DX:.+]] = skerry.sub(%[[OTHERS]],
// CHECK: return %[[Y]], %[[DX]] :
func.func @log_softmax(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @log_softmax_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @log_softmax_forward(%x: !Csr) -> !Csr {
  %r = skerry.log_softmax(%x) : !Csr
  return %r : !Csr
}

// COO may have far more rows than entries, so the sums stay sparse.
// CHECK-LABEL: func.func @softmax_on_coo(
// CHECK-DAG: %[[Y:.+]] = skerry.softmax(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[S:.+]] = skerry.reduce_sum({{.*}}) -> tensor<4xf32, #skerry.coo<i64>>
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[Y]],
// CHECK: return %[[Y]], %[[DX]] :
func.func @softmax_on_coo(%x: !Coo) -> (!Coo, !Coo) {
  %out, %dx = skerry.grad(%x, callee = @softmax_on_coo_forward, wrt = [0]) : (!Coo) -> (!Coo, !Coo)
  return %out, %dx : !Coo, !Coo
}
func.func private @softmax_on_coo_forward(%x: !Coo) -> !Coo {
  %r = skerry.softmax(%x) : !Coo
  return %r : !Coo
}
