// RUN: skerry-opt %s --skerry-differentiate | FileCheck %s

// The grad makers of the other unary ops. Y is the result and G its seed.

!Csr = tensor<4x8xf32, #skerry.csr<i32>>
!Vector = tensor<4xf32>
!Complex = tensor<4xcomplex<f32>>

// CHECK-LABEL: func.func @cast(
// CHECK-DAG: %[[Y:.+]] = skerry.cast(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.cast_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @cast(%x: !Vector) -> (tensor<4xf64>, !Vector) {
  %out, %dx = skerry.grad(%x, callee = @cast_forward, wrt = [0])
      : (!Vector) -> (tensor<4xf64>, !Vector)
  return %out, %dx : tensor<4xf64>, !Vector
}
func.func private @cast_forward(%x: !Vector) -> tensor<4xf64> {
  %r = skerry.cast(%x) : (!Vector) -> tensor<4xf64>
  return %r : tensor<4xf64>
}

// CHECK-LABEL: func.func @cos(
// CHECK-DAG: %[[Y:.+]] = skerry.cos(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[H:.+]] = skc.sample(%[[G]],
// CHECK-DAG: %[[N:.+]] = skerry.neg(%[[H]])
// CHECK-DAG: %[[S:.+]] = skerry.sin(%arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[N]], %[[S]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @cos(%x: !Vector) -> (!Vector, !Vector) {
  %out, %dx = skerry.grad(%x, callee = @cos_forward, wrt = [0]) : (!Vector) -> (!Vector, !Vector)
  return %out, %dx : !Vector, !Vector
}
func.func private @cos_forward(%x: !Vector) -> !Vector {
  %r = skerry.cos(%x) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @cosh(
// CHECK-DAG: %[[Y:.+]] = skerry.cosh(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[H:.+]] = skc.sample(%[[G]],
// CHECK-DAG: %[[S:.+]] = skerry.sinh(%arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[H]], %[[S]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @cosh(%x: !Vector) -> (!Vector, !Vector) {
  %out, %dx = skerry.grad(%x, callee = @cosh_forward, wrt = [0]) : (!Vector) -> (!Vector, !Vector)
  return %out, %dx : !Vector, !Vector
}
func.func private @cosh_forward(%x: !Vector) -> !Vector {
  %r = skerry.cosh(%x) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @exp(
// CHECK-DAG: %[[Y:.+]] = skerry.exp(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[H:.+]] = skc.sample(%[[G]],
// CHECK-DAG: %[[C:.+]] = skerry.conj(%[[Y]])
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[H]], %[[C]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @exp(%x: !Complex) -> (!Complex, !Complex) {
  %out, %dx = skerry.grad(%x, callee = @exp_forward, wrt = [0]) : (!Complex) -> (!Complex, !Complex)
  return %out, %dx : !Complex, !Complex
}
func.func private @exp_forward(%x: !Complex) -> !Complex {
  %r = skerry.exp(%x) : !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @log(
// CHECK-DAG: %[[Y:.+]] = skerry.log(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[H:.+]] = skc.sample(%[[G]],
// CHECK-DAG: %[[C:.+]] = skerry.conj(%arg0)
// CHECK-DAG: %[[DX:.+]] = skerry.div(%[[H]], %[[C]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @log(%x: !Complex) -> (!Complex, !Complex) {
  %out, %dx = skerry.grad(%x, callee = @log_forward, wrt = [0]) : (!Complex) -> (!Complex, !Complex)
  return %out, %dx : !Complex, !Complex
}
func.func private @log_forward(%x: !Complex) -> !Complex {
  %r = skerry.log(%x) : !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @sigmoid(
// CHECK-DAG: %[[Y:.+]] = skerry.sigmoid(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[H:.+]] = skc.sample(%[[G]],
// CHECK-DAG: %[[N:.+]] = skerry.neg(%arg0)
// CHECK-DAG: %[[R:.+]] = skerry.sigmoid(%[[N]])
// CHECK-DAG: %[[D:.+]] = skerry.mul(%[[Y]], %[[R]])
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[H]], %[[D]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @sigmoid(%x: !Vector) -> (!Vector, !Vector) {
  %out, %dx = skerry.grad(%x, callee = @sigmoid_forward, wrt = [0])
      : (!Vector) -> (!Vector, !Vector)
  return %out, %dx : !Vector, !Vector
}
func.func private @sigmoid_forward(%x: !Vector) -> !Vector {
  %r = skerry.sigmoid(%x) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @neg(
// CHECK-DAG: %[[Y:.+]] = skerry.neg(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.neg(%[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @neg(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @neg_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @neg_forward(%x: !Csr) -> !Csr {
  %r = skerry.neg(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @conj(
// CHECK-DAG: %[[Y:.+]] = skerry.conj(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.conj(%[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @conj(%x: !Complex) -> (!Complex, !Complex) {
  %out, %dx = skerry.grad(%x, callee = @conj_forward, wrt = [0])
      : (!Complex) -> (!Complex, !Complex)
  return %out, %dx : !Complex, !Complex
}
func.func private @conj_forward(%x: !Complex) -> !Complex {
  %r = skerry.conj(%x) : !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @real(
// CHECK-DAG: %[[Y:.+]] = skerry.real(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.cast(%[[G]]) : (tensor<4xf32>) -> tensor<4xcomplex<f32>>
// CHECK: return %[[Y]], %[[DX]] :
func.func @real(%x: !Complex) -> (!Vector, !Complex) {
  %out, %dx = skerry.grad(%x, callee = @real_forward, wrt = [0]) : (!Complex) -> (!Vector, !Complex)
  return %out, %dx : !Vector, !Complex
}
func.func private @real_forward(%x: !Complex) -> !Vector {
  %r = skerry.real(%x) : (!Complex) -> !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @imag(
// CHECK-DAG: %[[Y:.+]] = skerry.imag(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[H:.+]] = skc.sample(%[[G]],
// CHECK-DAG: %[[Z:.+]] = skerry.constant(value = 0)
// CHECK-DAG: %[[DX:.+]] = skerry.complex(%[[Z]], %[[H]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @imag(%x: !Complex) -> (!Vector, !Complex) {
  %out, %dx = skerry.grad(%x, callee = @imag_forward, wrt = [0]) : (!Complex) -> (!Vector, !Complex)
  return %out, %dx : !Vector, !Complex
}
func.func private @imag_forward(%x: !Complex) -> !Vector {
  %r = skerry.imag(%x) : (!Complex) -> !Vector
  return %r : !Vector
}

// The bias drops out.
// CHECK-LABEL: func.func @scale(
// CHECK-DAG: %[[Y:.+]] = skerry.scale(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.scale(%[[G]], scale = 1.5)
// CHECK: return %[[Y]], %[[DX]] :
func.func @scale(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @scale_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @scale_forward(%x: !Csr) -> !Csr {
  %r = skerry.scale(%x, scale = 1.5, bias = 2.0) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @add_scalar(
// CHECK-DAG: %[[Y:.+]] = skerry.add_scalar(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK: return %[[Y]], %[[G]] :
func.func @add_scalar(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @add_scalar_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @add_scalar_forward(%x: !Csr) -> !Csr {
  %r = skerry.add_scalar(%x, value = 2) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @div_scalar(
// CHECK-DAG: %[[Y:.+]] = skerry.div_scalar(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.div_scalar(%[[G]], value = 3)
// CHECK: return %[[Y]], %[[DX]] :
func.func @div_scalar(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @div_scalar_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @div_scalar_forward(%x: !Csr) -> !Csr {
  %r = skerry.div_scalar(%x, value = 3) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @sign(
// CHECK-DAG: %[[Y:.+]] = skerry.sign(
// CHECK-DAG: %[[DX:.+]] = skc.full_like(%arg0, value = 0)
// CHECK: return %[[Y]], %[[DX]] :
func.func @sign(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @sign_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @sign_forward(%x: !Csr) -> !Csr {
  %r = skerry.sign(%x) : !Csr
  return %r : !Csr
}

// i·s·Im(conj(s)·g) / |z|, where s = sign(z).
// CHECK-LABEL: func.func @complex_sign(
// CHECK-DAG: %[[Y:.+]] = skerry.sign(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[H:.+]] = skc.sample(%[[G]],
// CHECK-DAG: %[[C:.+]] = skerry.conj(%[[Y]])
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[C]], %[[H]])
// CHECK-DAG: %[[I:.+]] = skerry.imag(%[[P]])
// CHECK-DAG: %[[T:.+]] = skerry.div(%[[I]],
// CHECK-DAG: %[[W:.+]] = skerry.complex({{.*}}, %[[T]])
// CHECK-DAG: %[[DX:.+]] = skerry.mul(%[[Y]], %[[W]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @complex_sign(%x: !Complex) -> (!Complex, !Complex) {
  %out, %dx = skerry.grad(%x, callee = @complex_sign_forward, wrt = [0])
      : (!Complex) -> (!Complex, !Complex)
  return %out, %dx : !Complex, !Complex
}
func.func private @complex_sign_forward(%x: !Complex) -> !Complex {
  %r = skerry.sign(%x) : !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @isnan(
// CHECK-DAG: %[[Y:.+]] = skerry.isnan(
// CHECK-DAG: %[[DX:.+]] = skc.full_like(%arg0, value = 0)
// CHECK: return %[[Y]], %[[DX]] :
func.func @isnan(%x: !Vector) -> (tensor<4xi1>, !Vector) {
  %out, %dx = skerry.grad(%x, callee = @isnan_forward, wrt = [0])
      : (!Vector) -> (tensor<4xi1>, !Vector)
  return %out, %dx : tensor<4xi1>, !Vector
}
func.func private @isnan_forward(%x: !Vector) -> tensor<4xi1> {
  %r = skerry.isnan(%x) : (!Vector) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// CHECK-LABEL: func.func @through_integers(
// CHECK-NOT: cast_grad
// CHECK: %[[DX:.+]] = skc.full_like(%arg0, value = 0)
// CHECK: return {{.*}}, %[[DX]] :
func.func @through_integers(%x: !Vector) -> (!Vector, !Vector) {
  %out, %dx = skerry.grad(%x, callee = @through_integers_forward, wrt = [0])
      : (!Vector) -> (!Vector, !Vector)
  return %out, %dx : !Vector, !Vector
}
func.func private @through_integers_forward(%x: !Vector) -> !Vector {
  %n = skerry.cast(%x) : (!Vector) -> tensor<4xi32>
  %r = skerry.cast(%n) : (tensor<4xi32>) -> !Vector
  return %r : !Vector
}
