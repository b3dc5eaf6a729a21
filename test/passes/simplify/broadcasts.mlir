// RUN: skerry-opt %s --skerry-decompose --skerry-simplify | FileCheck %s

!Matrix = tensor<?x?xf32>
!Vector = tensor<?xf32>
!Csr = tensor<?x?xf32, #skerry.csr<i32>>

// CHECK-LABEL: func.func @sink_below_elementwise(
// CHECK: %[[E:.+]] = skerry.exp(%arg1) : tensor<?xf32>
// CHECK: %[[R:.+]] = skp.broadcast %[[E]] along [0]
// CHECK-NEXT: return %[[R]]
func.func @sink_below_elementwise(%like: !Matrix, %v: !Vector) -> !Matrix {
  %rows = skerry.reduce_sum_grad(%like, %v, axes = [1]) : (!Matrix, !Vector) -> !Matrix
  %r = skerry.exp(%rows) : !Matrix
  return %r : !Matrix
}

// Every column of the product is the same, so one is computed.
// CHECK-LABEL: func.func @sink_below_contraction(
// CHECK: %[[C:.+]] = skp.contract {{.*}} -> tensor<?xf32>{{$}}
// CHECK: %[[R:.+]] = skp.broadcast %[[C]] along [0]
// CHECK-NEXT: return %[[R]]
func.func @sink_below_contraction(%a: !Csr, %like: !Matrix, %v: !Vector) -> !Matrix {
  %rows = skerry.reduce_sum_grad(%like, %v, axes = [1]) : (!Matrix, !Vector) -> !Matrix
  %r = skerry.matmul(%a, %rows) : (!Csr, !Matrix) -> !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: func.func @sum_copies(
// CHECK-NOT: skp.{{reduce|broadcast}}
// CHECK: skp.from_number
// CHECK-NOT: skp.{{reduce|broadcast}}
// CHECK: return
func.func @sum_copies(%x: !Csr) -> tensor<f32> {
  %one = arith.constant 1 : index
  %columns = tensor.dim %x, %one : !Csr
  %ones = skerry.constant(%columns, value = 1) : (index) -> !Vector
  %r = skerry.reduce_sum(%ones) : (!Vector) -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: func.func @passed_checks(
// CHECK-NOT: skc.require
// CHECK: return
func.func @passed_checks(%x: !Matrix) -> !Matrix {
  %sin = skerry.sin(%x) : !Matrix
  %r = skerry.add(%x, %sin) : !Matrix
  return %r : !Matrix
}
