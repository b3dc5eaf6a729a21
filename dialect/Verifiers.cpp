// What type inference cannot check.

#include "skerry/dialect/Ops.h"
#include "skerry/ir/Inference.h"
#include "skerry/ir/TensorTypes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;

/// Checks that there is an operand for each dynamic extent of the result.
static LogicalResult verifyExtents(Operation *op, ValueRange extents) {
  RankedTensorType type = getTensorType(op->getResult(0));
  if (extents.size() == type.getNumDynamicDims())
    return success();
  return op->emitOpError("needs an extent for each of the ")
         << type.getNumDynamicDims() << " dynamic axes of " << type
         << ", but got " << extents.size();
}

LogicalResult ConstantOp::verify() {
  return verifyExtents(*this, getExtents());
}

LogicalResult DivScalarOp::verify() {
  if (!isInexact(getType()) && getValue().toDouble() == 0)
    return emitOpError("divides integers by zero");
  return success();
}

LogicalResult CastOp::verify() {
  Format from = Format::of(getX().getType()), to = Format::of(getType());
  if (from.kind != to.kind || from.denseDims != to.denseDims)
    return emitOpError("cannot change the format from ")
           << getX().getType() << " to " << getType()
           << "; use skerry.to_sparse or skerry.to_dense";
  if (failed(verifyCompatibleShape(getX().getType(), getType())))
    return emitOpError("cannot change the shape from ")
           << getX().getType() << " to " << getType();
  return success();
}

LogicalResult BitcastOp::verify() {
  RankedTensorType from = getX().getType();
  if (from.getElementTypeBitWidth() == getType().getElementTypeBitWidth() &&
      succeeded(verifyCompatibleShape(from, getType())))
    return success();
  return emitOpError("cannot change the shape or the width from ")
         << from << " to " << getType();
}

LogicalResult ReduceSumOp::verify() {
  if (isSparse(getType()) && !isSparse(getX().getType()))
    return emitOpError("gives a dense result for a dense operand; "
                       "use skerry.to_sparse");
  return success();
}

LogicalResult ToSparseOp::verify() {
  if (areCompatible(Inference::toDense(getX()),
                    Inference::toDense(getResult())))
    return success();
  return emitOpError("cannot change the shape or the element type from ")
         << getX().getType() << " to " << getType();
}

LogicalResult FromCooOp::verify() {
  RankedTensorType indices = getIndices().getType();
  RankedTensorType values = Inference::values(getResult());
  int64_t sparseRank = getType().getRank() - Format::of(getType()).denseDims;
  if (!areCompatible(getValues().getType(), values))
    return emitOpError("needs values of type ")
           << values << ", but got " << getValues().getType();
  RankedTensorType wanted =
      indices.clone({sparseRank, getValues().getType().getDimSize(0)});
  if (!areCompatible(indices, wanted))
    return emitOpError("needs indices of type ")
           << wanted << ", but got " << indices;
  return verifyExtents(*this, getExtents());
}
