// The hottest f32 functions as inline code. Related functions reduce their
// arguments by the same ops, so that LLVM computes those once.
//
// Signs of zero rest on details such as the order of a subtraction. After any
// change, run the sweep that docs/accuracy.md describes.

#include "skerry/codegen/math/InlineMath.h"

#include "skerry/codegen/math/Coefficients.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using std::numbers::ln2;
using std::numbers::pi;

namespace skerry {
namespace {

constexpr int fractionBits = 23;
constexpr int exponentBias = 127;

/// x + x³·P(x²), given P(x²), which must be negative at 0.
Real oddSeries(Real x, Real p) {
  // Adding 0 makes the cube of −0 positive, and with that the result −0.
  return mulAdd(mulAdd(x, x * x, 0), p, x);
}

/// An integer, found by adding so large a number that the fraction is rounded
/// away. The low bits of that sum are the integer plus a bias.
struct Rounded {
  Real value, sum;
};

Rounded roundProduct(Real x, double factor, int bias = 0) {
  double shifter = 0x1.8p23 + bias;
  Real sum = mulAdd(x, factor, shifter);
  return {sum - shifter, sum};
}

/// `number` cut to its leading `bits` bits.
double leadingBits(double number, int bits) {
  double unit = std::ldexp(1, std::ilogb(number) + 1 - bits);
  return std::trunc(number / unit) * unit;
}

//===----------------------------------------------------------------------===//
// Exponentials
//===----------------------------------------------------------------------===//

/// e^x as 2^n·(1 + excess).
struct Exponential {
  Rounded n;
  Real excess;

  /// y·2^n, where 2^n itself may be out of range.
  Real scale(Machine &machine, Real y) const {
    if (machine.hasExponentOps())
      return machine.scale(y, n.value);
    Bits both = toBits(n.sum), half = both >> 1;
    return y * fromBits(half << fractionBits) *
           fromBits((both - half) << fractionBits);
  }
};

Exponential exponential(Real x) {
  x = clamp(x, -104, 89);
  Rounded n = roundProduct(x, 1 / ln2, 2 * exponentBias);
  // n·high is exact even without FMA.
  double high = leadingBits(ln2, 16);
  Real r = mulAdd(n.value, high - ln2, mulAdd(n.value, -high, x));
  return {n, mulAdd(r * r, pairedPolynomial(r, fitted::exp), r)};
}

Real inlineExp(Machine &machine, Real x) {
  Exponential e = exponential(x);
  return e.scale(machine, e.excess + 1);
}

Real inlineExpm1(Machine &machine, Real x) {
  Exponential e = exponential(x);
  // Halved, since 2^n overflows just before the result does.
  Real power = e.scale(machine, x.constant(0.5));
  Real half = mulAdd(power, e.excess, power - 0.5);
  return select(abs(x) < 0x1p-30, x, half + half);
}

// The addition theorem, on x = n·log(2)/2 + r: the tanh of the first term is
// (2^n − 1) / (2^n + 1).
Real inlineTanh(Machine &, Real x) {
  x = clamp(x, -10, 10);
  Rounded n = roundProduct(x, 2 / ln2, exponentBias);
  Real r = mulAdd(n.value, -ln2 / 2, x);
  Real t = oddSeries(r, polynomial(r * r, fitted::tanh));
  Real power = fromBits(toBits(n.sum) << fractionBits);
  Real below = -(1 - power), above = power + 1;
  return mulAdd(above, t, below) / mulAdd(below, t, above);
}

// A polynomial for each eighth, its coefficients looked up in registers.
Real inlineErf(Machine &machine, Real x) {
  Real a = min(31.0 / 8, abs(x));
  Rounded piece = roundProduct(a, 8);
  Real offset = mulAdd(piece.value, -1.0 / 8, a);
  ArrayRef tables(fitted::erfPieces);
  Real sum = machine.lookUp(tables.back(), piece.sum);
  for (const auto &table : llvm::reverse(tables.drop_back()))
    sum = mulAdd(sum, offset, machine.lookUp(table, piece.sum));
  return copySign(sum, x);
}

//===----------------------------------------------------------------------===//
// Logarithms
//===----------------------------------------------------------------------===//

/// A number as mantissa / 2^shift, with the mantissa in [3/4, 3/2).
struct Normalized {
  Real mantissa, shift;

