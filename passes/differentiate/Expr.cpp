#include "skerry/passes/differentiate/Expr.h"

using namespace mlir;
using namespace skerry;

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
  return x.apply<ReshapeGradOp>(Value(sum), DenseI64ArrayAttr());
}
