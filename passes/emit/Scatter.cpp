// Scatters. Each cell gets its writes in order from one chunk, so there are no
// atomics, and a write is visited as often on any number of threads. Either the
// writes are made as they come, or each chunk owns a bucket of rows and is
// handed the writes to those.

#include "skerry/passes/emit/SortedWrites.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

static Index countBits(IndexBuilder &b, Value number) {
  return b.index(64) -
         Value(LLVM::CountLeadingZerosOp::create(b, number.getType(), number,
                                                 /*is_zero_poison=*/false));
}

static Index powerOfTwo(IndexBuilder &b, Value exponent) {
  return b.index(b.fold<arith::ShLIOp>(Value(b.index(1)), exponent));
}

static Index getTarget(Emitter &e, skc::ScatterOp op, Value number) {
  return e.getBuilder().index(
      callRegion(e, op.getTarget(), Lanes{number}).front());
}

/// Of the ascending writes, the first that goes to `row` or beyond.
static Value findFirstWrite(Emitter &e, skc::ScatterOp op, Value row) {
  // A binary search, which settles one bit of the answer in each step.
  IndexBuilder &b = e.getBuilder();
  Index count = e.getUniform(op.getCount()), bits = countBits(b, count);
  auto step = [&](Index done, ValueRange skipped) {
    Index more = (powerOfTwo(b, bits - 1 - done) + skipped[0]).min(count);
    return Values{(getTarget(e, op, more - 1) < row).select(more, skipped[0])};
  };
  return e.forEach({b.index(0), bits}, 1, Value(b.index(0)), step).front();
}

/// Piece number `piece` of [0, length), where each has `step`.
static Interval getPiece(Index piece, Index step, Index length) {
  Index end = ((piece + 1) * step).min(length);
  return {(piece * step).min(end), end};
}

/// Whether a row that gets no write can do without the table. If not in place,
/// it is filled beforehand, which must spoil nothing that is read later.
static bool canSkipRows(skc::ScatterOp op) {
  return op.getCombiner() &&
         (skc::isInPlace(op) || op.getBuffer().getDefiningOp<skc::AllocOp>());
}

namespace {
/// What the schedule's thresholds come to, as values of the caller.
struct Strategy {
  Index chunks;
  /// The rows of a bucket, or else all of them.
  Index bucketRows;
  /// Whether the writes must be sorted into buckets.
  Index sorts;
  /// How many runs the writes are cut into, each with its own copy of the rows.
  Index copies;
  /// Whether only the rows that are written go through the table.
  Index isSparse;
};
} // namespace

static Strategy applyThresholds(Emitter &caller, skc::ScatterOp op,
                                int64_t cellBytes) {
  IndexBuilder &b = caller.getBuilder();
  ValueRange extents = skc::getExtents(op.getBuffer());
  Index rows = caller.getUniform(extents[0]),
        columns = caller.getUniform(extents[1]);
  Index count = caller.getUniform(op.getCount()), one = b.index(1);
  Real work = (asReal(b, rows) * *op.getFillWork() +
               asReal(b, count) * *op.getWriteWork()) *
              asReal(b, columns);
  Index wanted = (rows > 0).select(countChunks(b, op.getChunksAttr(), work), 0);

  skc::BucketsAttr buckets = op.getBucketsAttr();
  Index isSparse = canSkipRows(op)
                       ? (count < rows / buckets.getSparse()) & (wanted > 0)
                       : one.equals(0);
  Index rowBytes = columns.max(1) * cellBytes;
  Index bucketRows = (b.index(buckets.getBytes()) / rowBytes)
                         .min(rows.ceilDiv(wanted.max(1)))
                         .max(rows.ceilDiv(buckets.getMost()))
                         .max(1);
  if (op.getAscending())
    return {(wanted > 0).select(rows.ceilDiv(bucketRows), 0), bucketRows,
            one.equals(0), one, isSparse};

  // Powers of two: a shift finds a bucket, and threads get equally many copies.
  bucketRows = powerOfTwo(b, countBits(b, bucketRows - 1));
  skc::CopiesAttr plan = op.getCopiesAttr();
  Index cached = rows <= b.index(plan.getCached()) / rowBytes, copies = one;
  if (op.getCombiner()) {
    copies = (count / plan.getWrites() / rows.max(1))
                 .max((cached & (count >= rows)).select(2, 1))
                 .min(plan.getMost())
                 .min(wanted.max(1));
    copies = powerOfTwo(b, countBits(b, copies) - 1);
  }
  Index sorts =
      cached.select(one.equals(0), copies.equals(1) & (wanted > 1)) | isSparse;
  return {sorts.select(rows.ceilDiv(bucketRows), copies.min(wanted)),
          sorts.select(bucketRows, rows), sorts, copies, isSparse};
}

