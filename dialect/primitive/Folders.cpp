// Identities that need no new op. Those that do are in passes/simplify.

#include "skerry/dialect/primitive/Ops.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::skp;

/// Makes a `like` name the source of its pattern, so that equal patterns are
/// one value and no values are kept alive for their pattern's sake.
static OpFoldResult skipToPatternSource(OpOperand &like) {
  Value source = getPatternSource(like.get());
  if (source == like.get())
    return nullptr;
  like.set(source);
  return like.getOwner()->getResult(0);
}

OpFoldResult ExtentOp::fold(FoldAdaptor) {
  ExtentSource source = traceExtentFully({getX(), getAxis()});
  Builder b(getContext());
  if (!source.value)
    return b.getI64IntegerAttr(1);
  auto type = dyn_cast<RankedTensorType>(source.value.getType());
  if (!type)
    return source.value;
  if (source.axis && !type.isDynamicDim(*source.axis))
    return b.getI64IntegerAttr(type.getDimSize(*source.axis));
  if (source.value == getX())
    return nullptr;
  getXMutable().assign(source.value);
  setAxis(source.axis);
  return getResult();
}

OpFoldResult ToNumberOp::fold(FoldAdaptor) {
  if (auto made = getX().getDefiningOp<FromNumberOp>())
    return made.getX();
  std::optional<Scalar> number = getSplat(getX());
  auto type = dyn_cast<IntegerType>(getType());
  if (!number || !type)
    return nullptr;
  return IntegerAttr::get(
      type,
      APInt(64, number->toInteger(), /*isSigned=*/true).trunc(type.getWidth()));
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  if (getShape().empty() && getAxes().empty())
    return getX();
  auto inner = getX().getDefiningOp<BroadcastOp>();
  if (!inner)
    return nullptr;
  setAxes(composeMaps(inner.getAxes(), getAxes()));
  getXMutable().assign(inner.getX());
  return getResult();
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  auto inner = getX().getDefiningOp<TransposeOp>();
  AxisMap perm =
      inner ? composeMaps(getPerm(), inner.getPerm()) : AxisMap(getPerm());
  Value source = inner ? inner.getX() : getX();
  if (isIdentityMap(perm, getType().getRank()))
    return ifSameType(*this, source);
  if (!inner)
    return nullptr;
  setPerm(perm);
  getXMutable().assign(source);
  return getResult();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  // A sparse reshape may fail for its index type, so none is skipped.
  if (isSparse(getType()))
    return nullptr;
  if (getType().getRank() < 2 && getX().getType() == getType())
    return getX();
  auto inner = getX().getDefiningOp<ReshapeOp>();
  if (!inner)
    return nullptr;
  getXMutable().assign(inner.getX());
  return getResult();
}

OpFoldResult ReduceOp::fold(FoldAdaptor) {
  if (isSparse(getX().getType()) ||
      !isIdentityMap(getAxes(), getX().getType().getRank()))
    return nullptr;
  return ifSameType(*this, getX());
}

OpFoldResult ContractOp::fold(FoldAdaptor) {
  return getLike() ? skipToPatternSource(getLikeMutable()[0]) : nullptr;
}

OpFoldResult ValuesOp::fold(FoldAdaptor) {
  Operation *made = getX().getDefiningOp();
  return isa_and_present<WithValuesOp, WithBlocksOp>(made)
             ? ifSameType(*this, made->getOperand(0))
             : nullptr;
}

OpFoldResult WithValuesOp::fold(FoldAdaptor) {
  auto taken = getX().getDefiningOp<ValuesOp>();
  if (taken && getPatternSource(taken.getX()) == getPatternSource(getLike()))
    return ifSameType(*this, taken.getX());
  return skipToPatternSource(getLikeMutable());
}

OpFoldResult WithBlocksOp::fold(FoldAdaptor) {
  return skipToPatternSource(getLikeMutable());
}

OpFoldResult SampleOp::fold(FoldAdaptor) {
  if (getPatternSource(getX()) == getPatternSource(getLike()) &&
      isIdentityMap(getAxes(), getType().getRank()))
    return ifSameType(*this, getX());
  return skipToPatternSource(getLikeMutable());
}

OpFoldResult ConvertOp::fold(FoldAdaptor) { return ifSameType(*this, getX()); }

/// For an op that reads no values.
static OpFoldResult skipToPatternSources(Operation *op) {
  OpFoldResult changed;
  for (OpOperand &operand : op->getOpOperands())
    if (isSparse(operand.get().getType()) && skipToPatternSource(operand))
      changed = op->getResult(0);
  return changed;
}

OpFoldResult MergeOp::fold(FoldAdaptor) { return skipToPatternSources(*this); }
OpFoldResult MultiplyOp::fold(FoldAdaptor) {
  return skipToPatternSources(*this);
}
OpFoldResult PairsOp::fold(FoldAdaptor) { return skipToPatternSources(*this); }
OpFoldResult ReachOp::fold(FoldAdaptor) { return skipToPatternSources(*this); }
