// RUN: skerry compile %s --emit=llvm --cpu=haswell \
// RUN:   | FileCheck %s --implicit-check-not='{{ (fast|reassoc|nnan|ninf|nsz|arcp|afn) }}'

// CHECK: fmul <8 x float>
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = skerry.square(%x) : tensor<?xf32>
  %z = skerry.sin(%y) : tensor<?xf32>
  return %z : tensor<?xf32>
}
