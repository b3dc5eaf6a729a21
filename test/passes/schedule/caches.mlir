// RUN: skerry-opt %s --skerry-pipeline="last=plan-buffers cpu=skylake-avx512" | tee %t | FileCheck %s
// RUN: skerry-opt %t --skerry-lower-to-loops | FileCheck %s --check-prefix=CODE

// What is prefetched and streamed. A kernel's code comes before its entry point.

!Vector = tensor<?xf32>
!Matrix = tensor<?x?xf32>
!Csr = tensor<?x?xf32, #skerry.csr<i32>>

// The CPU follows a stream by itself. A large result need not be cached.
// CHECK-LABEL: func.func @stream(
// CHECK-NOT: prefetch
// CHECK: skc.store {{.*}}stream = #skc.stream<above = 16777216, traffic = 134217728,
// CODE-NOT: prefetch
// CODE: llvm.store {{.*}}nontemporal
// CODE: llvm.call_intrinsic "llvm.x86.sse.sfence"
// CODE-LABEL: func.func @stream(
func.func @stream(%x: !Vector) -> !Vector {
  %y = skerry.tanh(%x) : !Vector
  return %y : !Vector
}

// Each lane asks for its own place, from the index 128 further on, if there is
// one and the array is large.
// CHECK-LABEL: func.func @gather(
// CHECK: skc.load %{{[0-9]+}}[%{{[a-z0-9]+}}] : memref<?xi32>
// CHECK: skc.load {{.*}}prefetch<ahead = 128, lineAhead = 128, above = 2097152, scatter = 25, outer = 0>} : memref<?xf32>
// CODE: llvm.intr.masked.gather
// CODE: %[[LATER:.+]] = arith.addi %{{.+}}, %c128_i64
// CODE: arith.cmpi sle
// CODE: scf.if
// CODE: llvm.getelementptr %{{.+}}[%[[LATER]]]
// CODE-COUNT-16: llvm.intr.prefetch
// CODE: arith.cmpi sgt, %{{.+}}, %c2097152_i64
// CODE-LABEL: func.func @gather(
func.func @gather(%x: !Vector, %i: tensor<?xi32>) -> !Vector {
  %y = skerry.index(%x, %i) : (!Vector, tensor<?xi32>) -> !Vector
  return %y : !Vector
}

// The four lines of 64 features, for the entry 32 further on, if the columns jump.
// CHECK-LABEL: func.func @rows_of_features(
// CHECK: skc.load {{.*}}prefetch<ahead = 32, lineAhead = 128, above = 2097152, scatter = 25, outer = 0>} : memref<?x?xf32>
// CHECK-NOT: prefetch
// CODE: arith.addi %{{.+}}, %c32_i64
// CODE-COUNT-4: llvm.intr.prefetch
// CODE: llvm.call @skerryMeasureScatter
// CODE-LABEL: func.func @rows_of_features(
func.func @rows_of_features(%a: !Csr, %x: !Matrix) -> !Matrix {
  %y = skerry.matmul(%a, %x) : (!Csr, !Matrix) -> !Matrix
  return %y : !Matrix
}

// The lanes run along a row, which the loop around them looked up.
// CHECK-LABEL: func.func @whole_rows(
// CHECK: skc.load {{.*}}prefetch<{{.*}}outer = 1>
// CODE: llvm.intr.prefetch
// CODE-LABEL: func.func @whole_rows(
func.func @whole_rows(%x: !Matrix, %i: tensor<?xi32>) -> !Matrix {
  %y = skerry.index(%x, %i) : (!Matrix, tensor<?xi32>) -> !Matrix
  return %y : !Matrix
}

// Here a loop over heads lies between the two.
// CHECK-LABEL: func.func @heads(
// CHECK: skc.load {{.*}}prefetch<{{.*}}outer = 2>
// CODE: llvm.intr.prefetch
// CODE-LABEL: func.func @heads(
func.func @heads(%x: tensor<?x4x?xf32>, %i: tensor<?xi32>) -> tensor<?x4xf32> {
  %rows = skerry.index(%x, %i) : (tensor<?x4x?xf32>, tensor<?xi32>) -> tensor<?x4x?xf32>
  %y = skerry.reduce_sum(%rows, axes = [2]) : (tensor<?x4x?xf32>) -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

// These places are looked up too, but they ascend.
// CHECK-LABEL: func.func @ascending(
// CHECK-NOT: prefetch
// CODE-NOT: prefetch
// CODE-LABEL: func.func @ascending(
func.func @ascending(%a: !Csr) -> !Csr {
  %y = skerry.slice(%a, axes = [0, 1], starts = [1, 1], ends = [5, 5]) : !Csr
  return %y : !Csr
}
