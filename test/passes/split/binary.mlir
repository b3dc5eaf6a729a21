// RUN: skerry-opt %s --skerry-decompose --skerry-simplify --skerry-split-sparse \
// RUN:   | FileCheck %s --implicit-check-not="= skerry."

// Elementwise ops of several operands: their formulas, and how the operands line up.

!Vector = tensor<4xf32>
!AnyVector = tensor<?xf32>
!AnyMatrix = tensor<?x?xf32>
!AnyCsr = tensor<?x?xf32, #skerry.csr<i32>>
!AnyCoo = tensor<?x?xf32, #skerry.coo<i64>>

// CHECK-LABEL: func.func @add(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.addf %[[X]], %[[Y]]
// CHECK: skc.store %[[R]] :
func.func @add(%x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.add(%x, %y) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @sub(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.subf %[[X]], %[[Y]]
// CHECK: skc.store %[[R]] :
func.func @sub(%x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.sub(%x, %y) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @mul(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.mulf %[[X]], %[[Y]]
// CHECK: skc.store %[[R]] :
func.func @mul(%x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.mul(%x, %y) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @div(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.divf %[[X]], %[[Y]]
// CHECK: skc.store %[[R]] :
func.func @div(%x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.div(%x, %y) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @maximum(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK-DAG: %[[N:.+]] = arith.cmpf un{{[oe]}}, %[[X]], %[[X]]
// CHECK-DAG: %[[G:.+]] = arith.cmpf ogt, %[[X]], %[[Y]]
// CHECK-DAG: %[[R:.+]] = arith.select {{.*}}, %[[X]], %[[Y]]
// CHECK: skc.store %[[R]] :
func.func @maximum(%x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.maximum(%x, %y) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @less_compare(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.cmpf olt, %[[X]], %[[Y]]
// CHECK: skc.store %[[R]] :
func.func @less_compare(%x: !AnyVector, %y: !AnyVector) -> tensor<?xi1> {
  %r = skerry.compare(%x, %y, predicate = "lt") : (!AnyVector, !AnyVector) -> tensor<?xi1>
  return %r : tensor<?xi1>
}

// The only predicate that holds of a NaN.
// CHECK-LABEL: func.func @unequal_compare(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.cmpf une, %[[X]], %[[Y]]
// CHECK: skc.store %[[R]] :
func.func @unequal_compare(%x: !AnyVector, %y: !AnyVector) -> tensor<?xi1> {
  %r = skerry.compare(%x, %y, predicate = "ne") : (!AnyVector, !AnyVector) -> tensor<?xi1>
  return %r : tensor<?xi1>
}

// CHECK-LABEL: func.func @unsigned_compare(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK: %[[R:.+]] = arith.cmpi uge, %[[X]], %[[Y]]
// CHECK: skc.store %[[R]] :
func.func @unsigned_compare(%x: tensor<?xui8>, %y: tensor<?xui8>) -> tensor<?xi1> {
  %r = skerry.compare(%x, %y, predicate = "ge") : (tensor<?xui8>, tensor<?xui8>) -> tensor<?xi1>
  return %r : tensor<?xi1>
}

// CHECK-LABEL: func.func @select(
// CHECK: %[[C:.+]] = skc.load
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK: arith.select %[[C]], %[[X]], %[[Y]]
func.func @select(%c: tensor<?xi1>, %x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.select(%c, %x, %y) : (tensor<?xi1>, !AnyVector, !AnyVector) -> !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @complex(
// CHECK: %[[RE:.+]] = skc.load
// CHECK: %[[IM:.+]] = skc.load
// CHECK: skc.store %[[RE]], %[[IM]]
func.func @complex(%re: !AnyVector, %im: !AnyVector) -> tensor<?xcomplex<f32>> {
  %r = skerry.complex(%re, %im) : (!AnyVector, !AnyVector) -> tensor<?xcomplex<f32>>
  return %r : tensor<?xcomplex<f32>>
}

// exp(−|d|) cannot overflow.
// CHECK-LABEL: func.func @rank_loss(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK: %[[Z:.+]] = skc.load
// CHECK-DAG: %[[D:.+]] = arith.subf %[[Y]], %[[Z]]
// CHECK-DAG: %[[A:.+]] = math.absf %[[D]]
// CHECK-DAG: %[[N:.+]] = arith.negf %[[A]]
// CHECK-DAG: %[[E:.+]] = math.exp %[[N]]
// CHECK-DAG: %[[L:.+]] = math.log1p %[[E]]
// CHECK-DAG: %[[R:.+]] = arith.addf {{.*}}, %[[L]]
// CHECK: skc.store %[[R]] :
func.func @rank_loss(%x: !AnyVector, %y: !AnyVector, %z: !AnyVector) -> !AnyVector {
  %r = skerry.rank_loss(%x, %y, %z) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @log_loss(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK-DAG: %[[E:.+]] = arith.constant 2.5
// CHECK-DAG: %[[P:.+]] = arith.addf %[[X]], %[[E]]
// CHECK-DAG: %[[L:.+]] = math.log %[[P]]
// CHECK-DAG: %[[T:.+]] = arith.mulf {{.*}}, %[[L]]
// CHECK-DAG: %[[R:.+]] = arith.subf %[[T]],
// CHECK: skc.store %[[R]] :
func.func @log_loss(%x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.log_loss(%x, %y, epsilon = 0.25) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @hinge_loss(
// CHECK: %[[X:.+]] = skc.load
// CHECK: %[[Y:.+]] = skc.load
// CHECK-DAG: %[[M:.+]] = arith.mulf %[[X]],
// CHECK-DAG: %[[OUT:.+]] = arith.cmpf ogt, %[[M]],
// CHECK-DAG: %[[R:.+]] = arith.select %[[OUT]],
// CHECK: skc.store %[[R]] :
func.func @hinge_loss(%x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.hinge_loss(%x, %y) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @integer_division(
// CHECK: skc.require {{.*}}integer division by zero
// CHECK: arith.divsi
func.func @integer_division(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %r = skerry.div(%x, %y) : tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: func.func @dynamic_extents_must_agree(
// CHECK-DAG: %[[N:.+]] = skc.extent_of %arg0, 0
// CHECK-DAG: %[[K:.+]] = skc.extent_of %arg1, 0
// CHECK-DAG: skc.require_equal %[[N]], %[[K]], "skerry.add: the extents of axis 0 must be equal
func.func @dynamic_extents_must_agree(%x: !AnyVector, %y: !AnyVector) -> !AnyVector {
  %r = skerry.add(%x, %y) : !AnyVector
  return %r : !AnyVector
}

// CHECK-LABEL: func.func @static_one_stretches(
// CHECK-NOT: skc.require
// CHECK: %[[Y:.+]] = skc.values_of %arg1
// CHECK: skc.load %[[Y]][%c0
func.func @static_one_stretches(%x: !AnyMatrix, %y: tensor<1xf32>) -> !AnyMatrix {
  %r = skerry.add(%x, %y) : (!AnyMatrix, tensor<1xf32>) -> !AnyMatrix
  return %r : !AnyMatrix
}

// CHECK-LABEL: func.func @result_type_is_checked(
// CHECK: skc.require_equal {{.*}}the one in the result type
func.func @result_type_is_checked(%x: !AnyVector) -> !Vector {
  %r = skerry.sin(%x) : (!AnyVector) -> !Vector
  return %r : !Vector
}

// Both operands are known to be on the same pattern, so it is not even read.
// CHECK-LABEL: func.func @one_pattern(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-NOT: skc.{{align|merge|coordinates|offsets|reshape}}
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @one_pattern(%x: !AnyCsr) -> !AnyCsr {
  %s = skerry.sin(%x) : !AnyCsr
  %r = skerry.sub(%x, %s) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @union(
// CHECK-DAG: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-DAG: %[[Q:.+]] = skc.pattern_of %arg1
// CHECK-DAG: %[[U:.+]] = skc.merge %[[P]], %[[Q]] {intersect = false}
// CHECK-DAG: skc.align %[[P]], %[[U]]
// CHECK-DAG: skc.align %[[Q]], %[[U]]
// CHECK: skc.pack {{.*}} on %[[U]] :
func.func @union(%x: !AnyCsr, %y: !AnyCsr) -> !AnyCsr {
  %r = skerry.add(%x, %y) : !AnyCsr
  return %r : !AnyCsr
}

// CHECK-LABEL: func.func @intersection(
// CHECK-DAG: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-DAG: %[[Q:.+]] = skc.pattern_of %arg1
// CHECK-DAG: %[[U:.+]] = skc.merge %[[P]], %[[Q]] {intersect = true}
// CHECK: skc.pack {{.*}} on %[[U]] :
func.func @intersection(%x: !AnyCoo, %y: !AnyCoo) -> !AnyCoo {
  %r = skerry.mul(%x, %y) : !AnyCoo
  return %r : !AnyCoo
}

// CHECK-LABEL: func.func @sparse_divisor(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK: %[[Q:.+]] = skc.pattern_of %arg1
// CHECK-NOT: skc.merge
// CHECK: skc.align %[[Q]], %[[P]]
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @sparse_divisor(%x: !AnyCsr, %y: !AnyCsr) -> !AnyCsr {
  %r = skerry.div(%x, %y) : !AnyCsr
  return %r : !AnyCsr
}

// The dense operand is read at the stored columns.
// CHECK-LABEL: func.func @sparse_times_row(
// CHECK: %[[P:.+]] = skc.pattern_of %arg0
// CHECK-NOT: skc.offsets
// CHECK: skc.coordinates %[[P]] {axis = 1
// CHECK: skc.pack {{.*}} on %[[P]] :
func.func @sparse_times_row(%x: !AnyCsr, %y: !AnyVector) -> !AnyCsr {
  %r = skerry.mul(%x, %y) : (!AnyCsr, !AnyVector) -> !AnyCsr
  return %r : !AnyCsr
}
