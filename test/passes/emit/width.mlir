// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse --skerry-schedule=cpu=x86-64-v4 --skerry-lower-to-loops \
// RUN:   | FileCheck %s -DLANES=8
// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse --skerry-schedule=cpu=x86-64 --skerry-lower-to-loops \
// RUN:   | FileCheck %s -DLANES=2
// RUN: not skerry-opt %s --skerry-lower-to-loops 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: not skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse --skerry-lower-to-loops 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNSCHEDULED

// However far the main loop is unrolled, the tail takes one register at a time.
// CHECK: {{masked.?load.*}} vector<[[LANES]]xf64>
// EARLY: error: 'skerry.tanh' op cannot be lowered to loops
// UNSCHEDULED: error: 'skc.kernel' op must go through skerry-schedule first
func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = skerry.tanh(%x) : tensor<?xf64>
  return %y : tensor<?xf64>
}
