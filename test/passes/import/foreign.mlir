// RUN: skerry-opt %s --skerry-pipeline | FileCheck %s --implicit-check-not=skerry.foreign

// CHECK-DAG: func.func private @unused(%arg0: f32) -> f32
// CHECK-DAG: math.erf %arg0 : f32
func.func private @unused(%x: f32) -> f32 {
  %y = math.erf %x : f32
  return %y : f32
}

// Skerry compiles a copy of this one.
// CHECK-DAG: func.func @twice(%arg0: f32) -> f32
// CHECK-DAG: arith.addf %arg0, %arg0 : f32
func.func @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}

// CHECK-DAG: memref.load %arg0[] : memref<f32>
func.func @read(%x: memref<f32>) -> f32 {
  %y = memref.load %x[] : memref<f32>
  return %y : f32
}

// CHECK-DAG: func.func @marked(%arg0: tensor<4xf32>) -> tensor<4xf32>
func.func @marked(%x: tensor<4xf32>) -> tensor<4xf32> attributes {skerry.foreign} {
  return %x : tensor<4xf32>
}

// CHECK-DAG: llvm.func @model(
func.func @model(%x: tensor<f32>) -> tensor<f32> {
  %cell = tensor.extract %x[] : tensor<f32>
  %more = func.call @twice(%cell) : (f32) -> f32
  %y = tensor.from_elements %more : tensor<f32>
  return %y : tensor<f32>
}
