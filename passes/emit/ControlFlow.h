#pragma once

// Loops and branches between kernels, as blocks of the entry point. Unlike a
// region, a block can leave for the end of the call when a check fails.

#include "skerry/passes/emit/Emitter.h"

namespace skerry::emit {

/// A tape or a stack with no element yet.
mlir::Value emitEmpty(RuntimeCalls &runtime, IndexBuilder &b,
                      mlir::Type sequence);

/// Emits a loop or a branch, and each op in it but the terminators with
/// `emitOp`.
mlir::LogicalResult emitControlFlow(
    mlir::Operation *op, RuntimeCalls &runtime, Emitter &e,
    llvm::function_ref<mlir::LogicalResult(mlir::Operation *)> emitOp);

} // namespace skerry::emit
