// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse --skerry-plan-buffers | FileCheck %s

// Without fusion, each op here has a kernel and a buffer of its own.

!AnyVector = tensor<?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>

// CHECK-LABEL: func.func @in_place(
// CHECK: %[[A:.+]] = skc.alloc
// CHECK-NOT: skc.{{alloc|release}}
// CHECK: %[[B:.+]] = skc.reuse %[[A]]
// CHECK-NOT: skc.{{alloc|release}}
// CHECK: %[[C:.+]] = skc.reuse %[[B]]
// CHECK-NOT: skc.{{alloc|release}}
// CHECK: skc.pack %[[C]]
func.func @in_place(%x: !AnyVector) -> !AnyVector {
  %a = skerry.sin(%x) : !AnyVector
  %b = skerry.exp(%a) : !AnyVector
  %r = skerry.tanh(%b) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @argument_is_borrowed(
// CHECK: %[[A:.+]] = skc.alloc
// CHECK: skc.store {{.*}} into %[[A]][
// CHECK-NOT: skc.release
// CHECK: return
func.func @argument_is_borrowed(%x: !AnyVector) -> !AnyVector {
  %r = skerry.sin(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @still_needed(
// CHECK: %[[A:.+]] = skc.alloc
// CHECK: %[[B:.+]] = skc.alloc
// CHECK-NOT: skc.release
// CHECK-DAG: skc.pack %[[A]]
// CHECK-DAG: skc.pack %[[B]]
func.func @still_needed(%x: !AnyVector) -> (!AnyVector, !AnyVector) {
  %a = skerry.sin(%x) : !AnyVector
  %b = skerry.exp(%a) : !AnyVector
  return %a, %b : !AnyVector, !AnyVector
}

// A scatter whose `init` only loads what dies there leaves the other rows as they are.
// CHECK-LABEL: func.func @scatter_in_place(
// CHECK: math.sin
// CHECK-NEXT: skc.store {{.*}} into %[[A:[0-9]+]][
// CHECK: %[[B:.+]] = skc.reuse %[[A]]
// CHECK: skc.scatter {{.*}} into %[[B]]
func.func @scatter_in_place(%x: tensor<?x?xf32>, %v: tensor<?x?xf32>, %i: tensor<?xi32>)
    -> tensor<?x?xf32> {
  %a = skerry.sin(%x) : tensor<?x?xf32>
  %r = skerry.index_put(%a, %v, %i, accumulate = true)
      : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xi32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// Writing over the operand would destroy elements that are still to be read.
// CHECK-LABEL: func.func @read_elsewhere(
// CHECK: %[[A:.+]] = skc.alloc
// CHECK: math.sin
// CHECK: %[[B:.+]] = skc.alloc
// CHECK: skc.load %[[A]][
// CHECK: skc.store {{.*}} into %[[B]][
// CHECK: skc.release %[[A]]
// CHECK: math.exp
func.func @read_elsewhere(%x: !AnyVector) -> !AnyVector {
  %a = skerry.sin(%x) : !AnyVector
  %b = skerry.reverse(%a, axes = [0]) : !AnyVector
  %r = skerry.exp(%b) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @other_element_type(
// CHECK: %[[A:.+]] = skc.alloc{{.*}} : memref<?xf32>
// CHECK: skc.alloc{{.*}} : memref<?xf64>
// CHECK: arith.extf
// CHECK: skc.release %[[A]]
// CHECK: math.exp
func.func @other_element_type(%x: !AnyVector) -> tensor<?xf64> {
  %a = skerry.sin(%x) : !AnyVector
  %b = skerry.cast(%a) : (!AnyVector) -> tensor<?xf64>
  %r = skerry.exp(%b) : tensor<?xf64>
  return %r : tensor<?xf64>
}

// CHECK-LABEL: func.func @alive_through_a_view(
// CHECK: %[[A:.+]] = skc.alloc
// CHECK: math.sin
// CHECK-NOT: skc.release %[[A]]
// CHECK: %[[B:.+]] = skc.alloc
// CHECK: math.exp
// CHECK: skc.store {{.*}} into %[[B]][
// CHECK-NOT: skc.release %[[A]]
// CHECK: math.tanh
func.func @alive_through_a_view(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<2x4xf32>) {
  %a = skerry.sin(%x) : tensor<8xf32>
  %v = skerry.reshape(%a, shape = [2, 4]) : (tensor<8xf32>) -> tensor<2x4xf32>
  %b = skerry.exp(%a) : tensor<8xf32>
  %c = skerry.tanh(%v) : tensor<2x4xf32>
  return %b, %c : tensor<8xf32>, tensor<2x4xf32>
}

// CHECK-LABEL: func.func @maps_are_released(
// CHECK: %[[MAP:.+]] = skc.permute
// CHECK: %[[FROM:.+]] = skc.map_sources %[[MAP]]
// CHECK: skc.load %[[FROM]][
// CHECK: skc.release %[[FROM]]
// CHECK: math.sin
func.func @maps_are_released(%x: !AnyCsr) -> tensor<f32> {
  %t = skerry.transpose(%x, perm = [1, 0]) : !AnyCsr
  %s = skerry.reduce_sum(%t) : (!AnyCsr) -> tensor<f32>
  %r = skerry.sin(%s) : tensor<f32>
  return %r : tensor<f32>
}
