// RUN: skerry-opt %s --skerry-pipeline="last=lower-to-loops" \
// RUN:   | FileCheck %s --implicit-check-not="llvm.func internal"

// Equal kernels share the code of the first, and one that differs has its own.

!Vector = tensor<?xf32>

// CHECK: llvm.func internal @kernel0(
// CHECK: llvm.func internal @kernel0.launch(
// CHECK-LABEL: func.func @first(
// CHECK: llvm.call @kernel0.launch(
func.func @first(%x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 2.0) : !Vector
  return %y : !Vector
}

// CHECK-LABEL: func.func @equal(
// CHECK: llvm.call @kernel0.launch(
func.func @equal(%unused: !Vector, %x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 2.0) : !Vector
  return %y : !Vector
}

// CHECK: llvm.func internal @kernel2(
// CHECK: llvm.func internal @kernel2.launch(
// CHECK-LABEL: func.func @other(
// CHECK: llvm.call @kernel2.launch(
func.func @other(%x: !Vector) -> !Vector {
  %y = skerry.scale(%x, scale = 3.0) : !Vector
  return %y : !Vector
}
