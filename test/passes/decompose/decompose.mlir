// RUN: skerry-opt %s --skerry-decompose | FileCheck %s

!Csr = tensor<4x8xf32, #skerry.csr<i32>>
!Coo = tensor<4x8xf32, #skerry.coo<i64>>
!Vector = tensor<4xf32>
!Complex = tensor<4xcomplex<f32>>
!Cube = tensor<?x?x?xf32>

// A complex derivative is conjugated.
// CHECK-LABEL: func.func @sin_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[C:.+]] = skerry.cos(%arg0)
// CHECK-DAG: %[[D:.+]] = skerry.conj(%[[C]])
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[D]])
// CHECK: return %[[DX]] :
func.func @sin_grad(%x: !Complex, %dout: !Complex) -> !Complex {
  %r = skerry.sin_grad(%x, %dout) : !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @tan_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[T:.+]] = skerry.tan(%arg0)
// CHECK-DAG: %[[S:.+]] = skerry.square(%[[T]])
// CHECK-DAG: %[[D:.+]] = skerry.add_scalar(%[[S]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[D]])
// CHECK: return %[[DX]] :
func.func @tan_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.tan_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// (1 − x)·(1 + x) loses nothing near 1, where 1 − x² would.
// CHECK-LABEL: func.func @asin_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[N:.+]] = skerry.neg(%arg0)
// CHECK-DAG: %[[A:.+]] = skerry.add_scalar(%[[N]], value = 1)
// CHECK-DAG: %[[B:.+]] = skerry.add_scalar(%arg0, value = 1)
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[A]], %[[B]])
// CHECK-DAG: %[[R:.+]] = skerry.sqrt(%[[P]])
// CHECK-DAG: %[[DX:.+]] = skerry.div(%[[G]], %[[R]])
// CHECK: return %[[DX]] :
func.func @asin_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.asin_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @atan_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[S:.+]] = skerry.square(%arg0)
// CHECK-DAG: %[[P:.+]] = skerry.add_scalar(%[[S]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.div(%[[G]], %[[P]])
// CHECK: return %[[DX]] :
func.func @atan_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.atan_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @sinh_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[C:.+]] = skerry.cosh(%arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[C]])
// CHECK: return %[[DX]] :
func.func @sinh_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.sinh_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// |x + i| does not overflow, where x² + 1 would.
// CHECK-LABEL: func.func @asinh_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[Z:.+]] = skerry.complex(%arg0,
// CHECK-DAG: %[[R:.+]] = skerry.abs(%[[Z]])
// CHECK-DAG: %[[DX:.+]] = skerry.div(%[[G]], %[[R]])
// CHECK: return %[[DX]] :
func.func @asinh_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.asinh_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @atanh_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[N:.+]] = skerry.neg(%arg0)
// CHECK-DAG: %[[A:.+]] = skerry.add_scalar(%[[N]], value = 1)
// CHECK-DAG: %[[B:.+]] = skerry.add_scalar(%arg0, value = 1)
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[A]], %[[B]])
// CHECK-DAG: %[[DX:.+]] = skerry.div(%[[G]], %[[P]])
// CHECK: return %[[DX]] :
func.func @atanh_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.atanh_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @log1p_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[P:.+]] = skerry.add_scalar(%arg0, value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.div(%[[G]], %[[P]])
// CHECK: return %[[DX]] :
func.func @log1p_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.log1p_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @square_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[T:.+]] = skerry.add(%arg0, %arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[T]])
// CHECK: return %[[DX]] :
func.func @square_grad(%x: tensor<4xi32>, %dout: tensor<4xi32>) -> tensor<4xi32> {
  %r = skerry.square_grad(%x, %dout) : tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @abs_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[S:.+]] = skerry.sign(%arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[S]])
// CHECK: return %[[DX]] :
func.func @abs_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.abs_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @pow_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[P:.+]] = skerry.pow(%arg0, factor = 1.5)
// CHECK-DAG: %[[S:.+]] = skerry.scale(%[[P]], scale = 2.5)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[S]])
// CHECK: return %[[DX]] :
func.func @pow_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.pow_grad(%x, %dout, factor = 2.5) : !Vector
  return %r : !Vector
}

