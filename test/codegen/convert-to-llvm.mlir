// RUN: skerry-opt %s --skerry-convert-to-llvm='cpu=haswell' --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s

// CHECK-LABEL: llvm.func internal @body
// CHECK-SAME: prefer_vector_width = "256"
// CHECK-SAME: target_cpu = "x86-64"
// CHECK-SAME: "+avx2"{{.*}}"-avx512f"
// CHECK-SAME: tune_cpu = "haswell"
// CHECK: llvm.cond_br
// CHECK: llvm.intr.fmuladd
// CHECK: llvm.intr.masked.store
func.func private @body(%data: !llvm.ptr, %count: i64, %x: f32) {
  %zero = arith.constant 0 : i64
  %width = arith.constant 8 : i64
  %wide = vector.broadcast %x : f32 to vector<8xf32>
  scf.for %i = %zero to %count step %width : i64 {
    %left = arith.subi %count, %i : i64
    %lanes = arith.index_cast %left : i64 to index
    %mask = vector.create_mask %lanes : vector<8xi1>
    %y = vector.fma %wide, %wide, %wide : vector<8xf32>
    llvm.intr.masked.store %y, %data, %mask {alignment = 4 : i32}
        : vector<8xf32>, vector<8xi1> into !llvm.ptr
  }
  return
}

// CHECK-LABEL: llvm.func @unoptimized
// CHECK-SAME: passthrough = ["noinline", "optnone"]
func.func @unoptimized() attributes {passthrough = ["noinline", "optnone"]} {
  return
}

// -----

func.func @unlowered() {
  // expected-error @+1 {{failed to legalize operation 'skerry.constant'}}
  %y = skerry.constant(value = 1.0) : tensor<4xf32>
  return
}
