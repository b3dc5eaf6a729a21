#pragma once

#include "mlir/IR/Operation.h"

namespace skerry {

/// Rewrites the ops in `root` that `chooses` picks, and in turn those that they
/// emit. It is asked once about each. Other ops keep their operands' types.
void decompose(mlir::Operation *root,
               llvm::function_ref<bool(mlir::Operation *)> chooses);

} // namespace skerry
