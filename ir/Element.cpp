#include "skerry/ir/Element.h"

#include "skerry/ir/ComplexMath.h"
#include "skerry/ir/Real.h"
#include "skerry/ir/TensorTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace skerry;

static bool isComplex(const Element &x) {
  return isa<ComplexType>(x.getType());
}
static bool isInteger(const Element &x) {
  return isa<IntegerType>(x.getType());
}
static bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

static Value getValue(const Element &x) { return x.getParts().front(); }
static Real asReal(const Element &x) { return {x.getBuilder(), getValue(x)}; }
static ComplexValue asComplex(const Element &z) {
  return {z.getParts()[0], z.getParts()[1]};
}

/// An element of x's type that holds `value`.
static Element rewrap(const Element &x, Value value) {
  return {x.getBuilder(), x.getType(), value};
}
static Element rewrap(const Element &x, ComplexValue value) {
  return {x.getBuilder(), x.getType(), {value.re, value.im}};
}

template <typename OpT, typename... Rest>
static Element apply(const Element &x, const Rest &...rest) {
  return rewrap(x, OpT::create(x.getBuilder(), getValue(x), getValue(rest)...));
}

Element::Element(ImplicitLocOpBuilder &b, Type type, ValueRange parts)
    : b(&b), type(getComputeType(type)), parts(parts) {}

SmallVector<Type, 2> Element::getPartTypes(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return {IntegerType::get(type.getContext(), integer.getWidth())};
  return SmallVector<Type, 2>(isa<ComplexType>(type) ? 2 : 1,
                              getComputeType(getRealType(type)));
}

Element Element::constant(ImplicitLocOpBuilder &b, Type type, Scalar number) {
  if (isa<ComplexType>(type))
    return makeComplex(constant(b, getRealType(type), number),
                       constant(b, getRealType(type), 0));
  Type part = getPartTypes(type).front();
  TypedAttr attr;
  if (auto real = dyn_cast<FloatType>(type))
    attr = b.getFloatAttr(part, number.round(real).convertToDouble());
  else
    attr = b.getIntegerAttr(part, APInt(64, number.toInteger(), true)
                                      .trunc(part.getIntOrFloatBitWidth()));
  return {b, type, arith::ConstantOp::create(b, attr).getResult()};
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

/// Truncates toward zero and saturates; NaN gives 0.
static Element floatToInteger(const Element &x, IntegerType target) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  unsigned width = target.getWidth();
  int64_t least = target.isUnsigned() ? 0 : llvm::minIntN(width);
  auto most = static_cast<int64_t>(target.isUnsigned() ? llvm::maxUIntN(width)
                                                       : llvm::maxIntN(width));
  // Both bounds are exact, unlike `most` itself.
  Real value = asReal(x);
  Condition high =
      value >= std::ldexp(1.0, static_cast<int>(width) - !target.isUnsigned());
  Real inside = select(isNan(value) | high, 0, max(least, value));

  Type part = Element::getPartTypes(target).front();
  Value whole;
  if (width >= 32 && target.isUnsigned())
    whole = arith::FPToUIOp::create(b, part, inside);
  else
    whole = arith::FPToSIOp::create(b, b.getIntegerType(std::max(width, 32U)),
                                    inside);
  if (width < 32)
    whole = arith::TruncIOp::create(b, part, whole);
  return select(Element(b, b.getI1Type(), Value(high)),
                Element::constant(b, target, most), Element(b, target, whole));
}

static Element integerToInteger(const Element &x, IntegerType target) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  Type part = Element::getPartTypes(target).front();
  unsigned width = x.getType().getIntOrFloatBitWidth();
  Value value = getValue(x);
  if (target.getWidth() < width)
    value = arith::TruncIOp::create(b, part, value);
  else if (target.getWidth() > width && isUnsigned(x.getType()))
    value = arith::ExtUIOp::create(b, part, value);
  else if (target.getWidth() > width)
    value = arith::ExtSIOp::create(b, part, value);
  return {b, target, value};
}

