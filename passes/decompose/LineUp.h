#pragma once

// The one decomposition for all the ops that have a scalar formula.

#include "skerry/dialect/rules/Primitives.h"

namespace skerry {

struct LinedUp {
  /// The op again, on dense operands that have rank 0 or its own shape.
  mlir::Operation *primitive;
  /// Its result, on a pattern if an operand was sparse.
  Expr result;
};

/// Checks the operands of `op`, and lines them up.
LinedUp lineUp(ElementwiseOpInterface op, Exprs operands);

} // namespace skerry
