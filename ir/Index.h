#pragma once

// Index arithmetic on i64 that reads as such, and folds as it is emitted.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace skerry {

using Values = llvm::SmallVector<mlir::Value>;

inline bool isConstant(mlir::Value value, int64_t number) {
  return mlir::getConstantIntValue(value) == number;
}

class Index;

class IndexBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  virtual ~IndexBuilder() = default;

  Index index(mlir::Value value);
  Index index(int64_t number);

  template <typename OpT, typename... Args>
  mlir::Value fold(Args... args) {
    return share(createOrFold<OpT>(args...));
  }

  /// `value`, or an equal one that was made before.
  virtual mlir::Value share(mlir::Value value) { return value; }
};

/// A signed integer, or the `i1` that a comparison gives.
class Index {
public:
  /// An index, a value or a number.
  class Operand {
  public:
    Operand(Index index) : value(index) {}
    Operand(mlir::Value value) : value(value) {}
    Operand(std::integral auto number) : number(number) {}

    mlir::Value get(IndexBuilder &b) const {
      return value ? value : b.index(number);
    }

  private:
    mlir::Value value;
    int64_t number = 0;
  };

  Index(IndexBuilder &b, mlir::Value value) : b(&b), value(value) {}
  operator mlir::Value() const { return value; }

  Index operator+(Operand y) const { return apply<mlir::arith::AddIOp>(y); }
  Index operator-(Operand y) const { return apply<mlir::arith::SubIOp>(y); }
  Index operator*(Operand y) const { return apply<mlir::arith::MulIOp>(y); }
  Index operator&(Operand y) const { return apply<mlir::arith::AndIOp>(y); }
  Index operator|(Operand y) const { return apply<mlir::arith::OrIOp>(y); }
  Index min(Operand y) const { return apply<mlir::arith::MinSIOp>(y); }
  Index max(Operand y) const { return apply<mlir::arith::MaxSIOp>(y); }

  // These are for numbers that are not negative.
  Index operator/(Operand y) const { return apply<mlir::arith::DivUIOp>(y); }
  Index operator%(Operand y) const { return apply<mlir::arith::RemUIOp>(y); }
  Index ceilDiv(Operand y) const { return (*this + y - 1) / y; }
  Index roundUp(Operand y) const { return ceilDiv(y) * y; }

  Index equals(Operand y) const { return compare(Predicate::eq, y); }
  Index operator<(Operand y) const { return compare(Predicate::slt, y); }
  Index operator<=(Operand y) const { return compare(Predicate::sle, y); }
  Index operator>(Operand y) const { return compare(Predicate::sgt, y); }
  Index operator>=(Operand y) const { return compare(Predicate::sge, y); }
  /// Whether this is in [0, extent).
  Index within(Operand extent) const { return compare(Predicate::ult, extent); }

  /// x if this condition holds, and else y.
  Index select(Operand x, Operand y) const {
    return {*b, b->fold<mlir::arith::SelectOp>(value, x.get(*b), y.get(*b))};
  }

private:
  using Predicate = mlir::arith::CmpIPredicate;

  template <typename OpT>
  Index apply(Operand y) const {
    return {*b, b->fold<OpT>(value, y.get(*b))};
  }
  Index compare(Predicate predicate, Operand y) const {
    return {*b, b->fold<mlir::arith::CmpIOp>(predicate, value, y.get(*b))};
  }

  IndexBuilder *b;
  mlir::Value value;
};

inline Index IndexBuilder::index(mlir::Value value) { return {*this, value}; }
inline Index IndexBuilder::index(int64_t number) {
  return index(
      share(mlir::arith::ConstantOp::create(*this, getI64IntegerAttr(number))));
}

} // namespace skerry
