// RUN: skerry-opt %s --skerry-differentiate | FileCheck %s

// The grad makers of ops with two differentiable operands. G is the seed.

!Csr = tensor<4x8xf32, #skerry.csr<i32>>
!Vector = tensor<4xf32>
!Complex = tensor<4xcomplex<f32>>
!Matrix = tensor<4x8xf32>
!AnyVector = tensor<?xf32>

// CHECK-LABEL: func.func @add(
// CHECK-DAG: %[[Y:.+]] = skerry.add(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK: return %[[Y]], %[[G]], %[[G]] :
func.func @add(%x: !Vector, %y: !Vector) -> (!Vector, !Vector, !Vector) {
  %out, %dx, %dy = skerry.grad(%x, %y, callee = @add_forward, wrt = [0, 1])
      : (!Vector, !Vector) -> (!Vector, !Vector, !Vector)
  return %out, %dx, %dy : !Vector, !Vector, !Vector
}
func.func private @add_forward(%x: !Vector, %y: !Vector) -> !Vector {
  %r = skerry.add(%x, %y) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @add_missing_axis(
// CHECK-DAG: %[[Y:.+]] = skerry.add(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DY:.+]] = skerry.reduce_sum(%[[G]], axes = [0]
// CHECK: return %[[Y]], %[[G]], %[[DY]] :
func.func @add_missing_axis(%x: !Matrix, %y: tensor<8xf32>) -> (!Matrix, !Matrix, tensor<8xf32>) {
  %out, %dx, %dy = skerry.grad(%x, %y, callee = @add_missing_axis_forward, wrt = [0, 1])
      : (!Matrix, tensor<8xf32>) -> (!Matrix, !Matrix, tensor<8xf32>)
  return %out, %dx, %dy : !Matrix, !Matrix, tensor<8xf32>
}
func.func private @add_missing_axis_forward(%x: !Matrix, %y: tensor<8xf32>) -> !Matrix {
  %r = skerry.add(%x, %y) : (!Matrix, tensor<8xf32>) -> !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: func.func @add_unit_axis(
// CHECK-DAG: %[[Y:.+]] = skerry.add(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DY:.+]] = skerry.reduce_sum(%[[G]], axes = [1], keep_dim = true)
// CHECK: return %[[Y]], %[[G]], %[[DY]] :
func.func @add_unit_axis(%x: !Matrix, %y: tensor<4x1xf32>) -> (!Matrix, !Matrix, tensor<4x1xf32>) {
  %out, %dx, %dy = skerry.grad(%x, %y, callee = @add_unit_axis_forward, wrt = [0, 1])
      : (!Matrix, tensor<4x1xf32>) -> (!Matrix, !Matrix, tensor<4x1xf32>)
  return %out, %dx, %dy : !Matrix, !Matrix, tensor<4x1xf32>
}
func.func private @add_unit_axis_forward(%x: !Matrix, %y: tensor<4x1xf32>) -> !Matrix {
  %r = skerry.add(%x, %y) : (!Matrix, tensor<4x1xf32>) -> !Matrix
  return %r : !Matrix
}

// The seed is on the union, and each operand takes its own entries.
// CHECK-LABEL: func.func @sub_sparse(
// CHECK-DAG: %[[Y:.+]] = skerry.sub(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skc.sample(%[[G]], %arg0)
// CHECK-DAG: %[[S:.+]] = skc.sample(%[[G]], %arg1)
// CHECK-DAG: %[[DY:.+]] = skerry.neg(%[[S]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @sub_sparse(%x: !Csr, %y: !Csr) -> (!Csr, !Csr, !Csr) {
  %out, %dx, %dy = skerry.grad(%x, %y, callee = @sub_sparse_forward, wrt = [0, 1])
      : (!Csr, !Csr) -> (!Csr, !Csr, !Csr)
  return %out, %dx, %dy : !Csr, !Csr, !Csr
}
func.func private @sub_sparse_forward(%x: !Csr, %y: !Csr) -> !Csr {
  %r = skerry.sub(%x, %y) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @mul(
// CHECK-DAG: %[[Y:.+]] = skerry.mul(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[CX:.+]] = skerry.conj(%arg0)
// CHECK-DAG: %[[CY:.+]] = skerry.conj(%arg1)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[CY]])
// CHECK-DAG: %[[DY:.+]] = skerry.mul(%[[G]], %[[CX]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @mul(%x: !Complex, %y: !Complex) -> (!Complex, !Complex, !Complex) {
  %out, %dx, %dy = skerry.grad(%x, %y, callee = @mul_forward, wrt = [0, 1])
      : (!Complex, !Complex) -> (!Complex, !Complex, !Complex)
  return %out, %dx, %dy : !Complex, !Complex, !Complex
}
func.func private @mul_forward(%x: !Complex, %y: !Complex) -> !Complex {
  %r = skerry.mul(%x, %y) : !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @mul_sparse_by_vector(
// CHECK-DAG: %[[Y:.+]] = skerry.mul(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[G]], %arg1)
// CHECK-DAG: %[[DX:.+]] = skc.sample(%[[P]], %arg0)
// CHECK-DAG: %[[Q:.+]] = skerry.mul(%[[G]], %arg0)
// CHECK-DAG: %[[DY:.+]] = skerry.reduce_sum(%[[Q]], axes = [0]
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @mul_sparse_by_vector(%x: !Csr, %y: tensor<8xf32>) -> (!Csr, !Csr, tensor<8xf32>) {
  %out, %dx, %dy = skerry.grad(%x, %y, callee = @mul_sparse_by_vector_forward, wrt = [0, 1])
      : (!Csr, tensor<8xf32>) -> (!Csr, !Csr, tensor<8xf32>)
  return %out, %dx, %dy : !Csr, !Csr, tensor<8xf32>
}
func.func private @mul_sparse_by_vector_forward(%x: !Csr, %y: tensor<8xf32>) -> !Csr {
  %r = skerry.mul(%x, %y) : (!Csr, tensor<8xf32>) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @div(
// CHECK-DAG: %[[Y:.+]] = skerry.div(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.div(%[[G]], %arg1)
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[DX]], %[[Y]])
// CHECK-DAG: %[[DY:.+]] = skerry.neg(%[[P]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @div(%x: !Vector, %y: !Vector) -> (!Vector, !Vector, !Vector) {
  %out, %dx, %dy = skerry.grad(%x, %y, callee = @div_forward, wrt = [0, 1])
      : (!Vector, !Vector) -> (!Vector, !Vector, !Vector)
  return %out, %dx, %dy : !Vector, !Vector, !Vector
}
func.func private @div_forward(%x: !Vector, %y: !Vector) -> !Vector {
  %r = skerry.div(%x, %y) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @maximum(
// CHECK-DAG: %[[Y:.+]] = skerry.maximum(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[EQ:.+]] = skerry.compare(%arg0, %arg1, predicate = "eq")
// CHECK-DAG: %[[LT:.+]] = skerry.compare(%arg0, %arg1, predicate = "lt")
// CHECK-DAG: %[[GT:.+]] = skerry.compare(%arg0, %arg1, predicate = "gt")
// CHECK-DAG: %[[HALF:.+]] = skerry.scale(%[[G]], scale = 0.5)
// CHECK-DAG: %[[S:.+]] = skerry.select(%[[EQ]], %[[HALF]], %[[G]])
// CHECK-DAG: %[[Z:.+]] = skerry.constant(value = 0)
// CHECK-DAG: %[[DX:.+]] = skerry.select(%[[LT]], %[[Z]], %[[S]])
// CHECK-DAG: %[[DY:.+]] = skerry.select(%[[GT]], %[[Z]], %[[S]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @maximum(%x: !Vector, %y: !Vector) -> (!Vector, !Vector, !Vector) {
  %out, %dx, %dy = skerry.grad(%x, %y, callee = @maximum_forward, wrt = [0, 1])
      : (!Vector, !Vector) -> (!Vector, !Vector, !Vector)
  return %out, %dx, %dy : !Vector, !Vector, !Vector
}
func.func private @maximum_forward(%x: !Vector, %y: !Vector) -> !Vector {
  %r = skerry.maximum(%x, %y) : !Vector
  return %r : !Vector
}

// A product with the condition would let a NaN through.
// CHECK-LABEL: func.func @select(
// CHECK-DAG: %[[Y:.+]] = skerry.select(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[Z:.+]] = skerry.constant(value = 0)
// CHECK-DAG: %[[DX:.+]] = skerry.select(%arg2, %[[G]], %[[Z]])
// CHECK-DAG: %[[DY:.+]] = skerry.select(%arg2, %[[Z]], %[[G]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @select(%x: !Vector, %y: !Vector, %c: tensor<4xi1>) -> (!Vector, !Vector, !Vector) {
  %out, %dx, %dy = skerry.grad(%x, %y, %c, callee = @select_forward, wrt = [0, 1])
      : (!Vector, !Vector, tensor<4xi1>) -> (!Vector, !Vector, !Vector)
  return %out, %dx, %dy : !Vector, !Vector, !Vector
}
func.func private @select_forward(%x: !Vector, %y: !Vector, %c: tensor<4xi1>) -> !Vector {
  %r = skerry.select(%c, %x, %y) : (tensor<4xi1>, !Vector, !Vector) -> !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @complex(
// CHECK-DAG: %[[Y:.+]] = skerry.complex(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.real(%[[G]])
// CHECK-DAG: %[[DY:.+]] = skerry.imag(%[[G]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @complex(%x: !Vector, %y: !Vector) -> (!Complex, !Vector, !Vector) {
  %out, %dx, %dy = skerry.grad(%x, %y, callee = @complex_forward, wrt = [0, 1])
      : (!Vector, !Vector) -> (!Complex, !Vector, !Vector)
  return %out, %dx, %dy : !Complex, !Vector, !Vector
}
func.func private @complex_forward(%x: !Vector, %y: !Vector) -> !Complex {
  %r = skerry.complex(%x, %y) : (!Vector, !Vector) -> !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @log_loss(
// CHECK-DAG: %[[Y:.+]] = skerry.log_loss(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.log_loss_grad(%arg0, %arg1, %[[G]], epsilon = 0.5)
// CHECK-DAG: %[[P:.+]] = skerry.add_scalar(%arg0, value = 0.5)
// CHECK-DAG: %[[L:.+]] = skerry.log(%[[P]])
// CHECK-DAG: %[[D:.+]] = skerry.sub({{.*}}, %[[L]])
// CHECK-DAG: %[[DY:.+]] = skerry.mul({{.*}}, %[[D]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @log_loss(%p: !Vector, %y: !Vector) -> (!Vector, !Vector, !Vector) {
  %out, %dp, %dy = skerry.grad(%p, %y, callee = @log_loss_forward, wrt = [0, 1])
      : (!Vector, !Vector) -> (!Vector, !Vector, !Vector)
  return %out, %dp, %dy : !Vector, !Vector, !Vector
}
func.func private @log_loss_forward(%p: !Vector, %y: !Vector) -> !Vector {
  %r = skerry.log_loss(%p, %y, epsilon = 0.5) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @hinge_loss(
// CHECK-DAG: %[[Y:.+]] = skerry.hinge_loss(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.hinge_loss_grad(%arg0, %arg1, %[[G]])
// CHECK-DAG: %[[P:.+]] = skerry.mul({{.*}}, %arg0)
// CHECK-DAG: %[[S:.+]] = skerry.scale(%[[P]], scale = -2)
// CHECK-DAG: %[[DY:.+]] = skerry.select({{.*}}, %[[S]],
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @hinge_loss(%p: !Vector, %y: !Vector) -> (!Vector, !Vector, !Vector) {
  %out, %dp, %dy = skerry.grad(%p, %y, callee = @hinge_loss_forward, wrt = [0, 1])
      : (!Vector, !Vector) -> (!Vector, !Vector, !Vector)
  return %out, %dp, %dy : !Vector, !Vector, !Vector
}
func.func private @hinge_loss_forward(%p: !Vector, %y: !Vector) -> !Vector {
  %r = skerry.hinge_loss(%p, %y) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @rank_loss(
// CHECK-DAG: %[[Y:.+]] = skerry.rank_loss(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:[^ ]+]], %[[DY:[^ ]+]] = skerry.rank_loss_grad(%arg2, %arg0, %arg1, %[[G]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @rank_loss(%left: !Vector, %right: !Vector, %label: !Vector)
    -> (!Vector, !Vector, !Vector) {
  %out, %dleft, %dright = skerry.grad(%left, %right, %label, callee = @rank_loss_forward, wrt = [0, 1])
      : (!Vector, !Vector, !Vector) -> (!Vector, !Vector, !Vector)
  return %out, %dleft, %dright : !Vector, !Vector, !Vector
}
func.func private @rank_loss_forward(%left: !Vector, %right: !Vector, %label: !Vector) -> !Vector {
  %r = skerry.rank_loss(%label, %left, %right) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @index_put(
// CHECK-DAG: %[[Y:.+]] = skerry.index_put(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:[^ ]+]], %[[DV:[^ ]+]] = skerry.index_put_grad(%arg0, %arg1, %[[G]], %arg2,{{.*}}last_write_only = true)
// CHECK: return %[[Y]], %[[DX]], %[[DV]] :
func.func @index_put(%x: !Vector, %v: tensor<2xf32>, %i: tensor<2xi32>)
    -> (!Vector, !Vector, tensor<2xf32>) {
  %out, %dx, %dv = skerry.grad(%x, %v, %i, callee = @index_put_forward, wrt = [0, 1])
      : (!Vector, tensor<2xf32>, tensor<2xi32>) -> (!Vector, !Vector, tensor<2xf32>)
  return %out, %dx, %dv : !Vector, !Vector, tensor<2xf32>
}
func.func private @index_put_forward(%x: !Vector, %v: tensor<2xf32>, %i: tensor<2xi32>) -> !Vector {
  %r = skerry.index_put(%x, %v, %i) : (!Vector, tensor<2xf32>, tensor<2xi32>) -> !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @with_values(
// CHECK-DAG: %[[Y:.+]] = skerry.with_values(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skc.full_like(%arg0, value = 0)
// CHECK-DAG: %[[DY:.+]] = skerry.values(%[[G]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @with_values(%x: !Csr, %v: !AnyVector) -> (!Csr, !Csr, !AnyVector) {
  %out, %dx, %dv = skerry.grad(%x, %v, callee = @with_values_forward, wrt = [0, 1])
      : (!Csr, !AnyVector) -> (!Csr, !Csr, !AnyVector)
  return %out, %dx, %dv : !Csr, !Csr, !AnyVector
}
func.func private @with_values_forward(%x: !Csr, %v: !AnyVector) -> !Csr {
  %r = skerry.with_values(%x, %v) : (!Csr, !AnyVector) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @mask_as(
// CHECK-DAG: %[[Y:.+]] = skerry.mask_as(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skc.sample(%[[G]], %arg0)
// CHECK-DAG: %[[DY:.+]] = skc.full_like(%arg1, value = 0)
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @mask_as(%x: !Matrix, %m: !Csr) -> (!Csr, !Matrix, !Csr) {
  %out, %dx, %dm = skerry.grad(%x, %m, callee = @mask_as_forward, wrt = [0, 1])
      : (!Matrix, !Csr) -> (!Csr, !Matrix, !Csr)
  return %out, %dx, %dm : !Csr, !Matrix, !Csr
}
func.func private @mask_as_forward(%x: !Matrix, %m: !Csr) -> !Csr {
  %r = skerry.mask_as(%x, %m) : (!Matrix, !Csr) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @matmul(
// CHECK-DAG: %[[Y:.+]] = skerry.matmul(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[CA:.+]] = skerry.conj(%arg0)
// CHECK-DAG: %[[CB:.+]] = skerry.conj(%arg1)
// CHECK-DAG: %[[AH:.+]] = skerry.transpose(%[[CA]], perm = [1, 0])
// CHECK-DAG: %[[BH:.+]] = skerry.transpose(%[[CB]], perm = [1, 0])
// CHECK-DAG: %[[DX:.+]] = skerry.matmul(%[[G]], %[[BH]])
// CHECK-DAG: %[[DY:.+]] = skerry.matmul(%[[AH]], %[[G]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @matmul(%a: tensor<4x4xcomplex<f32>>, %b: tensor<4x4xcomplex<f32>>)
    -> (tensor<4x4xcomplex<f32>>, tensor<4x4xcomplex<f32>>, tensor<4x4xcomplex<f32>>) {
  %out, %da, %db = skerry.grad(%a, %b, callee = @matmul_forward, wrt = [0, 1])
      : (tensor<4x4xcomplex<f32>>, tensor<4x4xcomplex<f32>>)
      -> (tensor<4x4xcomplex<f32>>, tensor<4x4xcomplex<f32>>, tensor<4x4xcomplex<f32>>)
  return %out, %da, %db : tensor<4x4xcomplex<f32>>, tensor<4x4xcomplex<f32>>, tensor<4x4xcomplex<f32>>
}
func.func private @matmul_forward(%a: tensor<4x4xcomplex<f32>>, %b: tensor<4x4xcomplex<f32>>)
    -> tensor<4x4xcomplex<f32>> {
  %r = skerry.matmul(%a, %b) : tensor<4x4xcomplex<f32>>
  return %r : tensor<4x4xcomplex<f32>>
}

// A sparse factor's gradient is computed only at its pattern.
// CHECK-LABEL: func.func @sparse_by_dense(
// CHECK-DAG: %[[Y:.+]] = skerry.matmul(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[AT:.+]] = skerry.transpose(%arg0, perm = [1, 0])
// CHECK-DAG: %[[BT:.+]] = skerry.transpose(%arg1, perm = [1, 0])
// CHECK-DAG: %[[DX:.+]] = skerry.masked_matmul(%[[G]], %[[BT]], %arg0)
// CHECK-DAG: %[[DY:.+]] = skerry.matmul(%[[AT]], %[[G]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @sparse_by_dense(%a: !Csr, %b: tensor<8x2xf32>)
    -> (tensor<4x2xf32>, !Csr, tensor<8x2xf32>) {
  %out, %da, %db = skerry.grad(%a, %b, callee = @sparse_by_dense_forward, wrt = [0, 1])
      : (!Csr, tensor<8x2xf32>) -> (tensor<4x2xf32>, !Csr, tensor<8x2xf32>)
  return %out, %da, %db : tensor<4x2xf32>, !Csr, tensor<8x2xf32>
}
func.func private @sparse_by_dense_forward(%a: !Csr, %b: tensor<8x2xf32>) -> tensor<4x2xf32> {
  %r = skerry.matmul(%a, %b) : (!Csr, tensor<8x2xf32>) -> tensor<4x2xf32>
  return %r : tensor<4x2xf32>
}

// CHECK-LABEL: func.func @dense_by_sparse(
// CHECK-DAG: %[[Y:.+]] = skerry.matmul(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[AT:.+]] = skerry.transpose(%arg0, perm = [1, 0])
// CHECK-DAG: %[[BT:.+]] = skerry.transpose(%arg1, perm = [1, 0])
// CHECK-DAG: %[[DX:.+]] = skerry.matmul(%[[G]], %[[BT]])
// CHECK-DAG: %[[DY:.+]] = skerry.masked_matmul(%[[AT]], %[[G]], %arg1)
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @dense_by_sparse(%a: tensor<2x4xf32>, %b: !Csr)
    -> (tensor<2x8xf32>, tensor<2x4xf32>, !Csr) {
  %out, %da, %db = skerry.grad(%a, %b, callee = @dense_by_sparse_forward, wrt = [0, 1])
      : (tensor<2x4xf32>, !Csr) -> (tensor<2x8xf32>, tensor<2x4xf32>, !Csr)
  return %out, %da, %db : tensor<2x8xf32>, tensor<2x4xf32>, !Csr
}
func.func private @dense_by_sparse_forward(%a: tensor<2x4xf32>, %b: !Csr) -> tensor<2x8xf32> {
  %r = skerry.matmul(%a, %b) : (tensor<2x4xf32>, !Csr) -> tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}

// CHECK-LABEL: func.func @sparse_by_vector(
// CHECK-DAG: %[[Y:.+]] = skerry.matmul(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[S:.+]] = skerry.reduce_sum_grad(%arg0, %[[G]], axes = [-1]
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[S]], {{.*}}) : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<8xf32>)
// CHECK-DAG: %[[T:.+]] = skerry.transpose(%arg0, perm = [1, 0])
// CHECK-DAG: %[[R:.+]] = skerry.matmul(%[[T]], %[[G]])
// CHECK-DAG: %[[DY:.+]] = skc.sample(%[[R]], %arg1)
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @sparse_by_vector(%a: !Csr, %b: tensor<8xf32>) -> (!Vector, !Csr, tensor<8xf32>) {
  %out, %da, %db = skerry.grad(%a, %b, callee = @sparse_by_vector_forward, wrt = [0, 1])
      : (!Csr, tensor<8xf32>) -> (!Vector, !Csr, tensor<8xf32>)
  return %out, %da, %db : !Vector, !Csr, tensor<8xf32>
}
func.func private @sparse_by_vector_forward(%a: !Csr, %b: tensor<8xf32>) -> !Vector {
  %r = skerry.matmul(%a, %b) : (!Csr, tensor<8xf32>) -> !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @masked_matmul(
// CHECK-DAG: %[[Y:.+]] = skerry.masked_matmul(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[BT:.+]] = skerry.transpose(%arg1, perm = [1, 0])
// CHECK-DAG: %[[DX:.+]] = skerry.matmul(%[[G]], %[[BT]])
// CHECK-DAG: %[[AT:.+]] = skerry.transpose(%arg0, perm = [1, 0])
// CHECK-DAG: %[[DY:.+]] = skerry.matmul(%[[AT]], %[[G]])
// CHECK: return %[[Y]], %[[DX]], %[[DY]] :
func.func @masked_matmul(%a: tensor<4x2xf32>, %b: tensor<2x8xf32>, %m: !Csr)
    -> (!Csr, tensor<4x2xf32>, tensor<2x8xf32>) {
  %out, %da, %db = skerry.grad(%a, %b, %m, callee = @masked_matmul_forward, wrt = [0, 1])
      : (tensor<4x2xf32>, tensor<2x8xf32>, !Csr) -> (!Csr, tensor<4x2xf32>, tensor<2x8xf32>)
  return %out, %da, %db : !Csr, tensor<4x2xf32>, tensor<2x8xf32>
}
func.func private @masked_matmul_forward(%a: tensor<4x2xf32>, %b: tensor<2x8xf32>, %m: !Csr) -> !Csr {
  %r = skerry.masked_matmul(%a, %b, %m) : (tensor<4x2xf32>, tensor<2x8xf32>, !Csr) -> !Csr
  return %r : !Csr
}
