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
/// Few enough that a short row wastes little, in loads or in adding them up.
constexpr int64_t fewLanes = 8;
/// The cost of a loop whose overheads show, and whose copies compile quickly.
constexpr int64_t cheap = 32;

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

LanesAttr Tuning::makeLanes(int64_t main, int64_t middle, int64_t tail) const {
  return LanesAttr::get(context, main, compact || middle >= main ? 0 : middle,
                        tail, /*pieces=*/!target.fastMaskedStores && tail > 1);
}

LanesAttr Tuning::getLanes(LoopOp loop) const {
  int64_t lanes = getRegisterLanes(loop), cost = getCost(loop), sums = 0;
  int64_t few = std::min(lanes, fewLanes);
  loop.walk([&](LoopOp inner) {
    if (inner != loop)
      sums = std::max<int64_t>({sums, inner.getNumResults(), 1});
  });
  // Half of the registers hold sums while the loops inside run, up to 2048
  // bits.
  if (sums > 0) {
    int64_t vectors = llvm::bit_floor<uint64_t>(
        std::max<int64_t>(target.vectorRegisters / 2 / sums, 1));
    int64_t main =
        lanes *
        std::min<int64_t>(vectors, cost > 100 ? 2 : 2048 / target.vectorBits);
    return compact || cost > cheap ? makeLanes(main, 0, lanes)
                                   : makeLanes(main, 2 * few, few);
  }
  bool picks = cost <= cheap && hasGathers(loop);
  // Rows are mostly short, and their lengths hard to predict.
  if (loop.isRagged())
    return LanesAttr::get(
        context, picks && !compact && loop.getNumResults() ? few : 0, 0,
        picks        ? few
        : cost <= 16 ? 2 * lanes
                     : lanes,
        /*pieces=*/false);
  if (compact || cost > 300)
    return makeLanes(0, 0, lanes);
  if (picks)
    return target.fastGathers ? makeLanes(lanes, 0, 1) : makeLanes(few, 0, 1);
  int64_t main = lanes * (cost <= 24 ? 4 : cost <= 120 ? 2 : 1);
  return loop.getOuterLoop() && cost <= cheap ? makeLanes(main, 2 * few, few)
                                              : makeLanes(main, 0, lanes);
}

LanesAttr Tuning::getScatterLanes(ScatterOp scatter) const {
  int64_t lanes = getRegisterLanes(scatter);
  return makeLanes(compact ? 0 : lanes, 0, lanes);
}

LanesAttr Tuning::getSweepLanes(LoopOp kept) const {
  // The few rows of a panel stream best when they advance some lines at a time.
  int64_t lanes = getRegisterLanes(kept);
  int64_t bits = getCost(kept) <= cheap ? 2048 : 512;
  return makeLanes(compact ? 0 : bits / target.vectorBits * lanes, 0, lanes);
}

LanesAttr Tuning::getTransposeLanes(LoopOp inner) const {
  int64_t lanes = getRegisterLanes(inner);
  return makeLanes(compact ? 0 : lanes, 0, lanes);
}

LanesAttr Tuning::getTileLanes(LoopOp terms) const {
  // With 6 rows, that fills 24 of 32 registers or 12 of 16.
  int64_t lanes = target.vectorBits / 32;
  if (llvm::any_of(terms.getResultTypes(),
                   [](Type type) { return type.getIntOrFloatBitWidth() > 32; }))
    lanes /= 2;
  int64_t vectors = target.vectorRegisters / 8 / terms.getNumResults();
  return makeLanes(lanes * std::max<int64_t>(vectors, 1), 2 * lanes, lanes);
}

PicksAttr Tuning::getPicks(bool canOverrun) const {
  return target.fastGathers ? nullptr : PicksAttr::get(context, canOverrun);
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
         getCost(loop) <= cheap;
}

/// The side of a square that is transposed in registers.
constexpr int64_t squareSide = 8;

TilesAttr Tuning::getTiles(LoopOp rows, LoopOp terms, int64_t groups) const {
  LoopOp columns = rows.getOnlyLoop();
  auto turns = [&](LoopOp across, LoopOp down) {
    return llvm::any_of(terms.getOps<LoadOp>(), [&](LoadOp load) {
      return isTransposed(load, across, down);
    });
  };
  bool liesAlongTerms = turns(terms, columns);
  // Turning an element costs about as much as this many products with it.
  bool isDense = !columns.getOnlyLoop().isRagged();
  bool hasPlainForm = isDense && terms.getOuterLoop() == columns && !compact;
  int64_t fewRows =
      hasPlainForm && liesAlongTerms && !hasGathers(terms) ? 4 : 0;
  int64_t fewTerms = hasPlainForm && !liesAlongTerms ? 8 : 0;
  // The sums of a block and its share of the left operand fit a core's cache.
  return TilesAttr::get(
      context, /*rows=*/6, /*run=*/64, /*block=*/240,
      /*columns=*/256, /*ahead=*/16, liesAlongTerms ? squareSide : 0, fewRows,
      fewTerms, groups,
      isDense && isProductOfBF16(terms) && !compact ? target.pairProducts : "");
}

