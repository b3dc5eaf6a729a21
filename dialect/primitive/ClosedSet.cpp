// The ops that may stand in a function once it has been decomposed.

#include "skerry/dialect/Ops.h"
#include "skerry/dialect/internal/ControlFlow.h"
#include "skerry/dialect/primitive/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace skerry;

bool skp::isNumber(Type type) {
  return type.isIndex() || type.isF32() || type.isF64() ||
         (type.isSignlessInteger() && getRuntimeElement(type));
}

bool skp::isArithmetic(Operation *op) {
  using namespace arith;
  return isa<arith::ConstantOp, AddIOp, SubIOp, MulIOp, DivSIOp, DivUIOp,
             RemSIOp, RemUIOp, MinSIOp, MaxSIOp, MinUIOp, MaxUIOp, AndIOp,
             OrIOp, XOrIOp, CmpIOp, AddFOp, SubFOp, MulFOp, DivFOp, NegFOp,
             CmpFOp, arith::SelectOp, IndexCastOp, ExtSIOp, ExtUIOp, TruncIOp,
             SIToFPOp, ExtFOp, TruncFOp>(op) &&
         llvm::all_of(op->getOperandTypes(), isNumber) &&
         llvm::all_of(op->getResultTypes(), isNumber);
}

static LogicalResult verifyIsLowerable(Operation *op) {
  if (isa_and_present<skp::SkpDialect>(op->getDialect()) ||
      skp::isElementwisePrimitive(op) || skp::isArithmetic(op) ||
      isa<skc::RequireOp, skc::RequireEqualOp, skc::NextOp, scf::YieldOp,
          func::ReturnOp>(op))
    return success();
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (isa<DenseElementsAttr>(constant.getValue()) &&
        isDense(constant.getType()) && isSupportedTensor(constant.getType()))
      return success();
    return op->emitOpError("must be a number or a dense tensor that Skerry "
                           "supports, but is ")
           << constant.getType();
  }
  if (isa<tensor::DimOp>(op))
    return op->emitOpError("needs a Skerry tensor, and a constant axis below "
                           "its rank");
  if (isa<tensor::ExtractOp, tensor::FromElementsOp>(op))
    return op->emitOpError(isa<tensor::ExtractOp>(op)
                               ? "needs a dense tensor"
                               : "must make a tensor of rank 0,")
           << " of signed integers, i1, f32 or f64";
  if (isa<CompositeOpInterface, ElementwiseOpInterface, CallerOpInterface,
          func::CallOp, scf::ForOp, scf::WhileOp>(op))
    return op->emitOpError("must go through skerry-differentiate and "
                           "skerry-decompose first");
  if (!skc::isControlFlow(op))
    return op->emitOpError("is not an op that Skerry can compile");
  return skp::verifyCarried(op);
}

LogicalResult skp::verifyCarried(Operation *op) {
  for (Region &region : op->getRegions())
    if (!region.empty() && !region.hasOneBlock())
      return op->emitOpError("must have a body of one block");
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes()))) {
    if (auto tape = dyn_cast<skc::TapeType>(type))
      type = tape.getElement();
    if (!isNumber(type) && !isTensor(type))
      return op->emitOpError("carries the type ")
             << type << ", but Skerry needs its own tensors, or numbers";
  }
  return success();
}

bool skp::isSplit(func::FuncOp function) {
  return !function.isExternal() && !function.getOps<skc::PackOp>().empty();
}

LogicalResult skp::verifyOnlyPrimitives(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc())
           << "@" << function.getName() << " must have a body of one block";
  for (ArrayRef<Type> types :
       {function.getArgumentTypes(), function.getResultTypes()})
    for (Type type : types)
      if (!isSupportedTensor(type))
        return emitError(function.getLoc())
               << "@" << function.getName() << " has the type " << type
               << ", but Skerry needs tensors of its element types and "
                  "formats, of rank "
               << SKERRY_MAX_RANK << " at most";
  WalkResult result = function.getBody().walk<WalkOrder::PreOrder>(
      [](Operation *op) { return WalkResult(verifyIsLowerable(op)); });
  return failure(result.wasInterrupted());
}
