#pragma once

// Internal. What a scheduled module does, for people to read.

#include "mlir/IR/BuiltinOps.h"

namespace skerry {

/// On a kernel that says why it is `apart`: the position of the other one among
/// the kernels of their block.
constexpr llvm::StringLiteral neighbourAttrName = "skc.neighbour";

/// The source lines of `op`, as in "model.mlir:3-5,9".
std::string describeLines(mlir::Operation *op);

/// Lists the buffers and the kernels, each with its source lines, its schedule,
/// and why it stayed apart.
void explainAsText(mlir::ModuleOp module, llvm::raw_ostream &os);
/// The same as a Graphviz graph.
void explainAsDot(mlir::ModuleOp module, llvm::raw_ostream &os);

} // namespace skerry
