#pragma once

// What each op of a block must wait for, and an order that keeps little alive.

#include "skerry/passes/Kernels.h"

namespace skerry {

/// Whether `op` is a check, or a loop or a branch that holds one.
bool isCheck(mlir::Operation *op);

/// Moves to the top of `block` the ops that allocate nothing and wait for
/// nothing that does: most extents, and their checks. Returns the first other.
mlir::Operation *hoistShapeOps(mlir::Block &block);

/// An op waits for its operands, for the writers of the buffers among them, and
/// for every check before it, which may be what makes it safe. Reordering puts
/// other checks before it, so this remembers the ones that count.
class Dependences {
public:
  explicit Dependences(mlir::Block &block);

  /// The last check that `op` waits for, or null.
  mlir::Operation *getCheck(mlir::Operation *op) const;
  /// `into` has taken over the code of `from`.
  void merge(mlir::Operation *into, mlir::Operation *from);

  /// Puts the block's ops in an order that these allow. Each runs when it is
  /// first needed, or as soon as it can if it frees as much as it allocates.
  void sort();

private:
  mlir::Block &block;
  llvm::SmallVector<mlir::Operation *> checks = {nullptr};
  /// Positions in `checks`.
  llvm::DenseMap<mlir::Operation *, size_t> lastCheck;
};

} // namespace skerry
