// RUN: skerry-opt %s --skerry-differentiate | FileCheck %s

// The gradient ops are differentiable too. These are linear in dout, the first argument, so each
// one's gradient is its forward op.

!Csr = tensor<4x8xf32, #skerry.csr<i32>>
!Vector = tensor<4xf32>
!Cube = tensor<?x?x?xf32>

// CHECK-LABEL: func.func @slice_grad(
// CHECK-DAG: %[[Y:.+]] = skerry.slice_grad(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[S:.+]] = skerry.slice(%[[G]], axes = [1],
// CHECK-DAG: %[[D:.+]] = skc.sample(%[[S]], %arg0)
// CHECK: return %[[Y]], %[[D]] :
func.func @slice_grad(%dout: tensor<4x5xf32>, %x: !Csr) -> (!Csr, tensor<4x5xf32>) {
  %out, %ddout = skerry.grad(%dout, %x, callee = @slice_grad_forward, wrt = [0])
      : (tensor<4x5xf32>, !Csr) -> (!Csr, tensor<4x5xf32>)
  return %out, %ddout : !Csr, tensor<4x5xf32>
}
func.func private @slice_grad_forward(%dout: tensor<4x5xf32>, %x: !Csr) -> !Csr {
  %r = skerry.slice_grad(%x, %dout, axes = [1], starts = [2], ends = [7])
      : (!Csr, tensor<4x5xf32>) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @broadcast_grad(
// CHECK-DAG: %[[Y:.+]] = skerry.broadcast_grad(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[S:.+]] = skerry.broadcast(%[[G]], repeats = [3])
// CHECK-DAG: %[[D:.+]] = skc.sample(%[[S]], %arg0)
// CHECK: return %[[Y]], %[[D]] :
func.func @broadcast_grad(%dout: tensor<12xf32>, %x: !Vector) -> (!Vector, tensor<12xf32>) {
  %out, %ddout = skerry.grad(%dout, %x, callee = @broadcast_grad_forward, wrt = [0])
      : (tensor<12xf32>, !Vector) -> (!Vector, tensor<12xf32>)
  return %out, %ddout : !Vector, tensor<12xf32>
}
func.func private @broadcast_grad_forward(%dout: tensor<12xf32>, %x: !Vector) -> !Vector {
  %r = skerry.broadcast_grad(%x, %dout, repeats = [3]) : (!Vector, tensor<12xf32>) -> !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @reshape_grad(
// CHECK-DAG: %[[Y:.+]] = skerry.reshape_grad(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[D:.+]] = skerry.reshape_grad(%arg0, %[[G]])
// CHECK: return %[[Y]], %[[D]] :
func.func @reshape_grad(%dout: tensor<2x2xf32>, %x: !Vector) -> (!Vector, tensor<2x2xf32>) {
  %out, %ddout = skerry.grad(%dout, %x, callee = @reshape_grad_forward, wrt = [0])
      : (tensor<2x2xf32>, !Vector) -> (!Vector, tensor<2x2xf32>)
  return %out, %ddout : !Vector, tensor<2x2xf32>
}
func.func private @reshape_grad_forward(%dout: tensor<2x2xf32>, %x: !Vector) -> !Vector {
  %r = skerry.reshape_grad(%x, %dout) : (!Vector, tensor<2x2xf32>) -> !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @reduce_sum_grad(
// CHECK-DAG: %[[Y:.+]] = skerry.reduce_sum_grad(
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[S:.+]] = skerry.reduce_sum(%[[G]], axes = [1])
// CHECK-DAG: %[[D:.+]] = skc.sample(%[[S]], %arg0)
// CHECK: return %[[Y]], %[[D]] :
func.func @reduce_sum_grad(%dout: !Vector, %x: !Csr) -> (!Csr, !Vector) {
  %out, %ddout = skerry.grad(%dout, %x, callee = @reduce_sum_grad_forward, wrt = [0])
      : (!Vector, !Csr) -> (!Csr, !Vector)
  return %out, %ddout : !Csr, !Vector
}
func.func private @reduce_sum_grad_forward(%dout: !Vector, %x: !Csr) -> !Csr {
  %r = skerry.reduce_sum_grad(%x, %dout, axes = [1]) : (!Csr, !Vector) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @transpose_grad(
// CHECK-DAG: %[[Y:.+]] = skerry.transpose(%arg0, perm = [2, 0, 1])
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[D:.+]] = skerry.transpose_grad(%[[G]], perm = [2, 0, 1])
// CHECK: return %[[Y]], %[[D]] :
func.func @transpose_grad(%dout: !Cube) -> (!Cube, !Cube) {
  %out, %ddout = skerry.grad(%dout, callee = @transpose_grad_forward, wrt = [0])
      : (!Cube) -> (!Cube, !Cube)
  return %out, %ddout : !Cube, !Cube
}
func.func private @transpose_grad_forward(%dout: !Cube) -> !Cube {
  %r = skerry.transpose_grad(%dout, perm = [1, 2, 0]) : !Cube
  return %r : !Cube
}

// Every repeated write read the cell, so their gradients add up.
// CHECK-LABEL: func.func @index_put_grad(
// CHECK-DAG: %[[DX:[^ ]+]], %[[DV:[^ ]+]] = skerry.index_put_grad(
// CHECK-DAG: %[[GX:.+]] = skc.full_like(%[[DX]], value = 1)
// CHECK-DAG: %[[GV:.+]] = skc.full_like(%[[DV]], value = 1)
// CHECK-DAG: %[[Z:.+]] = skerry.constant(value = 0)
// CHECK-DAG: %[[KEPT:.+]] = skerry.index_put(%[[GX]], %[[Z]], %arg3
// CHECK-DAG: %[[PUT:.+]] = skerry.index_put({{.*}}, %[[GV]], %arg3, accumulate = true)
// CHECK-DAG: %[[D:.+]] = skerry.add(%[[KEPT]], %[[PUT]])
// CHECK: return %[[DX]], %[[DV]], %[[D]] :
func.func @index_put_grad(%dout: !Vector, %x: !Vector, %v: tensor<2xf32>, %i: tensor<2xi32>)
    -> (!Vector, tensor<2xf32>, !Vector) {
  %y0, %y1, %ddout = skerry.grad(%dout, %x, %v, %i, callee = @index_put_grad_forward, wrt = [0])
      : (!Vector, !Vector, tensor<2xf32>, tensor<2xi32>) -> (!Vector, tensor<2xf32>, !Vector)
  return %y0, %y1, %ddout : !Vector, tensor<2xf32>, !Vector
}
func.func private @index_put_grad_forward(
    %dout: !Vector,
    %x: !Vector,
    %v: tensor<2xf32>,
    %i: tensor<2xi32>)
    -> (!Vector, tensor<2xf32>) {
  %r0, %r1 = skerry.index_put_grad(%x, %v, %dout, %i)
      : (!Vector, tensor<2xf32>, !Vector, tensor<2xi32>) -> (!Vector, tensor<2xf32>)
  return %r0, %r1 : !Vector, tensor<2xf32>
}

// An op with no grad maker is differentiated through its decomposition.
// CHECK-LABEL: func.func @sin_grad(
// CHECK-DAG: %[[C:.+]] = skerry.cos(%arg1)
// CHECK-DAG: %[[Y:.+]] = skerry.mul({{.*}}, %[[C]])
// CHECK-DAG: %[[G:.+]] = skc.full_like(%[[Y]], value = 1)
// CHECK-DAG: %[[P:.+]] = skerry.mul(%[[G]], %[[C]])
// CHECK-DAG: %[[D:.+]] = skc.sample(%[[P]], %arg0)
// CHECK: return %[[Y]], %[[D]] :
func.func @sin_grad(%dout: !Vector, %x: !Vector) -> (!Vector, !Vector) {
  %out, %ddout = skerry.grad(%dout, %x, callee = @sin_grad_forward, wrt = [0])
      : (!Vector, !Vector) -> (!Vector, !Vector)
  return %out, %ddout : !Vector, !Vector
}
func.func private @sin_grad_forward(%dout: !Vector, %x: !Vector) -> !Vector {
  %r = skerry.sin_grad(%x, %dout) : !Vector
  return %r : !Vector
}
