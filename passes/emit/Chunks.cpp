// Cuts an outermost loop into chunks, as its schedule says for the sizes at
// hand.

#include "skerry/passes/emit/Panels.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

using skc::LoopOp;

/// The work of one run of `loop`, which is in `top`. It is 0 only if the loop
/// does nothing.
static Real countWork(Emitter &caller, LoopOp loop, LoopOp top) {
  IndexBuilder &b = caller.getBuilder();
  auto getTrips = [&](LoopOp of) {
    Value extent = of.getExtent();
    return asReal(b, top.isOutside(extent) ? caller.getUniform(extent)
                                           : b.index(0));
  };
  Real trips = getTrips(loop);
  auto row = dyn_cast_if_present<BlockArgument>(Value(loop.getRow()));
  if (auto rows =
          row ? dyn_cast<LoopOp>(row.getOwner()->getParentOp()) : nullptr)
    trips = trips / max(getTrips(rows), 1);

  skc::WorkAttr work = loop.getWorkAttr();
  Real each = trips.constant(static_cast<double>(work.getEach()));
  for (LoopOp inner : loop.getOps<LoopOp>())
    each = each + countWork(caller, inner, top);
  return (work.getExtra() ? trips + work.getExtra() : trips) * each;
}

/// `top` and the loops in it that are cut too, the outermost first.
static SmallVector<LoopOp> getCutLoops(LoopOp top) {
  SmallVector<LoopOp> loops;
  for (LoopOp loop = top; loop && loop.getCut(); loop = loop.getOnlyLoop())
    loops.push_back(loop);
  return loops;
}

/// Gives how many chunks that makes for each of the `parts`. Higher chunk
/// numbers go through the same ranges again.
static Index cutEvenly(Task &task, LoopOp top, Real work, Index parts) {
  Emitter &caller = task.getCaller();
  IndexBuilder &b = caller.getBuilder();
  skc::ChunksAttr plan = top.getChunksAttr();
  Index wanted = countChunks(b, plan, work), threads = b.index(1);
  if (plan.getPerThread()) {
    threads = b.index(task.getKernel().getRuntime().call(
        SKERRY_RUNTIME(skerryFrameThreads), {}));
    Value needed = arith::FPToSIOp::create(
        b, b.getI64Type(), min(work / plan.getLongest(), plan.getMost()));
    wanted = wanted.min((threads * plan.getPerThread()).max(needed));
  }
  wanted = (wanted / parts).max(wanted.min(1));
  struct Level {
    LoopOp loop;
    Interval range;
    Index step, pieces;
  };
  SmallVector<Level> levels;
  Index chunks = wanted.min(1);
  for (LoopOp loop : getCutLoops(top)) {
    skc::CutAttr cut = loop.getCutAttr();
    Interval range = caller.getRange(loop);
    Index length = b.index(range.end) - range.begin;
    Index least = b.index(cut.getLeast());
    if (cut.getEnough() > cut.getLeast())
      least = least.max((length / (threads * cut.getPieces()).ceilDiv(parts))
                            .min(cut.getEnough()));
    Index step = length.ceilDiv((wanted / chunks.max(1)).max(1))
                     .max(least)
                     .roundUp(cut.getMultiple());
    levels.push_back({loop, range, step, length.ceilDiv(step)});
    chunks = chunks * levels.back().pieces;
  }

  Index rest = task.getChunk();
  for (auto [loop, range, step, pieces] : llvm::reverse(levels)) {
    Index piece =
        loop == top && !top.getParts() ? rest : rest % task.import(pieces);
    Index begin = piece * task.import(step) + task.import(range.begin);
    task.getEmitter().setRange(
        loop, {begin, (begin + task.import(step)).min(task.import(range.end))});
    if (loop != top)
      rest = rest / task.import(pieces);
  }
  return chunks;
}

Interval emit::getSegments(Task &task, Value offsets, Value count,
                           Index chunks) {
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  auto getStart = [&](Value chunk) {
    return task.getKernel().getRuntime().getSymbols().call(
        b, SKERRY_RUNTIME(skerrySplitSegments),
        {e.getUniform(offsets),
         b.index(getElementBytes(getElementTypeOrSelf(offsets))),
         e.getUniform(count), chunk, task.import(chunks)});
  };
  return {getStart(task.getChunk()), getStart(task.getChunk() + 1)};
}

