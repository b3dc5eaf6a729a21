// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse \
// RUN:   | FileCheck %s --implicit-check-not="= skerry."

// Indices are checked before anything is read or written through them.

!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>

// CHECK-LABEL: func.func @index(
// CHECK: %[[X:.+]] = skc.values_of %arg0
// CHECK-NOT: skc.load %[[X]]
// CHECK: skc.require {{.*}}is out of range for axis 0
// CHECK: skc.load %[[X]][
func.func @index(%x: !AnyVector, %i: tensor<?xi32>) -> !AnyVector {
  %r = skerry.index(%x, %i) : (!AnyVector, tensor<?xi32>) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @mask(
// CHECK: %[[P:.+]] = skc.nonzeros
// CHECK-DAG: skc.coordinates %[[P]] {axis = 0
// CHECK-DAG: skc.coordinates %[[P]] {axis = 1
func.func @mask(%x: !AnyMatrix, %m: tensor<?x?xi1>) -> !AnyVector {
  %r = skerry.index(%x, %m) : (!AnyMatrix, tensor<?x?xi1>) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @set_cells(
// CHECK: skc.require {{.*}}is out of range for axis 0
// CHECK: skc.require {{.*}}the value has the extent
// CHECK: skc.scatter %
func.func @set_cells(%x: !AnyVector, %v: !AnyVector, %i: tensor<?xi32>) -> !AnyVector {
  %r = skerry.index_put(%x, %v, %i) : (!AnyVector, !AnyVector, tensor<?xi32>) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @add_cells(
// CHECK: skc.require {{.*}}is out of range for axis 0
// CHECK: skc.scatter sum
func.func @add_cells(%x: !AnyVector, %v: !AnyVector, %i: tensor<?xi32>) -> !AnyVector {
  %r = skerry.index_put(%x, %v, %i, accumulate = true)
      : (!AnyVector, !AnyVector, tensor<?xi32>) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @set_rows(
// CHECK: skc.require {{.*}}is out of range for axis 0
// CHECK: skc.scatter %{{.*}} : memref<?x?xf32>
// CHECK-NOT: skc.scatter
// CHECK: return
func.func @set_rows(%x: !AnyMatrix, %v: !AnyMatrix, %i: tensor<?xi32>) -> !AnyMatrix {
  %r = skerry.index_put(%x, %v, %i) : (!AnyMatrix, !AnyMatrix, tensor<?xi32>) -> !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @no_indices(
// CHECK-NOT: skc.{{require|scatter}}
// CHECK: return
func.func @no_indices(%x: !AnyVector, %v: !AnyVector) -> !AnyVector {
  %r = skerry.index_put(%x, %v) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @gradient_of_add(
// CHECK-NOT: skc.values_of %arg{{[01]}}
// CHECK: skc.require {{.*}}is out of range for axis 0
// CHECK-NOT: skc.scatter
// CHECK: return
func.func @gradient_of_add(%x: !AnyVector, %v: !AnyVector, %dout: !AnyVector, %i: tensor<?xi32>)
    -> (!AnyVector, !AnyVector) {
  %r0, %r1 = skerry.index_put_grad(%x, %v, %dout, %i, accumulate = true)
      : (!AnyVector, !AnyVector, !AnyVector, tensor<?xi32>) -> (!AnyVector, !AnyVector)
  return %r0, %r1 : !AnyVector, !AnyVector
}

// Both gradients use one table of last writes.
// CHECK-LABEL: func.func @gradient_of_set(
// CHECK-NOT: skc.values_of %arg{{[01]}}
// CHECK: skc.require {{.*}}is out of range for axis 0
// CHECK: skc.scatter {{.*}} : memref<?x?xi32>
// CHECK-NOT: skc.scatter {{.*}} : memref<?x?xi32>
// CHECK: return
func.func @gradient_of_set(%x: !AnyVector, %v: !AnyVector, %dout: !AnyVector, %i: tensor<?xi32>)
    -> (!AnyVector, !AnyVector) {
  %r0, %r1 = skerry.index_put_grad(%x, %v, %dout, %i, last_write_only = true)
      : (!AnyVector, !AnyVector, !AnyVector, tensor<?xi32>) -> (!AnyVector, !AnyVector)
  return %r0, %r1 : !AnyVector, !AnyVector
}

// The rows of a window ascend, so they need no sorting.
// CHECK-LABEL: func.func @scatter_window(
// CHECK: skc.scatter sum %{{.+}} ascending
func.func @scatter_window(%x: tensor<?xf32>, %updates: tensor<?xf32>) -> tensor<?xf32> {
  %one = arith.constant 1 : i64
  %rows = skp.extent %x, 0 : tensor<?xf32>
  %count = skp.extent %updates, 0 : tensor<?xf32>
  %all = skp.iota %rows : tensor<?xi64>
  %some = skp.window %all at[%one] by[%one] as[%count] : tensor<?xi64> -> tensor<?xi64>
  %y = skp.scatter sum %updates : tensor<?xf32> into %x[%some : tensor<?xi64>] along [0]
      : tensor<?xf32> -> tensor<?xf32>
  return %y : tensor<?xf32>
}
