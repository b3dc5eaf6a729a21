#pragma once

#include "mlir/IR/Operation.h"

namespace skerry {

/// Removes all in `root` that neither a result nor a check needs, even what a
/// loop carries only to compute it again. It takes tensors or kernels.
void removeDeadCode(mlir::Operation *root);

} // namespace skerry
