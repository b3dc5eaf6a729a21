#pragma once

// The steps of fusion.

#include "skerry/passes/Kernels.h"
#include "skerry/passes/cost/Fusion.h"

#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "skerry-fuse"

namespace skerry {

/// Lets each load go past the views that only add or drop axes of extent 1.
void bypassViews(mlir::func::FuncOp function);
/// Splits or joins the loops on one side of a view, so that both sides index
/// the same buffer. Returns whether it did so anywhere.
bool reshapeLoops(mlir::Block &block);

/// Replaces loads by the code that computed the elements, where that pays.
void inlineProducers(mlir::func::FuncOp function);

/// Merges the block's kernels, and orders its ops so that little is alive.
void mergeKernels(mlir::Block &block);
/// Makes one loop of two in the same block, and then of the loops inside them,
/// if that is both right and likely to be faster. Otherwise changes nothing.
Obstacle mergeLoops(skc::LoopOp first, skc::LoopOp second);

/// Shrinks each buffer that only one iteration of a loop uses at a time.
void demoteToScratch(mlir::Block &block);

/// Records that `into` now holds the code of `from` too.
void mergeLocations(skc::KernelOp into, skc::KernelOp from);

} // namespace skerry
