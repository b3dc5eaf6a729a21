// Cuts a kernel into chunks. The cuts decide how sums round, so they follow the
// sizes alone.

#include "skerry/ir/Real.h"
#include "skerry/passes/lower/Task.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::lower;

/// In the units of getCost: a few microseconds, against one to start a thread.
constexpr int64_t chunkWork = 1 << 18;
constexpr int64_t maxChunks = 256;
/// How many times the cost of an op is spent on it, if it is not on a vector.
constexpr int64_t scalarPenalty = 8;

static Real asReal(IndexBuilder &b, Value integer) {
  return toReal(Bits(b, integer));
}

/// The work of one run of `loop`, which is in `top`. It is 0 only if the loop
/// does nothing.
static Real estimateWork(Emitter &caller, skc::LoopOp loop, skc::LoopOp top) {
  IndexBuilder &b = caller.getBuilder();
  auto getTrips = [&](Value extent) {
    // An extent that is worked out on the way is that of a small block.
    return asReal(b, isOutside(extent, top) ? caller.getScalar(extent)
                                            : b.index(32));
  };
  Real trips = getTrips(loop.getExtent());
  int64_t cost = loop.isLeaf();
  for (Operation &op : *loop.getBody())
    cost += getOwnCost(&op);
  for (Value yielded : loop.getYield().getValues())
    cost += !yielded.getDefiningOp<skc::LoopOp>();
  if (!loop.isLeaf() && loop.getSchedule() != skc::Schedule::Vector)
    cost *= scalarPenalty;

  Real each = trips.constant(static_cast<double>(cost));
  for (skc::LoopOp inner : loop.getOps<skc::LoopOp>())
    each = each + estimateWork(caller, inner, top);
  if (!loop.isRagged())
    return trips * each;
  if (auto row = dyn_cast<BlockArgument>(loop.getRow()))
    trips =
        trips /
        max(getTrips(
                cast<skc::LoopOp>(row.getOwner()->getParentOp()).getExtent()),
            1);
  // Even an empty row takes about as long as a vector.
  return (trips + 8) * each;
}

/// How many chunks `work` is worth: none if it is 0.
static Index countChunks(IndexBuilder &b, Real work) {
  Real chunks = select(work > 0, max(min(work / chunkWork, maxChunks), 1), 0);
  return b.index(arith::FPToSIOp::create(b, b.getI64Type(), chunks));
}

/// The loop in `parent` that can be cut as well, since `parent` does no more
/// than run it.
static skc::LoopOp getNextLevel(skc::LoopOp parent, skc::LoopOp top) {
  skc::LoopOp inner = getOnlyLoop(parent);
  if (!inner || parent.getSchedule() == skc::Schedule::Vector ||
      !parent.getOps<skc::StoreOp>().empty())
    return nullptr;
  if (inner.isRagged() || !isOutside(inner.getExtent(), top) ||
      inner.getCombiners() != parent.getCombiners() ||
      !llvm::equal(inner.getResults(), parent.getYield().getValues()) ||
      !llvm::all_of(inner.getResults(), [](Value r) { return r.hasOneUse(); }))
    return nullptr;
  return inner;
}

/// How many iterations of `loop` go into each of at most `parts` chunks.
static Index chooseStep(skc::LoopOp loop, Index length, Index parts) {
  Index step = length.ceilDiv(parts.max(1)).max(1);
  // Each chunk packs the right operand anew, which enough rows must pay for.
  if (isTiledProduct(loop))
    return step.max((length / 8).max(24).min(240)).roundUp(6);
  if (getTransposingLoop(loop))
    return step.roundUp(transposeBlock);
  // Only the last chunk has a tail.
  if (loop.isLeaf() || loop.getSchedule() == skc::Schedule::Vector)
    return step.roundUp(64);
  return step;
}

/// Cuts the outermost loops evenly, as many of them as it takes.
static Index cutEvenly(Task &task, skc::LoopOp top, Index wanted) {
  Emitter &caller = task.getCaller();
  IndexBuilder &b = caller.getBuilder();
  struct Level {
    skc::LoopOp loop;
    Interval range;
    Index step, parts;
  };
  SmallVector<Level> levels;
  Index chunks = wanted.min(1);
  for (skc::LoopOp loop = top; loop; loop = getNextLevel(loop, top)) {
    Interval range = caller.getRange(loop);
    Index length = b.index(range.end) - range.begin;
    Index step = chooseStep(loop, length, wanted / chunks.max(1));
    levels.push_back({loop, range, step, length.ceilDiv(step)});
    chunks = chunks * levels.back().parts;
  }

  Index rest = task.getChunk();
  for (auto [loop, range, step, parts] : llvm::reverse(levels)) {
    Index part = loop == top ? rest : rest % task.import(parts);
    Index begin = part * task.import(step) + task.import(range.begin);
    task.getEmitter().setRange(
        loop, {begin, (begin + task.import(step)).min(task.import(range.end))});
    if (loop != top)
      rest = rest / task.import(parts);
  }
  return chunks;
}

