#pragma once

// Internal. The stages of the pipeline, which Passes.td describes.

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace skerry {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "skerry/passes/Passes.h.inc"

/// See skerry-claim.
inline constexpr llvm::StringLiteral entryAttrName = "skerry.entry",
                                     foreignAttrName = "skerry.foreign";
/// On a module whose code is to time its steps.
inline constexpr llvm::StringLiteral profileAttrName = "skc.profile";

inline llvm::SmallVector<mlir::func::FuncOp>
getOwnFunctions(mlir::ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<mlir::func::FuncOp>(),
      [](mlir::Operation *op) { return !op->hasAttr(foreignAttrName); });
}

/// Adds every dialect that the passes read or write, and the gradient rules.
void registerDialects(mlir::DialectRegistry &registry);

} // namespace skerry
