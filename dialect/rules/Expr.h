#pragma once

// The language of the rules: tensors that emit ops when computed with.

#include "skerry/dialect/Ops.h"
#include "skerry/dialect/internal/CheckBuilder.h"
#include "skerry/dialect/primitive/Ops.h"

namespace skerry {

class Expr {
public:
  Expr(CheckBuilder &b, mlir::Value value) : b(&b), value(value) {}

  operator mlir::Value() const { return value; }
  explicit operator bool() const { return value != nullptr; }
  mlir::RankedTensorType getType() const { return getTensorType(value); }
  mlir::Type getElementType() const { return getType().getElementType(); }
  int64_t getRank() const { return getType().getRank(); }
  Format getFormat() const { return Format::of(getType()); }
  bool isSparse() const { return skerry::isSparse(getType()); }
  bool isComplex() const { return isa<mlir::ComplexType>(getElementType()); }
  CheckBuilder &getBuilder() const { return *b; }

  Index getExtent(int64_t axis) const;
  Values getShape() const;

  Expr wrap(mlir::Value other) const { return {*b, other}; }

  /// The op with this as its first operand, and an inferred type.
  template <typename OpT, typename... Args>
  Expr apply(Args &&...rest) const {
    return wrap(OpT::create(*b, value, std::forward<Args>(rest)...));
  }
  /// Likewise, with the attributes of `other`.
  template <typename OpT, typename... Args>
  Expr applyLike(mlir::Operation *other, Args... rest) const {
    return wrap(OpT::create(*b, llvm::ArrayRef<mlir::Value>{value, rest...},
                            other->getAttrs()));
  }

  /// `number` with rank 0 and this element type.
  Expr scalar(Scalar number) const;
  /// `number` wherever this stores a value.
  Expr fill(Scalar number) const { return apply<skc::FullLikeOp>(number); }
  /// This in the format of `like`, and on its pattern.
  Expr sampleAt(mlir::Value like) const { return apply<skc::SampleOp>(like); }
  /// This with another element type.
  Expr castTo(mlir::Type element) const;
  /// The same bits as another element type.
  Expr bitcastTo(mlir::Type element) const {
    return wrap(BitcastOp::create(*b, getType().clone(element), value));
  }
  /// This with exactly `type`, which has the same format.
  Expr fit(mlir::Type type) const;
  /// This in f32 if it has a half type, so that a formula rounds only once.
  Expr promote() const { return castTo(getComputeType(getElementType())); }

private:
  CheckBuilder *b;
  mlir::Value value;
};

inline Expr operator+(Expr x, Expr y) { return x.apply<AddOp>(mlir::Value(y)); }
inline Expr operator-(Expr x, Expr y) { return x.apply<SubOp>(mlir::Value(y)); }
inline Expr operator*(Expr x, Expr y) { return x.apply<MulOp>(mlir::Value(y)); }
inline Expr operator/(Expr x, Expr y) { return x.apply<DivOp>(mlir::Value(y)); }
inline Expr operator-(Expr x) { return x.apply<NegOp>(); }
inline Expr operator+(Expr x, Scalar y) { return x.apply<AddScalarOp>(y); }
inline Expr operator-(Scalar x, Expr y) { return -y + x; }
Expr operator*(Scalar x, Expr y);

inline Expr square(Expr x) { return x.apply<SquareOp>(); }
inline Expr conj(Expr x) { return x.isComplex() ? x.apply<ConjOp>() : x; }
inline Expr compare(Expr x, llvm::StringRef predicate, Expr y) {
  return x.apply<CompareOp>(mlir::Value(y), predicate);
}
inline Expr isZero(Expr x) { return compare(x, "eq", x.scalar(0)); }
inline Expr operator<(Expr x, Scalar y) {
  return compare(x, "lt", x.scalar(y));
}
inline Expr operator>(Expr x, Scalar y) {
  return compare(x, "gt", x.scalar(y));
}
inline Expr select(Expr condition, mlir::Value x, mlir::Value y) {
  return condition.apply<SelectOp>(x, y);
}
/// x where the condition holds, and exactly 0 elsewhere.
Expr where(Expr condition, Expr x);

/// Applies a formula for dense tensors to the stored values of x, and to those
/// of y in the same places.
Expr onValues(Expr x, Expr y, llvm::function_ref<Expr(Expr, Expr)> formula);

/// x as it would be stored. Fusion otherwise keeps a half value in f32.
Expr roundToStored(Expr x);

/// Undoes a broadcast: g summed to the shape of x, in its format.
Expr sumTo(Expr g, Expr x);

} // namespace skerry
