// The decompositions of the ops of MLIR's tensor dialect that lead from tensors
// to numbers and back, as the bounds and conditions of loops need.

#include "skerry/dialect/rules/Rules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace skerry;

static bool holdsNumbers(Type tensor) {
  if (!isSupportedTensor(tensor) || !isDense(tensor))
    return false;
  Type element = cast<RankedTensorType>(tensor).getElementType();
  return element.isSignlessInteger() || element.isF32() || element.isF64();
}

static Values getDim(tensor::DimOp op, Expr x) {
  int64_t axis = op.getConstantIndex().value_or(-1);
  if (!isSupportedTensor(op.getSource().getType()) || axis < 0 ||
      axis >= x.getRank())
    return {};
  CheckBuilder &b = x.getBuilder();
  return {
      arith::IndexCastOp::create(b, op.getType(), Value(x.getExtent(axis)))};
}

static Values extract(tensor::ExtractOp op, Expr x) {
  if (!holdsNumbers(x.getType()))
    return {};
  if (x.getRank() == 0)
    return {toNumber(x)};
  CheckBuilder &b = x.getBuilder();
  Window cell(b, Values(x.getRank(), b.index(1)));
  for (auto [axis, given] : llvm::enumerate(op.getIndices())) {
    Index at = fromIndexType(b, given), extent = x.getExtent(axis);
    b.require(at.within(extent),
              "the index {} is out of range for axis " + Twine(axis) +
                  ", whose extent is {}",
              {at, extent});
    cell.starts[axis] = at;
  }
  return {toNumber(reshape(crop(x, cell), {}))};
}

void skerry::addUpstreamRules(Rules &rules) {
  rules.composite([](tensor::DimOp op, Expr x) { return getDim(op, x); });
  rules.composite([](tensor::ExtractOp op, Expr x) { return extract(op, x); });
  rules.composite([](tensor::FromElementsOp op, Expr number) {
    if (!holdsNumbers(op.getType()) || op.getType().getRank() > 0)
      return Values();
    return Values{fromNumber(number.getBuilder(), number)};
  });
}
