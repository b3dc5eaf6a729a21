// The verifiers of the ops in BufferOps.td.

#include "skerry/dialect/internal/Buffers.h"
#include "skerry/dialect/internal/VerifyFunction.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::skc;

static LogicalResult verifySameElements(Operation *op, Type source) {
  if (getElementTypeOrSelf(source) != getElementTypeOrSelf(op->getResult(0)))
    return op->emitOpError("cannot change the element type");
  return success();
}

static LogicalResult verifyIsArgument(Operation *op, Value tensor) {
  if (!isa<BlockArgument>(tensor) ||
      !isa<FunctionOpInterface>(tensor.getParentBlock()->getParentOp()))
    return op->emitOpError("needs an argument of the function");
  return success();
}

LogicalResult ViewOp::verify() {
  return verifySameElements(*this, getSource().getType());
}

LogicalResult LiteralOp::verify() {
  if (!isa<DenseElementsAttr>(getValue()) ||
      (getValue().isSplat() && getValue().size() > 1))
    return emitOpError("needs a dense value that lists each element");
  if (!llvm::equal(getValue().getShapedType().getShape(), getExtents(),
                   [](int64_t written, Value extent) {
                     return getConstantIntValue(extent) == written;
                   }))
    return emitOpError("needs the extents of its value");
  return verifySameElements(*this, getValue().getType());
}

LogicalResult ReuseOp::verify() {
  if (!getSource().getDefiningOp<BufferOpInterface>() ||
      !isSameLayout(skc::getExtents(getSource()), getExtents()))
    return emitOpError("needs the extents of its source");
  return verifySameElements(*this, getSource().getType());
}

LogicalResult ExtentOfOp::verify() {
  if (getAxis() >= uint64_t(getTensor().getType().getRank()))
    return emitOpError("needs an axis of ") << getTensor().getType();
  return verifyIsArgument(*this, getTensor());
}

LogicalResult PatternOfOp::verify() {
  if (!isSparse(getTensor().getType()))
    return emitOpError("needs a sparse tensor");
  return verifyIsArgument(*this, getTensor());
}

LogicalResult ValuesOfOp::verify() {
  if (failed(verifySameElements(*this, getTensor().getType())))
    return failure();
  return verifyIsArgument(*this, getTensor());
}

LogicalResult DonationOp::verify() {
  if (failed(verifySameElements(*this, getTensor().getType())))
    return failure();
  return verifyIsArgument(*this, getTensor());
}

LogicalResult PackOp::verify() {
  if (std::ssize(getShape()) != getType().getRank() ||
      isSparse(getType()) != (getPattern() != nullptr))
    return emitOpError(
        "needs an extent for each axis, and a pattern if it is sparse");
  if (!isa<FunctionOpInterface>((*this)->getParentOp()) ||
      !getResult().hasOneUse() ||
      *getResult().user_begin() != &(*this)->getBlock()->back())
    return emitOpError("must be returned, once");
  if (failed(verifySameElements(*this, getValues().getType())))
    return failure();
  return verifyFunctionIfLast(*this);
}

LogicalResult RequireOp::verify() {
  if (getMessage().count("{}") + getMessage().count("{:g}") >
      getValues().size())
    return emitOpError("needs a value for each {} in its message");
  return success();
}
