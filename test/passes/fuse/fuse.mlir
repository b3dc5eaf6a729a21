// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse --skerry-fuse \
// RUN:   | FileCheck %s --implicit-check-not=skc.kernel --implicit-check-not=skc.alloc

// Every kernel and every buffer is listed here, the results among them.

!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>

// A costly value with two readers is computed once.
// CHECK-LABEL: func.func @chain(
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: %[[A:.+]] = math.sin
// CHECK-NOT: math.sin
// CHECK: %[[B:.+]] = math.exp %[[A]]
// CHECK-NOT: math.sin
// CHECK: arith.mulf %[[A]], %[[B]]
func.func @chain(%x: !AnyCsr) -> !AnyCsr {
  %a = skerry.sin(%x) : !AnyCsr
  %b = skerry.exp(%a) : !AnyCsr
  %r = skerry.mul(%a, %b) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @siblings(
// CHECK: skc.alloc
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: %[[X:.+]] = skc.load
// CHECK-NOT: skc.load
// CHECK: math.sin %[[X]]
// CHECK-NOT: skc.load
// CHECK: math.exp %[[X]]
func.func @siblings(%x: !AnyVector) -> (!AnyVector, !AnyVector) {
  %a = skerry.sin(%x) : !AnyVector
  %b = skerry.exp(%x) : !AnyVector
  return %a, %b : !AnyVector, !AnyVector
}

// CHECK-LABEL: func.func @result_and_sum(
// CHECK: skc.alloc
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: (sum f32)
// CHECK: %[[A:.+]] = math.sin
// CHECK: skc.store %[[A]]
// CHECK: skc.yield %[[A]]
func.func @result_and_sum(%x: !AnyVector) -> (!AnyVector, tensor<f32>) {
  %a = skerry.sin(%x) : !AnyVector
  %s = skerry.reduce_sum(%a) : (!AnyVector) -> tensor<f32>
  return %a, %s : !AnyVector, tensor<f32>
}

// CHECK-LABEL: func.func @index_maps(
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: skc.load {{.*}}] if
// CHECK-NOT: skc.load
// CHECK: return
func.func @index_maps(%x: !AnyMatrix) -> !AnyMatrix {
  %t = skerry.broadcast(%x, repeats = [2, 3]) : !AnyMatrix
  %a = skerry.pad(%t, low = [1, 2], high = [3, 4]) : !AnyMatrix
  %b = skerry.reverse(%a, axes = [1]) : !AnyMatrix
  %c = skerry.transpose(%b, perm = [1, 0]) : !AnyMatrix
  %r = skerry.slice(%c, axes = [0], starts = [1], ends = [-1]) : !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @gather(
// CHECK: skc.alloc
// CHECK: skc.kernel
func.func @gather(%x: !AnyCsr) -> !AnyCsr {
  %a = skerry.transpose(%x, perm = [1, 0]) : !AnyCsr
  %r = skerry.sin(%a) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @row_sums(
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: %[[S:.+]] = skc.loop {{.*}}(sum f32)
// CHECK: math.sin
// CHECK: arith.negf %[[S]]
func.func @row_sums(%x: !AnyCsr) -> !AnyVector {
  %a = skerry.sin(%x) : !AnyCsr
  %s = skerry.reduce_sum(%a, axes = [1]) : (!AnyCsr) -> !AnyVector
  %r = skerry.neg(%s) : !AnyVector
  return %r : !AnyVector
}

// A row's sum is a value that the next stage uses.
// CHECK-LABEL: func.func @row_stages(
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: skc.loop %[[ROW:[a-z0-9_]+]] <
// CHECK: %[[S:.+]] = skc.loop {{.*}}[%[[ROW]]] {{.*}}(sum f32)
// CHECK: skc.loop {{.*}}[%[[ROW]]]
// CHECK: arith.divf {{.*}}, %[[S]]
func.func @row_stages(%x: !AnyCsr) -> !AnyCsr {
  %s = skerry.reduce_sum(%x, axes = [1], keep_dim = true) : (!AnyCsr) -> tensor<?x1xf32>
  %r = skerry.div(%x, %s) : (!AnyCsr, tensor<?x1xf32>) -> !AnyCsr
  return %r : !AnyCsr
}

// What only one row reads again lives as long as that row.
// CHECK-LABEL: func.func @scratch(
// CHECK-DAG: %[[AT:[^ ]+]], %[[LONGEST:[^ ]+]] = skc.offsets
// CHECK-DAG: skc.alloc
// CHECK: skc.kernel
// CHECK: skc.scratch[%[[LONGEST]]]
func.func @scratch(%x: !AnyCsr) -> !AnyCsr {
  %a = skerry.sin(%x) : !AnyCsr
  %r = skerry.softmax(%a) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @epilogue(
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: skc.loop
// CHECK: %[[P:.+]] = skc.loop {{.*}}(sum f32)
// CHECK: math.tanh %[[P]]
func.func @epilogue(%a: !AnyMatrix, %b: !AnyMatrix) -> !AnyMatrix {
  %p = skerry.matmul(%a, %b) : !AnyMatrix
  %r = skerry.tanh(%p) : !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @transposed_factor(
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: skc.loop %[[I:[a-z0-9_]+]] <
// CHECK: skc.loop %[[K:[a-z0-9_]+]] < {{.*}}(sum f32)
// CHECK: skc.load {{.*}}[%[[K]], %[[I]]]
func.func @transposed_factor(%a: !AnyMatrix, %b: !AnyMatrix) -> !AnyMatrix {
  %t = skerry.transpose(%a, perm = [1, 0]) : !AnyMatrix
  %r = skerry.matmul(%t, %b) : !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @scaled_values(
// CHECK: skc.alloc
// CHECK: skc.kernel
func.func @scaled_values(%a: !AnyCsr, %b: !AnyMatrix) -> !AnyMatrix {
  %s = skerry.scale(%a, scale = 3.0) : !AnyCsr
  %p = skerry.matmul(%s, %b) : (!AnyCsr, !AnyMatrix) -> !AnyMatrix
  %r = skerry.relu(%p) : !AnyMatrix
  return %r : !AnyMatrix
}

// The sum of y is needed last, but goes first, so that the two stages of a row can be one kernel.
// CHECK-LABEL: func.func @past_another_kernel(
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: (sum f32)
// CHECK: skc.alloc
// CHECK: skc.kernel
// CHECK: math.exp
// CHECK: arith.mulf
func.func @past_another_kernel(%x: !AnyMatrix, %y: !AnyVector) -> !AnyMatrix {
  %a = skerry.softmax(%x) : !AnyMatrix
  %b = skerry.softmax(%a) : !AnyMatrix
  %s = skerry.reduce_sum(%y) : (!AnyVector) -> tensor<f32>
  %r = skerry.mul(%b, %s) : (!AnyMatrix, tensor<f32>) -> !AnyMatrix
  return %r : !AnyMatrix
}

// A single number costs nothing to read again, so the scaled vector is never stored.
// CHECK-LABEL: func.func @scaled_by_a_number(
// CHECK: skc.alloc
// CHECK: skc.kernel
func.func @scaled_by_a_number(%a: !AnyCsr, %v: !AnyVector, %s: tensor<f32>) -> !AnyVector {
  %scaled = skerry.mul(%v, %s) : (!AnyVector, tensor<f32>) -> !AnyVector
  %r = skerry.matmul(%a, %scaled) : (!AnyCsr, !AnyVector) -> !AnyVector
  return %r : !AnyVector
}
