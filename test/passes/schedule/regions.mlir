// RUN: skerry-opt %s --skerry-schedule=cpu=haswell | tee %t | FileCheck %s
// A kernel that has a schedule keeps it.
// RUN: skerry-opt %t --skerry-schedule=cpu=x86-64-v4 | diff - %t

// Kernels are found inside control flow, and take no name that a function has.
// CHECK-LABEL: func.func @kernel0(
// CHECK: skc.repeat
// CHECK: scf.if
// CHECK: skc.kernel "kernel1" attributes {apart = "it is alone"
// CHECK: skc.loop {{.*}}lanes<main = 32, tail = 8>
func.func @kernel0(%n: i64, %wanted: i1) {
  skc.repeat %n {
  ^bb0(%trip: i64):
    scf.if %wanted {
      %out = skc.alloc[%trip] : memref<?xi64>
      skc.kernel attributes {apart = "it is alone"} {
        skc.loop %i < %trip {
          skc.store %i : i64 into %out[%i] : memref<?xi64>
        }
      }
    }
    skc.next
  }
  return
}
