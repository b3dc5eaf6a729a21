// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse \
// RUN:   | FileCheck %s --implicit-check-not="= skerry."

// Products and softmax work row by row.

!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>
!AnyCoo = tensor<?x?xf32, #skerry.coo<i64>>
!Cube = tensor<?x?x?xf32>

// CHECK-LABEL: func.func @dense(
// CHECK: skc.require_equal {{.*}}the columns of a and the rows of b
// CHECK: skc.loop %[[I:[a-z0-9_]+]] <
// CHECK: skc.loop %[[J:[a-z0-9_]+]] <
// CHECK: skc.loop %[[K:[a-z0-9_]+]] < {{.*}}(sum f32)
// CHECK-DAG: skc.load {{.*}}[%[[I]], %[[K]]]
// CHECK-DAG: skc.load {{.*}}[%[[K]], %[[J]]]
func.func @dense(%a: !AnyMatrix, %b: !AnyMatrix) -> !AnyMatrix {
  %r = skerry.matmul(%a, %b) : !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @sparse_by_dense(
// CHECK: %[[AT:[^ ]+]], %[[LONGEST:[^ ]+]] = skc.offsets
// CHECK: skc.loop %[[I:[a-z0-9_]+]] <
// CHECK: skc.loop %[[J:[a-z0-9_]+]] <
// CHECK: skc.loop {{.*}} in %[[AT]][%[[I]]] {{.*}}(sum f32)
// CHECK: skc.store {{.*}}[%[[I]], %[[J]]]
func.func @sparse_by_dense(%a: !AnyCsr, %b: !AnyMatrix) -> !AnyMatrix {
  %r = skerry.matmul(%a, %b) : (!AnyCsr, !AnyMatrix) -> !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @sparse_by_vector(
// CHECK: %[[AT:[^ ]+]], %[[LONGEST:[^ ]+]] = skc.offsets
// CHECK: skc.loop %[[I:[a-z0-9_]+]] <
// CHECK: skc.loop {{.*}} in %[[AT]][%[[I]]] {{.*}}(sum f32)
// CHECK: skc.store {{.*}}[%[[I]]]
func.func @sparse_by_vector(%a: !AnyCoo, %b: !AnyVector) -> !AnyVector {
  %r = skerry.matmul(%a, %b) : (!AnyCoo, !AnyVector) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @batch(
// CHECK: skc.require_equal {{.*}}the batch sizes
// CHECK: skc.offsets {{.*}} {axes = 2
func.func @batch(%a: tensor<?x?x?xf32, #skerry.csr<i32>>, %b: !Cube) -> !Cube {
  %r = skerry.matmul(%a, %b) : (tensor<?x?x?xf32, #skerry.csr<i32>>, !Cube) -> !Cube
  return %r : !Cube
}

// CHECK-LABEL: func.func @masked(
// CHECK: %[[P:.+]] = skc.pattern_of %arg2
// CHECK-NOT: skc.values_of %arg2
// CHECK: %[[AT:[^ ]+]], %[[LONGEST:[^ ]+]] = skc.offsets
// CHECK: skc.loop %[[E:[a-z0-9_]+]] < {{.*}} in %[[AT]][
// CHECK: (sum f32)
// CHECK: skc.store {{.*}}[%[[E]]]
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @masked(%a: !AnyMatrix, %b: !AnyMatrix, %m: !AnyCsr) -> !AnyCsr {
  %r = skerry.masked_matmul(%a, %b, %m) : (!AnyMatrix, !AnyMatrix, !AnyCsr) -> !AnyCsr
  return %r : !AnyCsr
}

// Each row's greatest value is subtracted first.
// CHECK-LABEL: func.func @softmax(
// CHECK: %[[AT:[^ ]+]], %[[LONGEST:[^ ]+]] = skc.offsets
// CHECK: in %[[AT]][{{.*}}(max f32)
// CHECK: arith.subf
// CHECK: math.exp
// CHECK: in %[[AT]][{{.*}}(sum f32)
// CHECK: arith.{{divf|mulf}}
func.func @softmax(%x: !AnyCsr) -> !AnyCsr {
  %r = skerry.softmax(%x) : !AnyCsr
  return %r : !AnyCsr
}

// Only the rows that hold an entry cost anything.
// CHECK-LABEL: func.func @softmax_on_coo(
// CHECK-NOT: skc.offsets
// CHECK: %[[MAP:.+]] = skc.prefix
// CHECK: skc.map_offsets %[[MAP]]
func.func @softmax_on_coo(%x: !AnyCoo) -> !AnyCoo {
  %r = skerry.softmax(%x) : !AnyCoo
  return %r : !AnyCoo
}

// CHECK-LABEL: func.func @log_softmax(
// CHECK: (max f32)
// CHECK: math.exp
// CHECK: (sum f32)
// CHECK: math.log1p
// CHECK: arith.subf
func.func @log_softmax(%x: !AnyMatrix) -> !AnyMatrix {
  %r = skerry.log_softmax(%x) : !AnyMatrix
  return %r : !AnyMatrix
}
