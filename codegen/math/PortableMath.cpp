// Every function on f64, as vector code that needs only fused multiply-adds.
// What is rare and hard goes to the C library, a lane at a time.

#include "skerry/codegen/math/PortableMath.h"

#include "skerry/codegen/math/Coefficients.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace std::numbers;

namespace skerry {
namespace {

constexpr int fractionBits = 52, exponentBias = 1023;
/// What the nearest f64 leaves of these.
constexpr double ln2Rest = 2.3190468138462996e-17,
                 piRest = 1.2246467991473532e-16,
                 piLast = -2.9947698097183397e-33,
                 thirdRest = 1.850371707708594e-17;
/// Adding it rounds to an integer, which the low bits of the sum then hold.
constexpr double shifter = 0x1.8p52;

/// A number with twice the digits.
struct Wide {
  Real high, low;
};

/// Exact, if |x| ≥ |y| or x is 0.
Wide addOrdered(Real x, Real y) {
  Real sum = x + y;
  return {sum, y - (sum - x)};
}

Wide add(Real x, Real y) {
  Real sum = x + y, taken = sum - x;
  return {sum, (x - (sum - taken)) + (y - taken)};
}

Wide multiply(Real x, RealOperand y) {
  Real product = x * y;
  return {product, fma(x, y, -product)};
}

/// x + x³·P(x²), but for the sign of a zero.
Real oddSeries(Real x, ArrayRef<double> p) {
  return fma(x * x * x, pairedPolynomial(x * x, p), x);
}

//===----------------------------------------------------------------------===//
// Exponentials
//===----------------------------------------------------------------------===//

/// 2^n·(1 + excess).
struct Exponential {
  /// The low bits of `sum` are n plus twice the bias.
  Real sum, excess;

