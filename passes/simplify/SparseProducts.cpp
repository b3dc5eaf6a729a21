// Keeps a product of sparse tensors from being formed, if it is only read at
// another pattern. Sampling.cpp then moves that pattern into the contraction.

#include "skerry/passes/simplify/Patterns.h"

using namespace mlir;
using namespace skerry;

/// What made the pattern of `sparse`, in whatever format, if a product did.
static skp::MultiplyOp findProduct(Value sparse) {
  sparse = skp::getPatternSource(sparse);
  auto conversion = sparse.getDefiningOp<skp::ConvertOp>();
  if (conversion && Format::of(sparse.getType()).denseDims == 0)
    return findProduct(conversion.getX());
  return sparse.getDefiningOp<skp::MultiplyOp>();
}

template <typename OpT>
static bool haveSameFactors(OpT op, skp::MultiplyOp cells) {
  return skp::getPatternSource(op.getA()) == cells.getA() &&
         skp::getPatternSource(op.getB()) == cells.getB() &&
         op.getALabels() == cells.getALabels() &&
         op.getBLabels() == cells.getBLabels();
}

bool skerry::isWholeProduct(skp::ContractOp op) {
  auto cells =
      op.getLike() ? op.getLike().getDefiningOp<skp::MultiplyOp>() : nullptr;
  return cells && !cells.getLike() && haveSameFactors(op, cells);
}

/// The cells of `product` that `mask` has too, in the format of that.
static Expr narrow(skp::MultiplyOp product, Expr mask) {
  return multiply({mask.wrap(product.getA()), AxisMap(product.getALabels())},
                  {mask.wrap(product.getB()), AxisMap(product.getBLabels())},
                  getIdentityMap(mask.getRank()), mask);
}

static LogicalResult intersectProduct(skp::MergeOp op,
                                      PatternRewriter &rewriter) {
  for (auto [x, mask] :
       {std::pair(op.getA(), op.getB()), {op.getB(), op.getA()}}) {
    skp::MultiplyOp product = findProduct(x);
    if (!op.getIntersect() || !product || product.getLike())
      continue;
    CheckBuilder b(product.getLoc(), rewriter);
    rewriter.replaceOp(op, Value(narrow(product, {b, mask})));
    return success();
  }
  return rewriter.notifyMatchFailure(op, "it intersects no whole product");
}

static LogicalResult sampleUnconverted(skp::SampleOp op,
                                       PatternRewriter &rewriter) {
  auto conversion = op.getX().getDefiningOp<skp::ConvertOp>();
  if (!conversion || isDense(conversion.getType()) || !findProduct(conversion))
    return rewriter.notifyMatchFailure(op, "x is no product in another format");
  rewriter.modifyOpInPlace(op,
                           [&] { op.getXMutable().assign(conversion.getX()); });
  return success();
}

/// A formula on a product's values applies only to those of the cells that the
/// sample and the product both have.
static LogicalResult sampleFormula(skp::WithValuesOp op,
                                   PatternRewriter &rewriter) {
  skp::MultiplyOp product = findProduct(op.getLike());
  Operation *formula = op.getX().getDefiningOp();
  if (!product || product.getLike() || !formula || !formula->hasOneUse() ||
      !skp::isElementwisePrimitive(formula) ||
      llvm::any_of(op->getUsers(), [](Operation *user) {
        return !isa<skp::SampleOp>(user) ||
               Format::of(user->getResult(0).getType()).denseDims > 0;
      }))
    return rewriter.notifyMatchFailure(op, "it is no formula on a product");
  return computeAtSamples(op, rewriter, [&](Axes, Expr like) {
    skp::MultiplyOp own = findProduct(like);
    Expr both =
        own && haveSameFactors(product, own) ? like : narrow(product, like);
    Exprs operands;
    for (Value operand : formula->getOperands()) {
      Expr x = like.wrap(operand);
      operands.push_back(
          x.getRank() == 0
              ? x
              : getValues(
                    sample(withValues(like.wrap(op.getLike()), x), both)));
    }
    return sample(withValues(both, applyFormula(formula, operands)), like);
  });
}

void skerry::addSparseProductPatterns(RewritePatternSet &patterns) {
  patterns.add(intersectProduct).add(sampleUnconverted).add(sampleFormula);
}
