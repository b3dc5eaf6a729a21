#include "skerry/ir/Real.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace skerry {
namespace {

/// The scalar or vector type that is shaped like `term` and holds `element`.
Type shapedLike(Term term, Type element) {
  auto vector = dyn_cast<VectorType>(term.getType());
  return vector ? vector.clone(element) : element;
}

unsigned widthOf(Term term) {
  return getElementTypeOrSelf(term.getType()).getIntOrFloatBitWidth();
}

Type floatTypeLike(Bits n) {
  Builder &b = n.getBuilder();
  return shapedLike(n, widthOf(n) == 32 ? b.getF32Type() : b.getF64Type());
}

Value splat(Term like, TypedAttr element) {
  if (auto vector = dyn_cast<VectorType>(like.getType()))
    element = DenseElementsAttr::get(vector, element);
  return arith::ConstantOp::create(like.getBuilder(), element);
}

/// The first operand that is not a number.
template <typename Operand, typename... Rest>
auto firstTerm(Operand first, Rest... rest) {
  if constexpr (sizeof...(rest) > 0) {
    if (!first.getTerm())
      return firstTerm(rest...);
  }
  return first.getTerm().value();
}

template <typename Op, typename T>
T unary(T x) {
  return {x.getBuilder(), Op::create(x.getBuilder(), Value(x))};
}

template <typename Op, typename T, typename Number>
T binary(TermOr<T, Number> x, TermOr<T, Number> y) {
  T like = firstTerm(x, y);
  Value left = x.like(like), right = y.like(like);
  return {like.getBuilder(), Op::create(like.getBuilder(), left, right)};
}

template <typename Op, typename Predicate, typename Operand>
Condition compare(Predicate predicate, Operand x, Operand y) {
  auto like = firstTerm(x, y);
  ImplicitLocOpBuilder &b = like.getBuilder();
  Value left = x.like(like), right = y.like(like);
  return {b, Op::create(b, predicate, left, right)};
}

template <typename T, typename Number>
T choose(Condition p, TermOr<T, Number> x, TermOr<T, Number> y) {
  T like = firstTerm(x, y);
  ImplicitLocOpBuilder &b = like.getBuilder();
  Value left = x.like(like), right = y.like(like);
  return {b, arith::SelectOp::create(b, Value(p), left, right)};
}

Real fused(RealOperand x, RealOperand y, RealOperand z,
           arith::FastMathFlags flags) {
  Real like = firstTerm(x, y, z);
  ImplicitLocOpBuilder &b = like.getBuilder();
  Value left = x.like(like), right = y.like(like), addend = z.like(like);
  return {b, math::FmaOp::create(b, left, right, addend, flags)};
}

template <typename Op, typename T>
T convert(Term x, Type type) {
  return {x.getBuilder(), Op::create(x.getBuilder(), type, Value(x))};
}

} // namespace

Real Real::constant(double number) const {
  return {getBuilder(), splat(*this, FloatAttr::get(getElementType(), number))};
}

FloatType Real::getElementType() const {
  return cast<FloatType>(getElementTypeOrSelf(getType()));
}

Real Real::to(Type element) const {
  if (element == getElementType())
    return *this;
  Type type = shapedLike(*this, element);
  return element.getIntOrFloatBitWidth() > widthOf(*this)
             ? convert<arith::ExtFOp, Real>(*this, type)
             : convert<arith::TruncFOp, Real>(*this, type);
}

Bits Bits::constant(int64_t number) const {
  APInt bits = APInt(64, number).trunc(widthOf(*this));
  Type element = getElementTypeOrSelf(getType());
  return {getBuilder(), splat(*this, IntegerAttr::get(element, bits))};
}

Bits Bits::to(unsigned width) const {
  if (width == widthOf(*this))
    return *this;
  Type type = shapedLike(*this, getBuilder().getIntegerType(width));
  return width > widthOf(*this) ? convert<arith::ExtUIOp, Bits>(*this, type)
                                : convert<arith::TruncIOp, Bits>(*this, type);
}

Condition operator!(Condition p) {
  ImplicitLocOpBuilder &b = p.getBuilder();
  return {b, arith::XOrIOp::create(b, p, splat(p, b.getBoolAttr(true)))};
}
Condition operator&(Condition p, Condition q) {
  return {p.getBuilder(), arith::AndIOp::create(p.getBuilder(), p, q)};
}
Condition operator|(Condition p, Condition q) {
  return {p.getBuilder(), arith::OrIOp::create(p.getBuilder(), p, q)};
}

Real operator-(Real x) { return unary<arith::NegFOp>(x); }
Real operator+(RealOperand x, RealOperand y) {
  return binary<arith::AddFOp>(x, y);
}
Real operator-(RealOperand x, RealOperand y) {
  return binary<arith::SubFOp>(x, y);
}
Real operator*(RealOperand x, RealOperand y) {
  return binary<arith::MulFOp>(x, y);
}
Real operator/(RealOperand x, RealOperand y) {
  return binary<arith::DivFOp>(x, y);
}

