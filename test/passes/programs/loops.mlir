// RUN: skerry explain %s --entry=forward | FileCheck %s --check-prefix=FORWARD
// RUN: skerry compile %s --entry=forward --emit=fused | FileCheck %s --check-prefix=NO-TAPE
// RUN: skerry compile %s --entry=forward --grad=1 --emit=fused | FileCheck %s
// RUN: skerry compile %s --entry=solves --emit=fused | FileCheck %s --check-prefix=SOLVES

!Csr = tensor<?x?xf64, #skerry.csr<i32>>
!Vector = tensor<?xf64>

func.func private @step(%x: !Vector, %a: !Csr) -> !Vector {
  %y = skerry.matmul(%a, %x) : (!Csr, !Vector) -> !Vector
  return %y : !Vector
}

// FORWARD: kernel{{.*}}, in a loop
// FORWARD-NOT: in a loop
// NO-TAPE-NOT: !skc.tape

// A linear step needs no tape for its gradient either, and the transpose is made once.
// CHECK-NOT: !skc.tape
// CHECK: skc.permute
// CHECK: skc.repeat reversed
// CHECK-NOT: skc.permute
func.func @forward(%a: !Csr, %x: !Vector) -> !Vector {
  %n = arith.constant 10000 : index
  %y = skerry.scan(%n, %x, %a, callee = @step, carried = 1) : (index, !Vector, !Csr) -> !Vector
  return %y : !Vector
}

func.func private @implicit_step(%x: !Vector, %a: !Csr) -> !Vector {
  %y = skerry.solve(%a, %x) : (!Csr, !Vector) -> !Vector
  return %y : !Vector
}

func.func private @implicit(%a: !Csr, %x: !Vector) -> !Vector {
  %n = arith.constant 100 : index
  %y = skerry.scan(%n, %x, %a, callee = @implicit_step, carried = 1)
      : (index, !Vector, !Csr) -> !Vector
  return %y : !Vector
}

// One factorization serves every trip, forward and backward.
// SOLVES: skc.factor
// SOLVES-NOT: skc.factor {{%}}
// SOLVES: skc.repeat reversed
// SOLVES-NOT: skc.factor {{%}}
func.func @solves(%a: !Csr, %x: !Vector) -> (!Vector, !Csr) {
  %y, %da = skerry.grad(%a, %x, callee = @implicit, wrt = [0]) : (!Csr, !Vector) -> (!Vector, !Csr)
  return %y, %da : !Vector, !Csr
}
