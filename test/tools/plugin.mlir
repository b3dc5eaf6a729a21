// A stock mlir-opt lacks the sanitizers' runtime.
// UNSUPPORTED: sanitizers
// RUN: mlir-opt --load-dialect-plugin=%plugin %s \
// RUN:   --pass-pipeline='builtin.module(skerry-pipeline{cpu=haswell})' \
// RUN:   | mlir-translate --mlir-to-llvmir | FileCheck %s
// RUN: mlir-opt --load-dialect-plugin=%plugin --load-pass-plugin=%plugin %s \
// RUN:   --pass-pipeline='builtin.module(skerry-differentiate)' \
// RUN:   | FileCheck %s --check-prefix=GRAD

// CHECK: define ptr @main(ptr %{{.*}}, ptr %{{.*}}, ptr %{{.*}})
// CHECK: "tune-cpu"="haswell"

// GRAD: skerry.sin_grad

!A = tensor<?x?xf32, #skerry.csr<i32>>

func.func private @f(%a: !A) -> !A {
  %y = skerry.sin(%a) : !A
  return %y : !A
}

func.func @main(%a: !A) -> !A {
  %y, %da = skerry.grad(%a, callee = @f, wrt = [0]) : (!A) -> (!A, !A)
  return %da : !A
}