Condition operator==(RealOperand x, RealOperand y) {
  return compare<arith::CmpFOp>(CmpFPredicate::OEQ, x, y);
}
Condition operator!=(RealOperand x, RealOperand y) {
  return compare<arith::CmpFOp>(CmpFPredicate::UNE, x, y);
}
Condition operator<(RealOperand x, RealOperand y) {
  return compare<arith::CmpFOp>(CmpFPredicate::OLT, x, y);
}
Condition operator<=(RealOperand x, RealOperand y) {
  return compare<arith::CmpFOp>(CmpFPredicate::OLE, x, y);
}
Condition operator>(RealOperand x, RealOperand y) {
  return compare<arith::CmpFOp>(CmpFPredicate::OGT, x, y);
}
Condition operator>=(RealOperand x, RealOperand y) {
  return compare<arith::CmpFOp>(CmpFPredicate::OGE, x, y);
}
Condition isNan(Real x) { return x != x; }
Condition isInf(Real x) { return abs(x) == INFINITY; }

Real select(Condition p, RealOperand x, RealOperand y) {
  return choose(p, x, y);
}
Real min(RealOperand x, RealOperand y) { return select(x < y, x, y); }
Real max(RealOperand x, RealOperand y) { return select(x > y, x, y); }
Real clamp(Real x, double low, double high) { return min(high, max(low, x)); }

Real fma(RealOperand x, RealOperand y, RealOperand z) {
  return fused(x, y, z, arith::FastMathFlags::none);
}
Real mulAdd(RealOperand x, RealOperand y, RealOperand z) {
  return fused(x, y, z, arith::FastMathFlags::contract);
}
Real polynomial(Real x, ArrayRef<double> c) {
  Real sum = x.constant(c.back());
  for (double coefficient : llvm::reverse(c.drop_back()))
    sum = mulAdd(sum, x, coefficient);
  return sum;
}

Real abs(Real x) { return unary<math::AbsFOp>(x); }
Real copySign(RealOperand magnitude, RealOperand sign) {
  return binary<math::CopySignOp>(magnitude, sign);
}
Real sqrt(Real x) { return unary<math::SqrtOp>(x); }
Real pow(RealOperand x, RealOperand y) { return binary<math::PowFOp>(x, y); }
Real exp(Real x) { return unary<math::ExpOp>(x); }
Real expm1(Real x) { return unary<math::ExpM1Op>(x); }
Real log(Real x) { return unary<math::LogOp>(x); }
Real log1p(Real x) { return unary<math::Log1pOp>(x); }
Real sin(Real x) { return unary<math::SinOp>(x); }
Real cos(Real x) { return unary<math::CosOp>(x); }
Real tan(Real x) { return unary<math::TanOp>(x); }
Real asin(Real x) { return unary<math::AsinOp>(x); }
Real atan(Real x) { return unary<math::AtanOp>(x); }
Real atan2(RealOperand y, RealOperand x) { return binary<math::Atan2Op>(y, x); }
Real sinh(Real x) { return unary<math::SinhOp>(x); }
Real cosh(Real x) { return unary<math::CoshOp>(x); }
Real tanh(Real x) { return unary<math::TanhOp>(x); }
Real asinh(Real x) { return unary<math::AsinhOp>(x); }
Real atanh(Real x) { return unary<math::AtanhOp>(x); }
Real erf(Real x) { return unary<math::ErfOp>(x); }

Bits toBits(Real x) {
  Type type = shapedLike(x, x.getBuilder().getIntegerType(widthOf(x)));
  return convert<arith::BitcastOp, Bits>(x, type);
}
Real fromBits(Bits n) {
  return convert<arith::BitcastOp, Real>(n, floatTypeLike(n));
}
Real toReal(Bits n) {
  return convert<arith::SIToFPOp, Real>(n, floatTypeLike(n));
}

Bits operator+(BitsOperand m, BitsOperand n) {
  return binary<arith::AddIOp>(m, n);
}
Bits operator-(BitsOperand m, BitsOperand n) {
  return binary<arith::SubIOp>(m, n);
}
Bits operator&(BitsOperand m, BitsOperand n) {
  return binary<arith::AndIOp>(m, n);
}
Bits operator|(BitsOperand m, BitsOperand n) {
  return binary<arith::OrIOp>(m, n);
}
Bits operator^(BitsOperand m, BitsOperand n) {
  return binary<arith::XOrIOp>(m, n);
}
Bits operator<<(Bits n, int count) {
  return binary<arith::ShLIOp, Bits, int64_t>(n, count);
}
Bits operator>>(Bits n, int count) {
  return binary<arith::ShRSIOp, Bits, int64_t>(n, count);
}
Condition operator<(BitsOperand m, BitsOperand n) {
  return compare<arith::CmpIOp>(CmpIPredicate::slt, m, n);
}
Condition operator>(BitsOperand m, BitsOperand n) {
  return compare<arith::CmpIOp>(CmpIPredicate::sgt, m, n);
}
Bits selectBits(Condition p, BitsOperand m, BitsOperand n) {
  return choose(p, m, n);
}

} // namespace skerry
