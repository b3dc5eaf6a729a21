#pragma once

// Internal. The rules that concern a whole function of `skc` ops.

#include "mlir/IR/Operation.h"

namespace skerry::skc {

/// Checks them in one walk, if no kernel or pack follows `op` in its function.
/// A dialect has no hook on another's op, and by now all before `op` is valid.
mlir::LogicalResult verifyFunctionIfLast(mlir::Operation *op);

} // namespace skerry::skc
