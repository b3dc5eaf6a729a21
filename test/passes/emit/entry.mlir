// RUN: skerry-opt %s --skerry-pipeline="last=plan-buffers" --skerry-lower-to-loops \
// RUN:   | FileCheck %s --implicit-check-not="skc."

!AnyVector = tensor<?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>

// CHECK-LABEL: func.func @entry(
// CHECK-SAME: %arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> !llvm.ptr
// CHECK: %[[FRAME:.+]] = llvm.call @skerryFrameBegin(%arg0)
// CHECK: @skerryFrameArgument(%[[FRAME]], %arg1,
// CHECK: %[[OUT:.+]] = llvm.call @skerryFrameAllocate(%[[FRAME]],
// CHECK: @kernel0.launch(%[[FRAME]], {{.*}}%[[OUT]]
// CHECK: @skerryFrameResult(%[[FRAME]], {{.*}}, %[[OUT]])
// CHECK: %[[STATUS:.+]] = llvm.call @skerryFrameEnd(%[[FRAME]], %arg2)
// CHECK-NEXT: return %[[STATUS]]
func.func @entry(%x: !AnyCsr) -> !AnyCsr {
  %r = skerry.sin(%x) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @pattern_ops(
// CHECK-DAG: llvm.call @skerryFramePermute(
// CHECK-DAG: llvm.call @skerryFrameMapSources(
// CHECK-DAG: llvm.call @skerryFrameMerge(
// CHECK-DAG: llvm.call @skerryFrameAlign(
// CHECK: llvm.call @skerryFrameEnd(
func.func @pattern_ops(%x: !AnyCsr, %y: !AnyCsr) -> !AnyCsr {
  %t = skerry.transpose(%x, perm = [1, 0]) : !AnyCsr
  %r = skerry.add(%t, %y) : !AnyCsr
  return %r : !AnyCsr
}

// A check that fails keeps the kernel from running.
// CHECK-LABEL: func.func @check(
// CHECK: %[[SAME:.+]] = arith.cmpi eq
// CHECK: cf.cond_br %[[SAME]]
// CHECK: llvm.call @kernel{{[0-9]+}}.launch
func.func @check(%x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.add(%x, %y) : !AnyVector
  return %r : !AnyVector
}
