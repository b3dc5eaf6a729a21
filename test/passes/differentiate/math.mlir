// RUN: skerry-opt %s --skerry-differentiate | FileCheck %s

// The elementwise ops whose grad maker emits their gradient op. Y is the result and G its seed.

!Csr = tensor<4x8xf32, #skerry.csr<i32>>

// CHECK-LABEL: func.func @sin(
// CHECK-DAG: %[[Y:.+]] = skerry.sin(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.sin_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @sin(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @sin_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @sin_forward(%x: !Csr) -> !Csr {
  %r = skerry.sin(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @tan(
// CHECK-DAG: %[[Y:.+]] = skerry.tan(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.tan_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @tan(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @tan_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @tan_forward(%x: !Csr) -> !Csr {
  %r = skerry.tan(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @asin(
// CHECK-DAG: %[[Y:.+]] = skerry.asin(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.asin_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @asin(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @asin_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @asin_forward(%x: !Csr) -> !Csr {
  %r = skerry.asin(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @atan(
// CHECK-DAG: %[[Y:.+]] = skerry.atan(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.atan_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @atan(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @atan_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @atan_forward(%x: !Csr) -> !Csr {
  %r = skerry.atan(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @sinh(
// CHECK-DAG: %[[Y:.+]] = skerry.sinh(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.sinh_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @sinh(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @sinh_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @sinh_forward(%x: !Csr) -> !Csr {
  %r = skerry.sinh(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @asinh(
// CHECK-DAG: %[[Y:.+]] = skerry.asinh(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.asinh_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @asinh(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @asinh_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @asinh_forward(%x: !Csr) -> !Csr {
  %r = skerry.asinh(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @atanh(
// CHECK-DAG: %[[Y:.+]] = skerry.atanh(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.atanh_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @atanh(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @atanh_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @atanh_forward(%x: !Csr) -> !Csr {
  %r = skerry.atanh(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @log1p(
// CHECK-DAG: %[[Y:.+]] = skerry.log1p(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.log1p_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @log1p(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @log1p_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @log1p_forward(%x: !Csr) -> !Csr {
  %r = skerry.log1p(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @square(
// CHECK-DAG: %[[Y:.+]] = skerry.square(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.square_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @square(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @square_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @square_forward(%x: !Csr) -> !Csr {
  %r = skerry.square(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @abs(
// CHECK-DAG: %[[Y:.+]] = skerry.abs(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.abs_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @abs(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @abs_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @abs_forward(%x: !Csr) -> !Csr {
  %r = skerry.abs(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @erf(
// CHECK-DAG: %[[Y:.+]] = skerry.erf(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.erf_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @erf(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @erf_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @erf_forward(%x: !Csr) -> !Csr {
  %r = skerry.erf(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @pow(
// CHECK-DAG: %[[Y:.+]] = skerry.pow(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.pow_grad(%arg0, %[[G]], factor = 1.5)
// CHECK: return %[[Y]], %[[DX]] :
func.func @pow(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @pow_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @pow_forward(%x: !Csr) -> !Csr {
  %r = skerry.pow(%x, factor = 1.5) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @leaky_relu(
// CHECK-DAG: %[[Y:.+]] = skerry.leaky_relu(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.leaky_relu_grad(%arg0, %[[G]], alpha = 0.2)
// CHECK: return %[[Y]], %[[DX]] :
func.func @leaky_relu(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @leaky_relu_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @leaky_relu_forward(%x: !Csr) -> !Csr {
  %r = skerry.leaky_relu(%x, alpha = 0.2) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @tanh(
// CHECK-DAG: %[[Y:.+]] = skerry.tanh(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.tanh_grad(%[[Y]], %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @tanh(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @tanh_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @tanh_forward(%x: !Csr) -> !Csr {
  %r = skerry.tanh(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @expm1(
// CHECK-DAG: %[[Y:.+]] = skerry.expm1(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[X:.+]] = skerry.values(%arg0)
// CHECK-DAG: %[[E:.+]] = skerry.exp(%[[X]])
// CHECK-DAG: %[[P:.+]] = skerry.mul({{.*}}, %[[E]])
// CHECK-DAG: %[[DX:.+]] = skerry.with_values(%arg0, %[[P]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @expm1(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @expm1_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @expm1_forward(%x: !Csr) -> !Csr {
  %r = skerry.expm1(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @sqrt(
// CHECK-DAG: %[[Y:.+]] = skerry.sqrt(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.sqrt_grad(%[[Y]], %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @sqrt(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @sqrt_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @sqrt_forward(%x: !Csr) -> !Csr {
  %r = skerry.sqrt(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @relu(
// CHECK-DAG: %[[Y:.+]] = skerry.relu(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.relu_grad(%[[Y]], %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @relu(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @relu_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @relu_forward(%x: !Csr) -> !Csr {
  %r = skerry.relu(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @relu6(
// CHECK-DAG: %[[Y:.+]] = skerry.relu6(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[DX:.+]] = skerry.relu6_grad(%[[Y]], %[[G]])
// CHECK: return %[[Y]], %[[DX]] :
func.func @relu6(%x: !Csr) -> (!Csr, !Csr) {
  %out, %dx = skerry.grad(%x, callee = @relu6_forward, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %out, %dx : !Csr, !Csr
}
func.func private @relu6_forward(%x: !Csr) -> !Csr {
  %r = skerry.relu6(%x) : !Csr
  return %r : !Csr
}
