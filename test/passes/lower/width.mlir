// RUN: skerry-opt %s --skerry-split-sparse --skerry-lower-to-loops=vector-bits=512 \
// RUN:   | FileCheck %s -DLANES=8
// RUN: skerry-opt %s --skerry-split-sparse --skerry-lower-to-loops=vector-bits=128 \
// RUN:   | FileCheck %s -DLANES=2
// RUN: not skerry-opt %s --skerry-lower-to-loops 2>&1 | FileCheck %s --check-prefix=EARLY

// However far the main loop is unrolled, the tail takes one register at a time.
// CHECK: {{masked.?load.*}} vector<[[LANES]]xf64>
// EARLY: error: 'skerry.tanh' op cannot be lowered to loops
func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = skerry.tanh(%x) : tensor<?xf64>
  return %y : tensor<?xf64>
}
