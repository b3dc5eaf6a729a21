// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse \
// RUN:   | FileCheck %s --implicit-check-not="= skerry."

// A dense shape op is index arithmetic. A sparse one is a pattern op and a gather.

!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>
!AnyCoo = tensor<?x?xf32, #skerry.coo<i64>>

// CHECK-LABEL: func.func @transpose(
// CHECK: skc.loop %[[I:[a-z0-9_]+]] <
// CHECK: skc.loop %[[J:[a-z0-9_]+]] <
// CHECK: %[[X:.+]] = skc.load {{.*}}[%[[J]], %[[I]]]
// CHECK: skc.store %[[X]] {{.*}}[%[[I]], %[[J]]]
func.func @transpose(%x: !AnyMatrix) -> !AnyMatrix {
  %r = skerry.transpose(%x, perm = [1, 0]) : !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @sparse_transpose(
// CHECK-DAG: %[[MAP:.+]] = skc.permute {{.*}}array<i64: 1, 0>
// CHECK-DAG: %[[P:.+]] = skc.map_pattern %[[MAP]]
// CHECK-DAG: %[[FROM:.+]] = skc.map_sources %[[MAP]]
// CHECK-DAG: skc.load %[[FROM]][
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @sparse_transpose(%x: !AnyCsr) -> !AnyCsr {
  %r = skerry.transpose(%x, perm = [1, 0]) : !AnyCsr
  return %r : !AnyCsr
}

// The way back uses the same map, and ends on the very same pattern.
// CHECK-LABEL: func.func @transpose_and_back(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK: %[[MAP:.+]] = skc.permute %[[P]]
// CHECK-NOT: skc.permute
// CHECK: skc.map_targets %[[MAP]]
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @transpose_and_back(%x: !AnyCsr) -> !AnyCsr {
  %t = skerry.transpose(%x, perm = [1, 0]) : !AnyCsr
  %s = skerry.sin(%t) : !AnyCsr
  %r = skerry.transpose(%s, perm = [1, 0]) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @transpose_blocks(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-NOT: skc.permute
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @transpose_blocks(%x: tensor<?x?x?xf32, #skerry.coo<i32, dense_dims = 2>>)
    -> tensor<?x?x?xf32, #skerry.coo<i32, dense_dims = 2>> {
  %r = skerry.transpose(%x, perm = [0, 2, 1]) : tensor<?x?x?xf32, #skerry.coo<i32, dense_dims = 2>>
  return %r : tensor<?x?x?xf32, #skerry.coo<i32, dense_dims = 2>>
}

// No element moves.
// CHECK-LABEL: func.func @reshape(
// CHECK: math.sin
// CHECK: skc.require {{.*}}is not a multiple of
// CHECK-NOT: skc.kernel
// CHECK: %[[W:.+]] = skc.view
// CHECK-NOT: skc.kernel
// CHECK: skc.pack %[[W]]
func.func @reshape(%x: !AnyVector) -> tensor<3x?xf32> {
  %s = skerry.sin(%x) : !AnyVector
  %r = skerry.reshape(%s, shape = [3, -1]) : (!AnyVector) -> tensor<3x?xf32>
  return %r : tensor<3x?xf32>
}

// CHECK-LABEL: func.func @sparse_reshape(
// CHECK: %[[X:.+]] = skc.alloc
// CHECK: math.sin
// CHECK-NOT: skc.kernel
// CHECK: %[[P:.+]] = skc.reshape
// CHECK-NOT: skc.kernel
// CHECK: skc.pack %[[X]] {{.*}} on %[[P]] :
func.func @sparse_reshape(%x: !AnyCoo) -> tensor<?xf32, #skerry.coo<i64>> {
  %s = skerry.sin(%x) : !AnyCoo
  %r = skerry.reshape(%s, shape = [-1]) : (!AnyCoo) -> tensor<?xf32, #skerry.coo<i64>>
  return %r : tensor<?xf32, #skerry.coo<i64>>
}

// CHECK-LABEL: func.func @reshape_grad(
// CHECK-NOT: skc.values_of %arg0
// CHECK: %[[G:.+]] = skc.values_of %arg1
// CHECK: skc.require {{.*}}cannot reshape
// CHECK: skc.view %[[G]]
func.func @reshape_grad(%x: !AnyMatrix, %dout: !AnyVector) -> !AnyMatrix {
  %r = skerry.reshape_grad(%x, %dout) : (!AnyMatrix, !AnyVector) -> !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @sparse_reshape_grad(
// CHECK-DAG: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-DAG: %[[G:.+]] = skc.pattern_of %arg1
// CHECK-DAG: %[[OUT:.+]] = skc.reshape %[[P]],
// CHECK-DAG: skc.align %[[G]], %[[OUT]]
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @sparse_reshape_grad(%x: !AnyCoo, %dout: tensor<?xf32, #skerry.coo<i64>>) -> !AnyCoo {
  %r = skerry.reshape_grad(%x, %dout) : (!AnyCoo, tensor<?xf32, #skerry.coo<i64>>) -> !AnyCoo
  return %r : !AnyCoo
}

// CHECK-LABEL: func.func @slice(
// CHECK: skc.loop %[[I:[a-z0-9_]+]] < %c3_
// CHECK: %[[AT:.+]] = arith.addi %[[I]], %c5_
// CHECK: skc.load {{.*}}[%[[AT]]]
func.func @slice(%x: tensor<8xf32>) -> tensor<3xf32> {
  %r = skerry.slice(%x, axes = [0], starts = [-3], ends = [99]) : (tensor<8xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}

// CHECK-LABEL: func.func @sparse_slice(
// CHECK-DAG: %[[MAP:.+]] = skc.window
// CHECK-DAG: %[[P:.+]] = skc.map_pattern %[[MAP]]
// CHECK-DAG: skc.map_sources %[[MAP]]
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @sparse_slice(%x: !AnyCsr) -> !AnyCsr {
  %r = skerry.slice(%x, axes = [1], starts = [2], ends = [-1]) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @slice_grad(
// CHECK-NOT: skc.values_of %arg0
// CHECK: %[[G:.+]] = skc.values_of %arg1
// CHECK: skc.loop {{.*}} < %c8_
// CHECK: skc.load %[[G]][{{.*}}] if
// CHECK: arith.select
func.func @slice_grad(%x: tensor<8xf32>, %dout: tensor<3xf32>) -> tensor<8xf32> {
  %r = skerry.slice_grad(%x, %dout, axes = [0], starts = [2], ends = [5])
      : (tensor<8xf32>, tensor<3xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: func.func @sparse_slice_grad(
// CHECK-DAG: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-DAG: %[[G:.+]] = skc.pattern_of %arg1
// CHECK-DAG: %[[MAP:.+]] = skc.window %[[P]],
// CHECK-DAG: %[[OUT:.+]] = skc.map_pattern %[[MAP]]
// CHECK-DAG: skc.align %[[G]], %[[OUT]]
// CHECK-DAG: skc.map_{{sources|targets}} %[[MAP]]
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @sparse_slice_grad(%x: !AnyCsr, %dout: !AnyCsr) -> !AnyCsr {
  %r = skerry.slice_grad(%x, %dout, axes = [1], starts = [2], ends = [-1]) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @reverse(
// CHECK: skc.loop %[[I:[a-z0-9_]+]] <
// CHECK: %[[AT:.+]] = arith.subi %c7_{{.*}}, %[[I]]
// CHECK: skc.load {{.*}}[%[[AT]]]
func.func @reverse(%x: tensor<8xf32>) -> tensor<8xf32> {
  %r = skerry.reverse(%x, axes = [0]) : tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: func.func @pad(
// CHECK-DAG: skc.require {{.*}}overflows i64
// CHECK-DAG: %[[HALF:.+]] = arith.constant 5.0{{.*}}e-01
// CHECK-DAG: %[[X:.+]] = skc.load {{.*}}] if
// CHECK-DAG: arith.select {{.*}}, %[[X]], %[[HALF]]
func.func @pad(%x: !AnyVector) -> !AnyVector {
  %r = skerry.pad(%x, low = [2], high = [1], value = 0.5) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @broadcast(
// CHECK: skc.loop %[[I:[a-z0-9_]+]] < %c15_
// CHECK: %[[AT:.+]] = arith.rem{{[su]}}i %[[I]], %c5_
// CHECK: skc.load {{.*}}[%[[AT]]]
func.func @broadcast(%x: tensor<5xf32>) -> tensor<15xf32> {
  %r = skerry.broadcast(%x, repeats = [3]) : (tensor<5xf32>) -> tensor<15xf32>
  return %r : tensor<15xf32>
}

// CHECK-LABEL: func.func @broadcast_grad(
// CHECK-NOT: skc.values_of %arg0
// CHECK: skc.loop {{.*}} < %c3_{{.*}} -> (sum f32)
func.func @broadcast_grad(%x: tensor<5xf32>, %dout: tensor<15xf32>) -> tensor<5xf32> {
  %r = skerry.broadcast_grad(%x, %dout, repeats = [3])
      : (tensor<5xf32>, tensor<15xf32>) -> tensor<5xf32>
  return %r : tensor<5xf32>
}

// CHECK-LABEL: func.func @constant(
// CHECK-DAG: %[[TWO:.+]] = arith.constant 2.0
// CHECK-DAG: skc.store %[[TWO]]
func.func @constant(%x: !AnyVector) -> tensor<3xf32> {
  %c = skerry.constant(value = 2) : tensor<3xf32>
  return %c : tensor<3xf32>
}
