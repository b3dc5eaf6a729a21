#pragma once

#include "skerry/passes/Kernels.h"

namespace skerry {

/// An axis along which each iteration of a loop accesses a part of its own: one
/// index, or, if there are offsets, one segment.
using OwnedAxis = std::pair<unsigned, mlir::Value>;

/// Those axes for a load or a store in `loop`. If `rows` are given, the loop is
/// taken as if it had been split by those offsets.
inline llvm::SmallVector<OwnedAxis, 2>
getOwnedAxes(mlir::Operation *access, skc::LoopOp loop, mlir::Value rows = {}) {
  llvm::SmallVector<OwnedAxis, 2> axes;
  for (auto [axis, operand] : llvm::enumerate(getIndices(access))) {
    auto index = dyn_cast<mlir::BlockArgument>(operand.get());
    if (index == loop.getIndex())
      axes.emplace_back(axis, rows);
    auto inner = index ? dyn_cast<skc::LoopOp>(index.getOwner()->getParentOp())
                       : nullptr;
    if (inner && !rows && inner.getRow() == loop.getIndex())
      axes.emplace_back(axis, inner.getOffsets());
  }
  return axes;
}

} // namespace skerry
