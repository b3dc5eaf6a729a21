#include "skerry/passes/Kernels.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace skerry;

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

llvm::SetVector<Value> skerry::getSlice(ValueRange values, Operation *scope) {
  llvm::SetVector<Value> slice(llvm::from_range, values);
  for (size_t i = 0; i < slice.size(); ++i)
    if (Operation *op = slice[i].getDefiningOp();
        op && scope->isProperAncestor(op))
      slice.insert_range(op->getOperands());
  return slice;
}

Scalar skerry::getIdentity(skc::Combiner combiner, Type element) {
  if (combiner == skc::Combiner::Sum)
    return 0;
  bool least = combiner == skc::Combiner::Max;
  if (auto integer = dyn_cast<IntegerType>(element))
    return least ? llvm::minIntN(integer.getWidth())
                 : llvm::maxIntN(integer.getWidth());
  return (least ? -1 : 1) * std::numeric_limits<double>::infinity();
}

int64_t skerry::getSize(Operation *root) {
  int64_t size = 0;
  root->walk([&](Operation *) { ++size; });
  return size;
}

bool skerry::isUnplanned(func::FuncOp function) {
  return function.getBody().hasOneBlock() && !skc::isPlanned(function);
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
/// Finds the ops of a kernel whose results are at hand already.
class Numbering {
public:
  void visit(Block &block);

private:
  std::optional<ValueRange> findStored(skc::LoadOp load);

  /// The ops that dominate the one being visited.
  DenseSet<Operation *, SameComputation> available;
  DenseMap<Value, skc::StoreOp> stores;
};
} // namespace

/// A load reads what the same iteration of each loop around both has stored. So
/// if the stored value is still in scope, no other loop can have changed it.
std::optional<ValueRange> Numbering::findStored(skc::LoadOp load) {
  skc::StoreOp store = stores.lookup(load.getBuffer());
  if (!store || !llvm::all_of(store.getParts(), [&](Value part) {
        return part.getParentRegion()->isAncestor(load->getParentRegion());
      }))
    return std::nullopt;
  return store.getParts();
}

/// Formulas guard against operands such as a divisor of 0. Without the guard,
/// LLVM sees that an inlined divisor is a constant, and multiplies instead.
static bool foldGuard(Operation &op) {
  auto isKnown = [](Value value) { return matchPattern(value, m_Constant()); };
  SmallVector<Value> results;
  bool isDecided = isa<arith::CmpIOp>(op)
                       ? llvm::all_of(op.getOperands(), isKnown)
                       : isa<arith::SelectOp>(op) && isKnown(op.getOperand(0));
  if (!isDecided || failed(OpBuilder(&op).tryFold(&op, results)) ||
      results.empty())
    return false;
  op.replaceAllUsesWith(results);
  op.erase();
  return true;
}

void Numbering::visit(Block &block) {
  SmallVector<Operation *> added;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    for (Region &region : op.getRegions())
      visit(region.front());
    if (auto store = dyn_cast<skc::StoreOp>(op))
      stores[store.getBuffer()] = store;
    if (op.getNumRegions() > 0 || op.getNumResults() == 0 ||
        isa<skc::ScratchOp>(op) || foldGuard(op))
      continue;
    auto load = dyn_cast<skc::LoadOp>(op);
    std::optional<ValueRange> equal = load ? findStored(load) : std::nullopt;
    if (!equal) {
      auto [earlier, isFirst] = available.insert(&op);
      if (isFirst) {
        added.push_back(&op);
        continue;
      }
      equal = (*earlier)->getResults();
    }
    op.replaceAllUsesWith(*equal);
    op.erase();
  }
  for (Operation *op : added)
    available.erase(op);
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
  Numbering().visit(*kernel.getBody());
  eraseUnused(*kernel.getBody());
}

/// Returns whether there were any.
static bool eraseUnreadWrites(skc::KernelOp kernel) {
  bool erased = false;
  for (Value buffer : getWrites(kernel))
    if (buffer.hasOneUse()) {
      buffer.user_begin()->erase();
      erased = true;
    }
  return erased;
}

void skerry::removeDeadWrites(Operation *root) {
  if (auto kernel = dyn_cast<skc::KernelOp>(root)) {
    while (eraseUnreadWrites(kernel))
      eraseUnused(*kernel.getBody());
    return;
  }
  for (Region &region : root->getRegions())
    for (Block &block : region)
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
        removeDeadWrites(&op);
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
              from.getCombiners().getValue(), combiners.getValue()))));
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
