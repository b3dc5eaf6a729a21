#pragma once

// Operations on whole buffers: dense tensors, or the values of sparse ones.
// Each returns its operand if there is nothing to do.

#include "skerry/passes/split/CoreBuilder.h"

namespace skerry::split {

using skc::getExtents;

/// For each axis of a source, the axis of a result that it runs along.
using AxisMap = llvm::SmallVector<int64_t>;
/// Stands in an AxisMap for an axis whose extent is 1.
constexpr int64_t stretched = -1;

/// How `type` broadcasts to `rank` axes.
AxisMap getBroadcastMap(mlir::RankedTensorType type, int64_t rank);
/// The shape that `shapes`, which are of `types`, broadcast to.
Values broadcastShapes(CoreBuilder &b, mlir::TypeRange types,
                       llvm::ArrayRef<Values> shapes);
Values applyMap(CoreBuilder &b, const AxisMap &map, Indices at);
/// The row-major position of `at`.
Index linearize(CoreBuilder &b, Indices at, mlir::ValueRange extents);

mlir::Value fillBuffer(CoreBuilder &b, mlir::Type element,
                       mlir::ValueRange extents, Scalar number);
mlir::Value copyBuffer(CoreBuilder &b, mlir::Value x);
mlir::Value castBuffer(CoreBuilder &b, mlir::Value x, mlir::Type element);
mlir::Value spreadBuffer(CoreBuilder &b, mlir::Value x, const AxisMap &map,
                         mlir::ValueRange extents);
mlir::Value transposeBuffer(CoreBuilder &b, mlir::Value x,
                            llvm::ArrayRef<int64_t> perm);
/// The caller has checked that the counts agree.
mlir::Value reshapeBuffer(CoreBuilder &b, mlir::Value x,
                          mlir::ValueRange extents);
/// Likewise, but never a copy: for a buffer that could not fuse anyway.
mlir::Value viewBuffer(CoreBuilder &b, mlir::Value x, mlir::ValueRange extents);
/// The window of `extents` at `starts`.
mlir::Value sliceBuffer(CoreBuilder &b, mlir::Value x, Indices starts,
                        Indices extents);
/// The inverse: x at `starts`, in a buffer of `border`.
mlir::Value embedBuffer(CoreBuilder &b, mlir::Value x, Indices starts,
                        Indices extents, Scalar border);

/// `x[positions[i], ...]` for each i below `count`. Null positions are the
/// identity.
mlir::Value gatherRows(CoreBuilder &b, mlir::Value x, mlir::Value positions,
                       mlir::Value count);
/// `rows` of zeros, with row i of x at `targets[i]`, which ascend.
mlir::Value scatterRows(CoreBuilder &b, mlir::Value x, mlir::Value targets,
                        mlir::Value rows);

/// The sum over the `reduced` axes, which are dropped. `element` is x's own
/// element type, or the one that that is computed in.
mlir::Value sumBuffer(CoreBuilder &b, mlir::Value x,
                      llvm::ArrayRef<bool> reduced, mlir::Type element);
/// The sum of each of `count` segments of rows.
mlir::Value sumSegments(CoreBuilder &b, mlir::Value x, mlir::Value offsets,
                        mlir::Value count, mlir::Type element);

} // namespace skerry::split