// 0·x⁻¹ would be NaN at 0.
// CHECK-LABEL: func.func @pow_grad_of_zero(
// CHECK-NOT: skerry.pow
// CHECK: %[[DX:.+]] = skc.full_like({{.*}}, value = 0)
// CHECK: return %[[DX]] :
func.func @pow_grad_of_zero(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.pow_grad(%x, %dout, factor = 0) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @leaky_relu_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[Z:.+]] = skerry.constant(value = 0)
// CHECK-DAG: %[[N:.+]] = skerry.compare(%arg0, %[[Z]], predicate = "lt")
// CHECK-DAG: %[[S:.+]] = skerry.scale(%[[G]], scale = 0.01)
// CHECK-DAG: %[[DX:.+]] = skerry.select(%[[N]], %[[S]], %[[G]])
// CHECK: return %[[DX]] :
func.func @leaky_relu_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.leaky_relu_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @erf_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[S:.+]] = skerry.square(%arg0)
// CHECK-DAG: %[[N:.+]] = skerry.neg(%[[S]])
// CHECK-DAG: %[[E:.+]] = skerry.exp(%[[N]])
// CHECK-DAG: %[[D:.+]] = skerry.scale(%[[E]], scale = 1.128379167095512{{.*}})
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[D]])
// CHECK: return %[[DX]] :
func.func @erf_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.erf_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @tanh_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[S:.+]] = skerry.square(%arg0)
// CHECK-DAG: %[[N:.+]] = skerry.neg(%[[S]])
// CHECK-DAG: %[[D:.+]] = skerry.add_scalar(%[[N]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[D]])
// CHECK: return %[[DX]] :
func.func @tanh_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.tanh_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @expm1_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[D:.+]] = skerry.add_scalar(%arg0, value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[D]])
// CHECK: return %[[DX]] :
func.func @expm1_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.expm1_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @sqrt_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[T:.+]] = skerry.add(%arg0, %arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.div(%[[G]], %[[T]])
// CHECK: return %[[DX]] :
func.func @sqrt_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.sqrt_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @relu_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[Z:.+]] = skerry.constant(value = 0)
// CHECK-DAG: %[[P:.+]] = skerry.compare(%arg0, %[[Z]], predicate = "gt")
// CHECK-DAG: %[[DX:.+]] = skerry.select(%[[P]], %[[G]], %[[Z]])
// CHECK: return %[[DX]] :
func.func @relu_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.relu_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @relu6_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[Z:.+]] = skerry.constant(value = 0)
// CHECK-DAG: %[[SIX:.+]] = skerry.constant(value = 6)
// CHECK-DAG: %[[P:.+]] = skerry.compare(%arg0, %[[Z]], predicate = "gt")
// CHECK-DAG: %[[L:.+]] = skerry.compare(%arg0, %[[SIX]], predicate = "lt")
// CHECK-DAG: %[[S:.+]] = skerry.select(%[[L]], %[[G]], %[[Z]])
// CHECK-DAG: %[[DX:.+]] = skerry.select(%[[P]], %[[S]], %[[Z]])
// CHECK: return %[[DX]] :
func.func @relu6_grad(%x: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.relu6_grad(%x, %dout) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @cast_grad(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.cast(%[[G]])
// CHECK: return %[[DX]] :
func.func @cast_grad(%x: !Csr, %dout: tensor<4x8xf64>) -> !Csr {
  %r = skerry.cast_grad(%x, %dout) : (!Csr, tensor<4x8xf64>) -> !Csr
  return %r : !Csr
}

// The gradient is sampled by coordinate, and the formula sees only values.
// CHECK-LABEL: func.func @sparse(
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg1, %arg0)
// CHECK-DAG: %[[GV:.+]] = skerry.values(%[[G]])
// CHECK-DAG: %[[XV:.+]] = skerry.values(%arg0)
// CHECK-DAG: %[[C:.+]] = skerry.cosh(%[[XV]])
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[GV]], %[[C]])
// CHECK-DAG: %[[DX:.+]] = skerry.with_values(%arg0, %[[P]])
// CHECK: return %[[DX]] :
func.func @sparse(%x: !Csr, %dout: !Coo) -> !Csr {
  %r = skerry.sinh_grad(%x, %dout) : (!Csr, !Coo) -> !Csr
  return %r : !Csr
}

// The formula is in f32, so that it rounds once even if it is not fused.
// CHECK-LABEL: func.func @half(
// CHECK-DAG: %[[X:.+]] = skerry.cast(%arg0) : (tensor<4xf16>) -> tensor<4xf32>
// CHECK-DAG: %[[C:.+]] = skerry.cosh(%[[X]])
// CHECK-DAG: %[[P:.+]] = skerry.mul({{.*}}, %[[C]])
// CHECK-DAG: %[[DX:.+]] = skerry.cast(%[[P]]) : (tensor<4xf32>) -> tensor<4xf16>
// CHECK: return %[[DX]] :
func.func @half(%x: tensor<4xf16>, %dout: tensor<4xf16>) -> tensor<4xf16> {
  %r = skerry.sinh_grad(%x, %dout) : tensor<4xf16>
  return %r : tensor<4xf16>
}

