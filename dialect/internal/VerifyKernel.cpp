// What a kernel may hold, and that each of its stores fills a buffer.

#include "skerry/dialect/internal/Buffers.h"
#include "skerry/dialect/internal/VerifyFunction.h"
#include "skerry/ir/Element.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::skc;

static LogicalResult verifyCoverage(StoreOp store, bool isScheduled) {
  Value buffer = store.getBuffer();
  bool isScratch = buffer.getDefiningOp<ScratchOp>() != nullptr;
  // The loops that run the store again during one life of the buffer.
  SmallPtrSet<Operation *, 8> repeating;
  for (auto loop = store->getParentOfType<LoopOp>();
       loop && loop.getBody() != buffer.getParentBlock();
       loop = loop->getParentOfType<LoopOp>())
    repeating.insert(loop);

  // A schedule may let an index run on through the axes before it, at index 0.
  SmallVector<Value> spanned;
  for (auto [axis, index, extent] :
       llvm::enumerate(store.getIndices(), getExtents(buffer))) {
    spanned.push_back(extent);
    if (getConstantIntValue(index) == 0 && (isScheduled || isUnit(extent)))
      continue;
    SmallVector<Value> extents = std::exchange(spanned, {});
    LoopOp loop = getLoopAlong(store, axis);
    bool covers = loop && repeating.erase(loop);
    if (covers && isScratch && index != loop.getIndex())
      continue;
    covers = covers && isSameCount(loop.getExtent(), extents);
    while (covers && loop.isRagged()) {
      loop = getLoopOf(loop.getRow());
      covers = loop && repeating.erase(loop);
    }
    if (!covers)
      return store.emitOpError("needs a loop of its own over all of axis ")
             << axis;
  }
  if (!llvm::all_of(spanned, isUnit))
    return store.emitOpError("leaves some elements unwritten");
  for (Operation *loop : repeating)
    if (!isUnit(cast<LoopOp>(loop).getExtent()))
      return store.emitOpError("writes an element more than once");
  return success();
}

static bool matches(Region &region, size_t indices, TypeRange yielded) {
  Block &block = region.front();
  Type i64 = IntegerType::get(region.getContext(), 64);
  return llvm::equal(block.getArgumentTypes(), SmallVector(indices, i64)) &&
         isa<YieldOp>(block.back()) &&
         block.back().getOperandTypes() == yielded;
}

static LogicalResult verifyRegions(ProductOp product) {
  auto parts = Element::getPartTypes(getElementTypeOrSelf(product.getBuffer()));
  if (matches(product.getLeft(), 1, parts) &&
      matches(product.getRight(), 1, parts))
    return success();
  return product.emitOpError(
      "needs `left` and `right` to yield an element for an i64");
}

static LogicalResult verifyRegions(ScatterOp scatter) {
  Type i64 = IntegerType::get(scatter.getContext(), 64);
  auto parts = Element::getPartTypes(getElementTypeOrSelf(scatter.getBuffer()));
  if (!matches(scatter.getInit(), 2, parts) ||
      !matches(scatter.getUpdate(), 2, parts))
    return scatter.emitOpError("needs `init` and `update` to yield an element "
                               "for two i64 indices");
  if (!matches(scatter.getTarget(), 1, i64))
    return scatter.emitOpError("needs `target` to yield an i64 for an i64");
  return success();
}

static LogicalResult verifyStep(ScanOp scan) {
  Block &step = scan.getStep().front();
  SmallVector<Type> indices(3, IntegerType::get(scan.getContext(), 64)),
      wanted(step.getArgumentTypes());
  if (ArrayRef(wanted).take_front(3) == ArrayRef(indices)) {
    wanted.erase(wanted.begin(), wanted.begin() + 3);
    wanted.append(
        Element::getPartTypes(getElementTypeOrSelf(scan.getBuffer())));
    if (isa<YieldOp>(step.back()) &&
        llvm::equal(step.back().getOperandTypes(), wanted))
      return success();
  }
  return scan.emitOpError("needs `step` to yield a state and an element for "
                          "three i64 indices and a state");
}

static LogicalResult verifyMayHold(Operation *op, KernelOp kernel) {
  auto isScalar = [](Type type) { return type.isIntOrFloat(); };
  if (isa<LoadOp, YieldOp>(op) ||
      (isa_and_present<arith::ArithDialect, math::MathDialect>(
           op->getDialect()) &&
       llvm::all_of(op->getResultTypes(), isScalar)))
    return success();
  if (!isa<LoopOp, StoreOp, ProductOp, ScanOp, ScatterOp, ScratchOp>(op))
    return op->emitOpError("cannot be in a kernel");
  if (op->getParentOfType<ScatterOp>())
    return op->emitOpError("cannot be in a scatter");
  if (op->getParentOfType<ScanOp>())
    return op->emitOpError("cannot be in a scan");
  if (op->getParentOfType<ProductOp>())
    return op->emitOpError("cannot be in a product");
  if (auto loop = dyn_cast<LoopOp>(op))
    if (!llvm::all_of(loop.getResultTypes(), isScalar))
      return op->emitOpError("can combine only integers and floats");
  if (isa<ScratchOp>(op) &&
      (op->getParentOp() == kernel ||
       llvm::any_of(op->getOperands(), [&](Value extent) {
         return kernel.getRegion().isAncestor(extent.getParentRegion());
       })))
    return op->emitOpError(
        "must be in a loop, with extents from outside the kernel");
  return success();
}

static LogicalResult verifyInKernel(Operation *op, KernelOp kernel) {
  if (failed(verifyMayHold(op, kernel)))
    return failure();
  Value buffer = getWritten(op);
  if (!buffer)
    return success();
  if (!isa_and_present<AllocOp, ReuseOp, ScratchOp>(buffer.getDefiningOp()))
    return op->emitOpError("can write only to an alloc, a reuse or scratch");
  if (!buffer.getDefiningOp<ScratchOp>() &&
      buffer.getParentBlock() != kernel->getBlock())
    return op->emitOpError("writes a buffer of another block");
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return verifyRegions(scatter);
  if (auto product = dyn_cast<ProductOp>(op))
    return verifyRegions(product);
  if (auto scan = dyn_cast<ScanOp>(op))
    return verifyStep(scan);
  return verifyCoverage(cast<StoreOp>(op), kernel.getName().has_value());
}

LogicalResult KernelOp::verifyRegions() {
  WalkResult result = getRegion().walk<WalkOrder::PreOrder>(
      [&](Operation *op) -> WalkResult { return verifyInKernel(op, *this); });
  return result.wasInterrupted() ? failure() : verifyFunctionIfLast(*this);
}
