// Runs the steps of fusion on each block between kernels.

#include "skerry/passes/fuse/Fuse.h"

#include "skerry/passes/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace skerry {
#define GEN_PASS_DEF_FUSE
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

void skerry::mergeLocations(skc::KernelOp into, skc::KernelOp from) {
  // Copies add no ops, so a long chain of them would gather lines without end.
  Location added = from.getLoc();
  if (auto fused = dyn_cast<FusedLoc>(added);
      fused && std::ssize(fused.getLocations()) > maxMergedSize)
    added = fused.getLocations().front();
  into->setLoc(FusedLoc::get(into.getContext(), {into.getLoc(), added}));
}

/// The function's body and the blocks of its control flow, innermost first.
static SmallVector<Block *> getBlocks(func::FuncOp function) {
  SmallVector<Block *> blocks;
  function->walk([&](Block *block) {
    Operation *parent = block->getParentOp();
    if (parent == function || skc::isControlFlow(parent))
      blocks.push_back(block);
  });
  return blocks;
}

static void fuse(func::FuncOp function) {
  bypassViews(function);
  removeDeadWrites(function);
  inlineProducers(function);
  removeDeadWrites(function);

  // Only now is it known which axes each kernel tells apart.
  bool reshaped = false;
  for (Block *block : getBlocks(function))
    reshaped = reshapeLoops(*block) || reshaped;
  if (reshaped) {
    removeDeadWrites(function);
    inlineProducers(function);
    removeDeadWrites(function);
  }

  for (Block *block : getBlocks(function)) {
    mergeKernels(*block);
    demoteToScratch(*block);
  }
}

/// A schedule would no longer fit its kernel.
static bool isScheduled(func::FuncOp function) {
  WalkResult result = function.walk([](skc::KernelOp kernel) {
    return kernel.getName() ? WalkResult::interrupt() : WalkResult::advance();
  });
  return result.wasInterrupted();
}

namespace {
struct FusePass : skerry::impl::FuseBase<FusePass> {
  void runOnOperation() override {
    for (auto function : getOwnFunctions(getOperation()))
      if (isUnplanned(function) && !isScheduled(function))
        fuse(function);
  }
};
} // namespace
