#pragma once

// The steps of fusion.

#include "skerry/passes/Kernels.h"
#include "skerry/passes/cost/CostModel.h"

namespace skerry {

/// Replaces loads by the code that computed the elements, where that pays.
void inlineProducers(mlir::func::FuncOp function);

/// Makes one loop of two in the same block, and then of the loops inside them,
/// if that is both right and likely to be faster. Otherwise changes nothing.
mlir::LogicalResult mergeLoops(skc::LoopOp first, skc::LoopOp second);

/// Shrinks each buffer that only one iteration of a loop uses at a time.
void demoteToScratch(mlir::func::FuncOp function);

} // namespace skerry
