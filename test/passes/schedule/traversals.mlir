// RUN: skerry-opt %s --skerry-pipeline="last=fuse" --skerry-schedule=cpu=x86-64-v4 \
// RUN:   --mlir-print-local-scope | FileCheck %s
// RUN: skerry-opt %s --skerry-pipeline="last=fuse" --skerry-schedule=cpu=haswell \
// RUN:   --mlir-print-local-scope | FileCheck %s --check-prefix=AVX2
// RUN: skerry-opt %s --skerry-pipeline="last=fuse" --skerry-schedule=cpu=znver3 \
// RUN:   --mlir-print-local-scope | FileCheck %s --check-prefix=ZEN3
// RUN: skerry-opt %s --skerry-pipeline="last=fuse" --skerry-schedule=cpu=znver4 \
// RUN:   --mlir-print-local-scope | FileCheck %s --check-prefix=ZEN4

// Which loop takes the lanes, in which order the loops run, and how they are cut.

!Vector = tensor<?xf32>
!Matrix = tensor<?x?xf32>
!Cube = tensor<?x?x?xf32>
!Csr = tensor<?x?xf32, #skerry.csr<i32>>

// A nest that walks straight through memory is one loop.
// CHECK-LABEL: func.func @elementwise(
// CHECK: skc.kernel "kernel0"
// CHECK: skc.loop {{.*}}chunks = {{.*}} lanes = #skc.lanes<main = 32, tail = 16>
// CHECK-NOT: skc.loop
// AVX2-LABEL: func.func @elementwise(
// AVX2: lanes<main = 16, tail = 8>
func.func @elementwise(%x: !Matrix) -> !Matrix {
  %y = skerry.tanh(%x) : !Matrix
  return %y : !Matrix
}

// CHECK-LABEL: func.func @later_rows(
// CHECK: skc.loop
// CHECK-NOT: skc.loop
func.func @later_rows(%x: !Matrix) -> !Matrix {
  %y = skerry.slice(%x, axes = [0], starts = [1], ends = [-1]) : !Matrix
  return %y : !Matrix
}

// CHECK-LABEL: func.func @row_sums(
// CHECK: skc.kernel "kernel2"
// CHECK-NOT: lanes
// CHECK: skc.loop {{.*}}(sum f32) {{.*}}lanes<main = 64, middle = 16, tail = 8>, mostly_short, run = 2048
func.func @row_sums(%x: !Matrix) -> !Vector {
  %y = skerry.reduce_sum(%x, axes = [1]) : (!Matrix) -> !Vector
  return %y : !Vector
}

// CHECK-LABEL: func.func @column_sums(
// CHECK: skc.loop {{.*}} lanes = {{.*}} parts = {{.*}} sweep =
// CHECK-NEXT: skc.loop {{.*}}(sum f32) {{.*}}panels<depth = 8,
func.func @column_sums(%x: !Matrix) -> !Vector {
  %y = skerry.reduce_sum(%x, axes = [0]) : (!Matrix) -> !Vector
  return %y : !Vector
}

// CHECK-LABEL: func.func @few_rows(
// CHECK-NOT: sweep
// CHECK: skc.loop {{.*}} lanes =
// CHECK-NOT: {{sweep|panels}}
func.func @few_rows(%x: tensor<3x?xf32>) -> !Vector {
  %y = skerry.reduce_sum(%x, axes = [0]) : (tensor<3x?xf32>) -> !Vector
  return %y : !Vector
}

// CHECK-LABEL: func.func @outer_and_inner_sums(
// CHECK-NOT: lanes
// CHECK: skc.loop {{.*}} parts = {{.*}} sweep =
// CHECK-NEXT: skc.loop {{.*}}panels<depth = 1,
// CHECK-NEXT: skc.loop {{.*}}lanes =
func.func @outer_and_inner_sums(%x: !Cube) -> !Vector {
  %y = skerry.reduce_sum(%x, axes = [0, 2]) : (!Cube) -> !Vector
  return %y : !Vector
}

// CHECK-LABEL: func.func @transposed_by_vector(
// CHECK: skc.loop {{.*}} lanes = {{.*}} parts = {{.*}} sweep =
// CHECK-NOT: skc.kernel
func.func @transposed_by_vector(%x: !Matrix, %v: !Vector) -> !Vector {
  %t = skerry.transpose(%x, perm = [1, 0]) : !Matrix
  %y = skerry.matmul(%t, %v) : (!Matrix, !Vector) -> !Vector
  return %y : !Vector
}