// CHECK-LABEL: func.func @transpose_grad(
// CHECK-DAG: %[[DX:.+]] = skerry.transpose(%arg0, perm = [2, 0, 1])
// CHECK: return %[[DX]] :
func.func @transpose_grad(%dout: !Cube) -> !Cube {
  %r = skerry.transpose_grad(%dout, perm = [1, -1, 0]) : !Cube
  return %r : !Cube
}

// CHECK-LABEL: func.func @rank_loss_grad(
// CHECK-DAG: %[[L:.+]] = skc.sample(%arg1,
// CHECK-DAG: %[[R:.+]] = skc.sample(%arg2,
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg3,
// CHECK-DAG: %[[D:.+]] = skerry.sub(%[[L]], %[[R]])
// CHECK-DAG: %[[S:.+]] = skerry.sigmoid(%[[D]])
// CHECK-DAG: %[[E:.+]] = skerry.sub(%[[S]], %arg0)
// CHECK-DAG: %[[DL:.+]] = skerry.mul(%[[G]], %[[E]])
// CHECK-DAG: %[[DR:.+]] = skerry.neg(%[[DL]])
// CHECK: return %[[DL]], %[[DR]] :
func.func @rank_loss_grad(%label: !Vector, %left: !Vector, %right: !Vector, %dout: !Vector)
    -> (!Vector, !Vector) {
  %r0, %r1 = skerry.rank_loss_grad(%label, %left, %right, %dout)
      : (!Vector, !Vector, !Vector, !Vector) -> (!Vector, !Vector)
  return %r0, %r1 : !Vector, !Vector
}

// CHECK-LABEL: func.func @log_loss_grad(
// CHECK-DAG: %[[Y:.+]] = skc.sample(%arg1,
// CHECK-DAG: %[[G:.+]] = skc.sample(%arg2,
// CHECK-DAG: %[[P:.+]] = skerry.add_scalar(%arg0, value = 0.5)
// CHECK-DAG: %[[Q:.+]] = skerry.div(%[[Y]], %[[P]])
// CHECK-DAG: %[[D:.+]] = skerry.sub({{.*}}, %[[Q]])
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[D]])
// CHECK: return %[[DX]] :
func.func @log_loss_grad(%pred: !Vector, %label: !Vector, %dout: !Vector) -> !Vector {
  %r = skerry.log_loss_grad(%pred, %label, %dout, epsilon = 0.5) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @hinge_loss_grad(
// CHECK-DAG: %[[T:.+]] = skerry.add_scalar({{.*}}, value = -1)
// CHECK-DAG: %[[M:.+]] = skerry.mul(%arg0, %[[T]])
// CHECK-DAG: %[[ONE:.+]] = skerry.constant(value = 1)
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
// CHECK-DAG: %[[A:.+]] = skerry.abs(%arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.reduce_sum(%[[A]])
// CHECK: return %[[DX]] :
func.func @l1_norm(%x: !Csr) -> tensor<f32> {
  %r = skerry.l1_norm(%x) : (!Csr) -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: func.func @l1_norm_grad(
// CHECK-DAG: %[[G:.+]] = skerry.reduce_sum_grad(%arg0, %arg1)
// CHECK-DAG: %[[S:.+]] = skerry.sign(%arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[G]], %[[S]])
// CHECK: return %[[DX]] :
func.func @l1_norm_grad(%x: !Csr, %dout: tensor<f32>) -> !Csr {
  %r = skerry.l1_norm_grad(%x, %dout) : (!Csr, tensor<f32>) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @dense_by_sparse(
// CHECK-DAG: %[[AT:.+]] = skerry.transpose(%arg0, perm = [1, 0])
// CHECK-DAG: %[[BT:.+]] = skerry.transpose(%arg1, perm = [1, 0])
// CHECK-DAG: %[[P:.+]] = skerry.matmul(%[[BT]], %[[AT]])
// CHECK-DAG: %[[DX:.+]] = skerry.transpose(%[[P]], perm = [1, 0])
// CHECK: return %[[DX]] :
func.func @dense_by_sparse(%a: tensor<2x4xf32>, %b: !Csr) -> tensor<2x8xf32> {
  %r = skerry.matmul(%a, %b) : (tensor<2x4xf32>, !Csr) -> tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}

// CHECK-LABEL: func.func @primitives_stay(
// CHECK-NEXT: %[[Y:.+]] = skerry.matmul(%arg0, %arg1)
// CHECK-NEXT: %[[DX:.+]] = skerry.reduce_sum_grad(%arg0, %[[Y]], axes = [1])
// CHECK-NEXT: return %[[DX]]
func.func @primitives_stay(%a: !Csr, %b: tensor<8xf32>) -> !Csr {
  %y = skerry.matmul(%a, %b) : (!Csr, tensor<8xf32>) -> !Vector
  %r = skerry.reduce_sum_grad(%a, %y, axes = [1]) : (!Csr, !Vector) -> !Csr
  return %r : !Csr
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
