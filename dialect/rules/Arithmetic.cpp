#include "skerry/dialect/rules/Arithmetic.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;

using Switch = llvm::TypeSwitch<Operation *, Value>;

static Expr isNan(Expr x) { return x.apply<IsNanOp>(); }
static Expr getSize(Expr x) { return x.apply<AbsOp>(); }
static Expr either(Expr x, Expr y) { return x.apply<BitwiseOrOp>(Value(y)); }
static Expr both(Expr x, Expr y) { return x.apply<BitwiseAndOp>(Value(y)); }
//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

/// The op of Skerry's that means just the same.
static StringRef getEquivalent(Operation *op) {
  return llvm::TypeSwitch<Operation *, StringRef>(op)
      .Case([](arith::AddFOp) { return "add"; })
      .Case([](arith::SubFOp) { return "sub"; })
      .Case([](arith::MulFOp) { return "mul"; })
      .Case([](arith::DivFOp) { return "div"; })
      .Case([](arith::RemFOp) { return "rem"; })
      .Case([](arith::NegFOp) { return "neg"; })
      .Case([](arith::MaximumFOp) { return "maximum"; })
      .Case([](arith::MinimumFOp) { return "minimum"; })
      .Case([](arith::SelectOp) { return "select"; })
      .Case([](math::AbsFOp) { return "abs"; })
      .Case([](math::PowFOp) { return "power"; })
      .Case([](math::RoundEvenOp) { return "rint"; })
      .Case<math::AcosOp, math::AcoshOp, math::AsinOp, math::AsinhOp,
            math::AtanOp, math::Atan2Op, math::AtanhOp, math::CbrtOp,
            math::CopySignOp, math::CosOp, math::CoshOp, math::ErfOp,
            math::ErfcOp, math::ExpOp, math::ExpM1Op, math::FloorOp,
            math::IsNaNOp, math::LogOp, math::Log10Op, math::Log1pOp,
            math::Log2Op, math::SinOp, math::SinhOp, math::SqrtOp, math::TanOp,
            math::TanhOp>([&](auto) { return op->getName().stripDialect(); })
      .Default(StringRef());
}

static Expr compareFloats(arith::CmpFPredicate predicate, Expr x, Expr y) {
  StringRef name = arith::stringifyCmpFPredicate(predicate);
  Expr unordered = either(isNan(x), isNan(y));
  if (name == "false" || name == "true")
    return unordered.fill(name == "true" ? 1 : 0);
  if (name == "uno" || name == "ord")
    return name == "uno" ? unordered : isZero(unordered);
  Expr holds = compare(x, name.drop_front(), y);
  if (name == "one")
    return both(holds, isZero(unordered));
  return name.front() == 'u' ? either(holds, unordered) : holds;
}

/// An extreme that ignores a NaN.
template <typename OpT>
static Expr skipNan(Expr x, Expr y) {
  return select(isNan(x), y, select(isNan(y), x, x.apply<OpT>(Value(y))));
}

