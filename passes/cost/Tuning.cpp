#include "skerry/passes/cost/Tuning.h"

#include "skerry/ir/Index.h"
#include "skerry/passes/Kernels.h"
#include "skerry/passes/cost/Budgets.h"
#include "skerry/passes/cost/CostModel.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::skc;

/// How many times the cost of an op is spent on it, if it is not on a vector.
constexpr int64_t serialPenalty = 8;
/// A chunk takes at least a few microseconds, against one to start a thread,
/// and at most some tens of milliseconds, as a cancelled call waits for it.
constexpr int64_t leastWork = 1 << 18, longestWork = int64_t{1} << 32;
constexpr int64_t enoughChunks = 256;

Tuning::Tuning(const Target &target, func::FuncOp function)
    : target(target), context(function.getContext()),
      compact(getSize(function) > maxUnrolledOps) {}

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

int64_t Tuning::getRegisterLanes(Operation *body) const {
  WalkResult wide = body->walk([](Operation *op) {
    return llvm::any_of(op->getResultTypes(), llvm::IsaPred<Float64Type>)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return target.vectorBits / (wide.wasInterrupted() ? 64 : 32);
}

LanesAttr Tuning::getLanes(LoopOp loop) const {
  int64_t lanes = getRegisterLanes(loop), cost = getCost(loop), sums = 0;
  loop.walk([&](LoopOp inner) {
    if (inner != loop)
      sums = std::max<int64_t>({sums, inner.getNumResults(), 1});
  });
  auto take = [&](int64_t main, int64_t tail) {
    return LanesAttr::get(context, main * lanes, tail * lanes);
  };
  // Half of the registers hold sums while the loops inside run, up to 2048
  // bits.
  if (sums > 0) {
    int64_t vectors = llvm::bit_floor<uint64_t>(
        std::max<int64_t>(target.vectorRegisters / 2 / sums, 1));
    return take(
        std::min<int64_t>(vectors, cost > 100 ? 2 : 2048 / target.vectorBits),
        1);
  }
  // Rows are mostly short, and their lengths hard to predict.
  if (loop.isRagged())
    return take(0, cost <= 16 ? 2 : 1);
  if (compact || cost > 300)
    return take(0, 1);
  return take(cost <= 24 ? 4 : cost <= 120 ? 2 : 1, 1);
}

LanesAttr Tuning::getScatterLanes(ScatterOp scatter) const {
  int64_t lanes = getRegisterLanes(scatter);
  return LanesAttr::get(context, compact ? 0 : lanes, lanes);
}

LanesAttr Tuning::getSweepLanes(LoopOp kept) const {
  // The few rows of a panel stream best when they advance a line at a time.
  int64_t lanes = getRegisterLanes(kept);
  return LanesAttr::get(context, compact ? 0 : 512 / target.vectorBits * lanes,
                        lanes);
}

LanesAttr Tuning::getTransposeLanes(LoopOp inner) const {
  LanesAttr lanes = getLanes(inner);
  return LanesAttr::get(context, std::min(lanes.getMain(), lanes.getTail()),
                        lanes.getTail());
}

LanesAttr Tuning::getTileLanes(LoopOp terms) const {
  // With 6 rows, that fills 24 of 32 registers or 12 of 16.
  int64_t lanes = target.vectorBits / 32;
  if (llvm::any_of(terms.getResultTypes(),
                   [](Type type) { return type.getIntOrFloatBitWidth() > 32; }))
    lanes /= 2;
  int64_t vectors = target.vectorRegisters / 8 / terms.getNumResults();
  return LanesAttr::get(context, lanes * std::max<int64_t>(vectors, 1), lanes);
}

//===----------------------------------------------------------------------===//
// Sums and blocks
//===----------------------------------------------------------------------===//

// A sum must be within 64 eps, which is 128 roundings. Each term that is added
// in order takes one, and each compensated level three. Tiles take the most:
// 64 in registers, 16 in a run of panels, and 4 in a run of parts.

int64_t Tuning::getRun(LoopOp loop) {
  LanesAttr lanes = loop.getLanesAttr();
  int64_t width = lanes ? std::max(lanes.getMain(), lanes.getTail()) : 1;
  return width * (!loop.isLeaf() ? 4 : lanes ? 32 : 64);
}

bool Tuning::isMostlyShort(LoopOp loop) const {
  // A row's entries or features, where a loop around the runs would show.
  return loop.isLeaf() && loop.getOuterLoop() && !compact &&
         getCost(loop) <= 32;
}

TilesAttr Tuning::getTiles() const {
  return TilesAttr::get(context, /*rows=*/6, /*block=*/240, /*ahead=*/16);
}

PanelsAttr Tuning::getTilePanels() const {
  return PanelsAttr::get(context, /*depth=*/256, /*run=*/4);
}

SweepAttr Tuning::getSweep() const {
  return SweepAttr::get(context, /*block=*/4096);
}

PanelsAttr Tuning::getSweepPanels(LoopOp terms) const {
  // Long rows may all fall into one set of a cache, which has 8 ways.
  return PanelsAttr::get(context, /*depth=*/terms.isLeaf() ? 8 : 1, /*run=*/16);
}

TransposeAttr Tuning::getTranspose() const {
  return TransposeAttr::get(context, /*block=*/32, /*ahead=*/3);
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

WorkAttr Tuning::getWork(LoopOp loop, LoopOp top) const {
  int64_t cost = loop.isLeaf();
  for (Operation &op : *loop.getBody())
    cost += getOwnCost(&op);
  for (Value yielded : loop.getYield().getValues())
    cost += !yielded.getDefiningOp<LoopOp>();
  if (!loop.isLeaf() && !loop.getLanes())
    cost *= serialPenalty;
  // An extent that is worked out on the way is taken to be small, and even an
  // empty row takes about as long as a vector.
  int64_t extra = !top.isOutside(loop.getExtent()) ? 32
                  : loop.isRagged()                ? 8
                                                   : 0;
  return WorkAttr::get(context, cost, extra);
}

ChunksAttr Tuning::getChunks(LoopOp top, bool byEntries) const {
  // The chunks' results wait on the stack.
  int64_t results = top.getNumResults();
  int64_t most = results ? std::max(8192 / results, enoughChunks) : 1 << 20;
  return ChunksAttr::get(context, leastWork, enoughChunks, longestWork, most,
                         byEntries);
}

CutAttr Tuning::getCut(LoopOp loop) const {
  // Each chunk packs the right operand anew, which enough rows must pay for.
  if (TilesAttr tiles = loop.getTilesAttr())
    return CutAttr::get(context, tiles.getRows(), /*least=*/4 * tiles.getRows(),
                        /*enough=*/tiles.getBlock(), /*pieces=*/8);
  // Only the last chunk has a tail.
  int64_t multiple = loop.getLanes() ? 64 : 1;
  if (TransposeAttr transpose = loop.getTransposeAttr())
    multiple = transpose.getBlock();
  // Short pieces of rows do not stream.
  if (loop.getSweep() && loop.getLanes())
    return CutAttr::get(context, multiple, /*least=*/512,
                        /*enough=*/loop.getSweepAttr().getBlock(),
                        /*pieces=*/2);
  return CutAttr::get(context, multiple, 1, 1, 1);
}

PartsAttr Tuning::getParts(LoopOp terms) const {
  // Partial sums are written and read once more, so each takes many terms,
  // or a few whole loops.
  int64_t depth = terms.getPanelsAttr().getDepth();
  return PartsAttr::get(context, /*terms=*/terms.isLeaf() ? 16 * depth : 2,
                        /*sums=*/1 << 20);
}

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

ChunksAttr Tuning::getScatterChunks(ScatterOp scatter) const {
  // Sorting into fewer buckets is faster.
  int64_t most = scatter.getAscending() ? enoughChunks : 64;
  return ChunksAttr::get(context, leastWork, most, longestWork, most, false);
}

int64_t Tuning::getFillWork(ScatterOp scatter) {
  // Ascending writes stream, and each chunk starts with two searches.
  int64_t cost = getCost(scatter) + 4;
  return scatter.getAscending() ? llvm::divideCeil(cost, serialPenalty) : cost;
}

int64_t Tuning::getWriteWork(ScatterOp scatter) {
  return getFillWork(scatter) * serialPenalty;
}

static bool hasOneColumn(ScatterOp scatter) {
  return isConstant(getExtents(scatter.getBuffer())[1], 1);
}

CopiesAttr Tuning::getCopies(ScatterOp scatter) const {
  // Sorting a write costs more than making it in the cache, unless it is a row.
  int64_t cached = hasOneColumn(scatter) ? 2 * target.ownCacheBytes
                                         : target.ownCacheBytes / 8;
  // The copies are added in order, and count against the bound of a sum.
  return CopiesAttr::get(context, /*writes=*/8, /*most=*/64, cached);
}

BucketsAttr Tuning::getBuckets(ScatterOp scatter) const {
  // A sparse scatter visits each write three times: to clear, to combine and to
  // finish.
  bool streams = scatter.getAscending() && !scatter.getCombiner();
  return BucketsAttr::get(
      context, streams ? target.uncachedBytes : target.ownCacheBytes / 2,
      /*most=*/1024, /*batch=*/1 << 16, /*ahead=*/32, /*columns=*/64,
      /*sparse=*/3, /*values=*/hasOneColumn(scatter));
}

//===----------------------------------------------------------------------===//
// Caches
//===----------------------------------------------------------------------===//

PrefetchAttr Tuning::getPrefetch(bool gathers, bool outer) const {
  // How many lines to have asked for before the first of them is needed.
  constexpr int64_t lines = 128;
  return PrefetchAttr::get(context, gathers ? lines : lines / 4, lines,
                           target.ownCacheBytes, outer);
}

StreamAttr Tuning::getStream() const {
  if (compact || target.streamingFence.empty())
    return {};
  // The result would leave the cache before anyone read it, and a plain store
  // would fetch each line only to overwrite it. Streaming less would lose more
  // than it saves.
  return StreamAttr::get(context, target.uncachedBytes / 8,
                         target.uncachedBytes, target.streamingFence);
}
