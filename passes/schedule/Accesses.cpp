// Gathering, prefetching, streaming and spilling. None changes a result.

#include "skerry/passes/Kernels.h"
#include "skerry/passes/LaneAnalysis.h"
#include "skerry/passes/schedule/Steps.h"

#include "llvm/Support/DebugLog.h"

using namespace mlir;
using namespace skerry;

using skc::LoopOp;

/// Whether `array` holds positions in ascending order, which the CPU follows.
static bool isAscending(Value array) {
  Operation *op = array.getDefiningOp();
  if (isa_and_present<skc::MapSourcesOp, skc::MapTargetsOp>(op))
    op = op->getOperand(0).getDefiningOp();
  if (auto coordinates = dyn_cast_if_present<skc::CoordinatesOp>(op))
    return coordinates.getAxis() == 0;
  return isa_and_present<skc::AlignOp, skc::OffsetsOp, skc::WindowOp,
                         skc::PrefixOp>(op);
}

/// For a load that gathers in the lanes of `loop`.
static void schedulePicks(skc::LoadOp load, LoopOp loop, const Tuning &tuning) {
  if (!load.getGuards().empty() || load.getTransposed())
    return;
  // Any entry's place is valid, if a pattern's arrays alone lead to it.
  bool canOverrun = loop.isRagged();
  auto kernel = loop->getParentOfType<skc::KernelOp>();
  for (Value value : getSlice(load.getIndices(), kernel)) {
    Operation *op = value.getDefiningOp();
    auto lookup = dyn_cast_if_present<skc::LoadOp>(op);
    if (op && !loop.isOutside(value) &&
        (isa<LoopOp>(op) || (lookup && !lookup.getGuards().empty())))
      return;
    if (lookup ? !isa<skc::CoordinatesOp, skc::MapSourcesOp>(
                     lookup.getBuffer().getDefiningOp())
               : isa_and_present<LoopOp>(op) ||
                     (skc::getLoopOf(value) && value != loop.getIndex()))
      canOverrun = false;
  }
  load.setPicksAttr(tuning.getPicks(canOverrun));
}

/// Whether the rows of a chunk fill the buffer of `store` from left to right.
static bool fillsRowByRow(skc::StoreOp store, LoopOp entries) {
  LoopOp rows = entries.getOuterLoop();
  return rows && rows.getChunks() && rows.getChunksAttr().getByEntries() &&
         entries.getRow() == rows.getIndex() &&
         llvm::equal(store.getIndices(), ArrayRef<Value>(entries.getIndex()));
}

namespace {
/// Which places a loop looks up anew in each iteration, and can look up for a
/// later one.
class Lookups {
public:
  Lookups(LoopOp loop, const BufferSet &written, const Lookups *outer)
      : loop(loop), outer(outer) {
    origins[loop.getIndex()] = OfIndex;
    loop.getBody()->walk([&](Operation *op) {
      unsigned origin = getOrigin(op->getOperands());
      auto load = dyn_cast<skc::LoadOp>(op);
      if (op->getNumRegions() > 0 ||
          (load && written.contains(load.getBuffer())))
        origin |= OfUnready;
      if (load && !isAscending(load.getBuffer()))
        origin |= OfLookup;
      for (Value result : op->getResults())
        origins[result] = origin;
    });
  }

  bool contains(skc::LoadOp load) const {
    return getOrigin(load.getIndices()) == (OfIndex | OfLookup);
  }

  /// How many levels further out the row is looked up that `load` runs along.
  /// The loops in between walk that row's other axes, such as its heads.
  std::optional<int64_t> findRow(skc::LoadOp load) const {
    int64_t level = 1;
    for (const Lookups *at = outer; at; at = at->outer, ++level) {
      if (at->contains(load))
        return level;
      if (LoopOp(at->loop).isRagged() ||
          at->getOrigin(load.getIndices()) != OfIndex)
        break;
    }
    return std::nullopt;
  }

private:
  enum : unsigned { OfIndex = 1, OfLookup = 2, OfUnready = 4 };

  unsigned getOrigin(ValueRange values) const {
    unsigned origin = 0;
    for (Value value : values)
      origin |= origins.lookup(value);
    return origin;
  }

  LoopOp loop;
  const Lookups *outer;
  DenseMap<Value, unsigned> origins;
};

class AccessScheduler {
public:
  AccessScheduler(skc::KernelOp kernel, const Tuning &tuning)
      : tuning(tuning), written(getWrites(kernel)) {}

  /// `lanes` is that of a vector loop around `loop`, and `outer` of its parent.
  void visit(LoopOp loop, const LaneAnalysis *lanes, const Lookups *outer);

private:
  const Tuning &tuning;
  BufferSet written;
};
} // namespace

void AccessScheduler::visit(LoopOp loop, const LaneAnalysis *lanes,
                            const Lookups *outer) {
  std::optional<LaneAnalysis> own;
  if (loop.getLanes())
    lanes = &own.emplace(loop);
  Lookups lookups(loop, written, outer);
  for (Operation &op : *loop.getBody()) {
    if (auto inner = dyn_cast<LoopOp>(op))
      visit(inner, lanes, &lookups);
    if (!isa<skc::LoadOp, skc::StoreOp>(op) ||
        getAccessed(&op).getDefiningOp<skc::ScratchOp>())
      continue;
    Stride stride = lanes ? lanes->getStride(&op) : Stride::None;
    if (auto store = dyn_cast<skc::StoreOp>(op)) {
      if (stride == Stride::Unit && !loop.isRagged())
        store.setStreamAttr(tuning.getStream());
      store.setSpills(own && tuning.shouldSpill() &&
                      fillsRowByRow(store, loop));
      continue;
    }
    // Either the lanes gather, or they run along a row that was looked up.
    auto load = cast<skc::LoadOp>(op);
    bool gathers = stride > Stride::Unit, alongRow = own && !gathers;
    if (gathers && own)
      schedulePicks(load, loop, tuning);
    std::optional<int64_t> level;
    if (alongRow)
      level = lookups.findRow(load);
    else if ((own || !gathers) && lookups.contains(load))
      level = 0;
    if (!level)
      continue;
    load.setPrefetchAttr(tuning.getPrefetch(gathers, *level));
    // Finding the place to prefetch must not wait for memory itself.
    for (Value index :
         getSlice(load.getIndices(), loop->getParentOfType<skc::KernelOp>()))
      if (auto lookup = index.getDefiningOp<skc::LoadOp>();
          lookup && lookup.getPrefetch())
        lookup.setPrefetchAttr(tuning.getPrefetchBefore(
            load.getPrefetchAttr(), lookup.getPrefetchAttr()));
    LDBG() << "prefetching for " << load;
  }
}

void skerry::scheduleAccesses(skc::KernelOp kernel, const Tuning &tuning) {
  AccessScheduler scheduler(kernel, tuning);
  for (LoopOp top : kernel.getOps<LoopOp>())
    scheduler.visit(top, nullptr, nullptr);
  // A product packs its operands instead.
  kernel.walk([](LoopOp rows) {
    if (rows.getTiles())
      rows.walk([](skc::LoadOp load) { load.removePrefetchAttr(); });
  });
}