static Element toFloat(const Element &x, FloatType target) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  Value value = getValue(x);
  if (isInteger(x)) {
    // By way of f32, a wide integer would be rounded twice.
    bool wide = isHalf(target) && x.getType().getIntOrFloatBitWidth() > 16;
    Type first = wide ? b.getF64Type() : getComputeType(target);
    if (target.isBF16() && x.getType().isInteger(64)) {
      // So would one beyond f64, unless its low bits are gathered into one.
      Bits n(b, value);
      Bits sticky = (n | ((n & 0x7ff) + 0x7ff)) & ~0x7ff;
      constexpr int64_t exact = int64_t(1) << 53;
      value =
          selectBits((n > exact) | (n < (isUnsigned(x.getType()) ? 0 : -exact)),
                     sticky, n);
    }
    if (isUnsigned(x.getType()))
      value = arith::UIToFPOp::create(b, first, value);
    else
      value = arith::SIToFPOp::create(b, first, value);
  }
  return {b, target,
          Value(Real(b, value).to(target).to(getComputeType(target)))};
}

Element Element::castTo(Type target) const {
  if (target == type)
    return *this;
  if (target.isInteger(1))
    return compare("ne", *this, like(0));
  if (isa<ComplexType>(target))
    return makeComplex(real(*this).castTo(getRealType(target)),
                       imag(*this).castTo(getRealType(target)));
  if (isComplex(*this))
    return real(*this).castTo(target);
  if (auto integer = dyn_cast<IntegerType>(target))
    return isInteger(*this) ? integerToInteger(*this, integer)
                            : floatToInteger(*this, integer);
  return toFloat(*this, cast<FloatType>(target));
}

Element Element::bitcastTo(Type target) const {
  return {*b, target,
          b->createOrFold<arith::BitcastOp>(getPartTypes(target).front(),
                                            getValue(*this))};
}

Element skerry::makeComplex(const Element &re, const Element &im) {
  return {re.getBuilder(),
          ComplexType::get(re.getType()),
          {getValue(re), getValue(im)}};
}

Element skerry::real(const Element &x) {
  return {x.getBuilder(), getRealType(x.getType()), getValue(x)};
}

Element skerry::imag(const Element &x) {
  return isComplex(x) ? rewrap(real(x), x.getParts()[1]) : x.like(0);
}