  /// y·2^n, where 2^n itself may be out of range.
  Real scale(Real y) const {
    Bits both = toBits(sum), half = both >> 1;
    return y * fromBits(half << fractionBits) *
           fromBits((both - half) << fractionBits);
  }
  Real times(Real y) const { return scale(fma(y, excess, y)); }
  Real lessOne() const {
    // Halved, since 2^n overflows just before the result does.
    Real power = scale(excess.constant(0.5)),
         half = fma(power, excess, power - 0.5);
    // A NaN's payload may look like a large n.
    return select(isInf(power), power * (excess + 1), half + half);
  }
};

constexpr double biasedShifter = shifter + 2 * exponentBias;

Real getExcess(Real r) {
  return fma(r * r, pairedPolynomial(r, fitted::wide::exp), r);
}

/// Of x, plus what `low` adds in its last places.
Exponential exponential(Real x, std::optional<Real> low = std::nullopt) {
  x = clamp(x, -760, 720);
  Real sum = fma(x, log2e, biasedShifter), n = sum - biasedShifter;
  Real r = fma(n, -ln2, x);
  return {sum,
          getExcess(low ? r + fma(n, -ln2Rest, *low) : fma(n, -ln2Rest, r))};
}

Real computeExp(Real x) {
  Exponential e = exponential(x);
  return e.scale(e.excess + 1);
}

Real computeExp2(Real x) {
  x = clamp(x, -1100, 1100);
  Real sum = x + biasedShifter;
  Exponential e = {sum, getExcess((x - (sum - biasedShifter)) * ln2)};
  return e.scale(e.excess + 1);
}

Real computeExpm1(Real x) {
  return select(abs(x) < 0x1p-60, x, exponential(x).lessOne());
}

Real computeSinh(Real x) {
  Exponential e = exponential(abs(x));
  Real t = e.lessOne();
  Real size =
      select(abs(x) > 20, e.times(x.constant(0.5)), 0.5 * (t + t / (t + 1)));
  return select(abs(x) < 0x1p-60, x, copySign(size, x));
}

Real computeCosh(Real x) {
  Real half = exponential(abs(x)).times(x.constant(0.5));
  return half + 0.25 / half;
}

Real computeTanh(Real x) {
  Real t = exponential(2 * min(20, abs(x))).lessOne();
  return select(abs(x) < 0x1p-60, x, copySign(t / (t + 2), x));
}

/// For a ≥ 0. (1 + 2a)·e^(a²)·erfc a is smooth in (a − 4) / (a + 4).
Real getTail(Real a) {
  a = min(27.5, a);
  Real inverse = 1 / (a + 4), t = (a - 4) * inverse;
  t = fma(fma(-t, a, fma(t + 1, -4, a)), inverse, t);
  Real p = polynomial(t, fitted::wide::erfc), half = 0.5 / (a + 0.5),
       q = fma(p, half, half);
  q = fma(fma(-2 * a, q, 1) + (p - q), half, q);
  Wide square = multiply(a, -a);
  return exponential(square.high, square.low).times(q);
}

Real computeErfc(Real x) {
  Real tail = getTail(abs(x));
  return select(x == 0, 1, select(x < 0, 2 - tail, tail));
}

Real computeErf(Real x) {
  Real a = abs(x);
  return copySign(select(a < 1, fma(a, polynomial(a * a, fitted::wide::erf), a),
                         1 - getTail(a)),
                  x);
}

//===----------------------------------------------------------------------===//
// Logarithms
//===----------------------------------------------------------------------===//

/// A positive number as 2^k·(1 + f), with 1 + f between √½ and √2.
struct Normalized {
  Real k, f;
};

Normalized normalize(Real x) {
  Condition isTiny = x < std::numeric_limits<double>::min();
  Bits bits = toBits(select(isTiny, x * 0x1p54, x));
  Bits k = (bits - toBits(x.constant(sqrt2 / 2))) >> fractionBits;
  Real whole = fromBits(k + toBits(x.constant(shifter))) - shifter;
  return {select(isTiny, whole - 54, whole),
          fromBits(bits - (k << fractionBits)) - 1};
}

/// log(1 + f) + `rest`, which is 2·atanh s for s = f / (2 + f).
Real logNearOne(Real f, RealOperand rest) {
  Real s = f / (2 + f), z = s * s, half = 0.5 * f * f;
  Real series = z * fma(z, pairedPolynomial(z, fitted::wide::log), 2.0 / 3);
  return f - (half - fma(s, half + series, rest));
}

/// `usual`, but for an x that is not positive and finite.
Real withLimits(Real x, Real usual) {
  return select((x > 0) & (x < INFINITY), usual,
                select(x == 0, -INFINITY, select(x < 0, NAN, x)));
}

Real logarithm(Real x, RealOperand rest) {
  auto [k, f] = normalize(x);
  return withLimits(x, fma(k, ln2, logNearOne(f, fma(k, ln2Rest, rest))));
}

Real computeLog(Real x) { return logarithm(x, 0); }

Real computeLog2(Real x) {
  auto [k, f] = normalize(x);
  return withLimits(x, fma(logNearOne(f, 0), log2e, k));
}

Real computeLog10(Real x) {
  auto [k, f] = normalize(x);
  constexpr double log10Of2 = 0.30102999566398120;
  return withLimits(x, fma(k, log10Of2, logNearOne(f, 0) * log10e));
}

Real computeLog1p(Real x) {
  Real sum = 1 + x;
  return select(abs(x) < 0x1p-60, x, logarithm(sum, (x - (sum - 1)) / sum));
}

/// log(1 + `excess`), which for a huge `a` is about 2a.
Real logOfDouble(Real a, Real excess) {
  Condition isHuge = a > 0x1p60;
  return computeLog1p(select(isHuge, a, excess)) +
         select(isHuge, a.constant(ln2), 0);
}

Real computeAsinh(Real x) {
  Real a = abs(x);
  return copySign(logOfDouble(a, a + a * a / (1 + sqrt(fma(a, a, 1)))), x);
}

Real computeAcosh(Real x) {
  Real t = x - 1;
  return select(x < 1, NAN, logOfDouble(x, t + sqrt(fma(t, t, t + t))));
}

Real computeAtanh(Real x) {
  Real a = abs(x);
  return copySign(0.5 * computeLog1p(2 * a / (1 - a)), x);
}

Real computeCbrt(Real x) {
  Real a = abs(x), y = computeExp(computeLog(a) * (1.0 / 3));
  return select((a == 0) | isInf(a), x,
                copySign(fma(a / (y * y) - y, 1.0 / 3, y), x));
}

/// To about 65 bits, as a power multiplies its error by up to 745.
Wide wideLogarithm(Real x) {
  auto [k, f] = normalize(x);
  Wide divisor = addOrdered(f.constant(2), f);
  Real s = f / divisor.high;
  Real low = fma(-s, divisor.low, fma(-s, divisor.high, f)) / divisor.high;
  Wide z = multiply(s, s), cube = multiply(s, z.high),
       term = multiply(cube.high, 2.0 / 3);
  Real rest = fma(fma(s, z.low, cube.low), 2.0 / 3,
                  fma(cube.high, 2 * thirdRest, term.low));
  rest = rest + fma(cube.high * z.high, polynomial(z.high, fitted::wide::log),
                    2 * low / (1 - z.high));
  Wide near = addOrdered(s + s, term.high), far = multiply(k, ln2);
  Wide sum = addOrdered(far.high, near.high);
  return addOrdered(sum.high,
                    sum.low + (near.low + fma(k, ln2Rest, far.low) + rest));
}

Condition isWhole(Real size) {
  return (size >= 0x1p52) | (size + 0x1p52 - 0x1p52 == size);
}

Real computePow(Machine &machine, ArrayRef<Real> operands) {
  Real x = operands[0], y = clamp(operands[1], -0x1p70, 0x1p70);
  Wide log = wideLogarithm(abs(x)), product = multiply(log.high, y);
  Real low = select(abs(product.high) < 750, fma(log.low, y, product.low), 0);
  Real size = exponential(product.high, low).times(x.constant(1));
  size = select(
      x == 0,
      select(y > 0, x.constant(0), select(y < 0, x.constant(INFINITY), 1)),
      size);
  Condition isOdd = isWhole(abs(y)) & !isWhole(0.5 * abs(y)) & (abs(y) >= 1);
  Real result = select((x < 0) & !isWhole(abs(y)), NAN,
                       select(isOdd, copySign(size, x), size));
  return machine.callScalarWhere(!(abs(x) < INFINITY) | isNan(y), "pow",
                                 operands, result);
}

//===----------------------------------------------------------------------===//
// Circular functions
//===----------------------------------------------------------------------===//

/// Past this, three parts of π no longer suffice to reduce an angle.
constexpr double largestAngle = 0x1p30;

/// An angle as n·π/2 + r.
struct Quadrant {
  explicit Quadrant(Real x) : n(toBits(x)), sine(x), cosine(x) {
    Real sum = fma(x, 2 / pi, shifter), turns = sum - shifter;
    Wide rest = multiply(turns, -piRest / 2);
    auto [r, lost] = add(fma(turns, -pi / 2, x), rest.high);
    Real low = fma(turns, -piLast / 2, lost + rest.low), z = r * r;
    n = toBits(sum);
    sine = select(x == 0, x,
                  r + fma(r * z, pairedPolynomial(z, fitted::wide::sin), low));
    cosine = 1 + fma(z, fma(z, pairedPolynomial(z, fitted::wide::cos), -0.5),
                     -r * low);
  }

