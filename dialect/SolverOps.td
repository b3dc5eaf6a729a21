// Linear systems.

#ifndef SKERRY_DIALECT_SOLVEROPS_TD
#define SKERRY_DIALECT_SOLVEROPS_TD

include "skerry/dialect/OpBase.td"

class Skerry_DirectSolveOp<string mnemonic, dag options = (ins)>
    : Skerry_InferredOp<mnemonic> {
  let example = "%x = skerry." # mnemonic # [{(%a, %b)
        : (tensor<4x4xf64, #skerry.csr<i32>>, tensor<4xf64>) -> tensor<4xf64>}];

  let arguments = !con((ins Skerry_Tensor<Skerry_Inexact>:$a,
                            Skerry_Dense<Skerry_Inexact>:$b), options);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.solve(op.getA(), op.getB())";
}

def Skerry_SolveOp : Skerry_DirectSolveOp<"solve"> {
  let summary = "The x for which a · x = b, by a factorization";
  let details = [{
    `a` is a square matrix, and `b` a vector or a matrix of right-hand sides. Or
    both are dense batches of matrices. A singular matrix is an error.
  }];
}

def Skerry_SolveTriangularOp : Skerry_DirectSolveOp<"solve_triangular", (ins
    Skerry_FlagOr<"false">:$lower, Skerry_FlagOr<"false">:$unit_diagonal)> {
  let summary = "`solve` for the upper or the `lower` triangle of a";
  let details = [{
    The other cells are not read, and with `unit_diagonal` the diagonal is taken to
    be ones. A 0 on the diagonal is an error.
  }];
}

class Skerry_IterativeSolveOp<string mnemonic, dag options = (ins)>
    : Skerry_CallerOp<mnemonic> {
  let example = "%x = skerry." # mnemonic # [{(%a, %b, rtol = 1.0e-08)
        : (tensor<4x4xf64, #skerry.csr<i32>>, tensor<4xf64>) -> tensor<4xf64>}];

  let arguments = !con((ins Variadic<Skerry_Tensor<>>:$inputs,
                            OptionalAttr<FlatSymbolRefAttr>:$callee,
                            OptionalAttr<FlatSymbolRefAttr>:$preconditioner,
                            Skerry_FlagOr<"false">:$guess,
                            Skerry_ScalarOr<"1e-5">:$rtol, Skerry_ScalarOr<"0">:$atol,
                            OptionalAttr<Skerry_Count>:$maxiter), options);
  let results = (outs Skerry_Dense<Skerry_Inexact>:$result);
}

def Skerry_CgOp : Skerry_IterativeSolveOp<"cg"> {
  let summary = "The x for which A · x = b, by conjugate gradients";
  let details = [{
    A is Hermitian and positive definite. The operands are that matrix, b, with
    `guess` an x to start from, and then any others. With a `callee` there is no
    matrix: the callee takes an x and the others, and gives A · x. A
    `preconditioner` takes the same, and gives about A⁻¹ · x. Both must be linear in x.

    It ends once the residual's norm is within `rtol` times that of b, or `atol`. It
    is an error if `maxiter` steps do not get there, by default ten for each unknown.
  }];
}

def Skerry_GmresOp : Skerry_IterativeSolveOp<"gmres", (ins
    DefaultValuedOptionalAttr<Skerry_PositiveCount, "20">:$restart)> {
  let summary = "The x for which A · x = b, by restarted GMRES";
  let details = [{
    As for `cg`, but A may be any regular matrix, and `maxiter` counts cycles of
    `restart` steps.
  }];
}

#endif // SKERRY_DIALECT_SOLVEROPS_TD
