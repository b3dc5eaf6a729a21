// Scatters. Each cell gets its writes in order from one chunk, so there are no
// atomics, and a write is visited as often on any number of threads. Either the
// writes are made as they come, or each chunk owns a bucket of rows and is
// handed the writes to those.

#include "skerry/passes/emit/Cells.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

static Index countBits(IndexBuilder &b, Value number) {
  return b.index(64) -
         Value(LLVM::CountLeadingZerosOp::create(b, number.getType(), number,
                                                 /*is_zero_poison=*/false));
}

static Index shiftLeft(IndexBuilder &b, Value number, Value count) {
  return b.index(b.fold<arith::ShLIOp>(number, count));
}

static Index getTarget(Emitter &e, skc::ScatterOp op, Value number) {
  return e.getBuilder().index(
      callRegion(e, op.getTarget(), Lanes{number}).front());
}

static Value loadAs(Emitter &e, Value array, Type type,
                    Index::Operand position) {
  return e.read(array, type, {position.get(e.getBuilder())}).front();
}

/// Positions within a batch or a bucket are kept as unsigned i32.
static Index loadPosition(Emitter &e, Value array, Index::Operand position) {
  IndexBuilder &b = e.getBuilder();
  return b.index(arith::ExtUIOp::create(
      b, b.getI64Type(), loadAs(e, array, b.getI32Type(), position)));
}

static void storePosition(Emitter &e, Value array, Index::Operand position,
                          Value value) {
  IndexBuilder &b = e.getBuilder();
  e.write(array, b.getI32Type(), {position.get(b)},
          Value(arith::TruncIOp::create(b, b.getI32Type(), value)));
}

namespace {
/// The writes, with each batch sorted by bucket. A record holds a write's
/// value, or else its number in the batch, and then its row in the bucket. A
/// batch has a list of where each bucket's records start.
class SortedWrites {
public:
  /// These are the caller's values. Buckets have 2^`shift` rows.
  SortedWrites(Kernel &kernel, skc::ScatterOp op, Index count, Index shift,
               Index buckets);

  /// Makes the writes to the bucket of the task's chunk.
  void apply(Task &task, Cells &cells, Value memory);
  /// Visits the row of each of them, counted from the bucket's first.
  void forRows(Task &task, function_ref<void(Index)> body);
  void release() { kernel.getRuntime().release(records); }

private:
  void sortBatch(Task &task);
  Value getRecord(Task &task, Index number) {
    IndexBuilder &b = task.getEmitter().getBuilder();
    return getAddress(b, task.import(records), b.getI8Type(),
                      number * recordBytes);
  }
  Value getStarts(Task &task, Index batch) {
    IndexBuilder &b = task.getEmitter().getBuilder();
    return getAddress(b, task.import(starts), b.getI32Type(),
                      batch * task.import(listSize));
  }
  /// The number of the first record that a batch has for a bucket.
  Index getStart(Task &task, Index batch, Index bucket) {
    return loadPosition(task.getEmitter(), getStarts(task, batch), bucket) +
           batch * plan.getBatch();
  }
  void prefetchUpdate(Emitter &e, Index number);

  Kernel &kernel;
  skc::ScatterOp op;
  skc::BucketsAttr plan;
  Index count, shift, buckets, batches, listSize;
  Value records, starts;
  /// The types of a value's parts, and where the row follows them, in i32s.
  TypeRange types;
  int64_t rowPlace = 1, recordBytes = 8;
};
} // namespace

SortedWrites::SortedWrites(Kernel &kernel, skc::ScatterOp op, Index count,
                           Index shift, Index buckets)
    : kernel(kernel), op(op), plan(op.getBucketsAttr()), count(count),
      shift(shift), buckets(buckets), batches(count.ceilDiv(plan.getBatch())),
      listSize(buckets + 1),
      types(op.getUpdate().front().getTerminator()->getOperands()) {
  if (plan.getValues()) {
    int64_t partBytes = getElementBytes(types.front());
    rowPlace = llvm::divideCeil(partBytes * types.size(), 4);
    recordBytes = llvm::alignTo(4 * rowPlace + 4, partBytes);
  }
  IndexBuilder &b = kernel.getCaller().getBuilder();
  Index words = count * (recordBytes / 4);
  records = kernel.getRuntime().allocate(4, Value(words + batches * listSize));
  starts = getAddress(b, records, b.getI32Type(), words);
  Task task(kernel, ".sort");
  sortBatch(task);
  task.run(batches);
}

