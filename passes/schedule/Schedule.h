#pragma once

// Decides how each kernel is run, and writes that on it.

#include "skerry/ir/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace skerry {

/// The work of `skerry-schedule`.
void scheduleKernels(mlir::ModuleOp module, const Target &target);

} // namespace skerry