  /// Its logarithm, given mantissa − 1.
  Real log(Real f) const {
    return mulAdd(shift, -ln2,
                  mulAdd(f * f, pairedPolynomial(f, fitted::log), f));
  }
};

/// With exponent ops, the parts of any x give the right logarithm. Without, x
/// must be positive and normal.
Normalized normalize(Machine &machine, Real x) {
  if (machine.hasExponentOps()) {
    Real mantissa = machine.mantissa(x);
    return {mantissa, machine.exponent(mantissa) - machine.exponent(x)};
  }
  Bits largest = toBits(x.constant(std::nextafter(1.5F, 0.0F)));
  Bits shift = (largest - toBits(x)) >> fractionBits;
  return {fromBits(toBits(x) + (shift << fractionBits)), toReal(shift)};
}

/// Whether x is anything but positive and normal.
Condition isAbnormal(Real x) {
  // One step up in the exponent carries ∞ and NaN into the sign.
  constexpr int64_t step = 1 << fractionBits;
  return toBits(x) + step < 2 * step;
}

Real inlineLog(Machine &machine, Real x) {
  Normalized parts = normalize(machine, x);
  Real result = parts.log(parts.mantissa - 1);
  if (machine.hasExponentOps())
    return result;
  return machine.callLibraryWhere(isAbnormal(x), "log", x, result);
}

Real inlineLog1p(Machine &machine, Real x) {
  Real sum = 1 + x;
  Normalized parts = normalize(machine, sum);
  // Where the sum needs scaling, the result is large beside its rounding error.
  Real result = parts.log(select(parts.mantissa == sum, x, parts.mantissa - 1));
  if (machine.hasExponentOps())
    return result;
  return machine.callLibraryWhere(isAbnormal(sum), "log1p", x, result);
}

Real inlineAsinh(Machine &machine, Real x) {
  Real a = abs(x);
  Normalized parts = normalize(machine, a + sqrt(mulAdd(x, x, 1)));
  Real result = select(a >= 0.75, copySign(parts.log(parts.mantissa - 1), x),
                       oddSeries(x, polynomial(x * x, fitted::asinh)));
  return machine.callLibraryWhere(a > 0x1p63, "asinh", x, result);
}

//===----------------------------------------------------------------------===//
// Circular functions
//===----------------------------------------------------------------------===//

/// Past this, three parts of π no longer suffice to reduce an angle.
constexpr double largestAngle = 0x1p16;

/// x − n·π·`fraction`, accurate even where nearly all of x cancels, given FMA.
Real reduceAngle(Real x, Real n, double fraction) {
  constexpr double piBeyondDouble = 1.2246467991473532e-16;
  // All three parts are positive, which keeps the sign of a zero.
  double high = leadingBits(pi, 24), middle = leadingBits(pi - high, 24);
  for (double part : {high, middle, pi - high - middle + piBeyondDouble})
    x = fma(n, -part * fraction, x);
  return x;
}

/// (−1)^n·sin r, for |r| ≤ π/2.
Real alternatingSine(Real r, Rounded n) {
  Real sine = oddSeries(r, polynomial(r * r, fitted::sin));
  return fromBits(toBits(sine) ^ (toBits(n.sum) << 31));
}

Real inlineSin(Machine &machine, Real x) {
  Rounded n = roundProduct(x, 1 / pi);
  Real result = alternatingSine(reduceAngle(x, n.value, 1), n);
  return machine.callLibraryWhere(abs(x) > largestAngle, "sin", x, result);
}

// cos x = (−1)^n·sin(x − (n − 1/2)·π).
Real inlineCos(Machine &machine, Real x) {
  Rounded n = roundProduct(x + pi / 2, 1 / pi);
  Real result = alternatingSine(reduceAngle(x, n.value - 0.5, 1), n);
  return machine.callLibraryWhere(abs(x) > largestAngle, "cos", x, result);
}

Real inlineTan(Machine &machine, Real x) {
  Rounded n = roundProduct(x, 2 / pi);
  Real r = reduceAngle(x, n.value, 0.5);
  Real t = mulAdd(r * r * r, polynomial(r * r, fitted::tan), r);
  Real result = select((toBits(n.sum) & 1) > 0, -1 / t, t);
  return machine.callLibraryWhere(abs(x) > largestAngle, "tan", x, result);
}

Real inlineAtan2(Machine &, ArrayRef<Real> operands) {
  return findAngle(operands[0], operands[1], [](Real slope) {
    return oddSeries(slope, pairedPolynomial(slope * slope, fitted::atan));
  });
}

template <Real (*Function)(Machine &, Real)>
Real unary(Machine &machine, ArrayRef<Real> operands) {
  return Function(machine, operands.front());
}

} // namespace

Real pairedPolynomial(Real x, ArrayRef<double> c) {
  if (c.size() <= 2)
    return polynomial(x, c);
  return mulAdd(pairedPolynomial(x, c.drop_front(2)), x * x,
                polynomial(x, c.take_front(2)));
}

Real findAngle(Real y, Real x, function_ref<Real(Real)> arctangent) {
  Condition steep = abs(y) > abs(x);
  Real smaller = min(abs(x), abs(y)), larger = max(abs(y), abs(x));
  // C takes 0/0 as 0 and ∞/∞ as 1.
  Real angle = arctangent(select(
      smaller == larger, select(larger == 0, larger, 1), smaller / larger));
  angle = select(steep, pi / 2 - angle, angle);
  return copySign(select(toBits(x) < 0, pi - angle, angle), y);
}

InlineFunction findInlineFunction(const Machine &machine, StringRef name) {
  bool fused = machine.hasFma();
  return llvm::StringSwitch<InlineFunction>(name)
      .Case("exp", unary<inlineExp>)
      .Case("expm1", unary<inlineExpm1>)
      .Case("tanh", unary<inlineTanh>)
      .Case("erf", machine.hasExponentOps() ? unary<inlineErf> : nullptr)
      .Case("log", unary<inlineLog>)
      .Case("log1p", unary<inlineLog1p>)
      .Case("asinh", unary<inlineAsinh>)
      .Case("sin", fused ? unary<inlineSin> : nullptr)
      .Case("cos", fused ? unary<inlineCos> : nullptr)
      .Case("tan", fused ? unary<inlineTan> : nullptr)
      .Case("atan2", inlineAtan2)
      .Default(nullptr);
}

} // namespace skerry
