#pragma once

// Keeps what the untaken branch of a select computed out of the gradients.
//
// There a gradient is 0, but the slope that it meets next may be infinite or
// NaN. So it travels with a mask of its live cells, which are those that some
// result was computed from, and is set to 0 again in the others. A 0 in a live
// cell is an ordinary number, and times infinity still gives NaN.

#include "skerry/dialect/rules/Expr.h"

namespace skerry {

struct Gradient {
  /// Null for zeros.
  mlir::Value value = {};
  /// An `i1` for each of its values, or null if all are live.
  mlir::Value live = {};
};

using Gradients = llvm::SmallVector<Gradient>;

/// Emits masks wherever they could be needed. Those that are not are unused,
/// and go like any other op.
class Masks {
public:
  Masks(CheckBuilder &b, const llvm::DenseSet<mlir::Value> &active)
      : b(b), active(active) {}

  /// The gradients of the operands, from the op's grad maker.
  Gradients pullBack(GradMakerOpInterface op, const Gradients &incoming);
  /// The mask of a sum of gradients.
  mlir::Value unite(mlir::Value first, mlir::Value second);

private:
  /// The cells of `whole` in which a condition is `holds`.
  struct Branch {
    mlir::Value whole, condition;
    bool holds = false;
  };

  Gradients pullBackSelect(SelectOp op, Gradient g);
  Gradients pullBackElementwise(mlir::Operation *op, Gradient g);
  Gradients pullBackAny(mlir::Operation *op, const Gradients &incoming);
  mlir::Value getBranch(SelectOp op, mlir::Value whole, bool holds);
  /// The mask of an operand of an elementwise op.
  mlir::Value narrow(mlir::Value live, mlir::Value operand);
  /// What `op` would give its operands, if it had `operands` instead.
  Values makeGrad(mlir::Operation *op, mlir::ValueRange operands,
                  llvm::ArrayRef<mlir::Value> incoming);

  CheckBuilder &b;
  const llvm::DenseSet<mlir::Value> &active;
  llvm::DenseMap<mlir::Value, Branch> branches;
};

} // namespace skerry
