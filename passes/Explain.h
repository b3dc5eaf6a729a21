#pragma once

// Internal. What a fused module does, for people to read.

#include "mlir/IR/BuiltinOps.h"

namespace skerry {

/// Lists the kernels, the source lines that each covers, and the buffers.
void explainAsText(mlir::ModuleOp module, llvm::raw_ostream &os);
/// The same as a Graphviz graph.
void explainAsDot(mlir::ModuleOp module, llvm::raw_ostream &os);

} // namespace skerry
