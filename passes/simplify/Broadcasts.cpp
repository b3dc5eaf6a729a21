// Moves broadcasts down, so that what is the same along an axis is computed
// once.

#include "skerry/passes/simplify/Patterns.h"

using namespace mlir;
using namespace skerry;

/// f(broadcast(x), broadcast(y)) = broadcast(f(x, y)).
static LogicalResult sinkBelowElementwise(Operation *op,
                                          PatternRewriter &rewriter) {
  CheckBuilder b(op->getLoc(), rewriter);
  skp::BroadcastOp largest;
  Exprs operands;
  for (Value operand : op->getOperands()) {
    auto broadcast = operand.getDefiningOp<skp::BroadcastOp>();
    if (!broadcast && getTensorType(operand).getRank() > 0)
      return rewriter.notifyMatchFailure(op, "an operand is no broadcast");
    operands.emplace_back(b, broadcast ? broadcast.getX() : operand);
    if (!broadcast || (largest && broadcast.getAxes().empty()))
      continue;
    if (largest && !largest.getAxes().empty() &&
        largest.getAxes() != broadcast.getAxes())
      return rewriter.notifyMatchFailure(op, "the axis maps differ");
    largest = broadcast;
  }
  if (!largest)
    return rewriter.notifyMatchFailure(op, "it has rank 0");
  rewriter.replaceOp(op,
                     Value(broadcast(applyFormula(op, operands),
                                     largest.getAxes(), largest.getShape())));
  return success();
}

/// Whether all that is asked of the result of `op` is where it is NaN, as it is
/// of a product that finds a gradient's live cells.
static bool isOnlyTested(Operation *op) {
  while (op->hasOneUse() &&
         isa<skp::ValuesOp, skp::TransposeOp>(*op->user_begin()))
    op = *op->user_begin();
  return llvm::all_of(op->getUsers(), llvm::IsaPred<IsNanOp>);
}

/// If an operand is the same along an axis that only it and the result have, so
/// is the result.
static LogicalResult sinkBelowContraction(skp::ContractOp op,
                                          PatternRewriter &rewriter) {
  CheckBuilder b(op.getLoc(), rewriter);
  Labelled x = {{b, op.getA()}, AxisMap(op.getALabels())};
  Labelled y = {{b, op.getB()}, AxisMap(op.getBLabels())};
  for (int side = 0; side < 2; ++side, std::swap(x, y)) {
    auto repeated = Value(x.tensor).getDefiningOp<skp::BroadcastOp>();
    if (!repeated)
      continue;
    // A loop over a pattern shares its rows with its neighbours, which the
    // shorter product could not. With one number for a factor, it costs little.
    if (repeated.getAxes().empty() && (op.getLike() || y.tensor.isSparse()) &&
        !isOnlyTested(op))
      continue;
    AxisMap labels, places, kept = getIdentityMap(op.getType().getRank());
    Values shape;
    bool keepsOwnAxis = false;
    for (auto [axis, label] : llvm::enumerate(x.labels)) {
      places.push_back(std::ssize(labels));
      bool own = !llvm::is_contained(y.labels, label);
      if (own && !llvm::is_contained(repeated.getAxes(), int64_t(axis))) {
        llvm::erase(kept, label);
        continue;
      }
      keepsOwnAxis |= own;
      labels.push_back(label);
      shape.push_back(repeated.getShape()[axis]);
    }
    // What is left must be no larger than the operands, if it was to be sparse.
    if (labels.size() == x.labels.size() || (op.getLike() && keepsOwnAxis))
      continue;
    Expr fewer = broadcast(Expr(b, repeated.getX()),
                           composeMaps(repeated.getAxes(), places), shape);
    Expr once = contract({fewer, labels}, y, kept);
    rewriter.replaceOp(
        op,
        Value(op.getLike() ? spread(once, kept, {b, op.getLike()})
                           : broadcast(once, kept, getTracedShape({b, op}))));
    return success();
  }
  return rewriter.notifyMatchFailure(op,
                                     "no operand repeats along a free axis");
}

/// The sum of n copies of x is n · x, so a mean does not walk an extent.
static LogicalResult sumCopies(skp::ReduceOp op, PatternRewriter &rewriter) {
  auto repeated = op.getX().getDefiningOp<skp::BroadcastOp>();
  Type element = op.getType().getElementType();
  if (!repeated || op.getCombiner() != skc::Combiner::Sum ||
      element.isInteger(1) || isa<ComplexType>(element))
    return rewriter.notifyMatchFailure(op, "it adds no copies of real numbers");

  CheckBuilder b(op.getLoc(), rewriter);
  ArrayRef<int64_t> kept = op.getAxes(), covered = repeated.getAxes();
  AxisMap inner, outer;
  for (auto [own, axis] : llvm::enumerate(covered)) {
    if (axis != unitAxis && llvm::is_contained(kept, axis)) {
      inner.push_back(own);
      outer.push_back(llvm::find(kept, axis) - kept.begin());
    }
  }
  Expr sum = reduce(Expr(b, repeated.getX()).promote(), inner);
  for (auto [position, extent] : llvm::enumerate(repeated.getShape())) {
    int64_t axis = position;
    if (llvm::is_contained(kept, axis) || llvm::is_contained(covered, axis))
      continue;
    // No copies of infinity add up to 0.
    Expr count = fromNumber(b, extent).castTo(sum.getElementType());
    sum = select(fromNumber(b, b.index(extent) > 0), sum * count, count);
  }
  rewriter.replaceOp(op, Value(broadcast(sum.castTo(element), outer,
                                         getTracedShape({b, op}))));
  return success();
}

void skerry::addBroadcastPatterns(RewritePatternSet &patterns) {
  patterns.add<ElementwisePattern<sinkBelowElementwise>>(patterns.getContext());
  patterns.add(sinkBelowContraction).add(sumCopies);
}
