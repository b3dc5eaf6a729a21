#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace skerry::split {

/// Replaces the numbers and patterns that a loop or a branch passes on
/// unchanged, so that they are known to be the same inside and after it.
void forwardInvariants(mlir::func::FuncOp function);

// Hoisting.cpp
/// Has the work that is the same in each trip done once, before the first. No
/// extent may stand for another yet, as that holds only behind its check.
void hoistInvariants(mlir::func::FuncOp function);

} // namespace skerry::split
