#pragma once

// How values and accesses change from one iteration of a loop to the next, and
// so from lane to lane if it is run on vectors.

#include "skerry/dialect/internal/Ops.h"

namespace skerry {

/// How one value changes.
struct Variation {
  enum Kind {
    /// Not at all.
    Uniform,
    /// By the same step each time.
    Linear,
    /// By 1, but for a return to 0 now and then.
    Periodic,
    /// In any way.
    Irregular
  };
  bool operator==(const Variation &) const = default;

  Kind kind = Uniform;
  /// The step of a linear value, if that is a constant.
  std::optional<int64_t> step = std::nullopt;
};

/// How the place of a load or a store changes, from cheapest to dearest.
enum class Stride {
  None,
  /// To a neighbour, nearly always.
  Unit,
  /// Along the last axis only.
  WithinRow,
  AcrossRows
};

class LaneAnalysis {
public:
  /// Takes one walk of `loop`.
  explicit LaneAnalysis(skc::LoopOp loop);

  /// That of the results of an op without regions, given those of its operands.
  static Variation infer(mlir::Operation *op,
                         llvm::ArrayRef<Variation> operands);

  Variation get(mlir::Value value) const { return variations.lookup(value); }
  bool varies(mlir::Value value) const { return variations.contains(value); }
  /// Whether that holds from one vector to the next too. A load from one place
  /// is uniform under any guards, but is unspecified where they fail in all
  /// lanes.
  bool isSteady(mlir::Value value) const { return !unsteady.contains(value); }
  Stride getStride(mlir::Operation *access) const;
  /// Whether all lanes can step through the loops inside together: those have
  /// the same bounds in each, and none needs scratch of its own.
  bool canStepTogether() const { return together; }

private:
  void visit(mlir::Block &block);
  void set(mlir::ValueRange values, Variation variation);

  /// Of the values that are not uniform.
  llvm::DenseMap<mlir::Value, Variation> variations;
  llvm::DenseSet<mlir::Value> unsteady;
  bool together = true;
};

} // namespace skerry