// CHECK-LABEL: func.func @transposed_by_matrix(
// CHECK: skc.loop {{.*}} parts = {{.*}} tiles = #skc.tiles<rows = 6, {{.*}}fewTerms = 8>
// CHECK-NEXT: skc.loop {{.*}}lanes<main = 64, middle = 32, tail = 16>
// CHECK-NEXT: skc.loop {{.*}}(sum f32) {{.*}}panels<depth = 256,
// CHECK: skc.load {{.*}} {transposed}
// AVX2-LABEL: func.func @transposed_by_matrix(
// AVX2: lanes<main = 16, tail = 8>
func.func @transposed_by_matrix(%x: !Matrix, %g: !Matrix) -> !Matrix {
  %t = skerry.transpose(%x, perm = [1, 0]) : !Matrix
  %y = skerry.matmul(%t, %g) : !Matrix
  return %y : !Matrix
}

// CHECK-LABEL: func.func @by_transposed_matrix(
// CHECK: skc.loop {{.*}}tiles<{{.*}}square = 8, fewRows = 4>
// CHECK: skc.loop {{.*}}(sum f32) {{.*}}lanes<
func.func @by_transposed_matrix(%x: !Matrix, %w: !Matrix) -> !Matrix {
  %t = skerry.transpose(%w, perm = [1, 0]) : !Matrix
  %y = skerry.matmul(%x, %t) : !Matrix
  return %y : !Matrix
}

// ZEN3-LABEL: func.func @halves(
// ZEN3-NOT: pairs
// ZEN3: lanes<main = 16, tail = 8, pieces = true>
// ZEN4-LABEL: func.func @halves(
// ZEN4: pairs = "llvm.x86.avx512bf16.dpbf16ps.512"
func.func @halves(%x: tensor<?x?xbf16>, %w: tensor<?x?xbf16>) -> tensor<?x?xbf16> {
  %y = skerry.matmul(%x, %w) : tensor<?x?xbf16>
  return %y : tensor<?x?xbf16>
}

// The features stay in registers while the row is walked.
// CHECK-LABEL: func.func @sparse_by_dense(
// CHECK: skc.loop {{.*}}byEntries = true
// CHECK: skc.loop {{.*}}lanes<main = 64, middle = 16, tail = 8>
// CHECK-NEXT: skc.loop {{.*}} in {{.*}} attributes {mostly_short, run = 64
func.func @sparse_by_dense(%a: !Csr, %x: !Matrix) -> !Matrix {
  %y = skerry.matmul(%a, %x) : (!Csr, !Matrix) -> !Matrix
  return %y : !Matrix
}

// CHECK-LABEL: func.func @sparse_by_vector(
// CHECK: %[[ARRAY:.+]], %[[FINDING:.+]] = skc.survey
// CHECK: skc.kernel {{.*}} survey(%[[ARRAY]], %[[FINDING]]
// CHECK-NEXT: skc.loop {{.*}}rows<gap = 8, vacant = 16, ahead = 16, band = 8, longest = 64, run = 8>
// CHECK-NEXT: skc.loop {{.*}} in {{.*}}lanes<main = 8, tail = 8>
// CHECK: skc.load {{.*}} {column}
// CHECK: skc.load {{.*}}picks<overrun = true>
func.func @sparse_by_vector(%a: !Csr, %v: !Vector) -> !Vector {
  %y = skerry.matmul(%a, %v) : (!Csr, !Vector) -> !Vector
  return %y : !Vector
}

// CHECK-LABEL: func.func @transposed_sparse_by_vector(
// CHECK-NOT: skc.permute
// CHECK: skc.scatter sum
func.func @transposed_sparse_by_vector(%a: !Csr, %v: !Vector) -> !Vector {
  %t = skerry.transpose(%a, perm = [1, 0]) : !Csr
  %y = skerry.matmul(%t, %v) : (!Csr, !Vector) -> !Vector
  return %y : !Vector
}

// CHECK-LABEL: func.func @transpose(
// CHECK: skc.loop {{.*}}cut<multiple = 64>, transpose = #skc.transpose<block = 64, square = 8,
// CHECK: skc.load {{.*}} {transposed}
func.func @transpose(%x: !Matrix) -> !Matrix {
  %y = skerry.transpose(%x, perm = [1, 0]) : !Matrix
  return %y : !Matrix
}

// CHECK-LABEL: func.func @sparse_column_sums(
// CHECK: skc.scatter sum {{.*}}values = true>, {{.*}} copies = #skc.copies<
func.func @sparse_column_sums(%a: !Csr) -> !Vector {
  %y = skerry.reduce_sum(%a, axes = [0]) : (!Csr) -> !Vector
  return %y : !Vector
}
