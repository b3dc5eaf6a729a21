// RUN: skerry-opt %s --skerry-pipeline="last=fuse" --skerry-schedule \
// RUN:   --mlir-print-local-scope | FileCheck %s

// A long kernel gets more chunks than the threads need, so that a cancelled call
// ends soon. Fewer are allowed where each has results to keep.

!Vector = tensor<?xf32>

// CHECK-LABEL: func.func @stores(
// CHECK: chunks<work = 262144, enough = 256, longest = 4294967296, most = 1048576>
func.func @stores(%x: !Vector) -> !Vector {
  %y = skerry.tanh(%x) : !Vector
  return %y : !Vector
}

// CHECK-LABEL: func.func @sums(
// CHECK: chunks<{{.*}} enough = 256, {{.*}} most = 8192>
func.func @sums(%x: !Vector) -> tensor<f32> {
  %y = skerry.reduce_sum(%x) : (!Vector) -> tensor<f32>
  return %y : tensor<f32>
}
