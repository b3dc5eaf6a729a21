// RUN: skerry compile %s --entry=one --grad=0,1 --emit=fused | tail -n +3 > %t
// RUN: skerry compile %s --entry=other --grad=0,1 --emit=fused | tail -n +3 | diff - %t
// RUN: FileCheck %s < %t

// The order of independent statements changes no kernel, nor the order in which gradients add up.
// CHECK: skc.kernel

!Coo = tensor<?x?xf32, #skerry.coo<i64>>
!Matrix = tensor<?x?xf32>

func.func @one(%a: !Coo, %v: !Matrix) -> (!Coo, !Matrix, !Matrix) {
  %weights = skerry.softmax(%a) : !Coo
  %product = skerry.matmul(%a, %v) : (!Coo, !Matrix) -> !Matrix
  %sin = skerry.sin(%v) : !Matrix
  %cos = skerry.cos(%v) : !Matrix
  %both = skerry.mul(%sin, %cos) : !Matrix
  return %weights, %product, %both : !Coo, !Matrix, !Matrix
}

func.func @other(%a: !Coo, %v: !Matrix) -> (!Coo, !Matrix, !Matrix) {
  %cos = skerry.cos(%v) : !Matrix
  %product = skerry.matmul(%a, %v) : (!Coo, !Matrix) -> !Matrix
  %sin = skerry.sin(%v) : !Matrix
  %both = skerry.mul(%sin, %cos) : !Matrix
  %weights = skerry.softmax(%a) : !Coo
  return %weights, %product, %both : !Coo, !Matrix, !Matrix
}
