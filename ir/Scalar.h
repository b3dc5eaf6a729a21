#pragma once

#include "mlir/IR/BuiltinAttributes.h"

#include <concepts>
#include <variant>

namespace skerry {

/// The value of a scalar attribute: an f64 or an i64, not yet rounded.
class Scalar {
public:
  Scalar(double number) : number(number) {}
  Scalar(std::integral auto number) : number(static_cast<int64_t>(number)) {}
  explicit Scalar(mlir::Attribute attr);

  /// Whether `attr` is an f64 or an i64.
  static bool isScalar(mlir::Attribute attr);

  mlir::TypedAttr getAttr(mlir::MLIRContext *context) const;
  double toDouble() const;
  /// Whether this is a whole number in the range of `type`.
  bool fits(mlir::IntegerType type) const;
  /// The integer that this is, which fits i64.
  int64_t toInteger() const;
  /// This number rounded once to `type`.
  llvm::APFloat round(mlir::FloatType type) const;

private:
  std::variant<double, int64_t> number;
};

} // namespace skerry
