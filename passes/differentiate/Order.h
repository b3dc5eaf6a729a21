#pragma once

#include "mlir/IR/Operation.h"

namespace skerry {

/// Orders the ops of each block in `root` depth first from its results. Nothing
/// that follows can then depend on how independent statements were ordered. A
/// block in which that order has a meaning stays as it is.
void sortFromResults(mlir::Operation *root);

} // namespace skerry
