// RUN: skerry-opt %s --canonicalize | FileCheck %s

// A fold changes neither the bits of a result nor what is checked.

!Csr = tensor<4x8xf32, #skerry.csr<i32>>
!Vector = tensor<4xf32>
!Complex = tensor<4xcomplex<f32>>
!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>
!Cube = tensor<?x?x?xf32>

// CHECK-LABEL: func.func @neg_twice(
// CHECK-NEXT: return %arg0
func.func @neg_twice(%x: !Csr) -> !Csr {
  %y = skerry.neg(%x) : !Csr
  %r = skerry.neg(%y) : !Csr
  return %r : !Csr
}

// The inner result type demands an extent of 4.
// CHECK-LABEL: func.func @neg_checks_an_extent(
// CHECK-NEXT: %[[V0:.+]] = skerry.neg(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.neg(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @neg_checks_an_extent(%x: !AnyVector) -> !AnyVector {
  %y = skerry.neg(%x) : (!AnyVector) -> !Vector
  %r = skerry.neg(%y) : (!Vector) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @conj_of_real(
// CHECK-NEXT: return %arg0
func.func @conj_of_real(%x: !Vector) -> !Vector {
  %r = skerry.conj(%x) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @conj_twice(
// CHECK-NEXT: return %arg0
func.func @conj_twice(%x: !Complex) -> !Complex {
  %y = skerry.conj(%x) : !Complex
  %r = skerry.conj(%y) : !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @conj_once(
// CHECK-NEXT: %[[V0:.+]] = skerry.conj(%arg0
// CHECK-NEXT: return %[[V0]]
func.func @conj_once(%x: !Complex) -> !Complex {
  %r = skerry.conj(%x) : !Complex
  return %r : !Complex
}

// CHECK-LABEL: func.func @cast_to_same(
// CHECK-NEXT: return %arg0
func.func @cast_to_same(%x: !Csr) -> !Csr {
  %r = skerry.cast(%x) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @cast_rounded_half(
// CHECK-NEXT: %[[Y:.+]] = skerry.cast(%arg0)
// CHECK-NEXT: return %[[Y]]
func.func @cast_rounded_half(%x: !Vector) -> tensor<4xf16> {
  %y = skerry.cast(%x) : (!Vector) -> tensor<4xf16>
  %r = skerry.cast(%y) : tensor<4xf16>
  return %r : tensor<4xf16>
}

// The sine may still be in f32, and the cast must round it.
// CHECK-LABEL: func.func @cast_computed_half(
// CHECK-NEXT: %[[V0:.+]] = skerry.sin(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.cast(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @cast_computed_half(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  %y = skerry.sin(%x) : tensor<4xbf16>
  %r = skerry.cast(%y) : tensor<4xbf16>
  return %r : tensor<4xbf16>
}

// CHECK-LABEL: func.func @cast_there_and_back(
// CHECK-NEXT: %[[V0:.+]] = skerry.cast(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.cast(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @cast_there_and_back(%x: !Vector) -> !Vector {
  %y = skerry.cast(%x) : (!Vector) -> tensor<4xf16>
  %r = skerry.cast(%y) : (tensor<4xf16>) -> !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @cast_index_type(
// CHECK-NEXT: %[[V0:.+]] = skerry.cast(%arg0
// CHECK-NEXT: return %[[V0]]
func.func @cast_index_type(%x: !Csr) -> tensor<4x8xf32, #skerry.csr<i64>> {
  %r = skerry.cast(%x) : (!Csr) -> tensor<4x8xf32, #skerry.csr<i64>>
  return %r : tensor<4x8xf32, #skerry.csr<i64>>
}

// An extent of 1 would stretch, where a dynamic one does not.
// CHECK-LABEL: func.func @cast_forgets_an_extent(
// CHECK-NEXT: %[[V0:.+]] = skerry.cast(%arg0
// CHECK-NEXT: return %[[V0]]
func.func @cast_forgets_an_extent(%x: tensor<1xf32>) -> !AnyVector {
  %r = skerry.cast(%x) : (tensor<1xf32>) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @scale_by_power_of_two(
// CHECK-NEXT: %[[Y:.+]] = skerry.scale(%arg0, scale = 6.0, bias = 0.25)
// CHECK-NEXT: return %[[Y]]
func.func @scale_by_power_of_two(%x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 4.0) : !Vector
  %r = skerry.scale(%y, scale = 1.5, bias = 0.25) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @scale_integers(
// CHECK-NEXT: %[[Y:.+]] = skerry.scale(%arg0, scale = -15)
// CHECK-NEXT: return %[[Y]]
func.func @scale_integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = skerry.scale(%x, scale = 3) : tensor<4xi32>
  %r = skerry.scale(%y, scale = -5) : tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @scale_rounds_twice(
// CHECK-NEXT: %[[V0:.+]] = skerry.scale(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.scale(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @scale_rounds_twice(%x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 3.0) : !Vector
  %r = skerry.scale(%y, scale = 1.1) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @scale_may_underflow(
// CHECK-NEXT: %[[V0:.+]] = skerry.scale(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.scale(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @scale_may_underflow(%x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 0.5) : !Vector
  %r = skerry.scale(%y, scale = 2.0) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @scale_may_overflow(
// CHECK-NEXT: %[[V0:.+]] = skerry.scale(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.scale(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @scale_may_overflow(%x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 4.0) : !Vector
  %r = skerry.scale(%y, scale = 0.25) : !Vector
  return %r : !Vector
}

// An infinite factor would turn 0 into NaN.
// CHECK-LABEL: func.func @scale_product_overflows(
// CHECK-NEXT: %[[V0:.+]] = skerry.scale(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.scale(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @scale_product_overflows(%x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 1024.0) : !Vector
  %r = skerry.scale(%y, scale = 1.0e37) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @scale_product_does_not_fit(
// CHECK-NEXT: %[[V0:.+]] = skerry.scale(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.scale(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @scale_product_does_not_fit(%x: tensor<4xi8>) -> tensor<4xi8> {
  %y = skerry.scale(%x, scale = 16) : tensor<4xi8>
  %r = skerry.scale(%y, scale = 16) : tensor<4xi8>
  return %r : tensor<4xi8>
}

// CHECK-LABEL: func.func @scale_after_bias(
// CHECK-NEXT: %[[V0:.+]] = skerry.scale(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.scale(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @scale_after_bias(%x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 2.0, bias = 1.0) : !Vector
  %r = skerry.scale(%y, scale = 2.0) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @scale_before_bias(
// CHECK-NEXT: %[[V0:.+]] = skerry.scale(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.scale(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @scale_before_bias(%x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 2.0) : !Vector
  %r = skerry.scale(%y, scale = 2.0, bias = 1.0, bias_after_scale = false) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @scale_complex(
// CHECK-NEXT: %[[V0:.+]] = skerry.scale(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.scale(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @scale_complex(%x: !Complex) -> !Complex {
  %y = skerry.scale(%x, scale = 2.0) : !Complex
  %r = skerry.scale(%y, scale = -2.0) : !Complex
  return %r : !Complex
}

// The bias of 0 turns −0 into +0.
// CHECK-LABEL: func.func @scale_by_one(
// CHECK-NEXT: %[[V0:.+]] = skerry.scale(%arg0
// CHECK-NEXT: return %[[V0]]
func.func @scale_by_one(%x: !Vector) -> !Vector {
  %r = skerry.scale(%x, scale = 1.0) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @transpose_identity(
// CHECK-NEXT: return %arg0
func.func @transpose_identity(%x: !Csr) -> !Csr {
  %r = skerry.transpose(%x, perm = [0, -1]) : !Csr
  return %r : !Csr
}

// CHECK-LABEL: func.func @transpose_inverse(
// CHECK-NEXT: return %arg0
func.func @transpose_inverse(%x: !Cube) -> !Cube {
  %y = skerry.transpose(%x, perm = [1, 2, 0]) : !Cube
  %r = skerry.transpose(%y, perm = [-1, 0, 1]) : !Cube
  return %r : !Cube
}

// CHECK-LABEL: func.func @transpose_composed(
// CHECK-NEXT: %[[Y:.+]] = skerry.transpose(%arg0, perm = [1, 2, 0])
// CHECK-NEXT: return %[[Y]]
func.func @transpose_composed(%x: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %y = skerry.transpose(%x, perm = [1, 0, 2]) : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %r = skerry.transpose(%y, perm = [0, 2, 1]) : (tensor<3x2x4xf32>) -> tensor<3x4x2xf32>
  return %r : tensor<3x4x2xf32>
}

// CHECK-LABEL: func.func @transpose_square(
// CHECK-NEXT: %[[V0:.+]] = skerry.transpose(%arg0
// CHECK-NEXT: return %[[V0]]
func.func @transpose_square(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = skerry.transpose(%x, perm = [1, 0]) : tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @transpose_checks_an_extent(
// CHECK-NEXT: %[[V0:.+]] = skerry.transpose(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.transpose(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @transpose_checks_an_extent(%x: !AnyMatrix) -> !AnyMatrix {
  %y = skerry.transpose(%x, perm = [1, 0]) : (!AnyMatrix) -> tensor<4x?xf32>
  %r = skerry.transpose(%y, perm = [1, 0]) : (tensor<4x?xf32>) -> !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @reverse_nothing(
// CHECK-NEXT: return %arg0
func.func @reverse_nothing(%x: !Vector) -> !Vector {
  %r = skerry.reverse(%x, axes = []) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: func.func @reverse_twice(
// CHECK-NEXT: return %arg0
func.func @reverse_twice(%x: !Cube) -> !Cube {
  %y = skerry.reverse(%x, axes = [0, 2]) : !Cube
  %r = skerry.reverse(%y, axes = [-1, 0]) : !Cube
  return %r : !Cube
}

// CHECK-LABEL: func.func @reverse_other_axes(
// CHECK-NEXT: %[[V0:.+]] = skerry.reverse(%arg0
// CHECK-NEXT: %[[V1:.+]] = skerry.reverse(%[[V0]]
// CHECK-NEXT: return %[[V1]]
func.func @reverse_other_axes(%x: !Cube) -> !Cube {
  %y = skerry.reverse(%x, axes = [0, 2]) : !Cube
  %r = skerry.reverse(%y, axes = [0]) : !Cube
  return %r : !Cube
}

// CHECK-LABEL: func.func @reverse_nothing_then_all(
// CHECK-NEXT: %[[Y:.+]] = skerry.reverse(%arg0, axes = [0])
// CHECK-NEXT: return %[[Y]]
func.func @reverse_nothing_then_all(%x: !Vector) -> !Vector {
  %y = skerry.reverse(%x, axes = []) : !Vector
  %r = skerry.reverse(%y, axes = [0]) : !Vector
  return %r : !Vector
}
