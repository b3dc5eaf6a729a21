#pragma once

// Questions about supported tensor and element types. Internal.

#include "skerry/ir/Formats.h"
#include "skerry/runtime/Runtime.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace skerry {

/// On a dense argument of an entry function, it lets a call write over that.
inline constexpr llvm::StringLiteral donatedAttrName = "skerry.donated";

/// A tensor's encoding, taken apart.
struct Format {
  SkerryFormat kind = SKERRY_DENSE;
  /// Null when dense.
  mlir::Type index;
  int64_t denseDims = 0;

  static Format of(mlir::Attribute encoding);
  static Format of(mlir::Type tensor);
  /// The format that can hold any pattern.
  static Format plainCoo(mlir::Builder &b) {
    return {SKERRY_COO, b.getI64Type()};
  }
  /// That of a batch of such tensors, whose members lie along a dense axis.
  Format batched() const {
    return kind == SKERRY_DENSE ? *this
                                : Format{SKERRY_COO, index, denseDims + 1};
  }
  /// Null when dense.
  mlir::Attribute getEncoding() const;
  bool operator==(const Format &) const = default;
};

inline mlir::RankedTensorType getTensorType(mlir::Value value) {
  return mlir::cast<mlir::RankedTensorType>(value.getType());
}

inline bool isHalf(mlir::Type element) {
  return element.isF16() || element.isBF16();
}

/// Whether the elements are floating-point or complex, and so have gradients.
bool isInexact(mlir::Type type);
/// The type of a complex number's parts; any other type is its own.
mlir::Type getRealType(mlir::Type element);
/// The type that arithmetic on `element` is done in: f32 for the half types.
mlir::Type getComputeType(mlir::Type element);

/// That of a sparse product of `factors` that has `rank` axes: as far as it
/// can, the first sparse one's, with the widest of their index types.
Format getProductFormat(mlir::ValueRange factors, int64_t rank);

/// Whether two types can differ only in how static their extents are.
bool areCompatible(mlir::Type a, mlir::Type b);

/// `value`, if it can stand for the result of `op`. How static a type is
/// decides what broadcasts and what is checked, so the two must be equal.
inline mlir::OpFoldResult ifSameType(mlir::Operation *op, mlir::Value value) {
  return value.getType() == op->getResult(0).getType() ? value : mlir::Value();
}

std::optional<SkerryElement> getRuntimeElement(mlir::Type element);
SkerryType getRuntimeType(mlir::RankedTensorType type);

/// Counts negative axes from the end. The axes have been verified.
llvm::SmallVector<int64_t> normalizeAxes(llvm::ArrayRef<int64_t> axes,
                                         int64_t rank);
/// For each axis, whether a sum over `axes` reduces it. None stands for all.
llvm::SmallVector<bool> getReducedAxes(llvm::ArrayRef<int64_t> axes,
                                       int64_t rank);

} // namespace skerry
