#include "skerry/passes/cost/CostModel.h"

#include "skerry/passes/Kernels.h"
#include "skerry/passes/LaneAnalysis.h"
#include "skerry/passes/ProductRoles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace skerry;

using skc::LoopOp;

int64_t skerry::getOwnCost(Operation *op) {
  if (isa<skc::LoadOp, skc::StoreOp>(op))
    return 4;
  if (isa<arith::DivFOp, arith::DivSIOp, math::SqrtOp>(op))
    return 8;
  if (op->getNumRegions() > 0 || op->getNumOperands() == 0 ||
      op->getNumResults() == 0)
    return 0;
  if (isa_and_present<math::MathDialect>(op->getDialect()))
    return isa<math::AbsFOp, math::CopySignOp, math::FloorOp, math::FmaOp,
               math::RoundEvenOp>(op)
               ? 1
               : 20;
  // These mix bits, and so are no arithmetic on indices.
  if (isa<arith::XOrIOp, arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    return 2;
  bool onIndices = op->getResult(0).getType().isInteger(64) ||
                   op->getOperand(0).getType().isInteger(64);
  return onIndices ? 0 : 1;
}

int64_t skerry::getCost(Operation *root) {
  int64_t cost = 0;
  root->walk([&](Operation *op) { cost += getOwnCost(op); });
  return cost;
}

//===----------------------------------------------------------------------===//
// The vector axis
//===----------------------------------------------------------------------===//

/// What the innermost loops in `root` lose to gathering and scattering.
static int64_t getPenalty(LoopOp root, const LaneAnalysis &lanes) {
  int64_t penalty = 0;
  root.walk([&](LoopOp loop) {
    if (!loop.isLeaf())
      return;
    for (Operation &op : *loop.getBody()) {
      if (!isa<skc::LoadOp, skc::StoreOp>(op))
        continue;
      Stride stride = lanes.getStride(&op);
      int64_t each = stride == Stride::AcrossRows  ? 2
                     : stride == Stride::WithinRow ? 1
                                                   : 0;
      penalty += isa<skc::StoreOp>(op) ? 2 * each : each;
    }
  });
  return penalty;
}

namespace {
struct AxisChoice {
  bool takesLanes;
  int64_t penalty;
};
} // namespace

static AxisChoice chooseAxis(LoopOp loop) {
  if (loop.isLeaf())
    return {true, getPenalty(loop, LaneAnalysis(loop))};
  int64_t inside = 0;
  bool reduces = false;
  for (LoopOp inner : loop.getOps<LoopOp>()) {
    inside += chooseAxis(inner).penalty;
    reduces = reduces || inner.getNumResults() > 0;
  }
  // Without a reduction inside, the loops are in the order of what they store.
  if (inside == 0 || !reduces)
    return {false, inside};
  LaneAnalysis lanes(loop);
  int64_t own = lanes.canStepTogether() ? getPenalty(loop, lanes) : inside;
  return {own < inside, std::min(own, inside)};
}

bool skerry::prefersLanes(LoopOp loop) { return chooseAxis(loop).takesLanes; }

bool skerry::hasGathers(LoopOp leaf) { return chooseAxis(leaf).penalty > 0; }

//===----------------------------------------------------------------------===//
// Sums in panels
//===----------------------------------------------------------------------===//

static bool holdsWrites(LoopOp loop) {
  return llvm::any_of(*loop.getBody(),
                      llvm::IsaPred<skc::StoreOp, skc::ScratchOp>);
}

/// Whether `inner` has the same range in each iteration of `outer`.
static bool isRectangular(LoopOp inner, LoopOp outer) {
  return !inner.isRagged() && outer.isOutside(inner.getExtent());
}

/// Whether the order of the loads and stores in `loop` matters.
static bool readsOwnWrites(LoopOp loop) {
  BufferSet writes = getWrites(loop);
  return llvm::any_of(getReads(loop),
                      [&](Value buffer) { return writes.contains(buffer); });
}

LoopOp skerry::findNextLevel(LoopOp loop, LoopOp top) {
  LoopOp inner = loop.getOnlyLoop();
  if (!inner || holdsWrites(loop) || !isRectangular(inner, top) ||
      inner.getCombiners() != loop.getCombiners() ||
      !llvm::equal(inner.getResults(), loop.getYield().getValues()) ||
      !llvm::all_of(inner.getResults(), [](Value r) { return r.hasOneUse(); }))
    return nullptr;
  return inner;
}

LoopOp skerry::findPanelLoop(LoopOp kept, bool keptHasLanes) {
  LoopOp found, next = kept.getOnlyLoop();
  if (!next || next.getNumResults() == 0 || !isRectangular(next, kept) ||
      kept.isRagged() || !kept.getOps<skc::ScratchOp>().empty())
    return nullptr;
  for (; next && (keptHasLanes || !prefersLanes(next));
       next = findNextLevel(next, kept))
    found = next;
  return found;
}

/// Whether `sum` runs over pairs of a convolution. Its taps are few, so each
/// has enough pairs to fill tiles, where a row of a graph has not.
static bool isOverPairs(LoopOp sum) {
  auto offsets = sum.isRagged()
                     ? sum.getOffsets().getDefiningOp<skc::OffsetsOp>()
                     : nullptr;
  Operation *source = offsets && offsets.getAxes() == 1 ? offsets : nullptr;
  while (isa_and_present<skc::OffsetsOp, skc::MapPatternOp, skc::PermuteOp>(
      source))
    source = source->getOperand(0).getDefiningOp();
  return isa_and_present<skc::PairsOp>(source);
}

LoopOp skerry::findTermLoop(LoopOp rows) {
  LoopOp columns = rows.getOnlyLoop(), sum = columns.getOnlyLoop();
  if (!sum || !isOverPairs(sum))
    return findPanelLoop(columns, /*keptHasLanes=*/true);
  if (sum.getNumResults() == 0 || !columns.getOps<skc::ScratchOp>().empty())
    return nullptr;
  LoopOp inner = findNextLevel(sum, rows);
  if (sum.getRow() == rows.getIndex())
    return inner;
  return !rows.isOutside(sum.getRow()) ? nullptr : inner ? inner : sum;
}

/// Whether each load of the sum in `rows` serves a whole row or column.
static bool isProduct(LoopOp rows) {
  // A tile holds many copies of the terms' code, and of their sums.
  constexpr int64_t maxCost = 32, maxSums = 2;
  LoopOp columns = rows.getNumResults() ? nullptr : findNextLevel(rows, rows);
  LoopOp terms = columns ? findTermLoop(rows) : nullptr;
  if (!terms || rows.isRagged() || !terms.isLeaf() || holdsWrites(terms) ||
      terms.getNumResults() > maxSums || getCost(terms) > maxCost ||
      readsOwnWrites(rows))
    return false;
  for (LoopOp loop = terms; loop != columns; loop = loop.getOuterLoop())
    if (!loop.isRagged() && !isRectangular(loop, rows))
      return false;
  ProductRoles roles(rows);
  return llvm::none_of(terms.getOps<skc::LoadOp>(), [&](skc::LoadOp load) {
    return roles.get(load.getIndices()) ==
           (ProductRoles::OnRow | ProductRoles::OnColumn);
  });
}

bool skerry::isProductOfBF16(LoopOp terms) {
  if (terms.getNumResults() != 1 || !skc::isFloatSum(terms->getResult(0)))
    return false;
  auto product = terms.getYield().getOperand(0).getDefiningOp<arith::MulFOp>();
  return product && llvm::all_of(product->getOperands(), [](Value factor) {
           auto load = factor.getDefiningOp<skc::LoadOp>();
           return load && load.getBuffer().getType().getElementType().isBF16();
         });
}

/// Whether the sum in `kept` takes longer strides through memory than it does.
static bool paysToSweep(LoopOp kept, bool hasLanes) {
  // So few rows stream as they are.
  constexpr int64_t fewTerms = 8;
  // Among other loops, it is a stage of a row whose data is in the cache.
  for (LoopOp outer = kept.getOuterLoop(); outer; outer = outer.getOuterLoop())
    if (!outer.getOnlyLoop())
      return false;
  LoopOp terms = findPanelLoop(kept, hasLanes), sum = kept.getOnlyLoop();
  if (!terms || readsOwnWrites(kept) ||
      (terms == sum &&
       getConstantIntValue(sum.getExtent()).value_or(INT64_MAX) <= fewTerms))
    return false;
  if (hasLanes)
    return true;
  LaneAnalysis across(kept), down(sum);
  WalkResult result = terms.walk([&](skc::LoadOp load) {
    auto findAxis = [&](const LaneAnalysis &lanes) {
      return llvm::find_if(load.getIndices(),
                           [&](Value index) { return lanes.varies(index); });
    };
    return findAxis(down) < findAxis(across) &&
                   findAxis(across) != load.getIndices().end()
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return result.wasInterrupted();
}

Traversal skerry::chooseTraversal(LoopOp loop) {
  if (loop.isLeaf())
    return Traversal::Vector;
  if (isProduct(loop))
    return Traversal::Tiled;
  bool hasLanes = prefersLanes(loop);
  if (paysToSweep(loop, hasLanes))
    return Traversal::Swept;
  return hasLanes ? Traversal::Vector : Traversal::Serial;
}

//===----------------------------------------------------------------------===//
// Transposes
//===----------------------------------------------------------------------===//

bool skerry::isTransposed(skc::LoadOp load, LoopOp across, LoopOp down) {
  return llvm::is_contained(load.getIndices(), down.getIndex()) &&
         load.getIndices().back() == across.getIndex();
}

LoopOp skerry::findTransposingLoop(LoopOp outer) {
  LoopOp inner = outer.getNumResults() ? nullptr : findNextLevel(outer, outer);
  if (!inner || !inner.isLeaf())
    return nullptr;
  for (skc::LoadOp load : inner.getOps<skc::LoadOp>())
    if (isTransposed(load, outer, inner))
      return inner;
  return nullptr;
}