void SortedWrites::sortBatch(Task &task) {
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  Index first = task.getChunk() * plan.getBatch();
  Interval batch = {b.index(0),
                    (task.import(count) - first).min(plan.getBatch())};
  Index bits = task.import(shift);
  auto getBucket = [&](Value row) {
    return b.index(b.fold<arith::ShRUIOp>(row, Value(bits)));
  };

  // Writes to no row go to one more bucket, which no chunk owns.
  Type i64 = b.getI64Type();
  Value keys = task.reserve(plan.getBatch() * 8);
  Value rows = e.getUniform(skc::getExtents(op.getBuffer())[0]);
  Value nowhere = shiftLeft(b, task.import(buckets), bits);
  e.forVectors(batch, op.getLanesAttr(), [&](Lanes n) {
    Index row =
        b.index(callRegion(e, op.getTarget(), e.add(n, {first})).front());
    e.write(keys, i64, n,
            Value(row.within(e.widen(Lanes{rows}))
                      .select(row, e.widen(Lanes{nowhere}))));
  });

  // A counting sort. Each key gains its rank in its bucket, so that placing it
  // waits for no other.
  Value list = getStarts(task, task.getChunk());
  Interval places = {b.index(0), task.import(listSize)};
  e.forEach(places, 1, [&](Index n) { storePosition(e, list, n, b.index(0)); });
  e.forEach(batch, 1, [&](Index n) {
    Index row = b.index(loadAs(e, keys, i64, n));
    Index rank = loadPosition(e, list, getBucket(row));
    storePosition(e, list, getBucket(row), rank + 1);
    e.write(keys, i64, {n}, Value(row * plan.getBatch() + rank));
    e.prefetch(getRecord(task, first + n), b.getI8Type(), b.index(0), 1);
  });
  e.forEach(places, 1, Value(b.index(0)), [&](Index n, ValueRange before) {
    Value after = loadPosition(e, list, n) + before[0];
    storePosition(e, list, n, before[0]);
    return Values{after};
  });
  Index rowMask = shiftLeft(b, b.index(1), bits) - 1;
  e.forEach(batch, 1, [&](Index n) {
    Index key = b.index(loadAs(e, keys, i64, n)), row = key / plan.getBatch();
    Value record = getRecord(task, loadPosition(e, list, getBucket(row)) +
                                       key % plan.getBatch() + first);
    storePosition(e, record, rowPlace, row & rowMask);
    if (!plan.getValues())
      return storePosition(e, record, 0, n);
    for (auto [place, part] : llvm::enumerate(
             callRegion(e, op.getUpdate(), {{n + first}, {b.index(0)}})))
      e.write(record, part.getType(), {b.index(place)}, part);
  });
}

void SortedWrites::prefetchUpdate(Emitter &e, Index number) {
  IndexBuilder &b = e.getBuilder();
  Block &update = op.getUpdate().front();
  Index last =
      e.getUniform(skc::getExtents(op.getBuffer())[1]).min(plan.getColumns()) -
      1;
  int64_t step = kernel.getLineBytes() /
                 getElementBytes(op.getBuffer().getType().getElementType());
  // A row that is not aligned ends in one more line.
  e.forEach({b.index(0), last + step}, step, [&](Index column) {
    for (skc::LoadOp load : update.getOps<skc::LoadOp>())
      e.prefetchAt(load,
                   {{update.getArgument(0), {number}},
                    {update.getArgument(1), {column.min(last)}}},
                   op, 1, /*valid=*/true);
  });
}

void SortedWrites::apply(Task &task, Cells &cells, Value memory) {
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  Index bucket = task.getChunk(), end = task.import(batches);
  e.forEach({b.index(0), end}, 1, [&](Index batch) {
    Index first = getStart(task, batch, bucket);
    Index stop = getStart(task, batch, bucket + 1);
    Index toNextBatch =
        getStart(task, (batch + 1).min(end - 1), bucket) - first;
    auto getNumber = [&](Index n) {
      return loadPosition(e, getRecord(task, n), 0) + batch * plan.getBatch();
    };
    if (!plan.getValues())
      e.forEach({first, (first + plan.getAhead()).min(stop)}, 1,
                [&](Index n) { prefetchUpdate(e, getNumber(n)); });
    e.forEach({first, stop}, 1, [&](Index n) {
      e.prefetch(getRecord(task, n + toNextBatch), b.getI8Type(), b.index(0),
                 1);
      Value record = getRecord(task, n);
      Index row = loadPosition(e, record, rowPlace);
      if (!plan.getValues()) {
        prefetchUpdate(e, getNumber((n + plan.getAhead()).min(stop - 1)));
        return cells.writeRow(task, memory, row, getNumber(n));
      }
      Values parts;
      for (auto [place, type] : llvm::enumerate(types))
        parts.push_back(loadAs(e, record, type, place));
      cells.write(task, memory, {row}, parts);
    });
  });
}

void SortedWrites::forRows(Task &task, function_ref<void(Index)> body) {
  Emitter &e = task.getEmitter();
  Index bucket = task.getChunk();
  e.forEach({e.getBuilder().index(0), task.import(batches)}, 1,
            [&](Index batch) {
              e.forEach({getStart(task, batch, bucket),
                         getStart(task, batch, bucket + 1)},
                        1, [&](Index n) {
                          body(loadPosition(e, getRecord(task, n), rowPlace));
                        });
            });
}

