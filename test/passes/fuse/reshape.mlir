// RUN: skerry-opt %s --skerry-pipeline=last=fuse | FileCheck %s --implicit-check-not=skc.kernel

// Every kernel is listed here. None of them divides an index.

!Vector = tensor<?xf32>
!Matrix = tensor<?x?xf32>
!Csr = tensor<?x?xf32, #skerry.csr<i32>>

// Where both sides only go through memory, one long loop serves them.
// CHECK-LABEL: func.func @both_flat(
// CHECK: skc.kernel
// CHECK-NEXT: skc.loop
// CHECK-NOT: {{skc.loop|arith.(div|rem)}}
// CHECK: math.sin
// CHECK-NEXT: math.exp
// CHECK-NEXT: math.tanh
func.func @both_flat(%x: !Vector) -> !Vector {
  %a = skerry.sin(%x) : !Vector
  %split = skerry.reshape(%a, shape = [-1, 3]) : (!Vector) -> tensor<?x3xf32>
  %b = skerry.exp(%split) : tensor<?x3xf32>
  %joined = skerry.reshape(%b, shape = [-1]) : (tensor<?x3xf32>) -> !Vector
  %r = skerry.tanh(%joined) : !Vector
  return %r : !Vector
}

// The sum tells the two axes apart, so the producer's loop is split.
// CHECK-LABEL: func.func @split_for_the_reader(
// CHECK: skc.kernel
// CHECK-NEXT: skc.loop %[[I:[a-z0-9_]+]] <
// CHECK-NEXT: skc.loop %[[J:[a-z0-9_]+]] < {{.*}}(sum f32)
// CHECK-NEXT: skc.load {{.*}}[%[[I]], %[[J]]]
// CHECK-NEXT: math.sin
func.func @split_for_the_reader(%x: !Vector) -> !Vector {
  %a = skerry.sin(%x) : !Vector
  %rows = skerry.reshape(%a, shape = [-1, 64]) : (!Vector) -> tensor<?x64xf32>
  %r = skerry.reduce_sum(%rows, axes = [1]) : (tensor<?x64xf32>) -> !Vector
  return %r : !Vector
}

// The broadcast does, so the reader's is.
// CHECK-LABEL: func.func @split_for_the_writer(
// CHECK: skc.kernel
// CHECK-NEXT: skc.loop
// CHECK-NEXT: skc.loop
// CHECK-NOT: arith.{{div|rem}}
// CHECK: math.sin
// CHECK-NEXT: math.exp
func.func @split_for_the_writer(%x: !Matrix, %bias: !Vector) -> !Vector {
  %a = skerry.add(%x, %bias) : (!Matrix, !Vector) -> !Matrix
  %b = skerry.sin(%a) : !Matrix
  %flat = skerry.reshape(%b, shape = [-1]) : (!Matrix) -> !Vector
  %r = skerry.exp(%flat) : !Vector
  return %r : !Vector
}

// A value with readers on both sides is still computed once.
// CHECK-LABEL: func.func @read_in_both_shapes(
// CHECK: skc.kernel
// CHECK: math.sin
// CHECK-NOT: math.sin
// CHECK: return
func.func @read_in_both_shapes(%x: tensor<4096xf32>) -> (tensor<4096xf32>, tensor<64xf32>) {
  %a = skerry.sin(%x) : tensor<4096xf32>
  %b = skerry.exp(%a) : tensor<4096xf32>
  %rows = skerry.reshape(%a, shape = [64, 64]) : (tensor<4096xf32>) -> tensor<64x64xf32>
  %c = skerry.reduce_sum(%rows, axes = [1]) : (tensor<64x64xf32>) -> tensor<64xf32>
  return %b, %c : tensor<4096xf32>, tensor<64xf32>
}

// A product keeps its loops, and takes what follows as its epilogue.
// CHECK-LABEL: func.func @heads_of_a_product(
// CHECK: skc.kernel
// CHECK: %[[P:.+]] = skc.loop {{.*}}(sum f32)
// CHECK: math.tanh %[[P]]
func.func @heads_of_a_product(%a: tensor<100x?xf32>, %b: tensor<?x64xf32>) -> tensor<100x4x16xf32> {
  %p = skerry.matmul(%a, %b) : (tensor<100x?xf32>, tensor<?x64xf32>) -> tensor<100x64xf32>
  %heads = skerry.reshape(%p, shape = [100, 4, 16]) : (tensor<100x64xf32>) -> tensor<100x4x16xf32>
  %r = skerry.tanh(%heads) : tensor<100x4x16xf32>
  return %r : tensor<100x4x16xf32>
}

// In rows of three, the sine would fill few of its lanes.
// CHECK-LABEL: func.func @rows_too_short(
// CHECK: skc.kernel
// CHECK: math.sin
// CHECK: skc.kernel {{.*}}through a reshape
func.func @rows_too_short(%x: !Vector) -> !Vector {
  %a = skerry.sin(%x) : !Vector
  %rows = skerry.reshape(%a, shape = [-1, 3]) : (!Vector) -> tensor<?x3xf32>
  %r = skerry.reduce_sum(%rows, axes = [1]) : (tensor<?x3xf32>) -> !Vector
  return %r : !Vector
}

// Both sides tell their axes apart, and neither one's are made of the other's.
// CHECK-LABEL: func.func @axes_that_cross(
// CHECK: skc.kernel
// CHECK: math.sin
// CHECK: skc.kernel {{.*}}through a reshape
func.func @axes_that_cross(%x: tensor<20x30xf32>, %bias: tensor<30xf32>) -> tensor<30xf32> {
  %a = skerry.add(%x, %bias) : (tensor<20x30xf32>, tensor<30xf32>) -> tensor<20x30xf32>
  %b = skerry.sin(%a) : tensor<20x30xf32>
  %other = skerry.reshape(%b, shape = [30, 20]) : (tensor<20x30xf32>) -> tensor<30x20xf32>
  %r = skerry.reduce_sum(%other, axes = [1]) : (tensor<30x20xf32>) -> tensor<30xf32>
  return %r : tensor<30xf32>
}
