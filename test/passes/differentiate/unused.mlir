// RUN: skerry-opt %s --skerry-differentiate | FileCheck %s

// A sampled product is decomposed early. Its checks go when the gradient does.

!Matrix = tensor<?x?xf32>
!Csr = tensor<?x?xf32, #skerry.csr<i32>>

func.func private @sampled(%a: !Matrix, %b: !Matrix, %mask: !Csr) -> !Csr {
  %product = skerry.matmul(%a, %b) : !Matrix
  %r = skerry.mask_as(%product, %mask) : (!Matrix, !Csr) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @unused(
// CHECK-NEXT: return %arg0
func.func @unused(%a: !Matrix, %b: !Matrix, %mask: !Csr) -> !Matrix {
  %y, %da = skerry.grad(%a, %b, %mask, callee = @sampled, wrt = [0])
      : (!Matrix, !Matrix, !Csr) -> (!Csr, !Matrix)
  %dead = skerry.tanh(%da) : !Matrix
  return %a : !Matrix
}

// CHECK-LABEL: func.func @used(
// CHECK: skc.require_equal
func.func @used(%a: !Matrix, %b: !Matrix, %mask: !Csr) -> !Matrix {
  %y, %da = skerry.grad(%a, %b, %mask, callee = @sampled, wrt = [0])
      : (!Matrix, !Matrix, !Csr) -> (!Csr, !Matrix)
  return %da : !Matrix
}
