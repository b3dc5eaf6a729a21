#pragma once

#include "mlir/IR/Operation.h"

namespace skerry {

/// Makes a `skc.repeat` of each `scf.for` and `scf.while` in `root`.
mlir::LogicalResult convertLoops(mlir::Operation *root);

} // namespace skerry
