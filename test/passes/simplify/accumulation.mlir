// RUN: skerry-opt %s --skerry-decompose --skerry-simplify | FileCheck %s

!Matrix = tensor<?x?xf32>
!Rows = tensor<?xi64>
!Csr = tensor<?x?xf32, #skerry.csr<i32>>

// CHECK-LABEL: func.func @add_by_scatter(
// CHECK: %[[R:.+]] = skp.scatter sum {{.*}} into %arg0[
// CHECK-NEXT: return %[[R]]
func.func @add_by_scatter(%x: !Matrix, %g: !Matrix, %rows: !Rows) -> !Matrix {
  %zeros = skc.full_like(%x, value = 0) : !Matrix
  %spread = skerry.index_put(%zeros, %g, %rows, accumulate = true)
      : (!Matrix, !Matrix, !Rows) -> !Matrix
  %r = skerry.add(%spread, %x) : !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: func.func @add_windows(
// CHECK-COUNT-8: skp.scatter sum
// CHECK-NOT: skerry.add
// CHECK: return
func.func @add_windows(%x: !Matrix, %g: !Matrix) -> !Matrix {
  %pad0 = skerry.slice_grad(%x, %g, axes = [0], starts = [0], ends = [1]) : !Matrix
  %pad1 = skerry.slice_grad(%x, %g, axes = [0], starts = [1], ends = [2]) : !Matrix
  %pad2 = skerry.slice_grad(%x, %g, axes = [0], starts = [2], ends = [3]) : !Matrix
  %pad3 = skerry.slice_grad(%x, %g, axes = [0], starts = [3], ends = [4]) : !Matrix
  %pad4 = skerry.slice_grad(%x, %g, axes = [0], starts = [4], ends = [5]) : !Matrix
  %pad5 = skerry.slice_grad(%x, %g, axes = [0], starts = [5], ends = [6]) : !Matrix
  %pad6 = skerry.slice_grad(%x, %g, axes = [0], starts = [6], ends = [7]) : !Matrix
  %pad7 = skerry.slice_grad(%x, %g, axes = [0], starts = [7], ends = [8]) : !Matrix
  %sum1 = skerry.add(%pad0, %pad1) : !Matrix
  %sum2 = skerry.add(%sum1, %pad2) : !Matrix
  %sum3 = skerry.add(%sum2, %pad3) : !Matrix
  %sum4 = skerry.add(%sum3, %pad4) : !Matrix
  %sum5 = skerry.add(%sum4, %pad5) : !Matrix
  %sum6 = skerry.add(%sum5, %pad6) : !Matrix
  %sum7 = skerry.add(%sum6, %pad7) : !Matrix
  return %sum7 : !Matrix
}

// CHECK-LABEL: func.func @few_windows(
// CHECK-NOT: skp.scatter
// CHECK: skerry.add
func.func @few_windows(%x: !Matrix, %g: !Matrix) -> !Matrix {
  %pad0 = skerry.slice_grad(%x, %g, axes = [0], starts = [0], ends = [1]) : !Matrix
  %pad1 = skerry.slice_grad(%x, %g, axes = [0], starts = [1], ends = [2]) : !Matrix
  %sum1 = skerry.add(%pad0, %pad1) : !Matrix
  return %sum1 : !Matrix
}

// The patterns are merged by halves, and no partial sum has values.
// CHECK-LABEL: func.func @add_sparse(
// CHECK-DAG: %[[A:.+]] = skp.merge %arg0, %arg1
// CHECK-DAG: %[[B:.+]] = skp.merge %arg2, %arg3
// CHECK-DAG: skp.merge %[[A]], %[[B]]
// CHECK-COUNT-8: skp.scatter sum
// CHECK-NOT: skerry.add
// CHECK: return
func.func @add_sparse(%x0: !Csr, %x1: !Csr, %x2: !Csr, %x3: !Csr,
                      %x4: !Csr, %x5: !Csr, %x6: !Csr, %x7: !Csr) -> !Csr {
  %sum1 = skerry.add(%x0, %x1) : !Csr
  %sum2 = skerry.add(%sum1, %x2) : !Csr
  %sum3 = skerry.add(%sum2, %x3) : !Csr
  %sum4 = skerry.sub(%sum3, %x4) : !Csr
  %sum5 = skerry.add(%sum4, %x5) : !Csr
  %sum6 = skerry.add(%sum5, %x6) : !Csr
  %sum7 = skerry.add(%sum6, %x7) : !Csr
  return %sum7 : !Csr
}

// The one scatter finds the last writes, for the result and for the gradient.
// CHECK-LABEL: func.func @overwrite_by_gather(
// CHECK: %[[LAST:.+]] = skp.scatter {{.*}} -> tensor<?xi32>
// CHECK: skp.gather {{.*}}[%[[LAST]] : {{.*}} guarded
// CHECK-NOT: skp.scatter
// CHECK: return
func.func @overwrite_by_gather(%x: !Matrix, %value: !Matrix, %rows: !Rows) -> (!Matrix, !Matrix) {
  %y = skerry.index_put(%x, %value, %rows) : (!Matrix, !Matrix, !Rows) -> !Matrix
  %dx, %dvalue = skerry.index_put_grad(%x, %value, %x, %rows)
      : (!Matrix, !Matrix, !Matrix, !Rows) -> (!Matrix, !Matrix)
  return %y, %dx : !Matrix, !Matrix
}
