// RUN: skerry-opt %s --skerry-pipeline="last=plan-buffers cpu=znver3" | tee %t | FileCheck %s
// RUN: skerry-opt %t --skerry-lower-to-loops | FileCheck %s --check-prefix=CODE
// RUN: skerry-opt %s --skerry-pipeline="last=plan-buffers cpu=znver4" \
// RUN:   | FileCheck %s --check-prefix=FAST --implicit-check-not=spills

// Where masked stores are slow, only the last entries of a chunk take one.

!Csr = tensor<?x?xf32, #skerry.csr<i32>>

// CHECK-LABEL: func.func @window(
// CHECK: skc.store {{.*}}{spills}
// CODE: scf.if
// CODE: llvm.store {{.*}} : vector<16xf32>
// CODE-NEXT: } else {
// CODE: llvm.intr.masked.store
// CODE-LABEL: func.func @window(
// FAST-LABEL: func.func @window(
func.func @window(%a: !Csr) -> !Csr {
  %y = skerry.slice(%a, axes = [1], starts = [2], ends = [-2]) : !Csr
  return %y : !Csr
}
