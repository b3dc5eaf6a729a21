// Messages along a list of edges are combined in a loop over each target's
// edges. No buffer is of edges x features, forward or backward.

// RUN: skerry explain %s --grad=0,1 | FileCheck %s --implicit-check-not='{{f32\[arg[123].shape\[0\], arg0}}'
// CHECK:     reduce the row's share of
// CHECK:     reduce the row's share of

!Rows = tensor<?x?xf32>
!Weights = tensor<?x1xf32>
!Ids = tensor<?xi64>

func.func @main(%h: !Rows, %w: !Weights, %source: !Ids, %target: !Ids) -> !Rows {
  %sent = skerry.index(%h, %source) : (!Rows, !Ids) -> !Rows
  %messages = skerry.mul(%sent, %w) : (!Rows, !Weights) -> !Rows
  %sums = skerry.index_put(%h, %messages, %target, accumulate = true) : (!Rows, !Rows, !Ids) -> !Rows
  %most = skerry.index_max(%sums, %sent, %target) : (!Rows, !Rows, !Ids) -> !Rows
  return %most : !Rows
}
