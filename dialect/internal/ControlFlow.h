#pragma once

// Internal. Loops and branches: making them, and how values pass through them.

#include "skerry/dialect/internal/CheckBuilder.h"

namespace skerry::skc {

/// Whether `op` is a `repeat`, an `scf.if` or an `scf.execute_region`.
bool isControlFlow(mlir::Operation *op);
/// Whether `op` is one of those, or ends one of their blocks.
bool isControlOrEnd(mlir::Operation *op);

/// The block arguments and results that a use hands its value to, or for a
/// sequence the elements. None if it is no such use.
Values getReceivers(mlir::OpOperand &use);
/// The inverse.
llvm::SmallVector<mlir::OpOperand *> getSenders(mlir::Value value);

inline bool isTape(mlir::Value x) { return isa<TapeType>(x.getType()); }

/// The type of what a tape, a tensor or a buffer has for each trip.
mlir::Type getTripType(mlir::Type sequence);

/// What a `repeat` is given.
struct Repetition {
  static Repetition of(RepeatOp op) {
    return {op.getCount(), op.getInits(), op.getInputs(), op.getConditional(),
            op.getReversed()};
  }

  /// Null for no bound.
  mlir::Value count;
  Values inits, inputs = {};
  bool conditional = false, reversed = false;
};

/// Its body's arguments.
struct Trip {
  /// Without the last carried values, which a copy of a loop may have `added`.
  Values getArguments(size_t added = 0) const {
    return join(join(mlir::Value(index), carried.drop_back(added)), elements);
  }

  Index index;
  mlir::ValueRange carried, elements;
};

/// What its body gives.
struct Next {
  /// For a copy of `op`, whose body gives `values`.
  static Next of(RepeatOp op, mlir::ValueRange values);

  void addOutput(mlir::Value element, bool onTape) {
    outputs.emplace_back(element, onTape);
  }

  Values carried;
  llvm::SmallVector<std::pair<mlir::Value, bool>> outputs = {};
};

/// A carried tensor may come back under a type that is more or less static.
RepeatOp repeat(CheckBuilder &b, const Repetition &loop,
                llvm::function_ref<Next(Trip)> body);

/// An `scf.if`, or without a condition an `scf.execute_region`, while its
/// result types are not known yet.
class Branch {
public:
  Branch(CheckBuilder &b, mlir::Value condition);
  ~Branch() { draft->erase(); }

  /// Has the builder emit at the end of a region, while the result lives.
  [[nodiscard]] mlir::OpBuilder::InsertionGuard enter(size_t region);
  /// Each region yields its own of the `results`, in the first one's types.
  Values finish(llvm::ArrayRef<Values> results);

private:
  CheckBuilder &b;
  mlir::Value condition;
  mlir::Operation *draft;
};

/// Likewise, if `fill` can emit all of a region, given its number.
Values branch(CheckBuilder &b, mlir::Value condition,
              llvm::function_ref<Values(size_t)> fill);
/// The condition of a branch, if it has one.
mlir::Value getCondition(mlir::Operation *branch);

/// Copies the ops of `block` but for its terminator, and gives what that has.
Values cloneBody(mlir::OpBuilder &b, mlir::Block &block,
                 mlir::ValueRange arguments, mlir::IRMapping &copies);

} // namespace skerry::skc
