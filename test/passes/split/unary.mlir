// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse \
// RUN:   | FileCheck %s --implicit-check-not="= skerry."

// The formula of each unary op. X is the element that is loaded, and R the one that is stored.

!AnyVector = tensor<?xf32>

// CHECK-LABEL: func.func @sin(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.sin %[[X]]
// CHECK: skc.store %[[R]] :
func.func @sin(%x: !AnyVector) -> !AnyVector {
  %r = skerry.sin(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @cos(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.cos %[[X]]
// CHECK: skc.store %[[R]] :
func.func @cos(%x: !AnyVector) -> !AnyVector {
  %r = skerry.cos(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @tan(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.tan %[[X]]
// CHECK: skc.store %[[R]] :
func.func @tan(%x: !AnyVector) -> !AnyVector {
  %r = skerry.tan(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @asin(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.asin %[[X]]
// CHECK: skc.store %[[R]] :
func.func @asin(%x: !AnyVector) -> !AnyVector {
  %r = skerry.asin(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @atan(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.atan %[[X]]
// CHECK: skc.store %[[R]] :
func.func @atan(%x: !AnyVector) -> !AnyVector {
  %r = skerry.atan(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @sinh(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.sinh %[[X]]
// CHECK: skc.store %[[R]] :
func.func @sinh(%x: !AnyVector) -> !AnyVector {
  %r = skerry.sinh(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @cosh(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.cosh %[[X]]
// CHECK: skc.store %[[R]] :
func.func @cosh(%x: !AnyVector) -> !AnyVector {
  %r = skerry.cosh(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @tanh(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.tanh %[[X]]
// CHECK: skc.store %[[R]] :
func.func @tanh(%x: !AnyVector) -> !AnyVector {
  %r = skerry.tanh(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @asinh(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.asinh %[[X]]
// CHECK: skc.store %[[R]] :
func.func @asinh(%x: !AnyVector) -> !AnyVector {
  %r = skerry.asinh(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @atanh(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.atanh %[[X]]
// CHECK: skc.store %[[R]] :
func.func @atanh(%x: !AnyVector) -> !AnyVector {
  %r = skerry.atanh(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @exp(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.exp %[[X]]
// CHECK: skc.store %[[R]] :
func.func @exp(%x: !AnyVector) -> !AnyVector {
  %r = skerry.exp(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @expm1(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.expm1 %[[X]]
// CHECK: skc.store %[[R]] :
func.func @expm1(%x: !AnyVector) -> !AnyVector {
  %r = skerry.expm1(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @log(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.log %[[X]]
// CHECK: skc.store %[[R]] :
func.func @log(%x: !AnyVector) -> !AnyVector {
  %r = skerry.log(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @log1p(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.log1p %[[X]]
// CHECK: skc.store %[[R]] :
func.func @log1p(%x: !AnyVector) -> !AnyVector {
  %r = skerry.log1p(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @sqrt(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.sqrt %[[X]]
// CHECK: skc.store %[[R]] :
func.func @sqrt(%x: !AnyVector) -> !AnyVector {
  %r = skerry.sqrt(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @erf(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.erf %[[X]]
// CHECK: skc.store %[[R]] :
func.func @erf(%x: !AnyVector) -> !AnyVector {
  %r = skerry.erf(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @pow(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[P:.+]] = arith.constant 1.7
// CHECK: %[[R:.+]] = math.powf %[[X]], %[[P]]
// CHECK: skc.store %[[R]] :
func.func @pow(%x: !AnyVector) -> !AnyVector {
  %r = skerry.pow(%x, factor = 1.7) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @neg(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.negf %[[X]]
// CHECK: skc.store %[[R]] :
func.func @neg(%x: !AnyVector) -> !AnyVector {
  %r = skerry.neg(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @square(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.mulf %[[X]], %[[X]]
// CHECK: skc.store %[[R]] :
func.func @square(%x: !AnyVector) -> !AnyVector {
  %r = skerry.square(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @abs(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.absf %[[X]]
// CHECK: skc.store %[[R]] :
func.func @abs(%x: !AnyVector) -> !AnyVector {
  %r = skerry.abs(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @sign(
// CHECK: %[[X:.+]] = skc.load
// CHECK-DAG: %[[P:.+]] = arith.cmpf ogt, %[[X]],
// CHECK-DAG: %[[N:.+]] = arith.cmpf olt, %[[X]],
// CHECK-DAG: %[[S:.+]] = arith.select %[[N]],
// CHECK-DAG: %[[R:.+]] = arith.select %[[P]], {{.*}}, %[[S]]
// CHECK: skc.store %[[R]] :
func.func @sign(%x: !AnyVector) -> !AnyVector {
  %r = skerry.sign(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @scale(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[P:.+]] = arith.mulf {{.*}}, %[[X]]
// CHECK: %[[R:.+]] = arith.addf %[[P]],
// CHECK: skc.store %[[R]] :
func.func @scale(%x: !AnyVector) -> !AnyVector {
  %r = skerry.scale(%x, scale = 1.5, bias = 2.0) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @bias_first_scale(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[S:.+]] = arith.addf %[[X]],
// CHECK: %[[R:.+]] = arith.mulf {{.*}}, %[[S]]
// CHECK: skc.store %[[R]] :
func.func @bias_first_scale(%x: !AnyVector) -> !AnyVector {
  %r = skerry.scale(%x, scale = 1.5, bias = 2.0, bias_after_scale = false) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @add_scalar(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.addf %[[X]],
// CHECK: skc.store %[[R]] :
func.func @add_scalar(%x: !AnyVector) -> !AnyVector {
  %r = skerry.add_scalar(%x, value = 3) : !AnyVector
  return %r : !AnyVector
}

// A product with the reciprocal would round differently.
// CHECK-LABEL: func.func @div_scalar(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.divf %[[X]],
// CHECK: skc.store %[[R]] :
func.func @div_scalar(%x: !AnyVector) -> !AnyVector {
  %r = skerry.div_scalar(%x, value = 3) : !AnyVector
  return %r : !AnyVector
}

// The comparison is false for a NaN, which so stays.
// CHECK-LABEL: func.func @relu(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[N:.+]] = arith.cmpf olt, %[[X]],
// CHECK: %[[R:.+]] = arith.select %[[N]], {{.*}}, %[[X]]
// CHECK: skc.store %[[R]] :
func.func @relu(%x: !AnyVector) -> !AnyVector {
  %r = skerry.relu(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @relu6(
// CHECK: %[[X:.+]] = skc.load
// CHECK-DAG: %[[N:.+]] = arith.cmpf olt, %[[X]],
// CHECK-DAG: %[[B:.+]] = arith.cmpf ogt, %[[X]],
// CHECK-DAG: %[[C:.+]] = arith.select %[[B]], {{.*}}, %[[X]]
// CHECK-DAG: %[[R:.+]] = arith.select %[[N]], {{.*}}, %[[C]]
// CHECK: skc.store %[[R]] :
func.func @relu6(%x: !AnyVector) -> !AnyVector {
  %r = skerry.relu6(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @leaky_relu(
// CHECK: %[[X:.+]] = skc.load
// CHECK-DAG: %[[N:.+]] = arith.cmpf olt, %[[X]],
// CHECK-DAG: %[[S:.+]] = arith.mulf {{.*}}, %[[X]]
// CHECK-DAG: %[[R:.+]] = arith.select %[[N]], %[[S]], %[[X]]
// CHECK: skc.store %[[R]] :
func.func @leaky_relu(%x: !AnyVector) -> !AnyVector {
  %r = skerry.leaky_relu(%x) : !AnyVector
  return %r : !AnyVector
}

// exp(−|x|) cannot overflow.
// CHECK-LABEL: func.func @sigmoid(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[A:.+]] = math.absf %[[X]]
// CHECK: %[[N:.+]] = arith.negf %[[A]]
// CHECK: math.exp %[[N]]
// CHECK: %[[R:.+]] = arith.divf
// CHECK: skc.store %[[R]] :
func.func @sigmoid(%x: !AnyVector) -> !AnyVector {
  %r = skerry.sigmoid(%x) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @isnan(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.cmpf un{{[oe]}}, %[[X]], %[[X]]
// CHECK: skc.store %[[R]] :
func.func @isnan(%x: !AnyVector) -> tensor<?xi1> {
  %r = skerry.isnan(%x) : (!AnyVector) -> tensor<?xi1>
  return %r : tensor<?xi1>
}

// CHECK-LABEL: func.func @wider_cast(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.extf %[[X]]
// CHECK: skc.store %[[R]] :
func.func @wider_cast(%x: !AnyVector) -> tensor<?xf64> {
  %r = skerry.cast(%x) : (!AnyVector) -> tensor<?xf64>
  return %r : tensor<?xf64>
}

// CHECK-LABEL: func.func @unsigned_cast(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.uitofp %[[X]]
// CHECK: skc.store %[[R]] :
func.func @unsigned_cast(%x: tensor<?xui8>) -> !AnyVector {
  %r = skerry.cast(%x) : (tensor<?xui8>) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @wrapping_cast(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.trunci %[[X]]
// CHECK: skc.store %[[R]] :
func.func @wrapping_cast(%x: tensor<?xi64>) -> tensor<?xi8> {
  %r = skerry.cast(%x) : (tensor<?xi64>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}

// CHECK-LABEL: func.func @to_boolean_cast(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.cmpf une, %[[X]],
// CHECK: skc.store %[[R]] :
func.func @to_boolean_cast(%x: !AnyVector) -> tensor<?xi1> {
  %r = skerry.cast(%x) : (!AnyVector) -> tensor<?xi1>
  return %r : tensor<?xi1>
}

// CHECK-LABEL: func.func @half_sin(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = math.sin %[[X]] : f32
// CHECK: skc.store %[[R]] :
func.func @half_sin(%x: tensor<?xbf16>) -> tensor<?xbf16> {
  %r = skerry.sin(%x) : tensor<?xbf16>
  return %r : tensor<?xbf16>
}

// CHECK-LABEL: func.func @integer_square(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.muli %[[X]], %[[X]] : i16
// CHECK: skc.store %[[R]] :
func.func @integer_square(%x: tensor<?xi16>) -> tensor<?xi16> {
  %r = skerry.square(%x) : tensor<?xi16>
  return %r : tensor<?xi16>
}

// CHECK-LABEL: func.func @complex_conj(
// CHECK: %[[Z:.+]]:2 = skc.load
// CHECK: %[[N:.+]] = arith.negf %[[Z]]#1
// CHECK: skc.store %[[Z]]#0, %[[N]]
func.func @complex_conj(%x: tensor<?xcomplex<f32>>) -> tensor<?xcomplex<f32>> {
  %r = skerry.conj(%x) : tensor<?xcomplex<f32>>
  return %r : tensor<?xcomplex<f32>>
}

// CHECK-LABEL: func.func @complex_real(
// CHECK: %[[Z:.+]]:2 = skc.load
// CHECK: skc.store %[[Z]]#0 :
func.func @complex_real(%x: tensor<?xcomplex<f32>>) -> !AnyVector {
  %r = skerry.real(%x) : (tensor<?xcomplex<f32>>) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @complex_imag(
// CHECK: %[[Z:.+]]:2 = skc.load
// CHECK: skc.store %[[Z]]#1 :
func.func @complex_imag(%x: tensor<?xcomplex<f32>>) -> !AnyVector {
  %r = skerry.imag(%x) : (tensor<?xcomplex<f32>>) -> !AnyVector
  return %r : !AnyVector
}
