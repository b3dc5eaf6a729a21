#pragma once

// The iterative solvers, as loops of ordinary ops.

#include "skerry/dialect/rules/Primitives.h"

namespace skerry {

struct Iteration {
  using Operator = llvm::function_ref<Expr(Expr)>;

  /// `precondition` may be null.
  Operator multiply, precondition;
  double rtol, atol;
  std::optional<uint64_t> maxiter;
  /// The steps in a cycle of GMRES. None for conjugate gradients.
  std::optional<uint64_t> restart;
  /// For the residuals that count, as `multiply` may only be assumed to equal
  /// it.
  Operator multiplyExactly = {};
  bool isForGradient = false;
};

/// The x that `how.multiply` takes to `rhs`, or a failed check. `guess` may be
/// null.
Expr solveIteratively(Expr rhs, mlir::Value guess, const Iteration &how);

} // namespace skerry
