#pragma once

// Which values of a block follow from which, through its loops and branches.

#include "skerry/dialect/internal/ControlFlow.h"

namespace skerry {

using ValueSet = llvm::DenseSet<mlir::Value>;

/// `sources`, and the values in `scope` that `follow` leads to from their uses.
ValueSet findDependents(mlir::Block &scope, mlir::ValueRange sources,
                        llvm::function_ref<Values(mlir::OpOperand &)> follow);

/// Those that change smoothly with `sources`.
ValueSet findActive(mlir::Block &scope, mlir::ValueRange sources);
/// Those of the `active` ones that `results` change with.
ValueSet findNeeded(mlir::Block &scope, mlir::ValueRange results,
                    const ValueSet &active);

/// What the regions of `op` use from outside, as far as it is among `wanted`.
Values getCaptured(mlir::Operation *op, const ValueSet &wanted);

} // namespace skerry
