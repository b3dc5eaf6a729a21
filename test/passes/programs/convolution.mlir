// RUN: skerry explain %s --cpu=haswell | FileCheck %s
// RUN: skerry explain %s --cpu=haswell --grad=1 | FileCheck %s --check-prefix=WEIGHT

!Grid = tensor<?x?x?x?xf32, #skerry.coo<i32, dense_dims = 1>>
!Weight = tensor<3x3x?x?xf32>

// The bias, a scale for each channel and the activation follow the tiles.
// CHECK: @main: 1 kernel, 0 temporary buffers
// CHECK: groups its entries by tap, tiles of 6 rows

// The weight's gradient is a product for each tap, over that tap's pairs.
// WEIGHT: tiles of 6 rows
// WEIGHT: reads coordinates(permute(pairs(arg0, arg0)))
// WEIGHT: tiles of 6 rows
// WEIGHT-NEXT: lanes
// WEIGHT-NEXT: reduce the row's share of nnz(pairs(arg0, arg0)): panels
func.func @main(%x: !Grid, %w: !Weight, %bias: tensor<?xf32>, %scale: tensor<?xf32>) -> !Grid {
  %y = skerry.subm_conv(%x, %w, %bias) : (!Grid, !Weight, tensor<?xf32>) -> !Grid
  %scaled = skerry.mul(%y, %scale) : (!Grid, tensor<?xf32>) -> !Grid
  %z = skerry.relu(%scaled) : !Grid
  return %z : !Grid
}
