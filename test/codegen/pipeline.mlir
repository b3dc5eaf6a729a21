// RUN: skerry-opt %s --skerry-pipeline='last=differentiate' | FileCheck %s --check-prefix=GRAD
// RUN: skerry-opt %s --skerry-pipeline='cpu=haswell' | tee %t.whole | FileCheck %s

// Stopping and going on gives the same.
// RUN: skerry-opt %s --skerry-pipeline='last=fuse' \
// RUN:   --skerry-pipeline='first=plan-buffers cpu=haswell' | diff - %t.whole

// RUN: not skerry-opt %s --skerry-pipeline='cpu=z80' 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: not skerry-opt %s --skerry-pipeline='first=fuse last=decompose' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ORDER

// GRAD: skerry.tanh
// CHECK: llvm.func @main(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr) -> !llvm.ptr
// CPU: unknown CPU 'z80'
// ORDER: the last stage comes before the first
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = skerry.tanh(%x) : tensor<?xf32>
  return %y : tensor<?xf32>
}