/// Cuts a loop over rows so that the chunks have about as many entries.
static Index cutByEntries(Frame &frame, Task &task, skc::LoopOp rows,
                          Value offsets, Index wanted) {
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  Index chunks = wanted.min(task.getCaller().getScalar(rows.getExtent()));
  auto getStart = [&](Value chunk) {
    return frame.getSymbols().call(
        b, "skerrySplitSegments", b.getI64Type(),
        {e.getScalar(offsets),
         b.index(getElementBytes(getElementTypeOrSelf(offsets))),
         e.getScalar(rows.getExtent()), chunk, task.import(chunks)});
  };
  e.setRange(rows, {getStart(task.getChunk()), getStart(task.getChunk() + 1)});
  return chunks;
}

void lower::emitParallel(Frame &frame, Emitter &caller, skc::LoopOp loop) {
  IndexBuilder &b = caller.getBuilder();
  int64_t results = loop.getNumResults();
  Task task(frame, caller, results * maxChunks);
  Value offsets;
  loop.walk([&](skc::LoopOp inner) {
    if (!offsets && inner.getRow() == loop.getIndex())
      offsets = inner.getOffsets();
  });
  Index wanted = countChunks(b, estimateWork(caller, loop, loop));
  Index chunks = offsets ? cutByEntries(frame, task, loop, offsets, wanted)
                         : cutEvenly(task, loop, wanted);

  auto getSlot = [&](IndexBuilder &at, Value words, Value chunk, size_t n) {
    return getAddress(at, words, at.getI64Type(),
                      at.index(chunk) * results + n);
  };
  Emitter &e = task.getEmitter();
  e.emit(loop);
  for (auto [n, result] : llvm::enumerate(loop.getResults()))
    LLVM::StoreOp::create(
        e.getBuilder(), e.getScalar(result),
        getSlot(e.getBuilder(), task.getCaptures(), task.getChunk(), n));
  Value words = task.run(chunks);
  if (results == 0)
    return;

  auto loadResults = [&](Interval chunk) {
    Values parts;
    for (auto [n, type] : llvm::enumerate(loop.getResultTypes()))
      parts.push_back(
          LLVM::LoadOp::create(b, type, getSlot(b, words, chunk.begin, n)));
    return parts;
  };
  caller.bind(loop.getResults(),
              caller.combineParts(loop, {b.index(0), chunks}, 1, loadResults));
}

void lower::emitParallel(Frame &frame, Emitter &caller,
                         skc::ScatterOp scatter) {
  IndexBuilder &b = caller.getBuilder();
  ValueRange extents = skc::getExtents(scatter.getBuffer());
  Index rows = caller.getScalar(extents[0]);
  Index count = caller.getScalar(scatter.getCount());
  Real work = (asReal(b, rows) + asReal(b, count) * scalarPenalty) *
              asReal(b, caller.getScalar(extents[1])) * (getCost(scatter) + 4);
  // Any cut gives each row its writes in order, so it may follow the threads.
  // It should, if every chunk must read every target.
  Index chunks =
      countChunks(b, scatter.getAscending() ? work / 8 : work).min(rows);
  if (scatter.getParts())
    chunks = caller.getScalar(scatter.getParts());
  else if (!scatter.getAscending())
    chunks = chunks.min(frame.call("skerryFrameThreads", b.getI64Type(), {}));

  Task task(frame, caller, 0);
  auto getShare = [&](Index length) -> Interval {
    Index step = task.import(length.ceilDiv(chunks.max(1)));
    Index end = ((task.getChunk() + 1) * step).min(task.import(length));
    return {(task.getChunk() * step).min(end), end};
  };
  emitScatter(task.getEmitter(), scatter, getShare(rows),
              scatter.getParts()
                  ? getShare(count)
                  : Interval{task.import(b.index(0)), task.import(count)});
  task.run(chunks);
}
