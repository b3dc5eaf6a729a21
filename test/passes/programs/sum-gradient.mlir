// RUN: skerry compile %s --emit=fused --no-fuse | FileCheck %s --implicit-check-not=math.sin

// The gradient of a sum reads only its operand's shape and pattern. Fusion is off, so that it
// cannot hide a buffer.

!Csr = tensor<?x?xf32, #skerry.csr<i32>>
!Vector = tensor<?xf32>

// Values that only the gradient names are never computed.
// CHECK-LABEL: func.func @never_computed(
// CHECK-NOT: skc.values_of %arg0
// CHECK: return
func.func @never_computed(%x: !Csr, %dout: !Vector) -> !Csr {
  %y = skerry.sin(%x) : !Csr
  %dy = skerry.reduce_sum_grad(%y, %dout, axes = [0]) : (!Csr, !Vector) -> !Csr
  return %dy : !Csr
}

// Those that the sum has read are released before their gradient is allocated.
// CHECK-LABEL: func.func @released_early(
// CHECK: %[[NNZ:.+]] = skc.nnz
// CHECK: %[[Y:.+]] = skc.alloc[%[[NNZ]]]
// CHECK: math.sin
// CHECK-NOT: skc.alloc[%[[NNZ]]]
// CHECK: skc.release %[[Y]]
// CHECK: skc.alloc[%[[NNZ]]]
func.func @released_early(%x: !Csr) -> !Csr {
  %y = skerry.sin(%x) : !Csr
  %sums = skerry.reduce_sum(%y, axes = [1]) : (!Csr) -> !Vector
  %dy = skerry.reduce_sum_grad(%y, %sums, axes = [1]) : (!Csr, !Vector) -> !Csr
  return %dy : !Csr
}
