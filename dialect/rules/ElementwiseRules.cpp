// The derivatives of the unary and binary ops.

#include "skerry/dialect/rules/Rules.h"

#include <numbers>

using namespace mlir;
using namespace skerry;

/// Applies `formula(op, saved, g)` to stored values, which are not of a half
/// type.
template <typename Formula>
static Expr evaluate(auto op, Expr saved, Expr g) {
  return onValues(saved, g, [&](Expr values, Expr gradients) {
    return Formula()(op, values.promote(), gradients.promote());
  });
}

namespace {
/// What a derivative is computed from.
enum Saved { FromX, FromOut };
} // namespace

/// Defines a unary op's gradient by a `formula(op, saved, g)`. If the op has a
/// `GradOpT`, that is what it emits, and the formula is that op's meaning.
template <typename OpT, Saved From, typename GradOpT = void, typename Formula>
static void derivative(Rules &rules, Formula) {
  rules.grad([](OpT op, Expr g, Expr x) {
    Expr saved = From == FromX ? x : x.wrap(op);
    if constexpr (std::is_void_v<GradOpT>)
      return evaluate<Formula>(op, saved, g);
    else
      return saved.applyLike<GradOpT>(op, g);
  });
  if constexpr (!std::is_void_v<GradOpT>)
    rules.composite([](GradOpT op, Expr saved, Expr g) {
      return evaluate<Formula>(op, saved, g);
    });
}

/// g / conj(1 - x²), and g / conj(sqrt(1 - x²)). A complex x is never squared,
/// as an overflow would give NaN.
static Expr overFactors(Expr g, Expr x) {
  return x.isComplex() ? g / conj(1 - x) / conj(x + 1)
                       : g / ((1 - x) * (x + 1));
}
static Expr overRoots(Expr g, Expr x) {
  if (!x.isComplex())
    return g / ((1 - x) * (x + 1)).apply<SqrtOp>();
  return g / conj((1 - x).apply<SqrtOp>() * (x + 1).apply<SqrtOp>());
}

static Expr timesI(Expr z) {
  return (-z.apply<ImagOp>()).apply<ComplexOp>(Value(z.apply<RealOp>()));
}

static void addMathRules(Rules &rules) {
  derivative<SinOp, FromX, SinGradOp>(
      rules, [](auto, Expr x, Expr g) { return g * conj(x.apply<CosOp>()); });
  derivative<CosOp, FromX>(
      rules, [](auto, Expr x, Expr g) { return -g * conj(x.apply<SinOp>()); });
  derivative<TanOp, FromX, TanGradOp>(rules, [](auto, Expr x, Expr g) {
    return g * conj(square(x.apply<TanOp>()) + 1);
  });
  derivative<AsinOp, FromX, AsinGradOp>(
      rules, [](auto, Expr x, Expr g) { return overRoots(g, x); });
  derivative<AtanOp, FromX, AtanGradOp>(rules, [](auto, Expr x, Expr g) {
    return x.isComplex() ? overFactors(g, timesI(x)) : g / (square(x) + 1);
  });
  derivative<SinhOp, FromX, SinhGradOp>(
      rules, [](auto, Expr x, Expr g) { return g * conj(x.apply<CoshOp>()); });
  derivative<CoshOp, FromX>(
      rules, [](auto, Expr x, Expr g) { return g * conj(x.apply<SinhOp>()); });
  derivative<TanhOp, FromOut, TanhGradOp>(
      rules, [](auto, Expr out, Expr g) { return g * conj(1 - square(out)); });
  derivative<AsinhOp, FromX, AsinhGradOp>(rules, [](auto, Expr x, Expr g) {
    return x.isComplex()
               ? overRoots(g, timesI(x))
               : g / x.apply<ComplexOp>(Value(x.scalar(1))).apply<AbsOp>();
  });
  derivative<AtanhOp, FromX, AtanhGradOp>(
      rules, [](auto, Expr x, Expr g) { return overFactors(g, x); });
  derivative<ExpOp, FromOut>(
      rules, [](auto, Expr out, Expr g) { return g * conj(out); });
  // Where x is very negative, `out` has lost the digits of the slope. So only
  // expm1_grad, which has nothing else, starts from it.
  derivative<Expm1Op, FromX>(
      rules, [](auto, Expr x, Expr g) { return g * conj(x.apply<ExpOp>()); });
  rules.composite([](Expm1GradOp op, Expr saved, Expr dout) {
    auto formula = [](auto, Expr out, Expr g) { return g * conj(out + 1); };
    return evaluate<decltype(formula)>(op, saved, dout);
  });
  derivative<LogOp, FromX>(rules,
                           [](auto, Expr x, Expr g) { return g / conj(x); });
  derivative<Log1pOp, FromX, Log1pGradOp>(
      rules, [](auto, Expr x, Expr g) { return g / conj(x + 1); });
  derivative<SqrtOp, FromOut, SqrtGradOp>(
      rules, [](auto, Expr out, Expr g) { return g / conj(out + out); });
  derivative<ErfOp, FromX, ErfGradOp>(rules, [](auto, Expr x, Expr g) {
    return g * (2 * std::numbers::inv_sqrtpi * (-square(x)).apply<ExpOp>());
  });
  derivative<ErfcOp, FromX>(rules, [](auto, Expr x, Expr g) {
    return g * (-2 * std::numbers::inv_sqrtpi * (-square(x)).apply<ExpOp>());
  });
  derivative<AcosOp, FromX>(
      rules, [](auto, Expr x, Expr g) { return overRoots(-g, x); });
  derivative<AcoshOp, FromX>(rules, [](auto, Expr x, Expr g) {
    return g / ((x + -1).apply<SqrtOp>() * (x + 1).apply<SqrtOp>());
  });
  derivative<Log2Op, FromX>(
      rules, [](auto, Expr x, Expr g) { return std::numbers::log2e * g / x; });
  derivative<Log10Op, FromX>(
      rules, [](auto, Expr x, Expr g) { return std::numbers::log10e * g / x; });
  derivative<CbrtOp, FromOut>(
      rules, [](auto, Expr out, Expr g) { return g / (3 * square(out)); });
  derivative<PowOp, FromX, PowGradOp>(rules, [](auto op, Expr x, Expr g) {
    double power = op.getFactor().toDouble();
    return power == 0 ? g.fill(0)
                      : g * (power * x.apply<PowOp>(Scalar(power - 1)));
  });
}

