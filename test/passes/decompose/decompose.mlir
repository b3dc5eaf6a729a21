// RUN: skerry-opt %s --skerry-decompose | FileCheck %s

!Csr = tensor<?x?xf32, #skerry.csr<i32>>
!Coo = tensor<?x?xf32, #skerry.coo<i64>>
!Vector = tensor<?xf32>
!Complex = tensor<?xcomplex<f32>>
!Cube = tensor<?x?x?xf32>

// A complex derivative is conjugated.
// CHECK-LABEL: func.func @sin_grad(
// CHECK-DAG: %[[C:.+]] = skerry.cos(%arg0)
// CHECK-DAG: %[[D:.+]] = skerry.conj(%[[C]])
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg1, %[[D]])
// CHECK: return %[[DX]] :
func.func @sin_grad(%x: !Complex, %dout: !Complex) -> !Complex {
  %r = skerry.sin_grad(%x, %dout) : !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @tan_grad(
// CHECK-DAG: %[[T:.+]] = skerry.tan(%arg0)
// CHECK-DAG: %[[S:.+]] = skerry.square(%[[T]])
// CHECK-DAG: %[[D:.+]] = skerry.add_scalar(%[[S]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg1, %[[D]])
// CHECK: return %[[DX]] :
func.func @tan_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.tan_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// (1 − x)·(1 + x) loses nothing near 1, where 1 − x² would.
// CHECK-LABEL: func.func @asin_grad(
// CHECK-DAG: %[[N:.+]] = skerry.neg(%arg0)
// CHECK-DAG: %[[A:.+]] = skerry.add_scalar(%[[N]], value = 1)
// CHECK-DAG: %[[B:.+]] = skerry.add_scalar(%arg0, value = 1)
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[A]], %[[B]])
// CHECK-DAG: %[[R:.+]] = skerry.sqrt(%[[P]])
// CHECK-DAG: %[[DX:.+]] = skerry.div(%arg1, %[[R]])
// CHECK: return %[[DX]] :
func.func @asin_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.asin_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @atan_grad(
// CHECK-DAG: %[[S:.+]] = skerry.square(%arg0)
// CHECK-DAG: %[[P:.+]] = skerry.add_scalar(%[[S]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.div(%arg1, %[[P]])
// CHECK: return %[[DX]] :
func.func @atan_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.atan_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @sinh_grad(
// CHECK-DAG: %[[C:.+]] = skerry.cosh(%arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg1, %[[C]])
// CHECK: return %[[DX]] :
func.func @sinh_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.sinh_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// |x + i| does not overflow, where x² + 1 would.
// CHECK-LABEL: func.func @asinh_grad(
// CHECK-DAG: %[[Z:.+]] = skerry.complex(%arg0,
// CHECK-DAG: %[[R:.+]] = skerry.abs(%[[Z]])
// CHECK-DAG: %[[DX:.+]] = skerry.div(%arg1, %[[R]])
// CHECK: return %[[DX]] :
func.func @asinh_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.asinh_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @atanh_grad(
// CHECK-DAG: %[[N:.+]] = skerry.neg(%arg0)
// CHECK-DAG: %[[A:.+]] = skerry.add_scalar(%[[N]], value = 1)
// CHECK-DAG: %[[B:.+]] = skerry.add_scalar(%arg0, value = 1)
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[A]], %[[B]])
// CHECK-DAG: %[[DX:.+]] = skerry.div(%arg1, %[[P]])
// CHECK: return %[[DX]] :
func.func @atanh_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.atanh_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @log1p_grad(
// CHECK-DAG: %[[P:.+]] = skerry.add_scalar(%arg0, value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.div(%arg1, %[[P]])
// CHECK: return %[[DX]] :
func.func @log1p_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.log1p_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @square_grad(
// CHECK-DAG: %[[T:.+]] = skerry.add(%arg0, %arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg1, %[[T]])
// CHECK: return %[[DX]] :
func.func @square_grad(%x: tensor<?xi32>, %dout: tensor<?xi32>) -> tensor<?xi32> {
  %r = skerry.square_grad(%x, %dout) : tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: func.func @abs_grad(
// CHECK-DAG: %[[S:.+]] = skerry.sign(%arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg1, %[[S]])
// CHECK: return %[[DX]] :
func.func @abs_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.abs_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @pow_grad(
// CHECK-DAG: %[[P:.+]] = skerry.pow(%arg0, factor = 1.5)
// CHECK-DAG: %[[S:.+]] = skerry.scale(%[[P]], scale = 2.5)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg1, %[[S]])
// CHECK: return %[[DX]] :
func.func @pow_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.pow_grad(%x, %dout, factor = 2.5) : !Vector
  return %r : !Vector
}

// 0·x⁻¹ would be NaN at 0.
// CHECK-LABEL: func.func @pow_grad_of_zero(
// CHECK-NOT: = skerry.pow
// CHECK: %[[ZERO:.+]] = skp.constant(0 : i64)
// CHECK: %[[DX:.+]] = skp.broadcast %[[ZERO]]
// CHECK: return %[[DX]] :
func.func @pow_grad_of_zero(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.pow_grad(%x, %dout, factor = 0) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @leaky_relu_grad(
// CHECK-DAG: %[[Z:.+]] = skp.constant(0 : i64)
// CHECK-DAG: %[[N:.+]] = skerry.compare(%arg0, %[[Z]], predicate = "lt")
// CHECK-DAG: %[[S:.+]] = skerry.scale(%arg1, scale = 0.01)
// CHECK-DAG: %[[DX:.+]] = skerry.select(%[[N]], %[[S]], %arg1)
// CHECK: return %[[DX]] :
func.func @leaky_relu_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.leaky_relu_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @erf_grad(
// CHECK-DAG: %[[S:.+]] = skerry.square(%arg0)
// CHECK-DAG: %[[N:.+]] = skerry.neg(%[[S]])
// CHECK-DAG: %[[E:.+]] = skerry.exp(%[[N]])
// CHECK-DAG: %[[D:.+]] = skerry.scale(%[[E]], scale = 1.128379167095512{{.*}})
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg1, %[[D]])
// CHECK: return %[[DX]] :
func.func @erf_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.erf_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @tanh_grad(
// CHECK-DAG: %[[S:.+]] = skerry.square(%arg0)
// CHECK-DAG: %[[N:.+]] = skerry.neg(%[[S]])
// CHECK-DAG: %[[D:.+]] = skerry.add_scalar(%[[N]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg1, %[[D]])
// CHECK: return %[[DX]] :
func.func @tanh_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.tanh_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @expm1_grad(
// CHECK-DAG: %[[D:.+]] = skerry.add_scalar(%arg0, value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg1, %[[D]])
// CHECK: return %[[DX]] :
func.func @expm1_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.expm1_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @sqrt_grad(
// CHECK-DAG: %[[T:.+]] = skerry.add(%arg0, %arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.div(%arg1, %[[T]])
// CHECK: return %[[DX]] :
func.func @sqrt_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.sqrt_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @relu_grad(
// CHECK-DAG: %[[Z:.+]] = skp.constant(0 : i64)
// CHECK-DAG: %[[P:.+]] = skerry.compare(%arg0, %[[Z]], predicate = "gt")
// CHECK-DAG: %[[DX:.+]] = skerry.select(%[[P]], %arg1, %[[Z]])
// CHECK: return %[[DX]] :
func.func @relu_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.relu_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @relu6_grad(
// CHECK-DAG: %[[Z:.+]] = skp.constant(0 : i64)
// CHECK-DAG: %[[SIX:.+]] = skp.constant(6 : i64)
// CHECK-DAG: %[[P:.+]] = skerry.compare(%arg0, %[[Z]], predicate = "gt")
// CHECK-DAG: %[[L:.+]] = skerry.compare(%arg0, %[[SIX]], predicate = "lt")
// CHECK-DAG: %[[S:.+]] = skerry.select(%[[L]], %arg1, %[[Z]])
// CHECK-DAG: %[[DX:.+]] = skerry.select(%[[P]], %[[S]], %[[Z]])
// CHECK: return %[[DX]] :
func.func @relu6_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.relu6_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @cast_grad(
// CHECK: %[[G:.+]] = skp.sample %arg1 along [0, 1] {{.*}} on %arg0
// CHECK: %[[GV:.+]] = skp.values %[[G]]
// CHECK: %[[C:.+]] = skerry.cast(%[[GV]])
// CHECK: %[[DX:.+]] = skp.with_values %[[C]] {{.*}} on %arg0
// CHECK: return %[[DX]] :
func.func @cast_grad(%x: !Csr, %dout: tensor<?x?xf64>) -> !Csr {
  %r = skerry.cast_grad(%x, %dout) : (!Csr, tensor<?x?xf64>) -> !Csr
  return %r : !Csr
}

// The gradient is sampled by coordinate, and the formula sees only values.
// CHECK-LABEL: func.func @sparse(
// CHECK-DAG: %[[G:.+]] = skp.sample %arg1 along [0, 1] {{.*}} on %arg0
// CHECK-DAG: %[[GV:.+]] = skp.values %[[G]]
// CHECK-DAG: %[[XV:.+]] = skp.values %arg0
// CHECK-DAG: %[[C:.+]] = skerry.cosh(%[[XV]])
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[GV]], %[[C]])
// CHECK-DAG: %[[DX:.+]] = skp.with_values %[[P]] {{.*}} on %arg0
// CHECK: return %[[DX]] :
func.func @sparse(%x: !Csr, %dout: !Coo) -> !Csr {
  %r = skerry.sinh_grad(%x, %dout) : (!Csr, !Coo) -> !Csr
  return %r : !Csr
}

// The formula is in f32, so that it rounds once even if it is not fused.
// CHECK-LABEL: func.func @half(
// CHECK-DAG: %[[X:.+]] = skerry.cast(%arg0) : (tensor<?xf16>) -> tensor<?xf32>
// CHECK-DAG: %[[C:.+]] = skerry.cosh(%[[X]])
// CHECK-DAG: %[[P:.+]] = skerry.mul({{.*}}, %[[C]])
// CHECK-DAG: %[[DX:.+]] = skerry.cast(%[[P]]) : (tensor<?xf32>) -> tensor<?xf16>
// CHECK: return %[[DX]] :
func.func @half(%x: tensor<?xf16>, %dout: tensor<?xf16>) -> tensor<?xf16> {
  %r = skerry.sinh_grad(%x, %dout) : tensor<?xf16>
  return %r : tensor<?xf16>
}

// CHECK-LABEL: func.func @transpose_grad(
// CHECK-DAG: %[[DX:.+]] = skp.transpose %arg0 by [2, 0, 1]
// CHECK: return %[[DX]] :
func.func @transpose_grad(%dout: !Cube) -> !Cube {
  %r = skerry.transpose_grad(%dout, perm = [1, -1, 0]) : !Cube
  return %r : !Cube
}

// CHECK-LABEL: func.func @rank_loss_grad(
// CHECK-DAG: %[[D:.+]] = skerry.sub(%arg1, %arg2)
// CHECK-DAG: %[[AHEAD:.+]] = skerry.compare(%[[D]], {{.*}}"gt"
// CHECK-DAG: %[[BEHIND:.+]] = skerry.select(%[[AHEAD]], {{.*}}, %[[D]])
// CHECK-DAG: %[[S:.+]] = skerry.sigmoid(%[[BEHIND]])
// CHECK-DAG: %[[LOW:.+]] = skerry.sub(%[[S]], %arg0)
// CHECK-DAG: %[[E:.+]] = skerry.select(%[[AHEAD]], {{.*}}, %[[LOW]])
// CHECK-DAG: %[[DL:.+]] = skerry.mul(%arg3, %[[E]])
// CHECK-DAG: %[[DR:.+]] = skerry.neg(%[[DL]])
// CHECK: return %[[DL]], %[[DR]] :
func.func @rank_loss_grad(%label: !Vector, %left: !Vector, %right: !Vector, %dout: !Vector)
    -> (!Vector, !Vector) {
  %r0, %r1 = skerry.rank_loss_grad(%label, %left, %right, %dout)
      : (!Vector, !Vector, !Vector, !Vector) -> (!Vector, !Vector)
  return %r0, %r1 : !Vector, !Vector
}

// CHECK-LABEL: func.func @log_loss_grad(
// CHECK-DAG: %[[P:.+]] = skerry.add_scalar(%arg0, value = 0.5)
// CHECK-DAG: %[[Q:.+]] = skerry.div(%arg1, %[[P]])
// CHECK-DAG: %[[D:.+]] = skerry.sub({{.*}}, %[[Q]])
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%arg2, %[[D]])
// CHECK: return %[[DX]] :
func.func @log_loss_grad(%pred: !Vector, %label: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.log_loss_grad(%pred, %label, %dout, epsilon = 0.5) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @hinge_loss_grad(
// CHECK-DAG: %[[T:.+]] = skerry.add_scalar({{.*}}, value = -1)
// CHECK-DAG: %[[M:.+]] = skerry.mul(%arg0, %[[T]])
// CHECK-DAG: %[[ONE:.+]] = skp.constant(1 : i64)
// CHECK-DAG: %[[IN:.+]] = skerry.compare(%[[M]], %[[ONE]], predicate = "lt")
// CHECK-DAG: %[[N:.+]] = skerry.neg(
// CHECK-DAG: %[[D:.+]] = skerry.mul(%[[N]], %[[T]])
// CHECK-DAG: %[[DX:.+]] = skerry.select(%[[IN]], %[[D]],
// CHECK: return %[[DX]] :
func.func @hinge_loss_grad(%pred: !Vector, %label: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.hinge_loss_grad(%pred, %label, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @l1_norm(
// CHECK-DAG: %[[V:.+]] = skp.values %arg0
// CHECK-DAG: %[[A:.+]] = skerry.abs(%[[V]])
// CHECK-DAG: %[[S:.+]] = skp.with_values %[[A]]
// CHECK-DAG: %[[DX:.+]] = skp.reduce sum %[[S]] keeping []
// CHECK: return %[[DX]] :
func.func @l1_norm(%x: !Csr) -> tensor<f32> {
  %r = skerry.l1_norm(%x) : (!Csr) -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: func.func @l1_norm_grad(
// CHECK-DAG: %[[SPREAD:.+]] = skp.sample %arg1 along [] {{.*}} on %arg0
// CHECK-DAG: %[[G:.+]] = skp.values %[[SPREAD]]
// CHECK-DAG: %[[S:.+]] = skerry.sign(
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[G]], %[[S]])
// CHECK-DAG: %[[DX:.+]] = skp.with_values %[[P]] {{.*}} on %arg0
// CHECK: return %[[DX]] :
func.func @l1_norm_grad(%x: !Csr, %dout: tensor<f32>) -> !Csr {
  %r = skerry.l1_norm_grad(%x, %dout) : (!Csr, tensor<f32>) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @dense_by_sparse(
// CHECK: skc.require_equal {{.*}}"skerry.matmul: the columns of a and the rows of b must be equal
// CHECK: %[[DX:.+]] = skp.contract %arg0 [0, 2], %arg1 [2, 1]
// CHECK: return %[[DX]] :
func.func @dense_by_sparse(%a: tensor<?x?xf32>, %b: !Csr) -> tensor<?x?xf32> {
  %r = skerry.matmul(%a, %b) : (tensor<?x?xf32>, !Csr) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// Types state no extent between the arguments and the results, whose own are checked.
// CHECK-LABEL: func.func @static_types(
// CHECK: %[[X:.+]] = skp.fit %arg0 : tensor<4x1xf32> -> tensor<?x?xf32>
// CHECK: %[[B:.+]] = skp.broadcast %[[X]] along [0, -1]
// CHECK: %[[S:.+]] = skerry.add(%[[B]], %arg1) : tensor<?x?xf32>
// CHECK: skc.require_equal {{.*}}"skerry.add: the extent of axis 1 and the one in the result type
// CHECK: skp.fit %[[S]] : tensor<?x?xf32> -> tensor<4x8xf32>
func.func @static_types(%x: tensor<4x1xf32>, %y: tensor<?x?xf32>) -> tensor<4x8xf32> {
  %r = skerry.add(%x, %y) : (tensor<4x1xf32>, tensor<?x?xf32>) -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}

// CHECK-LABEL: func.func @unused(
// CHECK-NEXT: return
func.func @unused(%x: !Vector, %y: !Vector) -> !Vector {
  %r = skerry.add(%x, %y) : !Vector
  return %x : !Vector
}

// The program's own cosine serves the gradient too.
// CHECK-LABEL: func.func @shared_work(
// CHECK: %[[C:.+]] = skerry.cos(%arg0)
// CHECK-NOT: skerry.cos
// CHECK: skerry.mul({{.*}}, %[[C]])
func.func @shared_work(%x: !Vector, %dout: !Vector) -> (!Vector, !Vector) {
  %c = skerry.cos(%x) : !Vector
  %dx = skerry.sin_grad(%x, %dout) : !Vector
  return %c, %dx : !Vector, !Vector
}
