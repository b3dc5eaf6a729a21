// RUN: skerry-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// A float needs no point.

func.func @floats(%x: tensor<?xf64>) {
  // CHECK: scale = 0.001, bias = -2.0e+05)
  skerry.scale(%x, scale = 1e-3, bias = -2E5) : tensor<?xf64>
  // CHECK: scale = 1200.0, bias = -0.0)
  skerry.scale(%x,scale=12e+02,bias=-0e0) : tensor<?xf64>
  // CHECK: scale = 1.0e-08, bias = 3)
  skerry.scale(%x) {scale = 1e-08 : f64, "bias" = 3} : tensor<?xf64>
  // CHECK: scale = 0xFFF0000000000000 : f64, bias = 0x7FF8000000000000 : f64)
  skerry.scale(%x, scale = -inf, bias = nan) : tensor<?xf64>
  // CHECK: scale = 483) {my.unit}
  skerry.scale(%x, scale = 0x1e3) {my.unit} : tensor<?xf64>
  return
}

// -----

func.func @too_large(%x: tensor<?xf64>) {
  // expected-error @+1 {{1e999 is out of range}}
  skerry.scale(%x, scale = 1e999) : tensor<?xf64>
  return
}

// -----

func.func @no_exponent(%x: tensor<?xf64>) {
  // expected-error @+1 {{expected ')'}}
  skerry.scale(%x, scale = 1e -3) : tensor<?xf64>
  return
}
