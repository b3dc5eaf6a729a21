#pragma once

// The reverse sweep over one block. It knows ops only through their interfaces.

#include "skerry/passes/differentiate/Activity.h"
#include "skerry/passes/differentiate/Masks.h"

namespace skerry {

class Sweep {
public:
  /// For the ops before the place where `b` emits. The `sources` may be defined
  /// outside of their block.
  Sweep(CheckBuilder &b, mlir::ValueRange sources);
  ~Sweep();

  CheckBuilder &getBuilder() const { return b; }
  const ValueSet &getActive() const { return active; }

  /// Adds a gradient that is read by coordinate.
  void seed(mlir::Value value, Gradient gradient);
  /// Adds one that is on the value's pattern.
  void accumulate(mlir::Value value, Gradient gradient);
  /// A tape's gradient is a tape, so only a loop can add to it.
  void set(mlir::Value tape, Gradient gradient) { gradients[tape] = gradient; }
  Gradient get(mlir::Value value) const { return gradients.lookup(value); }

  mlir::LogicalResult run();
  /// Has `with` stand for the results of `op`, which stays until the end.
  void replace(mlir::Operation *op, mlir::ValueRange with);

private:
  mlir::LogicalResult propagate(mlir::Operation *op);

  CheckBuilder &b;
  llvm::SmallVector<mlir::Operation *> ops, replaced;
  ValueSet active;
  Masks masks;
  /// A value that is not here has a gradient of zeros.
  llvm::DenseMap<mlir::Value, Gradient> gradients;
};

// BackwardRegions.cpp
mlir::LogicalResult pullBackLoop(Sweep &sweep, skc::RepeatOp op);
/// For an `scf.if` or an `scf.execute_region`.
mlir::LogicalResult pullBackBranch(Sweep &sweep, mlir::Operation *op);

/// The error for an op on a number that a gradient would have to pass.
mlir::LogicalResult refuseNumber(mlir::Operation *op);

} // namespace skerry
