// The decompositions of the ops that depend on order. Their derivatives follow
// from those of the primitives.

#include "skerry/dialect/internal/ControlFlow.h"
#include "skerry/dialect/rules/Rules.h"

using namespace mlir;
using namespace skerry;

template <typename OpT>
static Expr findExtreme(OpT op, Expr x, skc::Combiner combiner) {
  AxisMap kept = getKeptAxes(op.getAxes(), x.getRank(), op.getKeepDim());
  for (int64_t axis : llvm::seq(x.getRank()))
    if (!llvm::is_contained(kept, axis))
      x.getBuilder().require(x.getExtent(axis) > 0,
                             "axis " + Twine(axis) +
                                 " is empty, and so has no extreme");
  return fromSignedOrder(reduce(toSignedOrder(x), kept, combiner),
                         x.getElementType());
}

template <typename OpT>
static int64_t getAxis(OpT op) {
  return normalizeAxes(int64_t(op.getAxis()), op.getType().getRank()).front();
}

/// Signed integers of 32 or 64 bits that are in the order of x.
static Expr getKeys(Expr x) {
  CheckBuilder &b = x.getBuilder();
  unsigned width = std::max(x.getElementType().getIntOrFloatBitWidth(), 32U);
  Type integer = b.getIntegerType(width);
  if (!isInexact(x.getType()))
    return toSignedOrder(x).castTo(integer);
  x = roundToStored(x).promote();
  // The bits of a magnitude are in its order.
  Expr bits = x.apply<AbsOp>().bitcastTo(integer);
  return select(x.apply<IsNanOp>(), bits.scalar(llvm::maxIntN(width)),
                select(x < 0, -bits, bits));
}

static Value argsort(ArgsortOp op, Expr x) {
  Expr keys = getKeys(x);
  return skp::OrderOp::create(x.getBuilder(), skp::getDynamicType(op.getType()),
                              Value(op.getDescending() ? -1 - keys : keys));
}

/// A binary search for all of x at once. Each result is among the `open`
/// positions from its `first` one on.
static Value searchsorted(SearchsortedOp op, Expr sorted, Expr x) {
  CheckBuilder &b = x.getBuilder();
  Expr wanted = getKeys(x);
  wanted = wanted.fit(skp::getDynamicType(wanted.getType()));
  Index all = sorted.getExtent(0) + 1;
  auto body = [&](skc::Trip trip) -> skc::Next {
    Index open = b.index(trip.carried[1]), half = open / 2, left = open - half;
    Expr first = x.wrap(trip.carried[2]), middle = first + fromNumber(b, half);
    Expr before = getKeys(gather(sorted, {{middle + -1}, {0}}));
    Expr isBeyond = compare(before, op.getRight() ? "le" : "lt", wanted);
    return {{left > 1, left, select(isBeyond, middle, first)}};
  };
  Values initial = {all > 1, all, full(b, x.getShape(), b.getI64Type(), 0)};
  return skc::repeat(b, {{}, initial, {}, /*conditional=*/true}, body)
      .getResult(2);
}

void skerry::addOrderRules(Rules &rules) {
  rules.composite([](ReduceMaxOp op, Expr x) {
    return findExtreme(op, x, skc::Combiner::Max);
  });
  rules.composite([](ReduceMinOp op, Expr x) {
    return findExtreme(op, x, skc::Combiner::Min);
  });
  rules.composite([](CumsumOp op, Expr x) { return scan(x, {}, getAxis(op)); });
  rules.composite([](CumprodOp op, Expr x) {
    int64_t axis = getAxis(op);
    Index n = x.getExtent(axis);
    return scan(padAlong(cropAlong(x, axis, 0, n.min(1)), axis, 0, n), x, axis);
  });
  rules.composite([](ArgsortOp op, Expr x) { return argsort(op, x); });
  rules.composite([](SearchsortedOp op, Expr sorted, Expr x) {
    return searchsorted(op, sorted, x);
  });
}
