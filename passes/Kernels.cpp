#include "skerry/passes/Kernels.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace skerry;

Value skerry::getWritten(Operation *op) {
  if (auto store = dyn_cast<skc::StoreOp>(op))
    return store.getBuffer();
  auto scatter = dyn_cast<skc::ScatterOp>(op);
  return scatter ? scatter.getBuffer() : Value();
}

BufferSet skerry::getReads(Operation *root) {
  BufferSet buffers;
  root->walk([&](skc::LoadOp load) { buffers.insert(load.getBuffer()); });
  return buffers;
}

BufferSet skerry::getWrites(Operation *root) {
  BufferSet buffers;
  root->walk([&](Operation *op) {
    if (Value buffer = getWritten(op))
      buffers.insert(buffer);
  });
  return buffers;
}

MutableOperandRange skerry::getIndices(Operation *access) {
  if (auto load = dyn_cast<skc::LoadOp>(access))
    return load.getIndicesMutable();
  return cast<skc::StoreOp>(access).getIndicesMutable();
}

int64_t skerry::getOwnCost(Operation *op) {
  if (isa<skc::LoadOp, skc::StoreOp>(op))
    return 4;
  if (isa<arith::DivFOp, arith::DivSIOp, math::SqrtOp>(op))
    return 8;
  if (op->getNumRegions() > 0 || op->getNumOperands() == 0 ||
      op->getNumResults() == 0)
    return 0;
  if (isa_and_present<math::MathDialect>(op->getDialect()))
    return isa<math::AbsFOp, math::CopySignOp, math::FmaOp>(op) ? 1 : 20;
  bool onIndices = op->getResult(0).getType().isInteger(64) ||
                   op->getOperand(0).getType().isInteger(64);
  return onIndices ? 0 : 1;
}

int64_t skerry::getCost(Operation *root) {
  int64_t cost = 0;
  root->walk([&](Operation *op) { cost += getOwnCost(op); });
  return cost;
}

int64_t skerry::getSize(Operation *root) {
  int64_t size = 0;
  root->walk([&](Operation *) { ++size; });
  return size;
}

unsigned SameComputation::getHashValue(const Operation *op) {
  return OperationEquivalence::computeHash(
      const_cast<Operation *>(op), OperationEquivalence::directHashValue,
      OperationEquivalence::ignoreHashValue,
      OperationEquivalence::IgnoreLocations);
}

bool SameComputation::isEqual(const Operation *a, const Operation *b) {
  if (a == b)
    return true;
  for (const Operation *special : {getEmptyKey(), getTombstoneKey()})
    if (a == special || b == special)
      return false;
  return OperationEquivalence::isEquivalentTo(
      const_cast<Operation *>(a), const_cast<Operation *>(b),
      OperationEquivalence::IgnoreLocations);
}

namespace {
/// The ops that dominate the one being visited.
struct Available {
  DenseSet<Operation *, SameComputation> values;
  DenseMap<Value, skc::StoreOp> stores;
};
} // namespace

/// What already holds the results of `op`, if anything does.
static std::optional<ValueRange> findEqual(Operation *op,
                                           Available &available) {
  if (auto load = dyn_cast<skc::LoadOp>(op))
    if (skc::StoreOp store = available.stores.lookup(load.getBuffer()))
      if (llvm::equal(store.getIndices(), load.getIndices()))
        return store.getParts();
  auto [earlier, isFirst] = available.values.insert(op);
  if (isFirst)
    return std::nullopt;
  return (*earlier)->getResults();
}

static void numberValues(Block &block, Available available) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    for (Region &region : op.getRegions())
      numberValues(region.front(), available);
    if (auto store = dyn_cast<skc::StoreOp>(op))
      available.stores[store.getBuffer()] = store;
    if (op.getNumRegions() > 0 || op.getNumResults() == 0 ||
        isa<skc::ScratchOp>(op))
      continue;
    if (std::optional<ValueRange> equal = findEqual(&op, available)) {
      op.replaceAllUsesWith(*equal);
      op.erase();
    }
  }
}

static void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    for (Region &region : op.getRegions())
      eraseUnused(region.front());
    if (isOpTriviallyDead(&op))
      op.erase();
  }
}

void skerry::simplifyKernel(skc::KernelOp kernel) {
  numberValues(*kernel.getBody(), Available());
  eraseUnused(*kernel.getBody());
}

/// Returns whether there were any.
static bool eraseUnreadWrites(skc::KernelOp kernel) {
  bool erased = false;
  for (Value buffer : getWrites(kernel)) {
    if (!llvm::all_of(buffer.getUsers(), getWritten))
      continue;
    for (Operation *write : llvm::to_vector(buffer.getUsers()))
      write->erase();
    erased = true;
  }
  return erased;
}

void skerry::removeDeadWrites(func::FuncOp function) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front()))) {
    if (auto kernel = dyn_cast<skc::KernelOp>(op))
      while (eraseUnreadWrites(kernel))
        eraseUnused(*kernel.getBody());
    if (isOpTriviallyDead(&op))
      op.erase();
  }
}

skc::LoopOp skerry::addResults(skc::LoopOp from, TypeRange types,
                               ArrayAttr combiners) {
  OpBuilder b(from);
  auto loop = skc::LoopOp::create(
      b, from.getLoc(),
      llvm::to_vector(llvm::concat<Type>(llvm::to_vector(from.getResultTypes()),
                                         llvm::to_vector(types))),
      from.getExtent(), from.getOffsets(), from.getRow(),
      b.getArrayAttr(
          llvm::to_vector_of<Attribute>(llvm::concat<const Attribute>(
              from.getCombiners().getValue(), combiners.getValue()))),
      from.getSchedule());
  loop.getRegion().takeBody(from.getRegion());
  from->replaceAllUsesWith(loop.getResults().take_front(from.getNumResults()));
  from.erase();
  return loop;
}

std::string skerry::describeLocation(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  return (place.getFilename().getValue() + ":" + Twine(place.getLine()) + ":" +
          Twine(place.getColumn()))
      .str();
}