/// With s = sign(z), only the part of g that turns z changes s.
static Expr complexSignGrad(Expr z, Expr g) {
  Expr s = z.apply<SignOp>(), radius = z.apply<AbsOp>();
  Expr turn = (conj(s) * g).apply<ImagOp>() /
              select(radius > 0, radius, radius.scalar(1));
  return s * turn.scalar(0).apply<ComplexOp>(Value(turn));
}

template <typename... OpTs>
static void addNoGradients(Rules &rules) {
  (rules.grad([](OpTs) { return Values(); }), ...);
}

static Expr failIf(FailIfOp op, Expr x) {
  CheckBuilder &b = x.getBuilder();
  // In a check's message, these would stand for a value.
  std::string message = op.getMessage().str();
  for (StringRef field : {"{}", "{:g}"})
    for (size_t at; (at = message.find(field)) != std::string::npos;)
      message.insert(at + 1, " ");
  Value any = b.fold<arith::ExtUIOp>(b.getI64Type(), toNumber(reduce(x, {})));
  b.require(b.index(any).equals(0), message);
  return x;
}

static void addUnaryRules(Rules &rules) {
  derivative<SquareOp, FromX, SquareGradOp>(
      rules, [](auto, Expr x, Expr g) { return g * conj(x + x); });
  derivative<AbsOp, FromX, AbsGradOp>(rules, [](auto, Expr x, Expr g) {
    return g.castTo(x.getElementType()) * x.apply<SignOp>();
  });
  derivative<ReluOp, FromOut, ReluGradOp>(
      rules, [](auto, Expr out, Expr g) { return where(out > 0, g); });
  derivative<Relu6Op, FromOut, Relu6GradOp>(rules, [](auto, Expr out, Expr g) {
    return where(out > 0, where(out < 6, g));
  });
  derivative<LeakyReluOp, FromX, LeakyReluGradOp>(
      rules, [](auto op, Expr x, Expr g) {
        return select(x < 0, op.getAlpha() * g, g);
      });
  // 1 - sigmoid(x) would cancel where x is large.
  derivative<SigmoidOp, FromX>(rules, [](auto, Expr x, Expr g) {
    return g * (x.apply<SigmoidOp>() * (-x).apply<SigmoidOp>());
  });
  derivative<ImagOp, FromX>(rules, [](auto, Expr x, Expr g) {
    return x.isComplex() ? g.scalar(0).apply<ComplexOp>(Value(g)) : g.fill(0);
  });
  rules.grad([](SignOp, Expr g, Expr x) {
    return x.isComplex() ? Value(onValues(x, g, complexSignGrad)) : Value();
  });

  addNoGradients<BitcastOp, FloorOp, RintOp, StopGradientOp>(rules);
  rules.composite([](FailIfOp op, Expr x) { return failIf(op, x); });

  rules.linear([](NegOp, Expr g) { return -g; });
  rules.linear([](ConjOp, Expr g) { return conj(g); });
  rules.linear(
      [](RealOp, Expr g, Expr x) { return g.castTo(x.getElementType()); });
  rules.grad([](ScaleOp op, Expr g) { return op.getScale() * g; });
  rules.linear([](AddScalarOp, Expr g) { return g; });
  rules.grad(
      [](DivScalarOp op, Expr g) { return g.applyLike<DivScalarOp>(op); });
  rules.linear(
      [](CastOp, Expr g, Expr x) { return x.apply<CastGradOp>(Value(g)); });
  rules.composite([](CastGradOp, Expr x, Expr g) {
    return g.sampleAt(x).castTo(x.getElementType());
  });
}

