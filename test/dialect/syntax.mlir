// RUN: skerry-opt %s | skerry-opt | FileCheck %s
// RUN: skerry-opt %s --mlir-print-op-generic | skerry-opt | FileCheck %s
// RUN: skerry-opt %s --emit-bytecode | skerry-opt | FileCheck %s

// The syntax that all ops share. test/docs/test_reference.py takes each op's example round too.

// CHECK-LABEL: func.func private @formats(
// CHECK-SAME: tensor<?x?xf32, #skerry.csr<i32>>
// CHECK-SAME: tensor<2x?x0xcomplex<f64>, #skerry.csr<i64>>
// CHECK-SAME: tensor<?xi1, #skerry.coo<i32>>
// CHECK-SAME: tensor<?x3x4xbf16, #skerry.coo<i64, dense_dims = 2>>
func.func private @formats(tensor<?x?xf32, #skerry.csr<i32>>,
                           tensor<2x?x0xcomplex<f64>, #skerry.csr<i64>>,
                           tensor<?xi1, #skerry.coo<i32, dense_dims = 0>>,
                           tensor<?x3x4xbf16, #skerry.coo<i64, dense_dims = 2>>)

// CHECK-LABEL: func.func @types(
func.func @types(%x: tensor<4xf32>, %s: tensor<f32>, %n: index) {
  // CHECK-NEXT: skerry.add(%arg0, %arg0) : tensor<4xf32>{{$}}
  skerry.add(%x, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK-NEXT: skerry.add(%arg0, %arg1) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  skerry.add(%x, %s) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  // CHECK-NEXT: skerry.constant(value = 1) : tensor<4xf32>
  skerry.constant(value = 1) : () -> tensor<4xf32>
  // CHECK-NEXT: skerry.constant(%arg2, value = 1) : (index) -> tensor<?xf32>
  skerry.constant(%n, value = 1) : (index) -> tensor<?xf32>
  // CHECK-NEXT: skerry.index_put_grad(%arg1, %arg1, %arg1)
  // CHECK-SAME: : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  skerry.index_put_grad(%s, %s, %s)
      : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return
}

// CHECK-LABEL: func.func @attributes(
func.func @attributes(%x: tensor<?xf64>) {
  // CHECK-NEXT: skerry.scale(%arg0) :
  skerry.scale(%x) : tensor<?xf64>
  // CHECK-NEXT: skerry.scale(%arg0, scale = 2, bias = -0.5, bias_after_scale = false) :
  skerry.scale(%x, bias_after_scale = false, bias = -0.5, scale = 2) : tensor<?xf64>
  // CHECK-NEXT: skerry.reshape(%arg0, shape = [2, -1]) :
  "skerry.reshape"(%x) {shape = array<i64: 2, -1>} : (tensor<?xf64>) -> tensor<2x?xf64>
  // CHECK-NEXT: skerry.reverse(%arg0, axes = []) :
  skerry.reverse(%x, axes = []) : tensor<?xf64>
  // CHECK-NEXT: skerry.compare(%arg0, %arg0, predicate = "ge") :
  skerry.compare(%x, %x, predicate = "ge") : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xi1>
  // CHECK-NEXT: skerry.pow(%arg0, factor = 2.0) {framework.name = "p"} :
  skerry.pow(%x) {factor = 2.0, framework.name = "p"} : tensor<?xf64>
  return
}

// A scalar keeps every bit, and stays an integer or a float.
// CHECK-LABEL: func.func @scalars(
func.func @scalars() {
  // CHECK-NEXT: value = 0.30000000000000004)
  skerry.constant(value = 0.30000000000000004) : tensor<f64>
  // CHECK-NEXT: value = -0.0)
  skerry.constant(value = -0.0) : tensor<f64>
  // CHECK-NEXT: value = 1.0e+300)
  skerry.constant(value = 1.0e300) : tensor<f64>
  // CHECK-NEXT: value = 5.0e-324)
  skerry.constant(value = 0x1 : f64) : tensor<f64>
  // CHECK-NEXT: value = 0xFFF0000000000000 : f64)
  skerry.constant(value = 0xFFF0000000000000 : f64) : tensor<f64>
  // CHECK-NEXT: value = 0x7FF8000000000001 : f64)
  skerry.constant(value = 0x7FF8000000000001 : f64) : tensor<f64>
  // CHECK-NEXT: value = -9223372036854775807)
  skerry.constant(value = -9223372036854775807) : tensor<i64>
  return
}