/// Has the runtime keep the rows that are about to change, in case the call
/// fails.
static void saveRows(Kernel &kernel, skc::ScatterOp op) {
  Emitter &caller = kernel.getCaller();
  RuntimeCalls &runtime = kernel.getRuntime();
  Index count = caller.getUniform(op.getCount());
  int64_t batch = op.getBucketsAttr().getBatch();
  Value targets = runtime.allocate(sizeof(int64_t), Value(count));
  Task task(kernel, ".save");
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  e.forEach(getPiece(task.getChunk(), b.index(batch), task.import(count)), 1,
            [&](Index n) {
              e.write(task.import(targets), b.getI64Type(), {n},
                      Value(getTarget(e, op, n)));
            });
  task.run(count.ceilDiv(batch));
  ValueRange extents = skc::getExtents(op.getBuffer());
  Index rowBytes = caller.getUniform(extents[1]) *
                   getElementBytes(op.getBuffer().getType().getElementType());
  runtime.callAt(SKERRY_RUNTIME(skerryFrameSaveRows),
                 {caller.getUniform(op.getBuffer()),
                  caller.getUniform(extents[0]), rowBytes, targets, count});
  runtime.release(targets);
}

void emit::emitParallel(Kernel &kernel, skc::ScatterOp op) {
  assert(op.getChunks() && "a scatter has no schedule");
  if (skc::isInPlace(op) && skc::stemsFromDonation(op.getBuffer()))
    saveRows(kernel, op);
  Emitter &caller = kernel.getCaller();
  IndexBuilder &outer = caller.getBuilder();
  auto [chunks, bucketRows, sorts, copies, isSparse] =
      applyThresholds(caller, op, Destination::getCellBytes(op));
  Index rows = caller.getUniform(skc::getExtents(op.getBuffer())[0]);
  Index count = caller.getUniform(op.getCount());
  std::optional<SortedWrites> sorted;
  if (!op.getAscending())
    sorted.emplace(kernel, op, sorts.select(count, 0),
                   countBits(outer, bucketRows - 1), chunks);

  Destination destination(kernel, op, bucketRows, copies);
  Task task(kernel);
  Emitter &e = task.getEmitter();
  Index copy = (task.import(copies) > 1).select(task.getChunk(), 0);
  Interval owned = getPiece(task.getChunk() - copy, task.import(bucketRows),
                            task.import(rows));
  Interval writes = {};
  if (!sorted)
    writes = {findFirstWrite(e, op, owned.begin),
              findFirstWrite(e, op, owned.end)};
  Value memory = destination.begin(task, copy, owned);
  if (canSkipRows(op))
    e.emitIf(task.import(isSparse), [&] { destination.fill(task, owned); });
  auto forChangedRows = [&](function_ref<void(Interval, bool)> body) {
    auto forAll = [&] { body(owned, /*mayRepeat=*/false); };
    if (!canSkipRows(op))
      return forAll();
    auto forOne = [&](Index row) { body({row, row + 1}, /*mayRepeat=*/true); };
    auto forWritten = [&] {
      if (sorted)
        sorted->forRows(task, [&](Index row) { forOne(row + owned.begin); });
      else
        e.forEach(writes, 1, [&](Index n) { forOne(getTarget(e, op, n)); });
    };
    e.emitIf(task.import(isSparse), forWritten, forAll);
  };
  if (op.getCombiner())
    forChangedRows([&](Interval rows, bool isScattered) {
      if (isScattered && skc::isInPlace(op))
        destination.prefetch(task, rows);
      destination.clear(task, memory, rows, owned.begin);
    });
  if (sorted) {
    // Where the writes are sorted, this run is empty.
    Index run = task.import(sorts.select(0, count.ceilDiv(copies)));
    e.forEach(getPiece(copy, run, task.import(count)), 1, [&](Index number) {
      Index row = getTarget(e, op, number);
      e.emitIf(row.within(owned.end),
               [&] { destination.writeRow(task, memory, row, number); });
    });
    sorted->apply(task, destination, memory);
  } else {
    e.forEach(writes, 1, [&](Index number) {
      destination.writeRow(task, memory, getTarget(e, op, number) - owned.begin,
                           number);
    });
  }
  if (op.getCombiner())
    e.emitIf(task.import(copies).equals(1), [&] {
      forChangedRows([&](Interval rows, bool mayRepeat) {
        destination.finish(task, memory, rows, owned.begin);
        if (mayRepeat && skc::isInPlace(op))
          destination.clear(task, memory, rows, owned.begin);
      });
    });
  task.run(chunks);
  if (!sorted)
    return;
  sorted->release();
  if (!op.getCombiner())
    return;

  Task merge(kernel, ".merge");
  Interval share = getPiece(
      merge.getChunk(), merge.import(rows.ceilDiv(copies)), merge.import(rows));
  destination.finish(merge, merge.import(destination.getCopies()), share,
                     merge.getEmitter().getBuilder().index(0));
  merge.run((copies > 1).select(copies, 0));
  kernel.getRuntime().release(destination.getCopies());
}
