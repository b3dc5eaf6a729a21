#pragma once

// The ops of `arith` and `math`, as Skerry's on dense tensors.

#include "skerry/dialect/rules/Primitives.h"

namespace skerry {

/// What stands for `element` in a tensor.
mlir::Type getStoredType(mlir::Type element);

/// What `op` gives for `operands` of rank 0 or of one shape. Null if Skerry has
/// nothing like it.
Expr applyArithmetic(mlir::Operation *op, llvm::ArrayRef<Expr> operands);

} // namespace skerry