/// Cuts a loop over rows so that the chunks have about as many entries.
static Index cutByEntries(Task &task, LoopOp rows, Index wanted) {
  Value offsets;
  rows.walk([&](LoopOp inner) {
    if (!offsets && inner.getRow() == rows.getIndex())
      offsets = inner.getOffsets();
  });
  assert(offsets && "no loop runs over the rows' entries");
  Index chunks = wanted.min(task.getCaller().getUniform(rows.getExtent()));
  task.getEmitter().setRange(
      rows, getSegments(task, offsets, rows.getExtent(), chunks));
  return chunks;
}

/// Emits `top` into the task, where each chunk leaves its results.
static void emitChunk(Task &task, LoopOp top) {
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  e.emit(top);
  Value slots = getAddress(b, task.getCaptures(), b.getI64Type(),
                           task.getChunk() * top.getNumResults());
  for (auto [n, result] : llvm::enumerate(top.getResults()))
    LLVM::StoreOp::create(b, e.getUniform(result), getWord(b, slots, n));
}

/// Runs `top` with the terms of its sum shared out too. Gives the chunks of the
/// last round, and the captures.
static std::pair<Value, Value> runInParts(Task &task, LoopOp top, Real work) {
  Emitter &caller = task.getCaller();
  IndexBuilder &b = caller.getBuilder();
  RuntimeCalls &runtime = task.getKernel().getRuntime();
  SmallVector<LoopOp> kept = getCutLoops(top);
  SmallVector<LoopOp> summed = skc::getSummedLoops(kept.back());
  auto countIterations = [&](ArrayRef<LoopOp> loops) {
    Index product = b.index(1);
    for (LoopOp loop : loops)
      product = product * caller.getUniform(loop.getExtent());
    return product;
  };
  skc::PartsAttr plan = top.getPartsAttr();
  Index sums = countIterations(kept);
  Index parts = (countIterations(summed) / plan.getTerms())
                    .min(b.index(plan.getSums()) / sums.max(1))
                    .min(countChunks(b, top.getChunksAttr(), work))
                    .min(top.getChunksAttr().getEnough())
                    .max(1);
  if (Value isFew = hasFewRows(caller, kept.back().getOuterLoop()))
    parts = b.index(isFew).select(1, parts);
  Index chunks = cutEvenly(task, top, work, parts);
  Index size = (parts > 1).select(parts * sums, 0);
  Value memory = runtime.allocate(
      sizeof(int64_t), {b.index(summed.back().getNumResults()), size});

  task.parts = {task.import(memory), task.import(size), task.import(parts),
                task.getChunk() / task.import(chunks), task.import(sums)};
  emitChunk(task, top);
  task.run(chunks * parts);
  Value words = task.run((parts > 1).select(chunks, 0), /*round=*/1);
  runtime.release(memory);
  return {chunks, words};
}

void emit::emitParallel(Kernel &kernel, LoopOp top) {
  Emitter &caller = kernel.getCaller();
  IndexBuilder &b = caller.getBuilder();
  skc::ChunksAttr plan = top.getChunksAttr();
  assert(plan && "an outermost loop has no schedule");
  int64_t results = top.getNumResults();
  Task task(kernel, "", results * plan.getMost());
  Real work = countWork(caller, top, top);
  Value chunks, words;
  if (top.getParts()) {
    std::tie(chunks, words) = runInParts(task, top, work);
  } else {
    chunks = plan.getByEntries()
                 ? cutByEntries(task, top, countChunks(b, plan, work))
                 : cutEvenly(task, top, work, b.index(1));
    emitChunk(task, top);
    words = task.run(chunks);
  }
  if (results == 0)
    return;

  auto addChunk = [&](Index chunk, ValueRange totals) {
    Value slots = getAddress(b, words, b.getI64Type(), chunk * results);
    Values terms;
    for (auto [n, type] : llvm::enumerate(top.getResultTypes()))
      terms.push_back(LLVM::LoadOp::create(b, type, getWord(b, slots, n)));
    return caller.combine(top, totals, terms);
  };
  caller.bind(top.getResults(),
              caller.combineParts(top, {b.index(0), chunks}, 1,
                                  [&](Interval some, ValueRange totals) {
                                    return caller.forEach(some, 1, totals,
                                                          addChunk);
                                  }));
}
