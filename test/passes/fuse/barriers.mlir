// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse --skerry-fuse | FileCheck %s

// Where fusing would be wrong, or would repeat costly work.

!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>

// CHECK-LABEL: func.func @needs_the_whole_sum(
// CHECK: skc.kernel
// CHECK: (sum f32)
// CHECK: skc.kernel
// CHECK: arith.divf
func.func @needs_the_whole_sum(%x: !AnyVector) -> !AnyVector {
  %s = skerry.reduce_sum(%x) : (!AnyVector) -> tensor<f32>
  %r = skerry.div(%x, %s) : (!AnyVector, tensor<f32>) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @reads_another_iteration(
// CHECK: skc.kernel
// CHECK: math.sin
// CHECK-NOT: math.sin
// CHECK: skc.kernel
// CHECK-NOT: math.sin
// CHECK: arith.addf
func.func @reads_another_iteration(%x: !AnyVector) -> !AnyVector {
  %a = skerry.sin(%x) : !AnyVector
  %b = skerry.reverse(%a, axes = [0]) : !AnyVector
  %r = skerry.add(%a, %b) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @read_for_every_row(
// CHECK: skc.kernel
// CHECK: math.sin
// CHECK: skc.kernel
// CHECK-NOT: math.sin
// CHECK: arith.addf
func.func @read_for_every_row(%v: !AnyVector, %x: !AnyMatrix) -> !AnyMatrix {
  %a = skerry.sin(%v) : !AnyVector
  %r = skerry.add(%x, %a) : (!AnyMatrix, !AnyVector) -> !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @rows_chosen_by_data(
// CHECK: skc.kernel
// CHECK: math.sin
// CHECK: skc.kernel
// CHECK-NOT: math.sin
// CHECK: return
func.func @rows_chosen_by_data(%b: !AnyMatrix, %a: !AnyCsr) -> !AnyMatrix {
  %s = skerry.sin(%b) : !AnyMatrix
  %r = skerry.matmul(%a, %s) : (!AnyCsr, !AnyMatrix) -> !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @check_comes_first(
// CHECK: %[[X:.+]] = skc.values_of %arg0
// CHECK-NOT: skc.load %[[X]]
// CHECK: skc.require {{.*}}out of range
// CHECK: skc.kernel
// CHECK: skc.load %[[X]][
func.func @check_comes_first(%x: !AnyVector, %i: tensor<?xi32>) -> !AnyVector {
  %a = skerry.index(%x, %i) : (!AnyVector, tensor<?xi32>) -> !AnyVector
  %r = skerry.sin(%a) : !AnyVector
  return %r : !AnyVector
}

// In the loop over rows, the exponential would be computed one at a time.
// CHECK-LABEL: func.func @keeps_its_vectors(
// CHECK: skc.kernel
// CHECK: (sum f32)
// CHECK: skc.kernel
// CHECK: math.exp
func.func @keeps_its_vectors(%x: !AnyCsr) -> !AnyVector {
  %s = skerry.reduce_sum(%x, axes = [1]) : (!AnyCsr) -> !AnyVector
  %r = skerry.exp(%s) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @after_a_scatter(
// CHECK: skc.scatter sum
// CHECK: skc.kernel
// CHECK: math.sin
func.func @after_a_scatter(%x: !AnyVector, %v: !AnyVector, %i: tensor<?xi32>) -> !AnyVector {
  %a = skerry.index_put(%x, %v, %i, accumulate = true)
      : (!AnyVector, !AnyVector, tensor<?xi32>) -> !AnyVector
  %r = skerry.sin(%a) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @cast_still_rounds(
// CHECK: %[[H:.+]] = arith.truncf {{.*}} : f32 to f16
// CHECK: %[[X:.+]] = arith.extf %[[H]]
// CHECK: skc.store %[[X]]
func.func @cast_still_rounds(%x: !AnyVector) -> !AnyVector {
  %a = skerry.cast(%x) : (!AnyVector) -> tensor<?xf16>
  %r = skerry.cast(%a) : (tensor<?xf16>) -> !AnyVector
  return %r : !AnyVector
}
