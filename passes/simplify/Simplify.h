#pragma once

#include "mlir/IR/Operation.h"

namespace skerry {

/// Applies the algebra of primitives to those in `root`.
void simplify(mlir::Operation *root);

} // namespace skerry
