#pragma once

// A product of bf16 matrices, two terms in each instruction.

#include "skerry/passes/emit/Task.h"

namespace skerry::emit {

/// Holds a block's panel of both operands as words, each with two terms.
class Pairs {
public:
  /// `right` is the factor of the `terms` that depends on the column.
  Pairs(Emitter &e, skc::LoopOp rows, skc::LoopOp terms, mlir::Value right);

  void packLeft(Interval block, Interval panel);
  /// From a strip's panel of f32. Gives whether `add` is exact for all that is
  /// packed: the instruction takes subnormal numbers for 0.
  mlir::Value packRight(mlir::Value singles);
  /// Adds the terms `k` and `k + 1` to the tile of these rows.
  Values add(mlir::ValueRange tileRows, Index k, mlir::ValueRange tile);

private:
  mlir::Value hasTiny(mlir::Value halves, Index count);

  Emitter &e;
  IndexBuilder &b;
  skc::LoopOp rows, terms;
  mlir::Value left;
  /// The lanes of one instruction.
  int64_t lanes;
  mlir::Value packedLeft, packedRight;
  Interval block, panel;
  /// The distance between two packed rows, and whether any is out of range.
  mlir::Value pitch, leftIsTiny;
};

} // namespace skerry::emit
