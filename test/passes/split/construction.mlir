// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse \
// RUN:   | FileCheck %s --implicit-check-not="= skerry."

// Sparse tensors are made, converted and sampled.

!Csr = tensor<4x8xf32, #skerry.csr<i32>>
!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>
!AnyCoo = tensor<?x?xf32, #skerry.coo<i64>>
!AnyHybrid = tensor<?x?xf32, #skerry.coo<i64, dense_dims = 1>>

// CHECK-LABEL: func.func @to_dense(
// CHECK: skc.require {{.*}}overflows i64
// CHECK: skc.scatter %
func.func @to_dense(%x: !AnyCsr) -> !AnyMatrix {
  %r = skerry.to_dense(%x) : (!AnyCsr) -> !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @to_sparse(
// CHECK: arith.cmpf une
// CHECK: %[[P:.+]] = skc.nonzeros
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @to_sparse(%x: !AnyMatrix) -> !AnyCsr {
  %r = skerry.to_sparse(%x) : (!AnyMatrix) -> !AnyCsr
  return %r : !AnyCsr
}

// The values stay where they are.
// CHECK-LABEL: func.func @other_format(
// CHECK: %[[X:.+]] = skc.alloc
// CHECK: math.sin
// CHECK-NOT: skc.kernel
// CHECK: %[[P:.+]] = skc.reshape {{.*}} -> !skc.pattern<#skerry.coo<i64>>
// CHECK-NOT: skc.kernel
// CHECK: skc.pack %[[X]] {{.*}} on %[[P]] :
func.func @other_format(%x: !AnyCsr) -> !AnyCoo {
  %s = skerry.sin(%x) : !AnyCsr
  %r = skerry.to_sparse(%s) : (!AnyCsr) -> !AnyCoo
  return %r : !AnyCoo
}

// CHECK-LABEL: func.func @out_of_blocks(
// CHECK: %[[P:.+]] = skc.expand
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @out_of_blocks(%x: !AnyHybrid) -> !AnyCoo {
  %r = skerry.to_sparse(%x) : (!AnyHybrid) -> !AnyCoo
  return %r : !AnyCoo
}

// CHECK-LABEL: func.func @into_blocks(
// CHECK: %[[MAP:.+]] = skc.prefix
// CHECK: %[[P:.+]] = skc.map_pattern %[[MAP]]
// CHECK: skc.scatter
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @into_blocks(%x: !AnyCoo) -> !AnyHybrid {
  %r = skerry.to_sparse(%x) : (!AnyCoo) -> !AnyHybrid
  return %r : !AnyHybrid
}

// CHECK-LABEL: func.func @values(
// CHECK: %[[N:.+]] = skc.nnz
// CHECK: %[[X:.+]] = skc.alloc[%[[N]]]
// CHECK: math.sin
// CHECK-NOT: skc.kernel
// CHECK: skc.pack %[[X]] : memref<?xf32> as[%[[N]]]
func.func @values(%x: !AnyCsr) -> !AnyVector {
  %s = skerry.sin(%x) : !AnyCsr
  %r = skerry.values(%s) : (!AnyCsr) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @with_values(
// CHECK-DAG: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-DAG: %[[N:.+]] = skc.nnz %[[P]]
// CHECK-DAG: %[[K:.+]] = skc.extent_of %arg1, 0
// CHECK-DAG: skc.require_equal %[[N]], %[[K]]
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @with_values(%x: !AnyCsr, %v: !AnyVector) -> !AnyCsr {
  %r = skerry.with_values(%x, %v) : (!AnyCsr, !AnyVector) -> !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @from_coo(
// CHECK-DAG: %[[MAP:.+]] = skc.assemble
// CHECK-DAG: %[[P:.+]] = skc.map_pattern %[[MAP]]
// CHECK-DAG: %[[AT:[^ ]+]], %[[LONGEST:[^ ]+]] = skc.map_offsets %[[MAP]]
// CHECK: skc.loop {{.*}} in %[[AT]][{{.*}}(sum f32)
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @from_coo(%i: tensor<2x?xi64>, %v: !AnyVector) -> !Csr {
  %r = skerry.from_coo(%i, %v) : (tensor<2x?xi64>, !AnyVector) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @lookup(
// CHECK-DAG: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-DAG: %[[MAP:.+]] = skc.assemble
// CHECK-DAG: %[[CELLS:.+]] = skc.map_pattern %[[MAP]]
// CHECK-DAG: skc.align %[[P]], %[[CELLS]]
// CHECK-DAG: skc.map_targets %[[MAP]]
func.func @lookup(%x: !Csr, %i: tensor<2x?xi64>) -> !AnyVector {
  %r = skc.lookup(%x, %i) : (!Csr, tensor<2x?xi64>) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @mask_as(
// CHECK: %[[P:.+]] = skc.pattern_of %arg1
// CHECK-NOT: skc.values_of %arg1
// CHECK-DAG: skc.coordinates %[[P]] {axis = 0
// CHECK-DAG: skc.coordinates %[[P]] {axis = 1
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @mask_as(%x: !AnyMatrix, %m: !AnyCoo) -> !AnyCoo {
  %r = skerry.mask_as(%x, %m) : (!AnyMatrix, !AnyCoo) -> !AnyCoo
  return %r : !AnyCoo
}

// CHECK-LABEL: func.func @sample(
// CHECK-DAG: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-DAG: %[[Q:.+]] = skc.pattern_of %arg1
// CHECK-DAG: skc.align %[[P]], %[[Q]]
// CHECK: skc.pack {{.*}} on %[[Q]] :
func.func @sample(%x: !AnyCoo, %like: !AnyCsr) -> !AnyCsr {
  %r = skc.sample(%x, %like) : (!AnyCoo, !AnyCsr) -> !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @full_like(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-NOT: skc.values_of
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @full_like(%x: !AnyCsr) -> !AnyCsr {
  %r = skc.full_like(%x, value = 1) : !AnyCsr
  return %r : !AnyCsr
}

// A result shares memory neither with an argument nor with another result.
// CHECK-LABEL: func.func @no_result_is_shared(
// CHECK: %[[Y:.+]] = skc.alloc
// CHECK: %[[X:.+]] = skc.alloc
// CHECK: %[[COPY:.+]] = skc.alloc
// CHECK: skc.pack %[[X]]
// CHECK: skc.pack %[[Y]]
// CHECK: skc.pack %[[COPY]]
func.func @no_result_is_shared(%x: !AnyVector) -> (!AnyVector, !AnyVector, !AnyVector) {
  %y = skerry.sin(%x) : !AnyVector
  return %x, %y, %y : !AnyVector, !AnyVector, !AnyVector
}

// CHECK-LABEL: func.func @extents(
// CHECK: %[[N:.+]] = skc.extent_of %arg0, 1
// CHECK: skc.alloc[%[[N]]]
func.func @extents(%x: !AnyCsr) -> !AnyVector {
  %one = arith.constant 1 : index
  %n = tensor.dim %x, %one : !AnyCsr
  %r = skerry.constant(%n, value = 2) : (index) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @literal(
// CHECK: %[[L:.+]] = skc.literal dense<[1, 2, 3]>
// CHECK: skc.load %[[L]]
func.func @literal() -> tensor<3xi32> {
  %r = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  return %r : tensor<3xi32>
}
