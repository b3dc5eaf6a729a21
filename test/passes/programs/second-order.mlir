// RUN: skerry compile %s --emit=fused | FileCheck %s \
// RUN:   --implicit-check-not='skc.{{align|merge|kernel}}' --implicit-check-not='memref<?xi'

// The gradient of a chain's gradient is still known to be on the argument's pattern.

// CHECK: %[[PATTERN:.+]] = skc.pattern_of %arg0
// CHECK: skc.kernel
// CHECK-COUNT-2: skc.pack {{.*}} on %[[PATTERN]] :

!Csr = tensor<?x?xf32, #skerry.csr<i32>>

func.func private @chain(%x: !Csr) -> tensor<f32> {
  %scaled = skerry.scale(%x, scale = 1.5) : !Csr
  %tanh = skerry.tanh(%scaled) : !Csr
  %square = skerry.square(%tanh) : !Csr
  %log = skerry.log1p(%square) : !Csr
  %sum = skerry.reduce_sum(%log) : (!Csr) -> tensor<f32>
  return %sum : tensor<f32>
}

func.func private @slope(%x: !Csr) -> !Csr {
  %sum, %dx = skerry.grad(%x, callee = @chain, wrt = [0]) : (!Csr) -> (tensor<f32>, !Csr)
  return %dx : !Csr
}

func.func @main(%x: !Csr) -> (!Csr, !Csr) {
  %dx, %ddx = skerry.grad(%x, callee = @slope, wrt = [0]) : (!Csr) -> (!Csr, !Csr)
  return %dx, %ddx : !Csr, !Csr
}
