// The derivatives of the losses, and what their gradient ops stand for.

#include "skerry/dialect/rules/Rules.h"

using namespace mlir;
using namespace skerry;

/// Readies a loss's operands for a formula. They may not broadcast, so each is
/// checked against the first.
template <typename... Rest>
static void prepare(Expr &first, Rest &...rest) {
  ((rest = rest.sampleAt(first).promote()), ...);
  first = first.promote();
}

static void addRankLossRules(Rules &rules) {
  rules.grad([](RankLossOp, Expr g, Expr label, Expr left, Expr right) {
    auto grad = RankLossGradOp::create(g.getBuilder(), Value(label),
                                       Value(left), Value(right), Value(g));
    prepare(label, left, right, g);
    return Values{g * (right - left), grad.getDleft(), grad.getDright()};
  });
  rules.composite(
      [](RankLossGradOp, Expr label, Expr left, Expr right, Expr g) {
        prepare(label, left, right, g);
        // sigmoid(d) - label, from the small one of sigmoid(d) and sigmoid(-d),
        // so that a pair that is ranked right by far keeps its slope.
        Expr d = left - right, ahead = d > 0;
        Expr small = select(ahead, -d, d).apply<SigmoidOp>();
        Expr dleft = g * select(ahead, (1 - label) - small, small - label);
        return Values{dleft, -dleft};
      });
}

static void addLogLossRules(Rules &rules) {
  rules.grad([](LogLossOp op, Expr g, Expr pred, Expr label) {
    Expr dpred = pred.applyLike<LogLossGradOp>(op, label, g);
    prepare(pred, g);
    return Values{dpred, g * ((1 - pred + op.getEpsilon()).apply<LogOp>() -
                              (pred + op.getEpsilon()).apply<LogOp>())};
  });
  rules.composite([](LogLossGradOp op, Expr pred, Expr label, Expr g) {
    prepare(pred, label, g);
    return g * ((1 - label) / (1 - pred + op.getEpsilon()) -
                label / (pred + op.getEpsilon()));
  });
}

static void addHingeLossRules(Rules &rules) {
  static constexpr auto getSign = [](Expr label) { return label + label + -1; };
  rules.grad([](HingeLossOp op, Expr g, Expr pred, Expr label) {
    Expr dpred = pred.applyLike<HingeLossGradOp>(op, label, g);
    prepare(pred, label, g);
    return Values{dpred, where(pred * getSign(label) < 1, -2 * (g * pred))};
  });
  rules.composite([](HingeLossGradOp, Expr pred, Expr label, Expr g) {
    prepare(pred, label, g);
    return where(pred * getSign(label) < 1, -g * getSign(label));
  });
}

static void addNormRules(Rules &rules) {
  rules.grad(
      [](L1NormOp, Expr g, Expr x) { return x.apply<L1NormGradOp>(Value(g)); });
  rules.composite([](L1NormOp op, Expr x) {
    return x.apply<AbsOp>().applyLike<ReduceSumOp>(op);
  });
  rules.composite([](L1NormGradOp op, Expr x, Expr g) {
    return x.applyLike<ReduceSumGradOp>(op, g) * x.apply<SignOp>();
  });
}

void skerry::addLossRules(Rules &rules) {
  addRankLossRules(rules);
  addLogLossRules(rules);
  addHingeLossRules(rules);
  addNormRules(rules);
}
