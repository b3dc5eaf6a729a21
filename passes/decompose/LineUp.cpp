#include "skerry/passes/decompose/LineUp.h"

using namespace mlir;
using namespace skerry;

/// A tensor on the pattern of the result, given that an operand is sparse.
static Expr getPattern(Pairing pairing, ArrayRef<Expr> operands) {
  Expr x = operands.front(), y = operands.back();
  if (!x.isSparse() || !y.isSparse())
    return x.isSparse() ? x : y;
  if (skp::getPatternSource(x) == skp::getPatternSource(y))
    return x;
  x.getBuilder().requireShape(x.getShape(), y.getShape());
  return pairing == Pairing::First
             ? x
             : merge(x, y, /*intersect=*/pairing == Pairing::Intersection);
}

/// The values that x has where `like` stores its own.
static Expr getValuesAt(Expr x, Expr like, RankedTensorType result) {
  if (x.isSparse())
    return getValues(sample(x, like));
  AxisMap map = getBroadcastMap(x.getType(), like.getRank());
  for (auto [own, axis] : llvm::enumerate(map)) {
    // An extent of 1 that meets another is not repeated.
    int64_t met = like.getRank() - x.getRank() + static_cast<int64_t>(own);
    if (result.getDimSize(met) == 1)
      axis = met;
    if (axis != unitAxis)
      x.getBuilder().requireShape(Value(like.getExtent(axis)),
                                  Value(x.getExtent(own)), axis);
  }
  return x.getRank() == 0 ? x : getValues(spread(x, map, like));
}

static void lineUpDense(Pairing pairing, MutableArrayRef<Expr> operands) {
  Expr first = operands.front();
  if (pairing == Pairing::Same) {
    for (Expr x : operands.drop_front())
      x.getBuilder().requireShape(x.getShape(), first.getShape());
    return;
  }
  Values shape = broadcastShapes(operands);
  for (Expr &x : operands)
    x = x.getRank() == 0 ? x : stretch(x, shape);
}

static void requireNoZero(Expr dividend, Expr divisor) {
  CheckBuilder &b = divisor.getBuilder();
  Expr zero = compare(divisor, "eq", constant(b, divisor.getElementType(), 0));
  if (divisor.getRank() == 0)
    zero = broadcast(zero, {}, dividend.getShape());
  Value found = toNumber(reduce(zero, {}));
  b.require(b.index(b.fold<arith::ExtUIOp>(b.getI64Type(), found)).equals(0),
            "integer division by zero");
}

LinedUp skerry::lineUp(ElementwiseOpInterface op, Exprs operands) {
  RankedTensorType type = getTensorType(op->getResult(0));
  std::optional<Expr> like;
  if (llvm::any_of(operands, [](Expr x) { return x.isSparse(); })) {
    like = getPattern(op.getPairing(), operands);
    for (Expr &x : operands)
      x = getValuesAt(x, *like, type);
  } else {
    lineUpDense(op.getPairing(), operands);
  }

  if (isa<DivOp, RemOp>(op.getOperation()) && !isInexact(type.getElementType()))
    requireNoZero(operands[0], operands[1]);
  Expr result = applyFormula(op, operands);
  return {Value(result).getDefiningOp(),
          like ? withValues(*like, result) : result};
}
