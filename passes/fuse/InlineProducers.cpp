#include "skerry/passes/fuse/Fuse.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace skerry;

namespace {
/// A kernel that only computes each element of a buffer from its indices.
struct Producer {
  skc::KernelOp kernel;
  skc::StoreOp store;
  Recomputation recomputation;
  /// Whether it is cheap at each of several loads, once that has been asked.
  std::optional<bool> isCheapForAll = {};
};

class Inliner {
public:
  void process(skc::KernelOp kernel);

private:
  void inlineAt(skc::LoadOp load, Producer producer);

  DenseMap<Value, Producer> producers;
};
} // namespace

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
  if (!store || getReads(kernel).contains(store.getBuffer()))
    return std::nullopt;
  for (skc::LoopOp loop : loops)
    if (loop.isRagged() || loop.getNumResults() > 0 ||
        !llvm::is_contained(store.getIndices(), loop.getIndex()))
      return std::nullopt;
  return Producer{kernel, store, Recomputation(kernel, store)};
}

static bool shouldInline(skc::LoadOp load, Producer &producer) {
  const Recomputation &again = producer.recomputation;
  if (again.blocksUpdate())
    return false;
  if (again.isFree())
    return true;
  if (again.keepsTooMuch())
    return false;
  Value buffer = load.getBuffer();
  if (buffer.hasNUses(2))
    return again.isCheapAt(load) || again.isReadOnceBy(load);
  // If one reader needs the buffer, the others may as well read it.
  if (!producer.isCheapForAll)
    producer.isCheapForAll =
        llvm::all_of(buffer.getUsers(), [&](Operation *user) {
          auto other = dyn_cast<skc::LoadOp>(user);
          return user == producer.store ||
                 (other && other->getParentOfType<skc::KernelOp>() &&
                  again.isCheapAt(other));
        });
  return *producer.isCheapForAll && again.isCheapAt(load);
}

void Inliner::inlineAt(skc::LoadOp load, Producer producer) {
  assert(!producer.kernel->isAncestor(load) && "a producer reads itself");
  IRMapping mapping;
  for (auto [own, given] :
       llvm::zip_equal(producer.store.getIndices(), load.getIndices()))
    if (skc::getLoopOf(own))
      mapping.map(own, given);
  OpBuilder b(load);
  producer.kernel.walk([&](Operation *op) {
    if (op->getNumResults() == 0)
      return;
    if (auto inner = dyn_cast<skc::LoadOp>(b.clone(*op, mapping)))
      inner.getGuardsMutable().append(load.getGuards());
  });
  for (auto [part, stored] :
       llvm::zip_equal(load.getParts(), producer.store.getParts()))
    part.replaceAllUsesWith(mapping.lookupOrDefault(stored));

  auto consumer = load->getParentOfType<skc::KernelOp>();
  LDBG() << "inlined " << describeLocation(producer.kernel.getLoc()) << " into "
         << describeLocation(consumer.getLoc());
  mergeLocations(consumer, producer.kernel);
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
      Producer &producer = found->second;
      if (!producer.recomputation.fitsInto(size) ||
          !shouldInline(load, producer))
        continue;
      size += producer.recomputation.getSize();
      inlineAt(load, producer);
      changed = true;
    }
  }
  if (std::optional<Producer> producer = matchProducer(kernel))
    producers.insert({producer->store.getBuffer(), *producer});
}

void skerry::inlineProducers(func::FuncOp function) {
  SmallVector<skc::KernelOp> kernels;
  function.walk([&](skc::KernelOp kernel) { kernels.push_back(kernel); });
  Inliner inliner;
  for (skc::KernelOp kernel : kernels)
    inliner.process(kernel);
}
