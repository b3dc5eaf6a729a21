// RUN: skerry-opt %s --skerry-decompose --skerry-simplify | FileCheck %s

!Matrix = tensor<?x?xf32>
!Vector = tensor<?xf32>
!Csr = tensor<?x?xf32, #skerry.csr<i32>>
!Coo = tensor<?x?xf32, #skerry.coo<i64>>

// CHECK-LABEL: func.func @sample_contraction(
// CHECK-NOT: skp.sample
// CHECK: %[[R:.+]] = skp.contract %arg0 [0, 2], %arg1 [2, 1] {{.*}} on %arg2
// CHECK-NEXT: return %[[R]]
func.func @sample_contraction(%a: !Matrix, %b: !Matrix, %mask: !Csr) -> !Csr {
  %product = skerry.matmul(%a, %b) : !Matrix
  %r = skerry.mask_as(%product, %mask) : (!Matrix, !Csr) -> !Csr
  return %r : !Csr
}

// A product that is also needed whole is formed once, and sampled.
// CHECK-LABEL: func.func @needed_whole(
// CHECK: %[[P:.+]] = skp.contract {{.*}} -> tensor<?x?xf32>{{$}}
// CHECK: skp.sample %[[P]]
func.func @needed_whole(%a: !Matrix, %b: !Matrix, %mask: !Csr) -> (!Matrix, !Csr) {
  %product = skerry.matmul(%a, %b) : !Matrix
  %r = skerry.mask_as(%product, %mask) : (!Matrix, !Csr) -> !Csr
  return %product, %r : !Matrix, !Csr
}

// The two paths to the product meet again, so it is computed once.
// CHECK-LABEL: func.func @sample_elementwise(
// CHECK: %[[P:.+]] = skp.contract {{.*}} on %arg2
// CHECK-NOT: skp.contract
// CHECK: %[[V:.+]] = skp.values %[[P]]
// CHECK: %[[T:.+]] = skerry.tanh(%[[V]]) : tensor<?xf32>
// CHECK-NOT: skp.contract
// CHECK: skerry.add(%[[T]], %[[V]]) : tensor<?xf32>
func.func @sample_elementwise(%a: !Matrix, %b: !Matrix, %x: !Csr) -> !Csr {
  %product = skerry.matmul(%a, %b) : !Matrix
  %tanh = skerry.tanh(%product) : !Matrix
  %sum = skerry.add(%tanh, %product) : !Matrix
  %r = skerry.mul(%x, %sum) : (!Csr, !Matrix) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @sample_through_layout(
// CHECK-NOT: skp.{{transpose|broadcast}}
// CHECK-DAG: skp.sample %arg0 along [1, 0]
// CHECK-DAG: skp.sample %arg1 along [1]
// CHECK-NOT: skp.{{transpose|broadcast}}
// CHECK: return
func.func @sample_through_layout(%a: !Matrix, %v: !Vector, %mask: !Csr) -> !Csr {
  %t = skerry.transpose(%a, perm = [1, 0]) : !Matrix
  %sum = skerry.add(%t, %v) : (!Matrix, !Vector) -> !Matrix
  %r = skerry.mask_as(%sum, %mask) : (!Matrix, !Csr) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @sample_once(
// CHECK-NOT: skp.merge
// CHECK: %[[R:.+]] = skp.sample %arg0 along [0, 1] {{.*}} on %arg1
// CHECK-NEXT: return %[[R]]
func.func @sample_once(%g: !Matrix, %x: !Csr, %y: !Csr) -> !Csr {
  %union = skerry.add(%x, %y) : !Csr
  %wide = skerry.mask_as(%g, %union) : (!Matrix, !Csr) -> !Csr
  %r = skerry.mask_as(%wide, %x) : !Csr
  return %r : !Csr
}

// The product comes after the softmax, and still decides for it.
// CHECK-LABEL: func.func @reduce_all_rows(
// CHECK: skp.reduce max {{.*}} -> tensor<?xf32>{{$}}
// CHECK: skp.reduce sum {{.*}} -> tensor<?xf32>{{$}}
func.func @reduce_all_rows(%x: !Coo, %v: !Matrix) -> !Matrix {
  %weights = skerry.softmax(%x) : !Coo
  %r = skerry.matmul(%weights, %v) : (!Coo, !Matrix) -> !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: func.func @only_stored_rows(
// CHECK: skp.reduce max {{.*}} -> tensor<?xf32, #skerry.coo<i64>>
func.func @only_stored_rows(%x: !Coo) -> !Coo {
  %r = skerry.softmax(%x) : !Coo
  return %r : !Coo
}

// The pattern is reshaped in the product's place.
// CHECK-LABEL: func.func @sample_reshape(
// CHECK: %[[LIKE:.+]] = skp.reshape %arg2
// CHECK: skp.contract {{.*}} on %[[LIKE]]
func.func @sample_reshape(%a: tensor<6x?xf32>, %b: tensor<?x4xf32>, %mask: !Csr) -> !Csr {
  %product = skerry.matmul(%a, %b) : (tensor<6x?xf32>, tensor<?x4xf32>) -> !Matrix
  %shaped = skerry.reshape(%product, shape = [3, 8]) : !Matrix
  %r = skerry.mask_as(%shaped, %mask) : (!Matrix, !Csr) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @crop_product(
// CHECK: %[[A:.+]] = skp.window %arg0
// CHECK: %[[P:.+]] = skp.contract %[[A]]
// CHECK: %[[T:.+]] = skerry.tanh(%[[P]])
// CHECK-NEXT: return %[[T]]
func.func @crop_product(%a: !Matrix, %b: !Matrix) -> !Matrix {
  %product = skerry.matmul(%a, %b) : !Matrix
  %tanh = skerry.tanh(%product) : !Matrix
  %r = skerry.slice(%tanh, axes = [0], starts = [1], ends = [3]) : !Matrix
  return %r : !Matrix
}
