// RUN: skerry-opt %s --skerry-pipeline="last=plan-buffers cpu=skylake-avx512" --skerry-lower-to-loops \
// RUN:   | FileCheck %s --implicit-check-not="skc."

// Each kernel's function comes before its entry point, so here the labels come last.

!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>

// CHECK: scf.for
// CHECK: math.tanh {{.*}} : vector<{{[0-9]+}}xf32>
// CHECK: {{masked.?load}}
// CHECK: math.tanh {{.*}} : vector<{{[0-9]+}}xf32>
// CHECK: {{masked.?store}}
// CHECK-LABEL: func.func @full_vectors_and_a_tail(
func.func @full_vectors_and_a_tail(%x: !AnyVector) -> !AnyVector {
  %r = skerry.tanh(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK: scf.for {{.*}} iter_args({{.*}}) -> (vector<{{[0-9]+}}xf32>
// CHECK-LABEL: func.func @sum_in_lanes(
func.func @sum_in_lanes(%x: !AnyVector) -> tensor<f32> {
  %r = skerry.reduce_sum(%x) : (!AnyVector) -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK: arith.extui {{.*}} : vector<{{[0-9]+}}xi1> to vector<{{[0-9]+}}xi8>
// CHECK-LABEL: func.func @booleans_are_bytes(
func.func @booleans_are_bytes(%x: !AnyVector) -> tensor<?xi1> {
  %r = skerry.isnan(%x) : (!AnyVector) -> tensor<?xi1>
  return %r : tensor<?xi1>
}

// CHECK: arith.extf {{.*}} : vector<{{[0-9]+}}xf16> to
// CHECK: math.sin {{.*}} : vector<{{[0-9]+}}xf32>
// CHECK: arith.truncf {{.*}} to vector<{{[0-9]+}}xf16>
// CHECK-LABEL: func.func @halves(
func.func @halves(%x: tensor<?xf16>) -> tensor<?xf16> {
  %r = skerry.sin(%x) : tensor<?xf16>
  return %r : tensor<?xf16>
}

// A vector of complex numbers is two vectors of their parts.
// CHECK-NOT: complex<
// CHECK: arith.mulf {{.*}} : vector<{{[0-9]+}}xf32>
// CHECK-NOT: complex<
// CHECK-LABEL: func.func @complex_numbers(
func.func @complex_numbers(%x: tensor<?xcomplex<f32>>) -> tensor<?xcomplex<f32>> {
  %r = skerry.square(%x) : tensor<?xcomplex<f32>>
  return %r : tensor<?xcomplex<f32>>
}

// Neighbours are read together, backward too.
// CHECK-NOT: gather
// CHECK: vector.shuffle
// CHECK-NOT: gather
// CHECK-LABEL: func.func @reverse(
func.func @reverse(%x: !AnyVector) -> !AnyVector {
  %r = skerry.reverse(%x, axes = [0]) : !AnyVector
  return %r : !AnyVector
}

// CHECK: gather
// CHECK-LABEL: func.func @index(
func.func @index(%x: !AnyVector, %i: tensor<?xi32>) -> !AnyVector {
  %r = skerry.index(%x, %i) : (!AnyVector, tensor<?xi32>) -> !AnyVector
  return %r : !AnyVector
}

// The chunks hold about as many entries each, however long the rows are.
// CHECK: llvm.call @skerrySplitSegments
// CHECK-LABEL: func.func @rows(
func.func @rows(%x: !AnyCsr) -> !AnyVector {
  %r = skerry.reduce_sum(%x, axes = [1]) : (!AnyCsr) -> !AnyVector
  return %r : !AnyVector
}

// A tile of the result stays in registers.
// CHECK: iter_args({{.*}}) -> ({{(vector<[0-9]+xf32>, ){3}vector}}
// CHECK-LABEL: func.func @dense_product(
func.func @dense_product(%a: !AnyMatrix, %b: !AnyMatrix) -> !AnyMatrix {
  %r = skerry.matmul(%a, %b) : !AnyMatrix
  return %r : !AnyMatrix
}

// A row that was looked up is read as a row, under a pad's guards too.
// CHECK-NOT: gather
// CHECK: vector.reduction <or>
// CHECK-NOT: gather
// CHECK-LABEL: func.func @padded_rows(
func.func @padded_rows(%x: !AnyMatrix, %i: tensor<?xi32>) -> !AnyMatrix {
  %rows = skerry.index(%x, %i) : (!AnyMatrix, tensor<?xi32>) -> !AnyMatrix
  %r = skerry.pad(%rows, low = [0, 3], high = [0, 3]) : !AnyMatrix
  return %r : !AnyMatrix
}
