#pragma once

// Operations on whole buffers: dense tensors, or the values of sparse ones.
// Each returns its operand if there is nothing to do.

#include "skerry/dialect/primitive/Ops.h"
#include "skerry/passes/split/KernelBuilder.h"

namespace skerry::split {

using skc::getExtents;

/// The indices into the smaller tensor of an axis map, and its shape.
Values applyMap(KernelBuilder &b, llvm::ArrayRef<int64_t> map, Indices at);
Values mapShape(KernelBuilder &b, llvm::ArrayRef<int64_t> map, Indices shape);
/// The row-major position of `at`.
Index linearize(KernelBuilder &b, Indices at, mlir::ValueRange extents);
Values delinearize(KernelBuilder &b, mlir::Value position, Indices extents);

mlir::Value fillBuffer(KernelBuilder &b, mlir::Type element,
                       mlir::ValueRange extents, Scalar number);
mlir::Value copyBuffer(KernelBuilder &b, mlir::Value x);
mlir::Value castBuffer(KernelBuilder &b, mlir::Value x, mlir::Type element);
mlir::Value spreadBuffer(KernelBuilder &b, mlir::Value x,
                         llvm::ArrayRef<int64_t> map, mlir::ValueRange extents);
mlir::Value transposeBuffer(KernelBuilder &b, mlir::Value x,
                            llvm::ArrayRef<int64_t> perm);
/// The caller has checked that the counts agree.
mlir::Value reshapeBuffer(KernelBuilder &b, mlir::Value x,
                          mlir::ValueRange extents);
/// Likewise, but never a copy: for a buffer that could not fuse anyway.
mlir::Value viewBuffer(KernelBuilder &b, mlir::Value x,
                       mlir::ValueRange extents);

/// `x[positions[i], ...]` for each i below `count`. Null positions are the
/// identity.
mlir::Value gatherRows(KernelBuilder &b, mlir::Value x, mlir::Value positions,
                       mlir::Value count);
/// `rows` of `border`, with row i of x at `targets[i]`, which ascend.
mlir::Value scatterRows(KernelBuilder &b, mlir::Value x, mlir::Value targets,
                        mlir::Value rows, Scalar border = 0);
/// `base`, taken as `rows`, after the `count` rows of `updates` have gone to
/// their targets. A null `base` holds what `combiner` starts from.
mlir::Value combineRows(KernelBuilder &b, mlir::Value base, mlir::Value updates,
                        mlir::Value targets, mlir::Value count,
                        mlir::Value rows, mlir::Value width,
                        std::optional<skc::Combiner> combiner,
                        bool ascending = false);

/// x combined along the axes that the result's axis map leaves out. `element`
/// is x's own element type, or the one that that is computed in.
mlir::Value reduceBuffer(KernelBuilder &b, mlir::Value x,
                         llvm::ArrayRef<int64_t> map, skc::Combiner combiner,
                         mlir::Type element);
/// Likewise for each of `count` segments of rows.
mlir::Value reduceSegments(KernelBuilder &b, mlir::Value x, mlir::Value offsets,
                           mlir::Value count, skc::Combiner combiner,
                           mlir::Type element);

} // namespace skerry::split
