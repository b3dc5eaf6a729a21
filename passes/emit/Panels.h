#pragma once

// Reductions that are taken a panel of terms at a time, for a block of results.

#include "skerry/passes/emit/Task.h"

namespace skerry::emit {

/// The running results of a block, in scratch. A slot holds one of each result.
class PanelSums {
public:
  /// Calls its argument for the slots in use, a vector or one at a time, with
  /// the indices of the loops around the sum bound.
  using Slots = llvm::function_ref<void(llvm::function_ref<void(Index)>)>;

  /// For the reduction in `kept`.
  PanelSums(Emitter &e, skc::LoopOp kept, int64_t slots);

  /// The summed loops, of which the last has the panels.
  llvm::ArrayRef<skc::LoopOp> getLoops() const { return loops; }

  /// Works out a block's results. `addPanel` must `add` the terms in a range of
  /// the last loop, for which the indices of the others are bound.
  void compute(Slots slots, llvm::function_ref<void(Interval)> addPanel);
  void add(Index slot, mlir::ValueRange terms);
  Values get(Index slot);
  /// `block`, or an empty one if this chunk only had a part of its terms.
  Interval getFinished(Interval block);

private:
  Values load(mlir::ValueRange tables, Index slot);
  void store(mlir::ValueRange tables, Index slot, mlir::ValueRange values);
  /// Of the partial sum that belongs to the bound indices.
  Lanes locate(size_t result, Index part);
  /// The iterations of a summed loop, or the panels of the last.
  Index countSteps(skc::LoopOp loop);
  void addPanelAt(Index number, llvm::function_ref<void(Interval)> addPanel);
  void compensate(Index slot, Index isFirst, Index isLast);
  Index isPartial();

  Emitter &e;
  IndexBuilder &b;
  std::optional<Task::Parts> parts;
  llvm::SmallVector<skc::LoopOp> loops;
  skc::LoopOp terms;
  /// A table for each result. A long sum moves most of itself to the high one.
  Values low, high;
};

/// These emit a loop that has a sweep, and one that has tiles.
Values emitSweep(Emitter &e, skc::LoopOp kept);
void emitTiles(Emitter &e, skc::LoopOp rows);
/// Whether a product has too few rows for its tiles. Null if it never has, or
/// `rows` is not those of one.
mlir::Value hasFewRows(Emitter &e, skc::LoopOp rows);

} // namespace skerry::emit
