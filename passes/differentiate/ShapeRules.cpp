// The derivatives of the ops that move, add and index elements. Each is linear,
// so the gradient of its gradient op is the op again.

#include "skerry/passes/differentiate/Rules.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;

template <typename OpT, typename GradOpT>
static void addAdjointRules(Rules &rules) {
  rules.grad(
      [](OpT op, Expr g, Expr x) { return x.applyLike<GradOpT>(op, g); });
  rules.grad([](GradOpT op, Expr g, Expr, Expr dout) {
    return Values{Value(), g.applyLike<OpT>(op).sampleAt(dout)};
  });
}

static void addMovementRules(Rules &rules) {
  addAdjointRules<SliceOp, SliceGradOp>(rules);
  addAdjointRules<BroadcastOp, BroadcastGradOp>(rules);

  rules.grad([](TransposeOp op, Expr g) {
    if (g.isSparse())
      g = g.apply<MaskAsOp>(Value(op));
    return g.applyLike<TransposeGradOp>(op);
  });
  rules.composite([](TransposeGradOp op, Expr g) {
    return g.apply<TransposeOp>(
        invertPermutationVector(normalizeAxes(op.getPerm(), g.getRank())));
  });

  static constexpr auto reshapeLike = [](Expr x, Expr like) {
    return like.apply<ReshapeGradOp>(Value(x), DenseI64ArrayAttr());
  };
  rules.grad([](ReshapeOp, Expr g, Expr x) { return reshapeLike(g, x); });
  rules.grad([](ReshapeGradOp, Expr g, Expr, Expr dout) {
    return Values{Value(), reshapeLike(g, dout)};
  });

  rules.grad([](ReverseOp op, Expr g) { return g.applyLike<ReverseOp>(op); });
  rules.grad([](PadOp op, Expr g, Expr x) {
    SmallVector<int64_t> axes, ends;
    for (int64_t high : op.getHigh()) {
      axes.push_back(std::ssize(axes));
      ends.push_back(high > 0 ? -high : std::numeric_limits<int64_t>::max());
    }
    return g.apply<SliceOp>(axes, op.getLow(), ends).sampleAt(x);
  });
}

static void addSumRules(Rules &rules) {
  rules.grad([](ReduceSumOp op, Expr g, Expr x) {
    return x.applyLike<ReduceSumGradOp>(op, g);
  });
  rules.grad([](ReduceSumGradOp op, Expr g, Expr, Expr dout) {
    RankedTensorType type = dout.getType().clone(g.getElementType());
    Value sum = ReduceSumOp::create(g.getBuilder(),
                                    g.isSparse() ? type : type.dropEncoding(),
                                    g, op.getAxesAttr(), op.getKeepDimAttr());
    return Values{Value(), g.wrap(sum).sampleAt(dout)};
  });
}

static void addIndexRules(Rules &rules) {
  rules.grad([](IndexOp op, Expr g, Expr x) {
    if (op.getIndices().empty())
      return g;
    return x.fill(0).apply<IndexPutOp>(Value(g), op.getIndices(),
                                       /*accumulate=*/true);
  });
  rules.grad([](IndexPutOp op, Expr g, Expr x, Expr value) {
    auto grad = IndexPutGradOp::create(
        g.getBuilder(), Value(x), Value(value), Value(g), op.getIndices(),
        op.getAccumulate(), /*last_write_only=*/true);
    return Values(grad.getResults());
  });
  rules.grad([](IndexPutGradOp op, Expr gx, Expr gvalue, Expr x) {
    Expr total = gx;
    if (gx && !op.getAccumulate())
      total = gx.apply<IndexPutOp>(Value(gx.scalar(0)), op.getIndices(), false);
    if (gvalue) {
      // The value's type says what stretches, and the result's may say less.
      gvalue = gvalue.fit(op.getValue().getType());
      Expr written = x.fill(0).apply<IndexPutOp>(Value(gvalue), op.getIndices(),
                                                 op.getAccumulate() ||
                                                     !op.getLastWriteOnly());
      total = gx ? total + written : written;
    }
    return Values{Value(), Value(), total};
  });
}

void skerry::addShapeRules(Rules &rules) {
  addMovementRules(rules);
  addSumRules(rules);
  addIndexRules(rules);
  rules.grad([](skc::FullLikeOp) { return Values(); });
}
