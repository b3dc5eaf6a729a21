// RUN: skerry-opt %s --skerry-differentiate --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not=call --implicit-check-not=private

!V = tensor<4xf32>
!Csr = tensor<4x8xf32, #skerry.csr<i32>>

func.func private @sine(%x: !V) -> !V {
  %y = skerry.sin(%x) : !V
  return %y : !V
}

func.func private @sine_twice(%x: !V) -> !V {
  %y = call @sine(%x) : (!V) -> !V
  %z = call @sine(%y) : (!V) -> !V
  return %z : !V
}

// CHECK-LABEL: func.func @chain_rule(
// CHECK: %[[Y:.+]] = skerry.sin(%arg0)
// CHECK: %[[Z:.+]] = skerry.sin(%[[Y]])
// CHECK: %[[G:.+]] = skc.sample(%arg1, %[[Z]])
// CHECK: %[[DY:.+]] = skerry.sin_grad(%[[Y]], %[[G]])
// CHECK: %[[DX:.+]] = skerry.sin_grad(%arg0, %[[DY]])
// CHECK: return %[[Z]], %[[DX]]
func.func @chain_rule(%x: !V, %seed: !V) -> (!V, !V) {
  %z, %dx = skerry.grad(%x, %seed, callee = @sine_twice, wrt = [0]) : (!V, !V) -> (!V, !V)
  return %z, %dx : !V, !V
}

// Nothing is computed for a gradient that nobody uses.
// CHECK-LABEL: func.func @unused_gradient(
// CHECK-NEXT: skerry.sin(%arg0)
// CHECK-NEXT: return
func.func @unused_gradient(%x: !V) -> !V {
  %y, %dx = skerry.grad(%x, callee = @sine, wrt = [0]) : (!V) -> (!V, !V)
  return %y : !V
}

func.func private @sine_slope(%x: !V) -> !V {
  %y, %dx = skerry.grad(%x, callee = @sine, wrt = [0]) : (!V) -> (!V, !V)
  return %dx : !V
}

// CHECK-LABEL: func.func @second_order(
// CHECK-DAG: %[[SIN:.+]] = skerry.sin(%arg0)
// CHECK-DAG: %[[MINUS:.+]] = skerry.neg(
// CHECK-DAG: %[[CURVE:.+]] = skerry.mul(%[[MINUS]], %[[SIN]])
// CHECK: return %[[CURVE]]
func.func @second_order(%x: !V) -> !V {
  %dx, %ddx = skerry.grad(%x, callee = @sine_slope, wrt = [0]) : (!V) -> (!V, !V)
  return %ddx : !V
}

func.func private @fan_out(%x: !V, %fixed: !V, %unused: !Csr) -> (!V, tensor<4xi1>, !V) {
  %a = skerry.sin(%x) : !V
  %nan = skerry.isnan(%x) : (!V) -> tensor<4xi1>
  %t = skerry.tanh(%fixed) : !V
  %b = skerry.mul(%x, %t) : !V
  return %a, %nan, %b : !V, tensor<4xi1>, !V
}

// Only the float results take seeds, and what they send back is added. The gradients come in the
// order of wrt.
// CHECK-LABEL: func.func @several_results(
// CHECK-DAG: %[[GA:.+]] = skc.sample(%arg3,
// CHECK-DAG: %[[GB:.+]] = skc.sample(%arg4,
// CHECK-DAG: %[[FROM_B:.+]] = skerry.mul(%[[GB]],
// CHECK-DAG: %[[FROM_A:.+]] = skerry.sin_grad(%arg0, %[[GA]])
// CHECK-DAG: %[[DX:.+]] = skerry.add(%[[FROM_B]], %[[FROM_A]])
// CHECK-DAG: %[[ZEROS:.+]] = skc.full_like(%arg2, value = 0)
// CHECK: return %[[ZEROS]], %[[DX]]
func.func @several_results(%x: !V, %fixed: !V, %unused: !Csr, %ga: !V, %gb: !V) -> (!Csr, !V) {
  %r:5 = skerry.grad(%x, %fixed, %unused, %ga, %gb, callee = @fan_out, wrt = [2, 0])
      : (!V, !V, !Csr, !V, !V) -> (!V, tensor<4xi1>, !V, !Csr, !V)
  return %r#3, %r#4 : !Csr, !V
}

func.func private @identity(%x: !Csr) -> !Csr {
  return %x : !Csr
}

// CHECK-LABEL: func.func @dense_seed(
// CHECK-NEXT: %[[DX:.+]] = skc.sample(%arg1, %arg0)
// CHECK-NEXT: return %[[DX]]
func.func @dense_seed(%x: !Csr, %seed: tensor<4x8xf32>) -> !Csr {
  %y, %dx = skerry.grad(%x, %seed, callee = @identity, wrt = [0])
      : (!Csr, tensor<4x8xf32>) -> (!Csr, !Csr)
  return %dx : !Csr
}

// The callee sees the types that it declares.
// CHECK-LABEL: func.func @less_static(
// CHECK-NEXT: %[[X:.+]] = skerry.cast(%arg0) : (tensor<?xf32>) -> tensor<4xf32>
// CHECK-NEXT: skerry.sin(%[[X]])
func.func @less_static(%x: tensor<?xf32>) -> !V {
  %y, %dx = skerry.grad(%x, callee = @sine, wrt = [0]) : (tensor<?xf32>) -> (!V, !V)
  return %y : !V
}

// -----

!V = tensor<4xf32>

func.func private @foreign(%x: !V, %y: !V) -> !V {
  %f = math.floor %y : !V
  %z = skerry.mul(%x, %f) : !V
  return %z : !V
}

// An op needs no grad maker unless it lies between an argument in wrt and a result.
// CHECK-LABEL: func.func @off_the_path(
// CHECK: %[[F:.+]] = math.floor %arg1
// CHECK: %[[G:.+]] = skc.full_like(
// CHECK: skerry.mul(%[[G]], %[[F]])
func.func @off_the_path(%x: !V, %y: !V) -> !V {
  %z, %dx = skerry.grad(%x, %y, callee = @foreign, wrt = [0]) : (!V, !V) -> (!V, !V)
  return %dx : !V
}