Element skerry::conj(const Element &x) {
  return isComplex(x) ? makeComplex(real(x), -imag(x)) : x;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Element skerry::operator+(const Element &x, const Element &y) {
  if (isComplex(x))
    return makeComplex(real(x) + real(y), imag(x) + imag(y));
  if (x.getType().isInteger(1))
    return apply<arith::OrIOp>(x, y);
  return isInteger(x) ? apply<arith::AddIOp>(x, y) : apply<arith::AddFOp>(x, y);
}

Element skerry::operator-(const Element &x, const Element &y) {
  if (isComplex(x))
    return makeComplex(real(x) - real(y), imag(x) - imag(y));
  return isInteger(x) ? apply<arith::SubIOp>(x, y) : apply<arith::SubFOp>(x, y);
}

Element skerry::operator*(const Element &x, const Element &y) {
  if (isComplex(x))
    return rewrap(x, complexMul(x.getBuilder(), asComplex(x), asComplex(y)));
  return isInteger(x) ? apply<arith::MulIOp>(x, y) : apply<arith::MulFOp>(x, y);
}

Element skerry::operator/(const Element &x, const Element &y) {
  if (isComplex(x))
    return rewrap(x, complexDiv(x.getBuilder(), asComplex(x), asComplex(y)));
  if (!isInteger(x))
    return apply<arith::DivFOp>(x, y);
  // A masked lane may hold 0, and the least integer over -1 would trap too.
  Element divisor = select(compare("eq", y, y.like(0)), y.like(1), y);
  if (isUnsigned(x.getType()))
    return apply<arith::DivUIOp>(x, divisor);
  Element negates = compare("eq", y, y.like(-1));
  return select(negates, -x,
                apply<arith::DivSIOp>(x, select(negates, y.like(1), divisor)));
}

Element skerry::operator%(const Element &x, const Element &y) {
  return isInteger(x) ? x - x / y * y : apply<arith::RemFOp>(x, y);
}

Element skerry::operator-(const Element &x) {
  if (isComplex(x))
    return makeComplex(-real(x), -imag(x));
  return isInteger(x) ? x.like(0) - x : apply<arith::NegFOp>(x);
}

Element skerry::operator+(const Element &x, Scalar y) {
  return isComplex(x) ? makeComplex(real(x) + y, imag(x)) : x + x.like(y);
}

Element skerry::operator-(Scalar x, const Element &y) { return y.like(x) - y; }

Element skerry::operator*(Scalar x, const Element &y) {
  return isComplex(y) ? makeComplex(x * real(y), x * imag(y)) : y.like(x) * y;
}

Element skerry::operator/(const Element &x, Scalar y) {
  return isComplex(x) ? makeComplex(real(x) / y, imag(x) / y) : x / x.like(y);
}

//===----------------------------------------------------------------------===//
// Bits
//===----------------------------------------------------------------------===//

Element skerry::operator&(const Element &x, const Element &y) {
  return apply<arith::AndIOp>(x, y);
}

Element skerry::operator|(const Element &x, const Element &y) {
  return apply<arith::OrIOp>(x, y);
}

Element skerry::operator^(const Element &x, const Element &y) {
  return apply<arith::XOrIOp>(x, y);
}

/// `count`, or the last bit's position if it is beyond that.
static Element limitShift(const Element &count) {
  return apply<arith::MinUIOp>(
      count, count.like(count.getType().getIntOrFloatBitWidth() - 1));
}

Element skerry::operator<<(const Element &x, const Element &count) {
  Element limited = limitShift(count);
  return select(compare("eq", count, limited), apply<arith::ShLIOp>(x, limited),
                x.like(0));
}

Element skerry::operator>>(const Element &x, const Element &count) {
  Element limited = limitShift(count);
  if (!isUnsigned(x.getType()))
    return apply<arith::ShRSIOp>(x, limited);
  return select(compare("eq", count, limited),
                apply<arith::ShRUIOp>(x, limited), x.like(0));
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

Element skerry::compare(StringRef predicate, const Element &x,
                        const Element &y) {
  if (isComplex(x)) {
    Element re = compare(predicate, real(x), real(y));
    Element im = compare(predicate, imag(x), imag(y));
    return predicate == "eq" ? apply<arith::AndIOp>(re, im) : re + im;
  }
  ImplicitLocOpBuilder &b = x.getBuilder();
  Value result;
  if (isInteger(x)) {
    bool ordered = predicate != "eq" && predicate != "ne";
    StringRef prefix = !ordered ? "" : isUnsigned(x.getType()) ? "u" : "s";
    result = arith::CmpIOp::create(
        b, *arith::symbolizeCmpIPredicate((prefix + predicate).str()),
        getValue(x), getValue(y));
  } else {
    StringRef prefix = predicate == "ne" ? "u" : "o";
    result = arith::CmpFOp::create(
        b, *arith::symbolizeCmpFPredicate((prefix + predicate).str()),
        getValue(x), getValue(y));
  }
  return {b, b.getI1Type(), result};
}

Element skerry::operator<(const Element &x, Scalar y) {
  return compare("lt", x, x.like(y));
}

Element skerry::operator>(const Element &x, Scalar y) {
  return compare("gt", x, x.like(y));
}

Element skerry::select(const Element &condition, const Element &x,
                       const Element &y) {
  SmallVector<Value, 2> parts;
  for (auto [first, second] : llvm::zip(x.getParts(), y.getParts()))
    parts.push_back(arith::SelectOp::create(x.getBuilder(), getValue(condition),
                                            first, second));
  return {x.getBuilder(), x.getType(), parts};
}

Element skerry::isNan(const Element &x) { return compare("ne", x, x); }

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

Element skerry::abs(const Element &x) {
  if (isComplex(x))
    return rewrap(real(x), complexAbs(x.getBuilder(), asComplex(x)));
  return isInteger(x) ? select(x < 0, -x, x) : rewrap(x, abs(asReal(x)));
}

Element skerry::sign(const Element &x) {
  if (isComplex(x))
    return rewrap(x, complexSign(x.getBuilder(), asComplex(x)));
  Element zeroOrNan = select(isNan(x), x, x.like(0));
  return select(x > 0, x.like(1), select(x < 0, x.like(-1), zeroOrNan));
}

static Element applyMath(const Element &x, Real (*onReal)(Real),
                         ComplexValue (*onComplex)(ImplicitLocOpBuilder &,
                                                   ComplexValue)) {
  if (isComplex(x))
    return rewrap(x, onComplex(x.getBuilder(), asComplex(x)));
  return rewrap(x, onReal(asReal(x)));
}

Element skerry::sin(const Element &x) { return applyMath(x, sin, complexSin); }
Element skerry::cos(const Element &x) { return applyMath(x, cos, complexCos); }
Element skerry::tan(const Element &x) { return applyMath(x, tan, complexTan); }
Element skerry::exp(const Element &x) { return applyMath(x, exp, complexExp); }
Element skerry::log(const Element &x) { return applyMath(x, log, complexLog); }
Element skerry::asin(const Element &x) {
  return applyMath(x, asin, complexAsin);
}
Element skerry::atan(const Element &x) {
  return applyMath(x, atan, complexAtan);
}
Element skerry::sinh(const Element &x) {
  return applyMath(x, sinh, complexSinh);
}
Element skerry::cosh(const Element &x) {
  return applyMath(x, cosh, complexCosh);
}
Element skerry::tanh(const Element &x) {
  return applyMath(x, tanh, complexTanh);
}
Element skerry::asinh(const Element &x) {
  return applyMath(x, asinh, complexAsinh);
}
Element skerry::atanh(const Element &x) {
  return applyMath(x, atanh, complexAtanh);
}
Element skerry::expm1(const Element &x) {
  return applyMath(x, expm1, complexExpm1);
}
Element skerry::log1p(const Element &x) {
  return applyMath(x, log1p, complexLog1p);
}
Element skerry::sqrt(const Element &x) {
  return applyMath(x, sqrt, complexSqrt);
}

Element skerry::erf(const Element &x) { return rewrap(x, erf(asReal(x))); }
Element skerry::erfc(const Element &x) { return apply<math::ErfcOp>(x); }
Element skerry::acos(const Element &x) { return apply<math::AcosOp>(x); }
Element skerry::acosh(const Element &x) { return apply<math::AcoshOp>(x); }
Element skerry::log2(const Element &x) { return apply<math::Log2Op>(x); }
Element skerry::log10(const Element &x) { return apply<math::Log10Op>(x); }
Element skerry::cbrt(const Element &x) { return apply<math::CbrtOp>(x); }
Element skerry::floor(const Element &x) { return apply<math::FloorOp>(x); }
Element skerry::rint(const Element &x) { return apply<math::RoundEvenOp>(x); }

Element skerry::atan2(const Element &y, const Element &x) {
  return rewrap(x, atan2(asReal(y), asReal(x)));
}

Element skerry::copysign(const Element &x, const Element &y) {
  return rewrap(x, copySign(asReal(x), asReal(y)));
}

Element skerry::pow(const Element &x, const Element &y) {
  return rewrap(x, pow(asReal(x), asReal(y)));
}

Element skerry::pow(const Element &x, Scalar y) {
  // These are within 4 ULP and have C's special values, at a tenth of the cost.
  double exponent = y.toDouble();
  if (exponent == 0)
    return x.like(1);
  if (exponent == 1)
    return x;
  if (exponent == 2)
    return x * x;
  if (exponent == 3)
    return x * x * x;
  if (exponent == -1)
    return x.like(1) / x;
  if (exponent == 0.5 || exponent == -0.5) {
    Real base = asReal(x);
    Real root = abs(select(isInf(base), base, sqrt(base)));
    return rewrap(x, exponent > 0 ? root : 1 / root);
  }
  return rewrap(x, pow(asReal(x), asReal(x.like(y))));
}
