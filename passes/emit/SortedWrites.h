#pragma once

// How a scatter hands each chunk only the writes to its own rows.

#include "skerry/passes/emit/Destination.h"

namespace skerry::emit {

/// The writes, with each batch sorted by bucket. A record holds a write's
/// value, or else its number in the batch, and then its row in the bucket. A
/// batch has a list of where each bucket's records start.
class SortedWrites {
public:
  /// These are the caller's values. Buckets have 2^`shift` rows.
  SortedWrites(Kernel &kernel, skc::ScatterOp op, Index count, Index shift,
               Index buckets);

  /// Makes the writes to the bucket of the task's chunk.
  void apply(Task &task, Destination &destination, mlir::Value memory);
  /// Visits the row of each of them, counted from the bucket's first.
  void forRows(Task &task, llvm::function_ref<void(Index)> body);
  void release() { kernel.getRuntime().release(records); }

private:
  void sortBatch(Task &task);
  mlir::Value getRecord(Task &task, Index number);
  mlir::Value getStarts(Task &task, Index batch);
  /// The number of the first record that a batch has for a bucket.
  Index getStart(Task &task, Index batch, Index bucket);
  void prefetchUpdate(Emitter &e, Index number);

  Kernel &kernel;
  skc::ScatterOp op;
  skc::BucketsAttr plan;
  Index count, shift, buckets, batches, listSize;
  mlir::Value records, starts;
  /// The types of a value's parts, and where the row follows them, in i32s.
  mlir::TypeRange types;
  int64_t rowPlace = 1, recordBytes = 8;
};

} // namespace skerry::emit