/// Of the ascending writes, the first that goes to `row` or beyond.
static Value findFirstWrite(Emitter &e, skc::ScatterOp op, Value row) {
  // A binary search, which settles one bit of the answer in each step.
  IndexBuilder &b = e.getBuilder();
  Index count = e.getUniform(op.getCount()), bits = countBits(b, count);
  auto step = [&](Index done, ValueRange skipped) {
    Index more =
        (shiftLeft(b, b.index(1), bits - 1 - done) + skipped[0]).min(count);
    return Values{(getTarget(e, op, more - 1) < row).select(more, skipped[0])};
  };
  return e.forEach({b.index(0), bits}, 1, Value(b.index(0)), step).front();
}

/// Piece number `piece` of [0, length), where each has `step`.
static Interval getPiece(Index piece, Index step, Index length) {
  Index end = ((piece + 1) * step).min(length);
  return {(piece * step).min(end), end};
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
  Index isSparse = op.getCombiner() && skc::isInPlace(op)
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
  bucketRows = shiftLeft(b, one, countBits(b, bucketRows - 1));
  skc::CopiesAttr plan = op.getCopiesAttr();
  Index cached = rows <= b.index(plan.getCached()) / rowBytes, copies = one;
  if (op.getCombiner()) {
    copies = (count / plan.getWrites() / rows.max(1))
                 .max((cached & (count >= rows)).select(2, 1))
                 .min(plan.getMost())
                 .min(wanted.max(1));
    copies = shiftLeft(b, one, countBits(b, copies) - 1);
  }
  Index sorts =
      cached.select(one.equals(0), copies.equals(1) & (wanted > 1)) | isSparse;
  return {sorts.select(rows.ceilDiv(bucketRows), copies.min(wanted)),
          sorts.select(bucketRows, rows), sorts, copies, isSparse};
}

void emit::emitParallel(Kernel &kernel, skc::ScatterOp op) {
  assert(op.getChunks() && "a scatter has no schedule");
  Emitter &caller = kernel.getCaller();
  IndexBuilder &outer = caller.getBuilder();
  auto [chunks, bucketRows, sorts, copies, isSparse] =
      applyThresholds(caller, op, Cells::getCellBytes(op));
  Index rows = caller.getUniform(skc::getExtents(op.getBuffer())[0]);
  Index count = caller.getUniform(op.getCount());
  std::optional<SortedWrites> sorted;
  if (!op.getAscending())
    sorted.emplace(kernel, op, sorts.select(count, 0),
                   countBits(outer, bucketRows - 1), chunks);

  Cells cells(kernel, op, bucketRows, copies);
  Task task(kernel);
  Emitter &e = task.getEmitter();
  Index copy = (task.import(copies) > 1).select(task.getChunk(), 0);
  Interval owned = getPiece(task.getChunk() - copy, task.import(bucketRows),
                            task.import(rows));
  Interval writes = {};
  if (!sorted)
    writes = {findFirstWrite(e, op, owned.begin),
              findFirstWrite(e, op, owned.end)};
  Value memory = cells.begin(task, copy, owned);
  // In place, a row that gets no write is right as it is.
  auto forChangedRows = [&](function_ref<void(Interval, bool)> body) {
    auto forAll = [&] { body(owned, /*mayRepeat=*/false); };
    if (!skc::isInPlace(op))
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
    forChangedRows([&](Interval rows, bool) {
      cells.clear(task, memory, rows, owned.begin);
    });
  if (sorted) {
    // Where the writes are sorted, this run is empty.
    Index run = task.import(sorts.select(0, count.ceilDiv(copies)));
    e.forEach(getPiece(copy, run, task.import(count)), 1, [&](Index number) {
      Index row = getTarget(e, op, number);
      e.emitIf(row.within(owned.end),
               [&] { cells.writeRow(task, memory, row, number); });
    });
    sorted->apply(task, cells, memory);
  } else {
    e.forEach(writes, 1, [&](Index number) {
      cells.writeRow(task, memory, getTarget(e, op, number) - owned.begin,
                     number);
    });
  }
  if (op.getCombiner())
    e.emitIf(task.import(copies).equals(1), [&] {
      forChangedRows([&](Interval rows, bool mayRepeat) {
        cells.finish(task, memory, rows, owned.begin);
        if (mayRepeat)
          cells.clear(task, memory, rows, owned.begin);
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
  cells.finish(merge, merge.import(cells.getCopies()), share,
               merge.getEmitter().getBuilder().index(0));
  merge.run((copies > 1).select(copies, 0));
  kernel.getRuntime().release(cells.getCopies());
}