PanelsAttr Tuning::getTilePanels(TilesAttr tiles) const {
  // A group adds to only some of a block's sums, but all would be compensated.
  if (tiles.getGroups())
    return PanelsAttr::get(context, /*depth=*/tiles.getRun(), /*run=*/56);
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
  return TransposeAttr::get(context, /*block=*/64, squareSide,
                            /*above=*/4 * target.ownCacheBytes);
}

RowsAttr Tuning::getRows(LoopOp rows, const RowTraits &traits) const {
  // Each form is another copy of the body. COO is the format of matrices with
  // far more rows than entries.
  bool isCheap = !compact && getCost(rows) <= 4 * cheap;
  int64_t lanes = getRegisterLanes(rows);
  int64_t run = isCheap && traits.gathers ? std::min(lanes, fewLanes) : 0;
  // Skipping takes the rows out of their order.
  bool skips =
      rows.getNumResults() == 0 && (traits.isCoo || (isCheap && traits.isFlat));
  if (!run && !skips)
    return {};
  // A band's entries or a row's runs are added in order.
  return RowsAttr::get(context, /*gap=*/skips ? 8 : 0,
                       /*vacant=*/skips && traits.isFlat ? lanes : 0,
                       /*ahead=*/skips ? 16 : 0, /*band=*/run ? fewLanes : 0,
                       /*longest=*/run ? 64 : 0, run);
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

WorkAttr Tuning::getWork(LoopOp loop, LoopOp top) const {
  int64_t cost = loop.isLeaf();
  for (Operation &op : *loop.getBody())
    cost += getOwnCost(&op);
  // A loop that has no work is skipped, and gives its own combiners'
  // identities.
  for (auto [n, yielded] : llvm::enumerate(loop.getYield().getValues())) {
    auto inner = yielded.getDefiningOp<LoopOp>();
    cost += !inner ||
            inner.getCombiner(cast<OpResult>(yielded).getResultNumber()) !=
                loop.getCombiner(n);
  }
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
  // Each chunk of a product packs its operands anew. Which pairs of bf16 are
  // packed together may change a rounding.
  TilesAttr tiles = top.getTilesAttr();
  int64_t perThread = tiles && tiles.getPairs().empty() ? 4 : 0;
  return ChunksAttr::get(context, leastWork, enoughChunks, longestWork, most,
                         perThread, byEntries);
}

CutAttr Tuning::getCut(LoopOp loop) const {
  // Each chunk packs the right operand anew, which enough rows must pay for.
  if (TilesAttr tiles = loop.getTilesAttr())
    return CutAttr::get(context,
                        tiles.getGroups() ? tiles.getBlock() : tiles.getRows(),
                        /*least=*/4 * tiles.getRows(),
                        /*enough=*/tiles.getBlock(), /*pieces=*/2);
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
  return ChunksAttr::get(context, leastWork, most, longestWork, most, 0, false);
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
// Scans and sparse products
//===----------------------------------------------------------------------===//

LanesAttr Tuning::getScanLanes(ScanOp scan) const {
  if (isConstant(getExtents(scan.getBuffer()).back(), 1))
    return {};
  // A step down the columns should take whole cache lines.
  int64_t lanes = getRegisterLanes(scan);
  return makeLanes(compact ? 0 : 4 * lanes, 0, lanes);
}

ChunksAttr Tuning::getOwnedChunks() const {
  return ChunksAttr::get(context, leastWork, enoughChunks, longestWork, 1 << 20,
                         0, false);
}

int64_t Tuning::getScanWork(ScanOp scan) {
  return (getCost(scan) + 4) * (scan.getLanes() ? 1 : serialPenalty);
}

int64_t Tuning::getProductWork(ProductOp product) {
  return (getCost(product) + 4) * serialPenalty;
}

//===----------------------------------------------------------------------===//
// Caches
//===----------------------------------------------------------------------===//

PrefetchAttr Tuning::getPrefetch(bool gathers, int64_t outer) const {
  // How many lines to have asked for before the first of them is needed.
  constexpr int64_t lines = 128;
  return PrefetchAttr::get(context, gathers ? lines : lines / 4, lines,
                           2 * target.ownCacheBytes, /*scatter=*/25, outer);
}

PrefetchAttr Tuning::getPrefetchBefore(PrefetchAttr next,
                                       PrefetchAttr own) const {
  int64_t ahead = std::max(own.getAhead(), 2 * next.getLineAhead());
  // The rows that it leads to push even a smaller array out of the cache.
  return PrefetchAttr::get(context, ahead, ahead, target.ownCacheBytes / 2,
                           own.getScatter(), own.getOuter());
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
