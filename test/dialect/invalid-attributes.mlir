// RUN: skerry-opt %s --split-input-file --verify-diagnostics

// Attributes that are unknown, missing or out of range.

func.func @misspelt(%x: tensor<4xf32>) {
  // expected-error @below {{has no attribute "scael"; it takes}}
  skerry.scale(%x, scael = 2.0) : tensor<4xf32>
  return
}

// -----

func.func @misspelt_in_generic_form(%x: tensor<4xf32>) {
  // expected-error @below {{has no attribute "slope"; it takes "alpha"}}
  "skerry.leaky_relu"(%x) {slope = 0.2} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @misspelt_as_property(%x: tensor<4xf32>) {
  // expected-error @below {{slope}}
  "skerry.leaky_relu"(%x) <{slope = 0.2}> : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @takes_none(%x: tensor<4xf32>) {
  // expected-error @below {{has no attribute "axis"}}
  skerry.sin(%x, axis = 0) : tensor<4xf32>
  return
}

// -----

func.func @twice(%x: tensor<4xf32>) {
  // expected-error @below {{'scale' is given twice}}
  skerry.scale(%x, scale = 2.0, scale = 3.0) : tensor<4xf32>
  return
}

// -----

func.func @missing(%x: tensor<4xf32>) {
  // expected-error @below {{requires attribute 'factor'}}
  skerry.pow(%x) : tensor<4xf32>
  return
}

// -----

func.func @narrow_scalar(%x: tensor<4xf32>) {
  // expected-error @below {{an f64 or i64 number}}
  skerry.pow(%x, factor = 2.0 : f32) : tensor<4xf32>
  return
}

// -----

func.func @number_for_flag(%x: tensor<4xf32>) {
  // expected-error @below {{'bias_after_scale' failed to satisfy constraint}}
  skerry.scale(%x, bias_after_scale = 1) : tensor<4xf32>
  return
}

// -----

func.func @number_for_list(%x: tensor<4xf32>) {
  // expected-error @below {{'axes' failed to satisfy constraint}}
  skerry.reverse(%x, axes = 0) : tensor<4xf32>
  return
}

// -----

func.func @fraction_on_integers(%x: tensor<4xi32>) {
  // expected-error @below {{needs a whole number that fits 'i32' for "scale", but got 1.5}}
  skerry.scale(%x, scale = 1.5) : tensor<4xi32>
  return
}

// -----

func.func @too_large(%x: tensor<4xi8>) {
  // expected-error @below {{needs a whole number that fits 'i8' for "value", but got 128}}
  skerry.add_scalar(%x, value = 128) : tensor<4xi8>
  return
}

// -----

func.func @negative_on_unsigned(%x: tensor<4xui8>) {
  // expected-error @below {{needs a whole number that fits 'ui8'}}
  skerry.add_scalar(%x, value = -1) : tensor<4xui8>
  return
}

// -----

func.func @two_on_booleans(%x: tensor<4xi1>) {
  // expected-error @below {{needs a whole number that fits 'i1'}}
  skerry.pad(%x, low = [1], high = [1], value = 2) : (tensor<4xi1>) -> tensor<6xi1>
  return
}

// -----

func.func @past_i64() {
  // expected-error @below {{needs a whole number that fits 'i64'}}
  skerry.constant(value = 9223372036854775808.0) : tensor<4xi64>
  return
}

// -----

func.func @integer_division_by_zero(%x: tensor<4xi32>) {
  // expected-error @below {{divides integers by zero}}
  skerry.div_scalar(%x, value = 0) : tensor<4xi32>
  return
}

// -----

func.func @unknown_predicate(%x: tensor<4xf32>) {
  // expected-error @below {{one of the strings eq, ne, lt, le, gt and ge}}
  skerry.compare(%x, %x, predicate = "less") : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return
}
