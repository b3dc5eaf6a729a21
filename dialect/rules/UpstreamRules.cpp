// `tensor.dim`, the one op of its dialect that importing leaves.

#include "skerry/dialect/rules/Rules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace skerry;

static Values getDim(tensor::DimOp op, Expr x) {
  int64_t axis = op.getConstantIndex().value_or(-1);
  if (!isSupportedTensor(op.getSource().getType()) || axis < 0 ||
      axis >= x.getRank())
    return {};
  CheckBuilder &b = x.getBuilder();
  return {
      arith::IndexCastOp::create(b, op.getType(), Value(x.getExtent(axis)))};
}

void skerry::addUpstreamRules(Rules &rules) {
  rules.composite([](tensor::DimOp op, Expr x) { return getDim(op, x); });
}
