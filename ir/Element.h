#pragma once

// Internal. The language of the ops' scalar formulas.

#include "skerry/ir/Scalar.h"

#include "mlir/IR/Builders.h"

namespace skerry {

/// One element of a tensor, while its op is being emitted. Arithmetic on it
/// emits `arith` and `math` ops on signless integers, f32 and f64 alone: a half
/// type is held as f32, and a complex number as its two parts.
class Element {
public:
  Element(mlir::ImplicitLocOpBuilder &b, mlir::Type type,
          mlir::ValueRange parts);
  /// `number` rounded once to `type`.
  static Element constant(mlir::ImplicitLocOpBuilder &b, mlir::Type type,
                          Scalar number);
  /// The types of the values that hold an element of `type`.
  static llvm::SmallVector<mlir::Type, 2> getPartTypes(mlir::Type type);

  /// The type that it is computed in.
  mlir::Type getType() const { return type; }
  llvm::ArrayRef<mlir::Value> getParts() const { return parts; }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *b; }

  /// `number` in this element's type.
  Element like(Scalar number) const { return constant(*b, type, number); }
  /// Converts as `skerry.cast` does.
  Element castTo(mlir::Type target) const;
  /// The same bits, in a type of the same width.
  Element bitcastTo(mlir::Type target) const;

private:
  mlir::ImplicitLocOpBuilder *b;
  mlir::Type type;
  llvm::SmallVector<mlir::Value, 2> parts;
};

/// Integers wrap. The sum of two `i1` is their disjunction.
Element operator+(const Element &x, const Element &y);
Element operator-(const Element &x, const Element &y);
Element operator*(const Element &x, const Element &y);
/// Never traps. An integer division by zero must be refused beforehand.
Element operator/(const Element &x, const Element &y);
Element operator-(const Element &x);
/// With the sign of x. For integers, it is as `/`.
Element operator%(const Element &x, const Element &y);

Element operator&(const Element &x, const Element &y);
Element operator|(const Element &x, const Element &y);
Element operator^(const Element &x, const Element &y);
// A count that is negative, or not below the width, shifts out every bit.
Element operator<<(const Element &x, const Element &count);
Element operator>>(const Element &x, const Element &count);

// A scalar is real, so it never mixes the parts of a complex number.
Element operator+(const Element &x, Scalar y);
Element operator-(Scalar x, const Element &y);
Element operator*(Scalar x, const Element &y);
Element operator/(const Element &x, Scalar y);

/// `predicate` is one of eq, ne, lt, le, gt and ge.
Element compare(llvm::StringRef predicate, const Element &x, const Element &y);
Element operator<(const Element &x, Scalar y);
Element operator>(const Element &x, Scalar y);
Element select(const Element &condition, const Element &x, const Element &y);
Element isNan(const Element &x);

Element makeComplex(const Element &re, const Element &im);
Element real(const Element &x);
Element imag(const Element &x);
Element conj(const Element &x);
Element abs(const Element &x);
Element sign(const Element &x);

// As in C, on real and complex numbers.
Element sin(const Element &x);
Element cos(const Element &x);
Element tan(const Element &x);
Element asin(const Element &x);
Element atan(const Element &x);
Element sinh(const Element &x);
Element cosh(const Element &x);
Element tanh(const Element &x);
Element asinh(const Element &x);
Element atanh(const Element &x);
Element exp(const Element &x);
Element expm1(const Element &x);
Element log(const Element &x);
Element log1p(const Element &x);
Element sqrt(const Element &x);

// As in C, on real numbers.
Element erf(const Element &x);
Element erfc(const Element &x);
Element acos(const Element &x);
Element acosh(const Element &x);
Element log2(const Element &x);
Element log10(const Element &x);
Element cbrt(const Element &x);
Element floor(const Element &x);
Element rint(const Element &x);
Element atan2(const Element &y, const Element &x);
Element copysign(const Element &x, const Element &y);
Element pow(const Element &x, const Element &y);
Element pow(const Element &x, Scalar y);

} // namespace skerry