/// The predicates tell where x is not taken, and where it alone is.
static Values shareExtreme(Expr g, Expr x, Expr y, StringRef loses,
                           StringRef wins) {
  Expr share = select(compare(x, "eq", y), 0.5 * g, g), zero = g.scalar(0);
  return {sumTo(select(compare(x, loses, y), zero, share), x),
          sumTo(select(compare(x, wins, y), zero, share), y)};
}

/// x, but 1 where the condition holds.
static Expr oneWhere(Expr condition, Expr x) {
  return select(condition, x.scalar(1), x);
}

static void addBinaryMathRules(Rules &rules) {
  // x⁰ does not change with x, nor 0ʸ with y, though the formulas give 0·∞.
  rules.grad([](PowerOp op, Expr g, Expr x, Expr y) -> Values {
    Expr base = x.promote(), power = y.promote();
    Expr isCorner = isZero(base).apply<BitwiseAndOp>(Value(isZero(power)));
    Expr lower = oneWhere(isCorner, base).apply<PowerOp>(Value(power + -1));
    Expr log = oneWhere(isZero(base), base).apply<LogOp>();
    return {sumTo(g.promote() * power * lower, x),
            sumTo(g.promote() * g.wrap(op).promote() * log, y)};
  });
  rules.grad([](Atan2Op, Expr g, Expr x, Expr y) -> Values {
    // The squares could overflow.
    Expr radius =
        x.promote().apply<ComplexOp>(Value(y.promote())).apply<AbsOp>();
    Expr turn = g.promote() / radius;
    return {sumTo(turn * (y.promote() / radius), x),
            -sumTo(turn * (x.promote() / radius), y)};
  });
  rules.grad([](CopysignOp op, Expr g, Expr x) {
    return sumTo(g * x.apply<SignOp>() * g.wrap(op).apply<SignOp>(), x);
  });
  rules.grad([](RemOp op, Expr g, Expr x, Expr y) -> Values {
    Expr times =
        ((x.promote() - g.wrap(op).promote()) / y.promote()).apply<RintOp>();
    return {sumTo(g, x), -sumTo(g.promote() * times, y)};
  });
}

static void addBinaryRules(Rules &rules) {
  rules.linear([](AddOp, Expr g, Expr x, Expr y) -> Values {
    return {sumTo(g, x), sumTo(g, y)};
  });
  rules.linear([](SubOp, Expr g, Expr x, Expr y) -> Values {
    return {sumTo(g, x), -sumTo(g, y)};
  });
  rules.grad([](MulOp, Expr g, Expr x, Expr y) -> Values {
    return {sumTo(g * conj(y), x), sumTo(g * conj(x), y)};
  });
  rules.grad([](DivOp op, Expr g, Expr x, Expr y) -> Values {
    Expr dx = g / conj(y);
    return {sumTo(dx, x), -sumTo(dx * conj(g.wrap(op)), y)};
  });
  rules.grad([](MaximumOp, Expr g, Expr x, Expr y) {
    return shareExtreme(g, x, y, "lt", "gt");
  });
  rules.grad([](MinimumOp, Expr g, Expr x, Expr y) {
    return shareExtreme(g, x, y, "gt", "lt");
  });
  rules.linear([](SelectOp, Expr g, Expr condition, Expr x, Expr y) -> Values {
    return {Value(), sumTo(where(condition, g), x),
            sumTo(select(condition, g.scalar(0), g), y)};
  });
  rules.linear([](ComplexOp, Expr g, Expr re, Expr im) -> Values {
    return {sumTo(g.apply<RealOp>(), re), sumTo(g.apply<ImagOp>(), im)};
  });
}

void skerry::addElementwiseRules(Rules &rules) {
  addMathRules(rules);
  addUnaryRules(rules);
  addBinaryRules(rules);
  addBinaryMathRules(rules);
}
