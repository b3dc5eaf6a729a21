#include "skerry/passes/emit/SortedWrites.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

static Value loadAs(Emitter &e, Value array, Type type,
                    Index::Operand position) {
  return e.read(array, type, {position.get(e.getBuilder())}).front();
}

/// Positions within a batch or a bucket are kept unsigned, in so many `bits`.
static Index loadPosition(Emitter &e, Value array, Index::Operand place,
                          unsigned bits = 32) {
  IndexBuilder &b = e.getBuilder();
  return b.index(arith::ExtUIOp::create(
      b, b.getI64Type(), loadAs(e, array, b.getIntegerType(bits), place)));
}

static void storePosition(Emitter &e, Value array, Index::Operand place,
                          Value value, unsigned bits = 32) {
  IndexBuilder &b = e.getBuilder();
  Type type = b.getIntegerType(bits);
  e.write(array, type, e.count(place.get(b)),
          Value(arith::TruncIOp::create(b, e.widen(type), value)));
}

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

Value SortedWrites::getRecord(Task &task, Index number) {
  IndexBuilder &b = task.getEmitter().getBuilder();
  return getAddress(b, task.import(records), b.getI8Type(),
                    number * recordBytes);
}

Value SortedWrites::getStarts(Task &task, Index batch) {
  IndexBuilder &b = task.getEmitter().getBuilder();
  return getAddress(b, task.import(starts), b.getI32Type(),
                    batch * task.import(listSize));
}

Index SortedWrites::getStart(Task &task, Index batch, Index bucket) {
  return loadPosition(task.getEmitter(), getStarts(task, batch), bucket) +
         batch * plan.getBatch();
}

void SortedWrites::sortBatch(Task &task) {
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  Index first = task.getChunk() * plan.getBatch();
  Interval batch = {b.index(0),
                    (task.import(count) - first).min(plan.getBatch())};
  assert(plan.getBatch() <= 1 << 16 && plan.getMost() < 1 << 16 &&
         "ranks and buckets are kept in 16 bits");
  Index room = count.min(plan.getBatch());
  Value bucketOf = task.reserve(room * 2), rankOf = task.reserve(room * 2),
        rowOf = task.reserve(room * 4);

  Value rows = e.getUniform(skc::getExtents(op.getBuffer())[0]);
  Value rowMask = b.index(b.fold<arith::ShLIOp>(Value(b.index(1)),
                                                Value(task.import(shift)))) -
                  1;
  e.forVectors(batch, op.getLanesAttr(), [&](Lanes n) {
    auto everywhere = [&](Value value) { return e.widen(Lanes{value}); };
    Index row =
        b.index(callRegion(e, op.getTarget(), e.add(n, {first})).front());
    Value bucket =
        b.fold<arith::ShRUIOp>(Value(row), everywhere(task.import(shift)));
    // Writes to no row go to one more bucket, which no chunk owns.
    storePosition(e, bucketOf, n.value,
                  row.within(everywhere(rows))
                      .select(bucket, everywhere(task.import(buckets))),
                  16);
    storePosition(e, rowOf, n.value, row & everywhere(rowMask));
  });

  // A counting sort. Each write gets its rank in its bucket, so that placing it
  // waits for no other.
  Value list = getStarts(task, task.getChunk());
  Interval places = {b.index(0), task.import(listSize)};
  e.forEach(places, 1, [&](Index n) { storePosition(e, list, n, b.index(0)); });
  e.forEach(batch, 1, [&](Index n) {
    Index bucket = loadPosition(e, bucketOf, n, 16),
          rank = loadPosition(e, list, bucket);
    storePosition(e, list, bucket, rank + 1);
    storePosition(e, rankOf, n, rank, 16);
    e.prefetch(getRecord(task, first + n), b.getI8Type(), b.index(0), 1);
  });
  e.forEach(places, 1, Value(b.index(0)), [&](Index n, ValueRange before) {
    Value after = loadPosition(e, list, n) + before[0];
    storePosition(e, list, n, before[0]);
    return Values{after};
  });
  // Apart from the placing, as loads may wait for earlier stores' addresses.
  Value placeOf = rankOf;
  e.forEach(batch, 1, [&](Index n) {
    Index start = loadPosition(e, list, loadPosition(e, bucketOf, n, 16));
    storePosition(e, placeOf, n, start + loadPosition(e, rankOf, n, 16), 16);
  });
  Value firstRecord = getRecord(task, first);
  e.forEach(batch, 1, [&](Index n) {
    Index place = loadPosition(e, placeOf, n, 16);
    Value record =
        getAddress(b, firstRecord, b.getI8Type(), place * recordBytes);
    storePosition(e, record, rowPlace, loadPosition(e, rowOf, n));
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

void SortedWrites::apply(Task &task, Destination &destination, Value memory) {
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
        return destination.writeRow(task, memory, row, getNumber(n));
      }
      Values parts;
      for (auto [place, type] : llvm::enumerate(types))
        parts.push_back(loadAs(e, record, type, place));
      destination.write(task, memory, {row}, parts);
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
