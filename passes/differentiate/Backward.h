#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace skerry {

/// A detached copy of `function` in which each op that a gradient could pass
/// has a grad maker. Null on an error.
mlir::OwningOpRef<mlir::func::FuncOp>
makeDifferentiable(mlir::func::FuncOp function);

/// A detached copy of `function`, which has one block and no calls, that also
/// returns the gradients of the arguments `wrt`. It takes a further argument
/// for each of the `seeds`; with none, every seed is ones. Null on an error.
mlir::OwningOpRef<mlir::func::FuncOp>
addBackwardPass(mlir::func::FuncOp function, llvm::ArrayRef<int64_t> wrt,
                mlir::TypeRange seeds);

} // namespace skerry
