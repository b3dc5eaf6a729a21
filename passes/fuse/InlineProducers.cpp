#include "skerry/passes/fuse/Fuse.h"

#include "skerry/passes/Index.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace skerry;

namespace {
/// A kernel that only computes each element of a buffer from its indices.
struct Producer {
  skc::KernelOp kernel;
  skc::StoreOp store;
  int64_t cost = 0, size = 0;
  /// Whether neighbours in a row come from neighbours in a row.
  bool keepsRows = true;
};

/// How often a load reads each element.
enum class Use { Once, OnceAsScalar, Repeatedly, InProduct };

class Inliner {
public:
  void process(skc::KernelOp kernel);

private:
  bool shouldInline(skc::LoadOp load, const Producer &producer);
  void inlineAt(skc::LoadOp load, Producer producer);

  DenseMap<Value, Producer> producers;
};
} // namespace

/// Bounds the time that inlining takes. Merging goes on from there.
constexpr int64_t maxSize = 160;

static bool keepsRows(skc::StoreOp store) {
  auto innermost = dyn_cast<skc::LoopOp>(store->getParentOp());
  if (!innermost)
    return true;
  DenseSet<Value> varying = {innermost.getIndex()};
  auto varies = [&](Value value) { return varying.contains(value); };
  for (Operation &op : *innermost.getBody()) {
    if (llvm::none_of(op.getOperands(), varies))
      continue;
    varying.insert_range(op.getResults());
    auto load = dyn_cast<skc::LoadOp>(op);
    if (load && load.getIndices().size() > 1 &&
        llvm::any_of(load.getIndices().drop_back(), varies))
      return false;
  }
  return true;
}

static std::optional<Producer> matchProducer(skc::KernelOp kernel) {
  SmallVector<Operation *> writes;
  SmallVector<skc::LoopOp> loops;
  kernel.walk([&](Operation *op) {
    if (getWritten(op))
      writes.push_back(op);
    if (auto loop = dyn_cast<skc::LoopOp>(op))
      loops.push_back(loop);
  });
  auto store = writes.size() == 1 ? dyn_cast<skc::StoreOp>(writes[0]) : nullptr;
  if (!store)
    return std::nullopt;
  for (skc::LoopOp loop : loops)
    if (loop.isRagged() || loop.getNumResults() > 0 ||
        llvm::count(store.getIndices(), loop.getIndex()) != 1)
      return std::nullopt;
  for (Value index : store.getIndices())
    if (!isa<BlockArgument>(index) && !isConstant(index, 0))
      return std::nullopt;
  return Producer{kernel, store, getCost(kernel) - getOwnCost(store),
                  getSize(kernel), keepsRows(store)};
}

/// Adds the loop indices that `index` is a linear function of.
static void collectLinear(Value index, DenseSet<Value> &found) {
  if (!found.insert(index).second)
    return;
  if (auto argument = dyn_cast<BlockArgument>(index)) {
    // An entry's position tells its row.
    auto loop = dyn_cast<skc::LoopOp>(argument.getOwner()->getParentOp());
    if (loop && loop.isRagged())
      found.insert(loop.getRow());
  } else if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(
                 index.getDefiningOp())) {
    for (Value operand : index.getDefiningOp()->getOperands())
      collectLinear(operand, found);
  }
}

static Use classify(skc::LoadOp load) {
  // A scatter's writes are not vectors, and all its threads may find all
  // targets.
  if (auto scatter = load->getParentOfType<skc::ScatterOp>())
    return scatter.getAscending() ? Use::OnceAsScalar : Use::Repeatedly;
  DenseSet<Value> linear;
  for (Value index : load.getIndices())
    collectLinear(index, linear);
  Use use = Use::Once;
  for (auto loop = load->getParentOfType<skc::LoopOp>(); loop;
       loop = loop->getParentOfType<skc::LoopOp>()) {
    if (chooseTraversal(loop) == Traversal::Tiled)
      return Use::InProduct;
    if (!linear.contains(loop.getIndex()))
      use = Use::Repeatedly;
  }
  return use;
}

/// Whether computing the element at `load` takes about as long as reading it.
static bool isCheapAt(skc::LoadOp load, const Producer &producer) {
  if (producer.size > maxSize / 3)
    return false;
  switch (classify(load)) {
  case Use::Once:
    return producer.cost <= 10;
  case Use::OnceAsScalar:
    return producer.cost <= 16;
  case Use::Repeatedly:
    return producer.cost <= 8 && producer.keepsRows;
  case Use::InProduct:
    return producer.cost <= 5;
  }
  llvm_unreachable("unknown use");
}

bool Inliner::shouldInline(skc::LoadOp load, const Producer &producer) {
  if (producer.cost == 0 && producer.size <= maxSize / 3)
    return true;
  // If one reader needs the buffer, the others may as well read it.
  int64_t loads = 0;
  bool cheap = true;
  for (Operation *user : load.getBuffer().getUsers()) {
    if (user == producer.store)
      continue;
    auto other = dyn_cast<skc::LoadOp>(user);
    if (!other || !other->getParentOfType<skc::KernelOp>())
      return false;
    cheap = cheap && isCheapAt(other, producer);
    if (++loads > 1 && !cheap)
      return false;
  }
  return cheap || classify(load) == Use::Once;
}

void Inliner::inlineAt(skc::LoadOp load, Producer producer) {
  IRMapping mapping;
  for (auto [own, given] :
       llvm::zip(producer.store.getIndices(), load.getIndices()))
    if (isa<BlockArgument>(own))
      mapping.map(own, given);
  OpBuilder b(load);
  producer.kernel.walk([&](Operation *op) {
    if (op->getNumResults() == 0)
      return;
    if (auto inner = dyn_cast<skc::LoadOp>(b.clone(*op, mapping)))
      inner.getGuardsMutable().append(load.getGuards());
  });
  for (auto [part, stored] :
       llvm::zip(load.getParts(), producer.store.getParts()))
    part.replaceAllUsesWith(mapping.lookupOrDefault(stored));

  auto consumer = load->getParentOfType<skc::KernelOp>();
  consumer->setLoc(
      b.getFusedLoc({producer.kernel.getLoc(), consumer.getLoc()}));
  Value buffer = load.getBuffer();
  load.erase();
  if (buffer.hasOneUse()) {
    producers.erase(buffer);
    producer.kernel.erase();
  }
}

void Inliner::process(skc::KernelOp kernel) {
  // Two loads may become one, and only then be the buffer's only reader.
  for (bool changed = true; std::exchange(changed, false);) {
    simplifyKernel(kernel);
    SmallVector<skc::LoadOp> loads;
    kernel.walk([&](skc::LoadOp load) { loads.push_back(load); });
    int64_t size = getSize(kernel);
    for (skc::LoadOp load : loads) {
      auto found = producers.find(load.getBuffer());
      if (found == producers.end())
        continue;
      // Past the bound, only a producer that is no more than a load goes in.
      const Producer &producer = found->second;
      int64_t limit = producer.cost <= getOwnCost(load) ? 2 * maxSize : maxSize;
      if (size + producer.size > limit || !shouldInline(load, producer))
        continue;
      size += producer.size;
      inlineAt(load, producer);
      changed = true;
    }
  }
  if (std::optional<Producer> producer = matchProducer(kernel))
    producers[producer->store.getBuffer()] = *producer;
}

void skerry::inlineProducers(func::FuncOp function) {
  Inliner inliner;
  for (skc::KernelOp kernel : llvm::to_vector(function.getOps<skc::KernelOp>()))
    inliner.process(kernel);
}
