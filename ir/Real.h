#pragma once

// Values that emit `arith` and `math` ops through C++ operators, so that a
// formula reads as mathematics:
//
//   Real x(b, value);
//   Value softplus = max(x, 0) + log1p(exp(-abs(x)));
//
// Each wraps a scalar or a vector, and no op is given a flag that would let a
// later stage change its rounding.

#include "mlir/IR/Builders.h"
#include "mlir/IR/Value.h"

#include <cstdint>
#include <optional>
#include <type_traits>

namespace skerry {

/// A value, and the builder that emits what is computed from it.
class Term {
public:
  Term(mlir::ImplicitLocOpBuilder &b, mlir::Value value)
      : b(&b), value(value) {}

  operator mlir::Value() const { return value; }
  mlir::Type getType() const { return value.getType(); }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *b; }

private:
  mlir::ImplicitLocOpBuilder *b;
  mlir::Value value;
};

/// An `i1`.
class Condition : public Term {
public:
  using Term::Term;
};

/// A floating-point number.
class Real : public Term {
public:
  using Term::Term;

  /// `number`, rounded to this value's type.
  Real constant(double number) const;
  mlir::FloatType getElementType() const;
  /// This value extended or rounded to `element`.
  Real to(mlir::Type element) const;
};

/// A signed integer that wraps, mostly the bits of a `Real`.
class Bits : public Term {
public:
  using Term::Term;

  /// `number`, truncated to this value's type.
  Bits constant(int64_t number) const;
  /// This value zero-extended or truncated to `width` bits.
  Bits to(unsigned width) const;
};

/// An operand that is a `T` or a C++ number. At least one operand of every
/// function is a `T`, and the numbers take its type.
template <typename T, typename Number>
class TermOr {
public:
  TermOr(T term) : term(term) {}
  template <typename N>
    requires std::is_arithmetic_v<N>
  TermOr(N number) : number(static_cast<Number>(number)) {}

  std::optional<T> getTerm() const { return term; }
  T like(T other) const { return term ? *term : other.constant(number); }

private:
  std::optional<T> term;
  Number number = 0;
};
using RealOperand = TermOr<Real, double>;
using BitsOperand = TermOr<Bits, int64_t>;

Condition operator!(Condition p);
Condition operator&(Condition p, Condition q);
Condition operator|(Condition p, Condition q);

Real operator-(Real x);
Real operator+(RealOperand x, RealOperand y);
Real operator-(RealOperand x, RealOperand y);
Real operator*(RealOperand x, RealOperand y);
Real operator/(RealOperand x, RealOperand y);

// As in C, only != holds of a NaN.
Condition operator==(RealOperand x, RealOperand y);
Condition operator!=(RealOperand x, RealOperand y);
Condition operator<(RealOperand x, RealOperand y);
Condition operator<=(RealOperand x, RealOperand y);
Condition operator>(RealOperand x, RealOperand y);
Condition operator>=(RealOperand x, RealOperand y);
Condition isNan(Real x);
Condition isInf(Real x);

Real select(Condition p, RealOperand x, RealOperand y);
/// `x < y ? x : y`, which is one instruction: y wins a tie and where either is
/// NaN. So `min(6, x)` keeps a NaN, and `min(x, 6)` drops it.
Real min(RealOperand x, RealOperand y);
/// `x > y ? x : y`; see `min`.
Real max(RealOperand x, RealOperand y);
/// Keeps a NaN.
Real clamp(Real x, double low, double high);

/// x·y + z, rounded once. Slow on a CPU without the instruction.
Real fma(RealOperand x, RealOperand y, RealOperand z);
/// x·y + z, rounded once if the CPU has the instruction and else twice. It is
/// a `math.fma` with the flag `contract`, which `expandMath` resolves.
Real mulAdd(RealOperand x, RealOperand y, RealOperand z);
/// c[0] + c[1]·x + c[2]·x² + ..., by Horner's rule.
Real polynomial(Real x, llvm::ArrayRef<double> c);

// As in C.
Real abs(Real x);
Real copySign(RealOperand magnitude, RealOperand sign);
Real sqrt(Real x);
Real pow(RealOperand x, RealOperand y);
Real exp(Real x);
Real expm1(Real x);
Real log(Real x);
Real log1p(Real x);
Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
Real asin(Real x);
Real atan(Real x);
Real atan2(RealOperand y, RealOperand x);
Real sinh(Real x);
Real cosh(Real x);
Real tanh(Real x);
Real asinh(Real x);
Real atanh(Real x);
Real erf(Real x);

Bits toBits(Real x);
/// The f32 or f64 whose bits are `n`.
Real fromBits(Bits n);
/// The f32 or f64, as wide as `n`, that is nearest to it.
Real toReal(Bits n);

Bits operator+(BitsOperand m, BitsOperand n);
Bits operator-(BitsOperand m, BitsOperand n);
Bits operator&(BitsOperand m, BitsOperand n);
Bits operator|(BitsOperand m, BitsOperand n);
Bits operator^(BitsOperand m, BitsOperand n);
Bits operator<<(Bits n, int count);
/// Copies the sign bit.
Bits operator>>(Bits n, int count);
Condition operator<(BitsOperand m, BitsOperand n);
Condition operator>(BitsOperand m, BitsOperand n);
Bits selectBits(Condition p, BitsOperand m, BitsOperand n);

} // namespace skerry
