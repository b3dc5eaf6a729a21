// Takes a function's tensors apart, and then lets one value stand for the
// extents that its checks make equal.

#include "skerry/passes/DeadCode.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/split/Invariants.h"
#include "skerry/passes/split/Splitter.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace skerry {
#define GEN_PASS_DEF_SPLITSPARSE
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

/// Lets the older of two extents that must be equal stand for both, so that
/// loops over them can be seen to match. A check tells nothing outside its
/// block.
static void unifyExtents(Block &block) {
  DenseMap<Operation *, int64_t> places;
  for (auto [place, op] : llvm::enumerate(block))
    places[&op] = place;
  auto getBirth = [&](Value extent) -> int64_t {
    if (extent.getParentBlock() != &block)
      return getConstantIntValue(extent) ? -3 : -2;
    return places.lookup_or(extent.getDefiningOp(), -1);
  };

  for (auto check : llvm::to_vector(block.getOps<skc::RequireEqualOp>())) {
    Value older = check.getLhs(), newer = check.getRhs();
    if (older == newer) {
      check.erase();
      continue;
    }
    if (getBirth(newer) < getBirth(older))
      std::swap(older, newer);
    if (getConstantIntValue(newer))
      continue;
    if (getBirth(newer) < 0)
      check->moveBefore(&block, block.begin());
    else
      check->moveAfter(newer.getDefiningOp());
    newer.replaceUsesWithIf(older, [&](OpOperand &use) {
      return use.getOwner() != check &&
             block.findAncestorOpInBlock(*use.getOwner());
    });
  }
  for (Operation &op : block)
    if (skc::isControlFlow(&op))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          unifyExtents(inner);
}

/// Only the first check of a condition in a block can fail.
static void dropRepeatedChecks(func::FuncOp function) {
  DenseSet<std::pair<Block *, Value>> checked;
  function.walk([&](skc::RequireOp check) {
    if (!checked.insert({check->getBlock(), check.getCondition()}).second)
      check.erase();
  });
}

static void splitFunction(func::FuncOp function) {
  Block &body = function.front();
  Block *source = body.splitBlock(body.begin());
  Splitter b(body);
  for (BlockArgument argument : body.getArguments())
    takeArgument(b, argument);
  b.splitBlock(*source);
  giveResults(b, cast<func::ReturnOp>(source->back()));
  source->erase();

  forwardInvariants(function);
  removeDeadCode(function);
  hoistInvariants(function);
  unifyExtents(body);
  removeDeadCode(function);
  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  dropRepeatedChecks(function);
}

namespace {
struct SplitSparsePass : skerry::impl::SplitSparseBase<SplitSparsePass> {
  void runOnOperation() override {
    for (Operation &op : getOperation().getOps()) {
      auto function = dyn_cast<func::FuncOp>(op);
      if (op.hasAttr(foreignAttrName))
        continue;
      if (!function) {
        op.emitOpError("is not an op that Skerry can compile");
        return signalPassFailure();
      }
      if (skp::isSplit(function))
        continue;
      if (failed(skp::verifyOnlyPrimitives(function)))
        return signalPassFailure();
      splitFunction(function);
    }
  }
};
} // namespace