  /// After `more` right angles.
  Real getSine(int more) const {
    Bits all = n + more;
    return fromBits(toBits(select((all & 1) > 0, cosine, sine)) ^
                    ((all & 2) << 62));
  }

  Bits n;
  /// Of r.
  Real sine, cosine;
};

Real computeSin(Machine &machine, ArrayRef<Real> x) {
  return machine.callScalarWhere(abs(x[0]) > largestAngle, "sin", x,
                                 Quadrant(x[0]).getSine(0));
}

Real computeCos(Machine &machine, ArrayRef<Real> x) {
  return machine.callScalarWhere(abs(x[0]) > largestAngle, "cos", x,
                                 Quadrant(x[0]).getSine(1));
}

Real computeTan(Machine &machine, ArrayRef<Real> x) {
  Quadrant angle(x[0]);
  return machine.callScalarWhere(abs(x[0]) > largestAngle, "tan", x,
                                 angle.getSine(0) / angle.getSine(1));
}

/// asin a for a up to a half, and otherwise half of acos a.
Real getSmallAngle(Real a) {
  Condition isSmall = a <= 0.5;
  Real z = select(isSmall, a * a, fma(a, -0.5, 0.5)),
       s = select(isSmall, a, sqrt(z));
  return fma(s * z, pairedPolynomial(z, fitted::wide::asin), s);
}

Real computeAsin(Real x) {
  Real angle = getSmallAngle(abs(x));
  return copySign(select(abs(x) <= 0.5, angle, fma(angle, -2, pi / 2)), x);
}

Real computeAcos(Real x) {
  Real angle = getSmallAngle(abs(x));
  return select(abs(x) <= 0.5, pi / 2 - copySign(angle, x),
                select(x > 0, 2 * angle, fma(angle, -2, pi)));
}

Real computeAtan2(Machine &, ArrayRef<Real> operands) {
  return findAngle(operands[0], operands[1], [](Real slope) {
    return oddSeries(slope, fitted::wide::atan);
  });
}

Real computeAtan(Machine &machine, ArrayRef<Real> x) {
  return computeAtan2(machine, {x[0], x[0].constant(1)});
}

template <Real (*Function)(Real)>
Real unary(Machine &, ArrayRef<Real> operands) {
  return Function(operands.front());
}

} // namespace

bool outrunsLibrary(StringRef name) {
  return llvm::is_contained({"acos", "acosh", "asin", "asinh", "atanh", "cosh",
                             "exp", "expm1", "tanh"},
                            name);
}

InlineFunction findPortableFunction(StringRef name) {
  return llvm::StringSwitch<InlineFunction>(name)
      .Case("acos", unary<computeAcos>)
      .Case("acosh", unary<computeAcosh>)
      .Case("asin", unary<computeAsin>)
      .Case("asinh", unary<computeAsinh>)
      .Case("atan", computeAtan)
      .Case("atan2", computeAtan2)
      .Case("atanh", unary<computeAtanh>)
      .Case("cbrt", unary<computeCbrt>)
      .Case("cos", computeCos)
      .Case("cosh", unary<computeCosh>)
      .Case("erf", unary<computeErf>)
      .Case("erfc", unary<computeErfc>)
      .Case("exp", unary<computeExp>)
      .Case("exp2", unary<computeExp2>)
      .Case("expm1", unary<computeExpm1>)
      .Case("log", unary<computeLog>)
      .Case("log10", unary<computeLog10>)
      .Case("log1p", unary<computeLog1p>)
      .Case("log2", unary<computeLog2>)
      .Case("pow", computePow)
      .Case("sin", computeSin)
      .Case("sinh", unary<computeSinh>)
      .Case("tan", computeTan)
      .Case("tanh", unary<computeTanh>);
}

} // namespace skerry
