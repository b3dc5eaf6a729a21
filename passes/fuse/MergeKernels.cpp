// Decides which kernels of a block become one.

#include "skerry/passes/Explain.h"
#include "skerry/passes/fuse/Dependences.h"
#include "skerry/passes/fuse/Fuse.h"

using namespace mlir;
using namespace skerry;

namespace {
/// Puts each kernel, in the block's order, into a group that is already there
/// or else into a new one.
class Grouping {
public:
  explicit Grouping(Dependences &dependences) : dependences(dependences) {}
  void add(Operation *op);
  /// Writes on each kernel of the sorted block why it stayed apart.
  void explain(Block &block) const;

private:
  struct Group {
    skc::KernelOp kernel;
    /// The group that it came closest to joining, and why it did not.
    size_t neighbour;
    Obstacle apart;
    /// The arrays that it streams through.
    BufferSet inputs = {};
    /// The temporaries that it writes sooner than the block's order did.
    SmallVector<Value> early = {};
    int64_t size = 0;
  };
  /// How many groups must have run before something, and what makes it wait.
  struct Wait {
    size_t groups = 0;
    Obstacle cause;

    void include(Wait other) { *this = other.groups > groups ? other : *this; }
  };

  void addKernel(skc::KernelOp kernel, Wait wait, size_t fed);
  Obstacle merge(Group &group, skc::KernelOp kernel);

  Dependences &dependences;
  SmallVector<Group> groups;
  /// For the results of each op that is no kernel, and for its passing.
  DenseMap<Operation *, Wait> waits;
  /// How many groups have run once a buffer is written.
  DenseMap<Value, size_t> written;
};
} // namespace

static BufferSet getInputs(skc::KernelOp kernel) {
  BufferSet inputs;
  for (Value buffer : getReads(kernel))
    if (cast<MemRefType>(buffer.getType()).getRank() > 0)
      inputs.insert(skc::getViewed(buffer));
  kernel.walk([&](skc::LoopOp loop) {
    if (loop.isRagged())
      inputs.insert(loop.getOffsets());
  });
  return inputs;
}

/// What `kernel` writes that is no result.
static SmallVector<Value> getTemporaries(skc::KernelOp kernel) {
  return llvm::filter_to_vector(getWrites(kernel), [](Value buffer) {
    return llvm::none_of(buffer.getUsers(), llvm::IsaPred<skc::PackOp>);
  });
}

/// Those of `buffers` that something needs besides the two kernels.
static SmallVector<Value> getSurvivors(ArrayRef<Value> buffers, Operation *one,
                                       Operation *other) {
  return llvm::filter_to_vector(buffers, [&](Value buffer) {
    return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
      return !one->isAncestor(user) && !other->isAncestor(user);
    });
  });
}

static skc::LoopOp getFirstLoop(skc::KernelOp kernel) {
  auto loops = kernel.getOps<skc::LoopOp>();
  return loops.empty() ? nullptr : *loops.begin();
}

/// What it means for a kernel to wait for `op`, which reads a whole buffer.
static Obstacle describeBarrier(Operation *op) {
  if (isa<skc::ViewOp>(op))
    return "reads it through a reshape that neither one's loops can follow";
  if (skc::isControlFlow(op))
    return "needs a loop or a branch that runs in between";
  if (isa<skc::LoadOp>(op))
    return "needs an extent or a condition that is computed from its result";
  return "needs a pattern that is made from its result";
}

void Grouping::add(Operation *op) {
  Wait wait = {waits.lookup(dependences.getCheck(op)).groups,
               "must wait for a check of data in between"};
  size_t fed = 0;
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands()) {
      wait.include(waits.lookup(operand.getDefiningOp()));
      fed = std::max(fed, written.lookup(operand));
    }
  });
  if (auto kernel = dyn_cast<skc::KernelOp>(op))
    return addKernel(kernel, wait, fed);
  wait.include({fed, describeBarrier(op)});
  waits[op] = wait;
}

