// RUN: skerry explain %s --grad=0 --entry=fixed | FileCheck %s --check-prefixes=CHECK,FIXED
// RUN: skerry explain %s --grad=0 --entry=any_size | FileCheck %s

// Pad, reverse and slice are index arithmetic in both directions: the only buffers are the results.
// Where the window is known to be as large as the argument, the two directions are one kernel.
// FIXED: @fixed: 1 kernel,
// CHECK: {{ }}0 temporary buffers
// CHECK-NOT: scratch

!Matrix = tensor<?x?xf32>

func.func @fixed(%x: tensor<2048x2048xf32>) -> tensor<f32> {
  %padded = skerry.pad(%x, low = [16, 16], high = [16, 16], value = 0.5)
      : (tensor<2048x2048xf32>) -> tensor<2080x2080xf32>
  %reversed = skerry.reverse(%padded, axes = [0, 1]) : tensor<2080x2080xf32>
  %window = skerry.slice(%reversed, axes = [0, 1], starts = [8, 8], ends = [2056, 2056])
      : (tensor<2080x2080xf32>) -> tensor<2048x2048xf32>
  %scaled = skerry.scale(%window, scale = 1.5, bias = 0.1) : tensor<2048x2048xf32>
  %erf = skerry.erf(%scaled) : tensor<2048x2048xf32>
  %sum = skerry.reduce_sum(%erf) : (tensor<2048x2048xf32>) -> tensor<f32>
  return %sum : tensor<f32>
}

func.func @any_size(%x: !Matrix) -> tensor<f32> {
  %padded = skerry.pad(%x, low = [16, 16], high = [16, 16], value = 0.5) : !Matrix
  %reversed = skerry.reverse(%padded, axes = [0, 1]) : !Matrix
  %window = skerry.slice(%reversed, axes = [0, 1], starts = [8, 8], ends = [2056, 2056]) : !Matrix
  %scaled = skerry.scale(%window, scale = 1.5, bias = 0.1) : !Matrix
  %erf = skerry.erf(%scaled) : !Matrix
  %sum = skerry.reduce_sum(%erf) : (!Matrix) -> tensor<f32>
  return %sum : tensor<f32>
}
