// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse \
// RUN:   | FileCheck %s --implicit-check-not="= skerry."

// Most sums of a sparse tensor are segments of its entries, in some order.

!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>
!AnyCoo = tensor<?x?xf32, #skerry.coo<i64>>
!AnyHybrid = tensor<?x?xf32, #skerry.coo<i64, dense_dims = 1>>

// CHECK-LABEL: func.func @all(
// CHECK: %[[N:.+]] = skc.nnz
// CHECK-NOT: skc.{{align|merge|coordinates|offsets|reshape}}
// CHECK: skc.loop {{.*}} < %[[N]] -> (sum f32)
func.func @all(%x: !AnyCsr) -> tensor<f32> {
  %r = skerry.reduce_sum(%x) : (!AnyCsr) -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: func.func @rows(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-NOT: skc.permute
// CHECK: %[[AT:[^ ]+]], %[[LONGEST:[^ ]+]] = skc.offsets %[[P]]
// CHECK: skc.loop %[[ROW:[a-z0-9_]+]] <
// CHECK: skc.loop {{.*}} in %[[AT]][%[[ROW]]] {{.*}}(sum f32)
func.func @rows(%x: !AnyCsr) -> !AnyVector {
  %r = skerry.reduce_sum(%x, axes = [1]) : (!AnyCsr) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @columns(
// CHECK-NOT: skc.permute
// CHECK: skc.scatter sum {{.*}} : memref<?x?xf32>
func.func @columns(%x: !AnyCsr) -> !AnyVector {
  %r = skerry.reduce_sum(%x, axes = [0]) : (!AnyCsr) -> !AnyVector
  return %r : !AnyVector
}

// Only the rows that hold an entry cost anything.
// CHECK-LABEL: func.func @sparse_result(
// CHECK-NOT: skc.offsets
// CHECK: %[[MAP:.+]] = skc.prefix
// CHECK-DAG: %[[P:.+]] = skc.map_pattern %[[MAP]]
// CHECK-DAG: skc.map_offsets %[[MAP]]
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @sparse_result(%x: !AnyCoo) -> tensor<?xf32, #skerry.coo<i64>> {
  %r = skerry.reduce_sum(%x, axes = [1]) : (!AnyCoo) -> tensor<?xf32, #skerry.coo<i64>>
  return %r : tensor<?xf32, #skerry.coo<i64>>
}

// CHECK-LABEL: func.func @blocks(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-NOT: skc.{{prefix|permute}}
// CHECK: (sum f32)
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @blocks(%x: !AnyHybrid) -> tensor<?xf32, #skerry.coo<i64>> {
  %r = skerry.reduce_sum(%x, axes = [1]) : (!AnyHybrid) -> tensor<?xf32, #skerry.coo<i64>>
  return %r : tensor<?xf32, #skerry.coo<i64>>
}

// CHECK-LABEL: func.func @dense_rows(
// CHECK: skc.loop %[[I:[a-z0-9_]+]] <
// CHECK: skc.loop %[[J:[a-z0-9_]+]] < {{.*}}(sum f32)
// CHECK: skc.load {{.*}}[%[[I]], %[[J]]]
func.func @dense_rows(%x: !AnyMatrix) -> !AnyVector {
  %r = skerry.reduce_sum(%x, axes = [1]) : (!AnyMatrix) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @dense_columns(
// CHECK: skc.loop %[[J:[a-z0-9_]+]] <
// CHECK: skc.load {{.*}}, %[[J]]]
func.func @dense_columns(%x: !AnyMatrix) -> !AnyVector {
  %r = skerry.reduce_sum(%x, axes = [0]) : (!AnyMatrix) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @converted_first(
// CHECK: arith.extsi {{.*}} : i8 to i64
// CHECK: (sum i64)
func.func @converted_first(%x: tensor<?xi8>) -> tensor<i64> {
  %r = skerry.reduce_sum(%x) : (tensor<?xi8>) -> tensor<i64>
  return %r : tensor<i64>
}

// CHECK-LABEL: func.func @half(
// CHECK: (sum f32)
func.func @half(%x: tensor<?xf16>) -> tensor<f16> {
  %r = skerry.reduce_sum(%x) : (tensor<?xf16>) -> tensor<f16>
  return %r : tensor<f16>
}

// CHECK-LABEL: func.func @gradient(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-NOT: skc.values_of %arg0
// CHECK: skc.coordinates %[[P]] {axis = 1
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @gradient(%x: !AnyCsr, %dout: !AnyVector) -> !AnyCsr {
  %r = skerry.reduce_sum_grad(%x, %dout, axes = [0]) : (!AnyCsr, !AnyVector) -> !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @sparse_gradient(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-NOT: skc.values_of %arg0
// CHECK: %[[G:.+]] = skc.pattern_of %arg1
// CHECK-DAG: %[[MAP:.+]] = skc.prefix %[[P]]
// CHECK-DAG: %[[OUT:.+]] = skc.map_pattern %[[MAP]]
// CHECK-DAG: skc.align %[[G]], %[[OUT]]
// CHECK-DAG: skc.map_offsets %[[MAP]]
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @sparse_gradient(%x: !AnyCoo, %dout: tensor<?xf32, #skerry.coo<i64>>) -> !AnyCoo {
  %r = skerry.reduce_sum_grad(%x, %dout, axes = [1])
      : (!AnyCoo, tensor<?xf32, #skerry.coo<i64>>) -> !AnyCoo
  return %r : !AnyCoo
}
