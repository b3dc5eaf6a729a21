// RUN: skerry explain %s | FileCheck %s

// Each kernel but the first says which neighbour it stayed apart from, and why.

!Vector = tensor<?xf32>
!Matrix = tensor<?x?xf32>

// CHECK-LABEL: @whole_sum:
// CHECK: [[SUM:kernel[0-9]+]], from
// CHECK-NOT: apart from
// CHECK: {{^}}kernel
// CHECK-NEXT: apart from [[SUM]]: needs a sum or an extremum over the whole of it
func.func @whole_sum(%x: !Vector) -> !Vector {
  %s = skerry.reduce_sum(%x) : (!Vector) -> tensor<f32>
  %r = skerry.div(%x, %s) : (!Vector, tensor<f32>) -> !Vector
  return %r : !Vector
}

// CHECK-LABEL: @mirror:
// CHECK: apart from {{.*}}: reads elements that other iterations write
func.func @mirror(%x: !Vector) -> !Vector {
  %a = skerry.sin(%x) : !Vector
  %b = skerry.reverse(%a, axes = [0]) : !Vector
  %r = skerry.add(%a, %b) : !Vector
  return %r : !Vector
}

// CHECK-LABEL: @indexed:
// CHECK: apart from {{.*}}: must wait for a check of data in between
func.func @indexed(%x: !Vector, %i: tensor<?xi32>) -> !Vector {
  %r = skerry.index(%x, %i) : (!Vector, tensor<?xi32>) -> !Vector
  return %r : !Vector
}

// CHECK-LABEL: @product:
// CHECK: apart from {{.*}}: would lose its tiles
func.func @product(%a: !Matrix, %b: !Matrix) -> !Matrix {
  %s = skerry.sin(%a) : !Matrix
  %r = skerry.matmul(%s, %b) : !Matrix
  return %r : !Matrix
}

// CHECK-LABEL: @strangers:
// CHECK: apart from {{.*}}: shares no array with it
func.func @strangers(%x: !Vector, %y: !Vector) -> (!Vector, !Vector) {
  %a = skerry.sin(%x) : !Vector
  %b = skerry.exp(%y) : !Vector
  return %a, %b : !Vector, !Vector
}
