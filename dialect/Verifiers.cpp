// What type inference cannot check.

#include "skerry/dialect/Ops.h"
#include "skerry/ir/Inference.h"
#include "skerry/ir/TensorTypes.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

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

/// Checks that `given` can be `wanted`, as the `noun`s of `op`.
static LogicalResult verifyTypes(Operation *op, StringRef noun, TypeRange given,
                                 TypeRange wanted) {
  if (given.size() != wanted.size())
    return op->emitOpError("needs ")
           << wanted.size() << " " << noun << "s, but has " << given.size();
  for (auto [position, have, want] : llvm::enumerate(given, wanted))
    if (!areCompatible(have, want))
      return op->emitOpError("needs the type ")
             << want << " for " << noun << " " << position << ", but got "
             << have;
  return success();
}

LogicalResult GradOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getCalleeAttr());
  if (!callee)
    return emitOpError("names no function: ") << getCalleeAttr();
  ArrayRef<Type> arguments = callee.getArgumentTypes();
  TypeRange operands = getInputs().getTypes();
  if (failed(verifyTypes(*this, "argument",
                         operands.take_front(arguments.size()), arguments)))
    return failure();

  SmallVector<Type> results(callee.getResultTypes());
  SmallVector<bool> seen(arguments.size());
  for (int64_t position : getWrt()) {
    if (position < 0 || position >= std::ssize(arguments))
      return emitOpError("asks for the gradient of argument ")
             << position << ", but there are " << arguments.size();
    if (std::exchange(seen[position], true))
      return emitOpError("asks twice for the gradient of argument ")
             << position;
    if (!isInexact(arguments[position]))
      return emitOpError("asks for the gradient of argument ")
             << position << ", but " << arguments[position]
             << " holds integers";
    results.push_back(arguments[position]);
  }
  if (failed(verifyTypes(*this, "result", getResultTypes(), results)))
    return failure();

  TypeRange seeds = operands.drop_front(arguments.size());
  if (seeds.empty())
    return success();
  // A seed is sampled by coordinate, so its format does not matter.
  auto getDenseTypes = [](auto types) {
    return llvm::map_to_vector(types, [](Type type) -> Type {
      return cast<RankedTensorType>(type).dropEncoding();
    });
  };
  return verifyTypes(*this, "seed", getDenseTypes(seeds),
                     getDenseTypes(llvm::make_filter_range(
                         callee.getResultTypes(), isInexact)));
}
