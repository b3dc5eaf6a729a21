#pragma once

#include "mlir/IR/Operation.h"

namespace skerry {

/// Decomposes the composite ops in `root` that `filter` accepts, then folds and
/// removes what is repeated or unused.
void decomposeAndSimplify(mlir::Operation *root,
                          bool (*filter)(mlir::Operation *));

} // namespace skerry
