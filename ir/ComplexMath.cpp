#include "skerry/ir/ComplexMath.h"

#include "skerry/ir/Real.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using std::numbers::ln2;

namespace skerry {
namespace {

struct Parts {
  Parts(Real x, Real y) : x(x), y(y) {}
  Parts(ImplicitLocOpBuilder &b, ComplexValue z) : x(b, z.re), y(b, z.im) {}

  Real x, y;
};

/// 2 to this power is the first to overflow x's type.
int exponentLimit(Real x) {
  return APFloat::semanticsMaxExponent(x.getElementType().getFloatSemantics()) +
         1;
}

Real largerPart(Parts z) { return max(abs(z.x), abs(z.y)); }
Real squaredNorm(Parts z) { return mulAdd(z.x, z.x, z.y * z.y); }
Parts operator*(Parts z, Real factor) { return {z.x * factor, z.y * factor}; }

/// The circular functions are the hyperbolic ones with the parts exchanged, in
/// the argument and in the result.
ComplexValue exchange(ComplexValue z) { return {z.im, z.re}; }

/// Whether the squares of a number's parts would leave the type's range, and
/// the even power of two that brings them back.
struct Range {
  explicit Range(Parts z) : Range(largerPart(z)) {}
  explicit Range(Real size)
      : size(size), shift(exponentLimit(size) / 4 * 3),
        huge(size > std::ldexp(1, shift / 2)),
        tiny(size < std::ldexp(1, -shift / 2)) {}

  Real pick(double ifHuge, double ifTiny, double otherwise) const {
    return select(huge, ifHuge, select(tiny, ifTiny, size.constant(otherwise)));
  }
  /// That power of two, raised to `power`.
  Real scale(double power = 1) const {
    return pick(std::exp2(-shift * power), std::exp2(shift * power), 1);
  }

  Real size;
  int shift;
  Condition huge, tiny;
};

/// x as `reduced` + log(`factor`), so that e^reduced stays finite wherever e^x
/// times a sine or a cosine can have a finite norm.
struct Exponent {
  explicit Exponent(Real x) : Exponent(x, exponentLimit(x)) {}
  Exponent(Real x, double limit)
      : large(x > limit * 0.67), reduced(select(large, x - limit / 2, x)),
        factor(select(large, std::exp(limit / 2), x.constant(1))) {}

