#include "skerry/dialect/rules/Expr.h"

using namespace mlir;
using namespace skerry;

Index Expr::getExtent(int64_t axis) const {
  if (!getType().isDynamicDim(axis))
    return b->index(getType().getDimSize(axis));
  return b->index(skp::ExtentOp::create(*b, value, b->getI64IntegerAttr(axis)));
}

Values Expr::getShape() const {
  return llvm::map_to_vector(llvm::seq(getRank()), [&](int64_t axis) -> Value {
    return getExtent(axis);
  });
}

Expr Expr::scalar(Scalar number) const {
  return wrap(ConstantOp::create(
      *b, RankedTensorType::get({}, getElementType()), ValueRange(), number));
}

Expr Expr::castTo(Type element) const { return fit(getType().clone(element)); }

Expr Expr::fit(Type type) const {
  return type == getType() ? *this : wrap(CastOp::create(*b, type, value));
}

Expr skerry::operator*(Scalar x, Expr y) {
  return y.apply<ScaleOp>(x.getAttr(y.getBuilder().getContext()), TypedAttr(),
                          BoolAttr());
}

Expr skerry::onValues(Expr x, Expr y, function_ref<Expr(Expr, Expr)> formula) {
  y = y.sampleAt(x);
  if (!x.isSparse())
    return formula(x, y);
  return x.apply<WithValuesOp>(
      Value(formula(x.apply<ValuesOp>(), y.apply<ValuesOp>())));
}

Expr skerry::where(Expr condition, Expr x) {
  if (!x.isSparse())
    return select(condition, x, x.scalar(0));
  return onValues(x, condition,
                  [](Expr values, Expr holds) { return where(holds, values); });
}

Expr skerry::roundToStored(Expr x) {
  return x.wrap(CastOp::create(x.getBuilder(), x.getType(), Value(x)));
}

Expr skerry::sumTo(Expr g, Expr x) {
  int64_t missing = g.getRank() - x.getRank();
  SmallVector<int64_t> axes;
  for (auto [axis, extent] : llvm::enumerate(g.getType().getShape())) {
    int64_t own = static_cast<int64_t>(axis) - missing;
    if (own < 0 || (x.getType().getDimSize(own) == 1 && extent != 1))
      axes.push_back(axis);
  }
  if (x.isSparse() || axes.empty())
    return g.isSparse() ? g.sampleAt(x) : g;

  Expr sum = g.apply<ReduceSumOp>(axes, /*keep_dim=*/missing == 0);
  if (sum.getRank() == x.getRank())
    return sum;
  // The gradient of a half type may still be promoted.
  return x.castTo(sum.getElementType())
      .apply<ReshapeGradOp>(Value(sum), DenseI64ArrayAttr());
}
