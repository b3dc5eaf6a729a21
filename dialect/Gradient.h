#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace skerry {

/// Makes `function` private under a new name, and returns a public function of
/// its old name that gives its results and then the gradients of the arguments
/// `wrt`, with every seed ones.
mlir::FailureOr<mlir::func::FuncOp> wrapInGradient(mlir::func::FuncOp function,
                                                   llvm::ArrayRef<int64_t> wrt);

} // namespace skerry