static Value applyToFloats(Operation *op, ArrayRef<Expr> operands) {
  Expr x = operands.front(), y = operands[operands.size() > 1],
       z = operands.back();
  auto truncate = [&] {
    return getSize(x).apply<FloorOp>().apply<CopysignOp>(Value(x));
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return Switch(op)
      .Case([&](arith::CmpFOp op) {
        return compareFloats(op.getPredicate(), x, y);
      })
      .Case([&](arith::MaxNumFOp) { return skipNan<MaximumOp>(x, y); })
      .Case([&](arith::MinNumFOp) { return skipNan<MinimumOp>(x, y); })
      .Case([&](math::CeilOp) { return -(-x).apply<FloorOp>(); })
      .Case([&](math::TruncOp) { return truncate(); })
      .Case([&](math::RoundOp) {
        Expr whole = truncate();
        return select(getSize(x - whole) < 0.5, whole,
                      whole + x.apply<SignOp>());
      })
      .Case([&](math::RsqrtOp) {
        return x.scalar(1) /
               x.promote().apply<SqrtOp>().castTo(x.getElementType());
      })
      .Case([&](math::Exp2Op) { return x.scalar(2).apply<PowerOp>(Value(x)); })
      .Case([&](math::FPowIOp) {
        Type f64 = x.getBuilder().getF64Type();
        Expr base = x.castTo(f64),
             power = base.apply<PowerOp>(Value(y.castTo(f64)));
        // A large exponent is rounded to an even one.
        return select(isZero(y.apply<BitwiseAndOp>(Value(y.scalar(1)))), power,
                      power.apply<CopysignOp>(Value(base)));
      })
      .Case([&](math::FmaOp) {
        Type f64 = x.getBuilder().getF64Type();
        return x.castTo(f64) * y.castTo(f64) + z.castTo(f64);
      })
      .Case([&](math::ClampFOp) {
        return x.apply<MaximumOp>(Value(y)).apply<MinimumOp>(Value(z));
      })
      .Case([&](math::IsInfOp) {
        return compare(getSize(x), "eq", x.scalar(infinity));
      })
      .Case([&](math::IsFiniteOp) { return getSize(x) < infinity; })
      .Default(Value());
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

/// Upstream's integers have no sign, and each op says how it reads them.
static bool readsUnsigned(Operation *op) {
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return arith::stringifyCmpIPredicate(test.getPredicate()).starts_with("u");
  return isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp, arith::MaxUIOp,
             arith::MinUIOp, arith::ShRUIOp, arith::ExtUIOp, arith::UIToFPOp,
             arith::IndexCastUIOp>(op);
}

/// x with that sign, and with 8 bits in place of 1.
static Expr read(Expr x, bool isUnsigned) {
  CheckBuilder &b = x.getBuilder();
  if (!x.getElementType().isInteger())
    return x;
  unsigned bits = x.getElementType().getIntOrFloatBitWidth();
  Type type = isUnsigned
                  ? b.getIntegerType(std::max(bits, 8U), /*isSigned=*/false)
                  : b.getIntegerType(std::max(bits, 8U));
  return bits == 1 && !isUnsigned ? -x.castTo(type) : x.castTo(type);
}

/// The truncated quotient, moved by 1 in `direction` if it lost anything there.
static Expr divideToward(Expr x, Expr y, int direction) {
  Expr rest = x.apply<RemOp>(Value(y));
  Expr isOff = both(compare(rest, "ne", x.scalar(0)),
                    compare(rest < 0, direction > 0 ? "eq" : "ne", y < 0));
  Expr step = isOff.castTo(x.getElementType());
  return direction > 0 ? x / y + step : x / y - step;
}

static Value applyToIntegers(Operation *op, Expr x, Expr y, Type result) {
  using namespace arith;
  auto as = [&]<typename OpT>(OpT) { return x.apply<OpT>(Value(y)); };
  return Switch(op)
      .Case([&](AddIOp) { return x + y; })
      .Case([&](SubIOp) { return x - y; })
      .Case([&](MulIOp) { return x * y; })
      .Case<DivSIOp, DivUIOp>([&](auto) { return x / y; })
      .Case<CeilDivSIOp, CeilDivUIOp>(
          [&](auto) { return divideToward(x, y, 1); })
      .Case([&](FloorDivSIOp) { return divideToward(x, y, -1); })
      .Case<RemSIOp, RemUIOp>([&](auto) { return as(RemOp()); })
      .Case<MaxSIOp, MaxUIOp>([&](auto) { return as(MaximumOp()); })
      .Case<MinSIOp, MinUIOp>([&](auto) { return as(MinimumOp()); })
      .Case([&](AndIOp) { return both(x, y); })
      .Case([&](OrIOp) { return either(x, y); })
      .Case([&](XOrIOp) { return as(BitwiseXorOp()); })
      .Case([&](ShLIOp) { return as(ShiftLeftOp()); })
      .Case<ShRSIOp, ShRUIOp>([&](auto) { return as(ShiftRightOp()); })
      .Case([&](math::AbsIOp) { return getSize(x); })
      .Case([&](CmpIOp op) {
        return compare(
            x, stringifyCmpIPredicate(op.getPredicate()).take_back(2), y);
      })
      .Case([&](FPToUIOp) {
        return x.castTo(
            read(constant(x.getBuilder(), result, 0), true).getElementType());
      })
      .Case([&](FPToSIOp) { return x.castTo(x.getBuilder().getI64Type()); })
      .Case<ExtFOp, TruncFOp, ExtSIOp, ExtUIOp, TruncIOp, SIToFPOp, UIToFPOp,
            IndexCastOp, IndexCastUIOp>([&](auto) { return x; })
      .Default(Value());
}

Type skerry::getStoredType(Type element) {
  return element.isIndex() ? IntegerType::get(element.getContext(), 64)
                           : element;
}

Expr skerry::applyArithmetic(Operation *op, ArrayRef<Expr> operands) {
  Type result = getStoredType(getElementTypeOrSelf(op->getResult(0)));
  Expr x = operands.front();
  CheckBuilder &b = x.getBuilder();
  if (isa<arith::BitcastOp>(op))
    return x.bitcastTo(result);

  Value y;
  if (StringRef name = getEquivalent(op); !name.empty()) {
    OperationState state(b.getLoc(), ("skerry." + name).str());
    state.addOperands(llvm::to_vector_of<Value>(operands));
    Expr widest = *llvm::max_element(operands, [](Expr one, Expr other) {
      return one.getRank() < other.getRank();
    });
    state.addTypes(skp::getDynamicType(widest.getRank(), result));
    y = b.OpBuilder::create(state)->getResult(0);
  } else if (!(y = applyToFloats(op, operands))) {
    y = applyToIntegers(op, read(x, readsUnsigned(op)),
                        read(operands.back(), readsUnsigned(op)), result);
  }
  if (!y)
    return {b, {}};
  // An i1 is the lowest bit, where a cast would ask for any.
  Expr value = x.wrap(y);
  if (result.isInteger(1) && !value.getElementType().isInteger(1))
    value = both(value, value.scalar(1));
  return value.castTo(result);
}
