// RUN: skerry-opt %s | FileCheck %s

// Result types that inference must accept.

!Csr = tensor<4x8xf32, #skerry.csr<i32>>
!Coo = tensor<4x8xf32, #skerry.coo<i64>>
!Vector = tensor<4xf32>
!Matrix = tensor<4x8xf32>
!AnyMatrix = tensor<?x?xf32>

// CHECK-LABEL: func.func @more_static(
// CHECK: skerry.sin(
func.func @more_static(%x: tensor<?x8xf32>) -> !Matrix {
  %r = skerry.sin(%x) : (tensor<?x8xf32>) -> !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: func.func @less_static(
// CHECK: skerry.sin(
func.func @less_static(%x: !Matrix) -> !AnyMatrix {
  %r = skerry.sin(%x) : (!Matrix) -> !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @both_stretch(
// CHECK: skerry.add(
func.func @both_stretch(%x: tensor<4x1xf32>, %y: tensor<8xf32>) -> !Matrix {
  %r = skerry.add(%x, %y) : (tensor<4x1xf32>, tensor<8xf32>) -> !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: func.func @empty_by_one(
// CHECK: skerry.add(
func.func @empty_by_one(%x: tensor<0xf32>, %y: tensor<1xf32>) -> tensor<0xf32> {
  %r = skerry.add(%x, %y) : (tensor<0xf32>, tensor<1xf32>) -> tensor<0xf32>
  return %r : tensor<0xf32>
}

// CHECK-LABEL: func.func @dense_times_sparse(
// CHECK: skerry.mul(
func.func @dense_times_sparse(%x: tensor<8xf32>, %y: !Csr) -> !Csr {
  %r = skerry.mul(%x, %y) : (tensor<8xf32>, !Csr) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @rank_nine(
// CHECK: skerry.sin(
func.func @rank_nine(%x: tensor<1x1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1x1xf32> {
  %r = skerry.sin(%x) : tensor<1x1x1x1x1x1x1x1x1xf32>
  return %r : tensor<1x1x1x1x1x1x1x1x1xf32>
}

// CHECK-LABEL: func.func @whole_float_on_integers(
// CHECK: skerry.add_scalar(
func.func @whole_float_on_integers(%x: tensor<4xui8>) -> tensor<4xui8> {
  %r = skerry.add_scalar(%x, value = 255.0) : tensor<4xui8>
  return %r : tensor<4xui8>
}

// CHECK-LABEL: func.func @float_division_by_zero(
// CHECK: skerry.div_scalar(
func.func @float_division_by_zero(%x: !Vector) -> !Vector {
  %r = skerry.div_scalar(%x, value = 0) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @inverse_permutation(
// CHECK: skerry.transpose_grad(
func.func @inverse_permutation(%g: tensor<3x4x2xf32>) -> tensor<2x3x4xf32> {
  %r = skerry.transpose_grad(%g, perm = [1, 2, 0]) : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %r : tensor<2x3x4xf32>
}

// CHECK-LABEL: func.func @copied_and_inferred(
// CHECK: skerry.reshape(
func.func @copied_and_inferred(%x: tensor<0x2x3xf32>) -> tensor<0x6xf32> {
  %r = skerry.reshape(%x, shape = [0, -1]) : (tensor<0x2x3xf32>) -> tensor<0x6xf32>
  return %r : tensor<0x6xf32>
}

// CHECK-LABEL: func.func @wider_index(
// CHECK: skerry.reshape(
func.func @wider_index(%x: !Csr) -> tensor<8x4xf32, #skerry.csr<i64>> {
  %r = skerry.reshape(%x, shape = [8, 4]) : (!Csr) -> tensor<8x4xf32, #skerry.csr<i64>>
  return %r : tensor<8x4xf32, #skerry.csr<i64>>
}

// CHECK-LABEL: func.func @clamped(
// CHECK: skerry.slice(
func.func @clamped(%x: !Matrix) -> tensor<4x0xf32> {
  %r = skerry.slice(%x, axes = [0, -1], starts = [-9, 6], ends = [99, 2])
      : (!Matrix) -> tensor<4x0xf32>
  return %r : tensor<4x0xf32>
}

// CHECK-LABEL: func.func @sum_in_another_type(
// CHECK: skerry.reduce_sum(
func.func @sum_in_another_type(%x: tensor<4x8xi1>) -> tensor<f64> {
  %r = skerry.reduce_sum(%x, axes = []) : (tensor<4x8xi1>) -> tensor<f64>
  return %r : tensor<f64>
}

// CHECK-LABEL: func.func @sum_in_another_format(
// CHECK: skerry.reduce_sum(
func.func @sum_in_another_format(%x: !Coo) -> tensor<1x8xf32, #skerry.csr<i32>> {
  %r = skerry.reduce_sum(%x, axes = [0], keep_dim = true)
      : (!Coo) -> tensor<1x8xf32, #skerry.csr<i32>>
  return %r : tensor<1x8xf32, #skerry.csr<i32>>
}

// CHECK-LABEL: func.func @gradient_in_another_format(
// CHECK: skerry.sin_grad(
func.func @gradient_in_another_format(%x: !Csr, %g: !Coo) -> !Csr {
  %r = skerry.sin_grad(%x, %g) : (!Csr, !Coo) -> !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @mask_and_list(
// CHECK: skerry.index(
func.func @mask_and_list(%x: tensor<2x3x4x5xf32>, %m: tensor<2x3xi1>, %i: tensor<7x1xi32>)
    -> tensor<7x?x5xf32> {
  %r = skerry.index(%x, %m, %i)
      : (tensor<2x3x4x5xf32>, tensor<2x3xi1>, tensor<7x1xi32>) -> tensor<7x?x5xf32>
  return %r : tensor<7x?x5xf32>
}

// CHECK-LABEL: func.func @unchecked_value(
// CHECK: skerry.index_put(
func.func @unchecked_value(%x: !Vector, %v: tensor<3x3xf32>, %i: tensor<0xi32>) -> !Vector {
  %r = skerry.index_put(%x, %v, %i) : (!Vector, tensor<3x3xf32>, tensor<0xi32>) -> !Vector
  return %r : !Vector
}
