#pragma once

// Internal. The `skp` dialect, which every tensor op is decomposed into.

#include "skerry/dialect/internal/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace skerry {

/// For each axis of a smaller tensor, the axis of a larger one that it runs
/// along, or `unitAxis`.
using AxisMap = llvm::SmallVector<int64_t>;
/// Stands in an AxisMap for an axis whose extent is 1.
constexpr int64_t unitAxis = -1;

inline AxisMap getIdentityMap(int64_t rank) {
  return llvm::to_vector(llvm::seq(rank));
}
bool isIdentityMap(llvm::ArrayRef<int64_t> map, int64_t rank);
/// How a tensor runs along a third, if it runs along a second by `inner` and
/// that along the third by `outer`.
AxisMap composeMaps(llvm::ArrayRef<int64_t> inner,
                    llvm::ArrayRef<int64_t> outer);
/// The axis that has a label, or that of each of the `wanted`.
int64_t locate(llvm::ArrayRef<int64_t> labels, int64_t label);
AxisMap locate(llvm::ArrayRef<int64_t> labels, llvm::ArrayRef<int64_t> wanted);
/// Those of `labels` that `others` has, or with `has` false lacks.
AxisMap filter(llvm::ArrayRef<int64_t> labels, llvm::ArrayRef<int64_t> others,
               bool has = true);

} // namespace skerry

namespace skerry::skp {

/// Where an extent comes from.
struct ExtentSource {
  /// An `i64` or a tensor; or null, for an extent of 1.
  mlir::Value value = {};
  /// Of the tensor. None stands for its number of entries.
  std::optional<int64_t> axis = {};
};

/// Whether a primitive can take the type.
bool isTensor(mlir::Type type);

} // namespace skerry::skp

#include "skerry/dialect/primitive/Dialect.h.inc"
#include "skerry/dialect/primitive/Interfaces.h.inc"

#define GET_OP_CLASSES
#include "skerry/dialect/primitive/Ops.h.inc"

namespace skerry::skp {

/// The type that states no extent.
mlir::RankedTensorType getDynamicType(int64_t rank, mlir::Type element,
                                      mlir::Attribute encoding = {});
mlir::RankedTensorType getDynamicType(mlir::Type tensor);

/// Whether lowering takes it as a number, and whether it takes `op` on numbers.
bool isNumber(mlir::Type type);
bool isArithmetic(mlir::Operation *op);
/// Whether `op` has a scalar formula, and operands that need no lining up.
bool isElementwisePrimitive(mlir::Operation *op);
/// Whether the function has been taken apart into kernels, or was written so.
bool isSplit(mlir::func::FuncOp function);
/// Checks that the function holds nothing but primitives, checks, arithmetic on
/// numbers and structured control flow, which is all that lowering knows.
mlir::LogicalResult verifyOnlyPrimitives(mlir::func::FuncOp function);

/// Checks that a loop or a branch has the types and the blocks that it needs.
mlir::LogicalResult verifyCarried(mlir::Operation *op);

/// One step nearer to where an extent comes from, if there is one.
std::optional<ExtentSource> traceExtent(ExtentSource extent);
/// All those steps.
ExtentSource traceExtentFully(ExtentSource extent);
/// The oldest tensor that is known to have the shape, the encoding and the
/// pattern of `sparse`.
mlir::Value getPatternSource(mlir::Value sparse);

/// How the operand of a gather or a scatter runs along what is gathered or
/// scattered. The indexed `axes` run along none, as if they were unit axes.
AxisMap getBlockMap(int64_t rank, llvm::ArrayRef<int64_t> axes,
                    int64_t indexRank);
/// The number in every cell of `tensor`, if it is a constant or its broadcast.
std::optional<Scalar> getSplat(mlir::Value tensor);

} // namespace skerry::skp
