#pragma once

// Internal. The stages of the pipeline, which Passes.td describes.

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace skerry {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "skerry/passes/Passes.h.inc"

/// Adds every dialect that the passes read or write, and the gradient rules.
void registerDialects(mlir::DialectRegistry &registry);

} // namespace skerry
