// Solves A · x = b for a symmetric positive definite A, by conjugate gradients.
// It stops once the residual's norm is below 1e-10, or after 1,000 steps.
//
//   skerry explain examples/conjugate_gradients.mlir

!Csr = tensor<?x?xf64, #skerry.csr<i32>>
!Vector = tensor<?xf64>
!Number = tensor<f64>

func.func private @dot(%u: !Vector, %v: !Vector) -> !Number {
  %products = skerry.mul(%u, %v) : !Vector
  %sum = skerry.reduce_sum(%products) : (!Vector) -> !Number
  return %sum : !Number
}

// u + factor · v
func.func private @along(%u: !Vector, %factor: !Number, %v: !Vector) -> !Vector {
  %scaled = skerry.mul(%v, %factor) : (!Vector, !Number) -> !Vector
  %sum = skerry.add(%u, %scaled) : !Vector
  return %sum : !Vector
}

func.func @main(%a: !Csr, %b: !Vector) -> !Vector {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %most = arith.constant 1000 : index
  %enough = arith.constant 1.0e-20 : f64
  %n = tensor.dim %b, %zero : !Vector
  %start = skerry.constant(%n, value = 0) : (index) -> !Vector
  %first = call @dot(%b, %b) : (!Vector, !Vector) -> !Number

  %last:5 = scf.while (%x = %start, %r = %b, %p = %b, %error = %first, %steps = %zero)
      : (!Vector, !Vector, !Vector, !Number, index) -> (!Vector, !Vector, !Vector, !Number, index) {
    %number = tensor.extract %error[] : !Number
    %large = arith.cmpf ogt, %number, %enough : f64
    %early = arith.cmpi slt, %steps, %most : index
    %more = arith.andi %large, %early : i1
    scf.condition(%more) %x, %r, %p, %error, %steps : !Vector, !Vector, !Vector, !Number, index
  } do {
  ^bb0(%x: !Vector, %r: !Vector, %p: !Vector, %error: !Number, %steps: index):
    %ap = skerry.matmul(%a, %p) : (!Csr, !Vector) -> !Vector
    %curvature = func.call @dot(%p, %ap) : (!Vector, !Vector) -> !Number
    %forth = skerry.div(%error, %curvature) : !Number
    %back = skerry.neg(%forth) : !Number
    %next_x = func.call @along(%x, %forth, %p) : (!Vector, !Number, !Vector) -> !Vector
    %next_r = func.call @along(%r, %back, %ap) : (!Vector, !Number, !Vector) -> !Vector
    %next_error = func.call @dot(%next_r, %next_r) : (!Vector, !Vector) -> !Number
    %turn = skerry.div(%next_error, %error) : !Number
    %next_p = func.call @along(%next_r, %turn, %p) : (!Vector, !Number, !Vector) -> !Vector
    %next_steps = arith.addi %steps, %one : index
    scf.yield %next_x, %next_r, %next_p, %next_error, %next_steps
        : !Vector, !Vector, !Vector, !Number, index
  }
  return %last#0 : !Vector
}