Obstacle Grouping::merge(Group &group, skc::KernelOp kernel) {
  skc::LoopOp first = getFirstLoop(group.kernel), second = getFirstLoop(kernel);
  if (!kernel.getOps<skc::ScatterOp>().empty())
    return "is a scatter, whose writes go where the data say";
  if (!group.kernel.getOps<skc::ScatterOp>().empty())
    return "follows a scatter, which may write any row until it ends";
  if (second && !first)
    return "has a loop, where that one has none";
  if (group.size + getSize(kernel) > maxMergedSize)
    return "would make a kernel too large to compile quickly";

  SmallVector<Value> early = getSurvivors(group.early, group.kernel, kernel);
  if (&group != &groups.back()) {
    llvm::append_range(early, getTemporaries(kernel));
    if (!canAffordEarly(early, group.inputs.getArrayRef()))
      return "would keep too much memory alive if it ran that early";
  }

  auto &into = group.kernel.getBody()->getOperations();
  auto &from = kernel.getBody()->getOperations();
  Operation *start = &from.front();
  into.splice(into.end(), from);
  if (Obstacle obstacle = second ? mergeLoops(first, second) : "";
      !obstacle.empty()) {
    from.splice(from.end(), into, start->getIterator(), into.end());
    return obstacle;
  }
  LDBG() << "merged " << describeLocation(kernel.getLoc()) << " into "
         << describeLocation(group.kernel.getLoc());
  group.early = std::move(early);
  mergeLocations(group.kernel, kernel);
  dependences.merge(group.kernel, kernel);
  kernel.erase();
  simplifyKernel(group.kernel);
  removeDeadWrites(group.kernel);
  return "";
}

void Grouping::addKernel(skc::KernelOp kernel, Wait wait, size_t fed) {
  BufferSet inputs = getInputs(kernel), writes = getWrites(kernel);
  size_t chosen = groups.size(), neighbour = chosen - 1;
  Obstacle apart;
  auto note = [&](size_t group, Obstacle obstacle) {
    if (obstacle.empty())
      chosen = group;
    else if (apart.empty())
      std::tie(neighbour, apart) = std::pair(group, obstacle);
  };

  // Best is to join the last group that feeds it, and next one that reads the
  // same memory.
  if (fed > wait.groups)
    note(fed - 1, merge(groups[fed - 1], kernel));
  else if (wait.groups > 0)
    note(wait.groups - 1, wait.cause);
  size_t oldest =
      std::max({wait.groups, fed,
                std::max(groups.size(), siblingDistance) - siblingDistance});
  for (size_t i = oldest; i < chosen; ++i)
    if (llvm::any_of(inputs, [&](Value input) {
          return groups[i].inputs.contains(input);
        }))
      note(i, merge(groups[i], kernel));

  if (chosen == groups.size()) {
    apart = apart.empty() ? "shares no array with it" : apart;
    LDBG() << "a new kernel for " << describeLocation(kernel.getLoc())
           << ", which " << apart;
    groups.push_back({kernel, neighbour, apart});
  }
  assert(chosen >= wait.groups && chosen + 1 >= fed &&
         "a kernel would run before what it needs");
  Group &group = groups[chosen];
  group.inputs.insert_range(inputs);
  group.size = getSize(group.kernel);
  for (Value buffer : writes)
    written[buffer] = chosen + 1;
}

void Grouping::explain(Block &block) const {
  DenseMap<Operation *, int64_t> positions;
  for (auto [position, kernel] : llvm::enumerate(block.getOps<skc::KernelOp>()))
    positions[kernel] = position;
  Builder b(block.getParentOp());
  for (size_t i = 1; i < groups.size(); ++i) {
    skc::KernelOp kernel = groups[i].kernel;
    kernel.setApart(groups[i].apart);
    kernel->setDiscardableAttr(
        neighbourAttrName,
        b.getI64IntegerAttr(positions.at(groups[groups[i].neighbour].kernel)));
  }
}

void skerry::mergeKernels(Block &block) {
  Dependences dependences(block);
  dependences.sort();
  Grouping grouping(dependences);
  for (Operation &op : llvm::make_early_inc_range(block))
    grouping.add(&op);
  for (auto alloc : llvm::make_early_inc_range(block.getOps<skc::AllocOp>()))
    if (alloc.use_empty())
      alloc.erase();
  // A merged kernel may now stand before what it needs.
  dependences.sort();
  grouping.explain(block);
}