  Condition large;
  Real reduced, factor;
};

/// size·sin(y)·factor, which is zero on the real axis even if size is infinite.
Real timesSine(Real size, Real y, Real factor) {
  return select(y == 0, y, size * sin(y) * factor);
}

/// sinh |x| and cosh x, each to be multiplied by `factor`.
struct Hyperbolic {
  Real sinh, cosh, factor;
};

Hyperbolic hyperbolic(Real x) {
  Exponent exponent(abs(x));
  Real grown = expm1(exponent.reduced);
  Real decayed = 1 / (grown + 1);
  // The `min` drops the NaN of ∞·0.
  Real sinh = 0.5 * (grown + min(grown * decayed, 1));
  return {sinh, sinh + decayed, exponent.factor};
}

/// log |z|, where `excess` is z.x − 1 without rounding error if it is small.
Real logNorm(Parts z, Real excess) {
  Range range(z);
  Condition nearOne = largerPart({excess, z.y}) < 0.5;
  Real t = mulAdd(excess, excess + 2, z.y * z.y);
  Real square = select(nearOne, 1 + t, squaredNorm(z * range.scale()));
  // Near one, what rounding took from 1 + t; elsewhere, what scaling took.
  Real lost = select(nearOne, 0.5 * (t - (square - 1)),
                     range.pick(range.shift * ln2, -range.shift * ln2, 0));
  return mulAdd(0.5, log(square), lost);
}

} // namespace

// Products are not fused here, so that z·w is w·z and z·conj(z) is real.
ComplexValue complexMul(ImplicitLocOpBuilder &b, ComplexValue z,
                        ComplexValue w) {
  auto [x, y] = Parts(b, z);
  auto [u, v] = Parts(b, w);
  return {x * u - y * v, x * v + y * u};
}

ComplexValue complexDiv(ImplicitLocOpBuilder &b, ComplexValue z,
                        ComplexValue w) {
  Parts top(b, z), bottom(b, w);
  // Scale both so that w's larger part is in [1, 2) for a small quotient and
  // in [1/4, 1/2) for a large one: no intermediate is then more extreme than
  // it.
  Real size = largerPart(bottom);
  double limit = std::ldexp(1, exponentLimit(size) - 2);
  Bits binade = toBits(min(max(size, 1 / limit), limit)) &
                toBits(size.constant(INFINITY));
  Bits one = toBits(size.constant(1));
  Real inverse = fromBits(one + one - binade);
  Real scale = select(largerPart(top) > size, inverse * 0.25, inverse);
  // An overflow here is one of the quotient, and must not turn into ∞·0.
  double largest =
      APFloat::getLargest(size.getElementType().getFloatSemantics())
          .convertToDouble();
  Real x = clamp(top.x * scale, -largest, largest);
  Real y = clamp(top.y * scale, -largest, largest);
  auto [u, v] = bottom * scale;

  Real square = u * u + v * v;
  Condition degenerate = (square == 0) | (square == INFINITY);
  return {select(degenerate, top.x, x * u + y * v) / square,
          select(degenerate, top.y, y * u - x * v) / square};
}

Value complexAbs(ImplicitLocOpBuilder &b, ComplexValue z) {
  Parts parts(b, z);
  Range range(parts);
  Real norm = sqrt(squaredNorm(parts * range.scale())) * range.scale(-1);
  return select(isInf(parts.x) | isInf(parts.y), INFINITY, norm);
}

ComplexValue complexSign(ImplicitLocOpBuilder &b, ComplexValue z) {
  Parts parts(b, z);
  Parts scaled = parts * Range(parts).scale();
  Real norm = sqrt(squaredNorm(scaled));
  Real divisor = select(norm == 0, 1, norm);
  return {scaled.x / divisor, scaled.y / divisor};
}

ComplexValue complexSqrt(ImplicitLocOpBuilder &b, ComplexValue z) {
  Parts parts(b, z);
  auto [x, y] = parts;
  Range range(parts);
  Parts scaled = parts * range.scale();
  Real mean = 0.5 * (abs(scaled.x) + sqrt(squaredNorm(scaled)));
  Real larger = select(isInf(y), INFINITY, sqrt(mean) * range.scale(-0.5));
  Real smaller =
      select(isInf(y) | (larger == 0), larger, abs(y) / (2 * larger));
  return {select(x < 0, smaller, larger),
          copySign(select(x < 0, larger, smaller), y)};
}

ComplexValue complexExp(ImplicitLocOpBuilder &b, ComplexValue z) {
  auto [x, y] = Parts(b, z);
  Exponent exponent(x);
  Real size = exp(exponent.reduced);
  return {size * cos(y) * exponent.factor, timesSine(size, y, exponent.factor)};
}

ComplexValue complexExpm1(ImplicitLocOpBuilder &b, ComplexValue z) {
  auto [x, y] = Parts(b, z);
  Exponent exponent(x);
  Real sine = sin(y), cosine = cos(y);
  // 1 − cos y, without cancellation.
  Real versine = select(cosine > 0.5, sine * sine / (1 + cosine), 1 - cosine);
  return {mulAdd(expm1(exponent.reduced), cosine, -versine) * exponent.factor,
          timesSine(exp(exponent.reduced), y, exponent.factor)};
}

ComplexValue complexLog(ImplicitLocOpBuilder &b, ComplexValue z) {
  auto [x, y] = Parts(b, z);
  Condition steep = abs(y) > abs(x);
  Real larger = abs(select(steep, y, x));
  return {logNorm({larger, select(steep, x, y)}, larger - 1), atan2(y, x)};
}

ComplexValue complexLog1p(ImplicitLocOpBuilder &b, ComplexValue z) {
  auto [x, y] = Parts(b, z);
  Real sum = 1 + x;
  return {logNorm({sum, y}, x), atan2(y, sum)};
}

ComplexValue complexSin(ImplicitLocOpBuilder &b, ComplexValue z) {
  return exchange(complexSinh(b, exchange(z)));
}

ComplexValue complexCos(ImplicitLocOpBuilder &b, ComplexValue z) {
  return complexCosh(b, {-Real(b, z.im), z.re});
}

ComplexValue complexTan(ImplicitLocOpBuilder &b, ComplexValue z) {
  return exchange(complexTanh(b, exchange(z)));
}

// Kahan's formula, in the first quadrant, where neither of its sums cancels.
ComplexValue complexAsin(ImplicitLocOpBuilder &b, ComplexValue z) {
  Parts parts(b, z);
  Real x = abs(parts.x), y = abs(parts.y);
  Parts below(b, complexSqrt(b, {1 - x, y}));
  Parts above(b, complexSqrt(b, {1 + x, y}));
  Real adjacent = mulAdd(below.x, above.x, below.y * above.y);
  Real height = mulAdd(below.x, above.y, below.y * above.x);

  // Far out these are y and |z|, and the latter may overflow unless halved.
  Condition far = Range(parts).huge;
  Real halfNorm(b, complexAbs(b, {0.5 * x, 0.5 * y}));
  Real im = asinh(select(far, halfNorm, height));
  return {atan2(parts.x, select(far, y, adjacent)),
          copySign(select(far, im + ln2, im), parts.y)};
}

ComplexValue complexAtan(ImplicitLocOpBuilder &b, ComplexValue z) {
  return exchange(complexAtanh(b, exchange(z)));
}

ComplexValue complexSinh(ImplicitLocOpBuilder &b, ComplexValue z) {
  auto [x, y] = Parts(b, z);
  Hyperbolic h = hyperbolic(x);
  return {copySign(h.sinh, x) * cos(y) * h.factor,
          timesSine(h.cosh, y, h.factor)};
}

ComplexValue complexCosh(ImplicitLocOpBuilder &b, ComplexValue z) {
  auto [x, y] = Parts(b, z);
  Hyperbolic h = hyperbolic(x);
  return {h.cosh * cos(y) * h.factor,
          timesSine(h.sinh, y, h.factor) * copySign(1, x)};
}

// (sinh x cosh x + i sin y cos y) / (sinh² x + cos² y), with both sides
// multiplied by 4e^(−2|x|) / cos² y so that nothing overflows.
ComplexValue complexTanh(ImplicitLocOpBuilder &b, ComplexValue z) {
  auto [x, y] = Parts(b, z);
  Real exponent = -2 * abs(x);
  Real decay = 4 * exp(exponent), drop = expm1(exponent);
  Real tangent = tan(y);
  Real weighted = drop * mulAdd(tangent, tangent, 1);
  Real divisor = mulAdd(weighted, drop, decay);
  return {copySign(weighted * (drop + 2) / divisor, x),
          decay * tangent / divisor};
}

ComplexValue complexAsinh(ImplicitLocOpBuilder &b, ComplexValue z) {
  return exchange(complexAsin(b, exchange(z)));
}

// log1p(4x / |1 − z|²) / 4 + i atan2(2y, 1 − |z|²) / 2, in the first quadrant.
// Both are ratios, so a huge z is scaled down together with the 1.
ComplexValue complexAtanh(ImplicitLocOpBuilder &b, ComplexValue z) {
  Parts parts(b, z);
  Range range(parts);
  Real one = range.pick(std::exp2(-range.shift), 1, 1);
  auto [x, y] = Parts(abs(parts.x), abs(parts.y)) * one;
  Real gap = one - x;

  // Beside the pole y² underflows; the real part is log(4/√y) − log √8 there.
  Condition pole = Range(Parts(gap, y)).tiny;
  Real ratio = 4 * x * one / select(pole, sqrt(y), squaredNorm({gap, y}));
  Real logarithm = log1p(select(range.size == INFINITY, 0, ratio));
  Real re = select(pole, logarithm - 1.5 * ln2, 0.25 * logarithm);
  Real im = select(range.huge, std::numbers::pi / 2,
                   0.5 * atan2(2 * y, mulAdd(gap, one + x, -(y * y))));
  return {copySign(re, parts.x), copySign(im, parts.y)};
}

} // namespace skerry
