// Decides which kernels of a block become one.

#include "skerry/passes/Explain.h"
#include "skerry/passes/fuse/Dependences.h"
#include "skerry/passes/fuse/Fuse.h"

using namespace mlir;
using namespace skerry;

namespace {
/// Kernels that have become one.
struct Group {
  skc::KernelOp kernel;
  size_t position;
  /// The group that it came closest to joining, and why it did not.
  Group *neighbour;
  Obstacle apart;
  /// Whether a later group loads what it writes.
  bool feedsOthers = false;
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

/// Puts each kernel, in the block's order, into a group that is already there
/// or else into a new one.
class Grouping {
public:
  explicit Grouping(Dependences &dependences) : dependences(dependences) {}
  void add(Operation *op);
  /// Writes on each kernel of the sorted block why it stayed apart.
  void explain(Block &block) const;

private:
  void addKernel(skc::KernelOp kernel, Wait wait, ArrayRef<Group *> feeders);
  /// Merges `kernel` into `group`, which it moves behind the `feeders`.
  Obstacle join(Group &group, skc::KernelOp kernel, ArrayRef<Group *> feeders);
  Obstacle merge(Group &group, skc::KernelOp kernel, bool isLast);

  Dependences &dependences;
  /// In an order in which they could run.
  SmallVector<std::unique_ptr<Group>> groups;
  /// So many keep their positions, as a `Wait` counts on those.
  size_t settled = 0;
  /// For the results of each op that is no kernel, and for its passing.
  DenseMap<Operation *, Wait> waits;
  DenseMap<Value, Group *> writers;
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
  if (isa<skc::FactorOp, skc::SolveOp>(op))
    return "needs a solve that runs in between";
  return "needs a pattern that is made from its result";
}

void Grouping::add(Operation *op) {
  Wait wait = {waits.lookup(dependences.getCheck(op)).groups,
               "must wait for a check of data in between"};
  llvm::SmallSetVector<Group *, 4> written;
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands()) {
      wait.include(waits.lookup(operand.getDefiningOp()));
      if (Group *writer = writers.lookup(operand))
        written.insert(writer);
    }
  });
  SmallVector<Group *> feeders(written.getArrayRef());
  llvm::sort(feeders,
             [](Group *a, Group *b) { return a->position > b->position; });
  if (auto kernel = dyn_cast<skc::KernelOp>(op))
    return addKernel(kernel, wait, feeders);
  if (!feeders.empty())
    wait.include({feeders.front()->position + 1, describeBarrier(op)});
  waits[op] = wait;
  settled = std::max(settled, wait.groups);
}

Obstacle Grouping::merge(Group &group, skc::KernelOp kernel, bool isLast) {
  skc::LoopOp first = getFirstLoop(group.kernel), second = getFirstLoop(kernel);
  if (!kernel.getOps<skc::ScatterOp>().empty())
    return "is a scatter, whose writes go where the data say";
  if (!group.kernel.getOps<skc::ScatterOp>().empty())
    return "follows a scatter, which may write any row until it ends";
  if (!kernel.getOps<skc::ScanOp>().empty() ||
      !group.kernel.getOps<skc::ScanOp>().empty())
    return "cannot share a loop with a scan, which runs in order";
  if (!kernel.getOps<skc::ProductOp>().empty() ||
      !group.kernel.getOps<skc::ProductOp>().empty())
    return "cannot share a loop with a product of sparse matrices";
  if (second && !first)
    return "has a loop, where that one has none";
  if (group.size + getSize(kernel) > maxMergedSize)
    return "would make a kernel too large to compile quickly";

  SmallVector<Value> early = getSurvivors(group.early, group.kernel, kernel);
  if (!isLast) {
    llvm::append_range(early, getTemporaries(kernel));
    // What others wrote early for this group is alive at the same time.
    SmallVector<Value> alive = early;
    for (Value input : group.inputs)
      if (Group *writer = writers.lookup(input);
          writer && writer != &group &&
          llvm::is_contained(writer->early, input))
        alive.push_back(input);
    if (!canAffordEarly(alive, group.inputs.getArrayRef()))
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

Obstacle Grouping::join(Group &group, skc::KernelOp kernel,
                        ArrayRef<Group *> feeders) {
  if (feeders.empty() || feeders.front()->position <= group.position)
    return merge(group, kernel, group.position + 1 == groups.size());

  if (group.feedsOthers || group.position < settled ||
      group.position + siblingDistance < groups.size())
    return "needs a later kernel too";
  if (!canAffordLate(group.kernel))
    return "would keep too much memory alive if that one waited for it";
  if (Obstacle obstacle = merge(group, kernel, /*isLast=*/true);
      !obstacle.empty())
    return obstacle;
  size_t position = group.position;
  auto later = MutableArrayRef(groups).drop_front(position);
  std::rotate(later.begin(), later.begin() + 1, later.end());
  for (const std::unique_ptr<Group> &other : later)
    other->position = position++;
  return "";
}

void Grouping::addKernel(skc::KernelOp kernel, Wait wait,
                         ArrayRef<Group *> feeders) {
  BufferSet inputs = getInputs(kernel), writes = getWrites(kernel);
  // Best is to join a group that feeds it, and next one that reads the same
  // memory.
  llvm::SmallSetVector<Group *, 8> candidates(llvm::from_range, feeders);
  for (const std::unique_ptr<Group> &group :
       ArrayRef(groups).take_back(siblingDistance))
    if (llvm::any_of(
            inputs, [&](Value input) { return group->inputs.contains(input); }))
      candidates.insert(group.get());

  Group *chosen = nullptr, *neighbour = nullptr;
  Obstacle apart = "shares no array with it";
  if (wait.groups > 0 &&
      (feeders.empty() || feeders.front()->position < wait.groups))
    std::tie(neighbour, apart) =
        std::pair(groups[wait.groups - 1].get(), wait.cause);
  for (Group *group : candidates) {
    if (group->position < wait.groups)
      continue;
    Obstacle obstacle = join(*group, kernel, feeders);
    if (obstacle.empty()) {
      chosen = group;
      break;
    }
    if (!neighbour)
      std::tie(neighbour, apart) = std::pair(group, obstacle);
  }
  if (!chosen) {
    if (!neighbour && !groups.empty())
      neighbour = groups.back().get();
    if (neighbour)
      LDBG() << "a new kernel for " << describeLocation(kernel.getLoc())
             << ", which " << apart;
    groups.push_back(
        std::make_unique<Group>(kernel, groups.size(), neighbour, apart));
    chosen = groups.back().get();
  }

  for (Group *feeder : feeders) {
    assert(feeder->position <= chosen->position && "it would run too early");
    feeder->feedsOthers = feeder->feedsOthers || feeder != chosen;
  }
  chosen->inputs.insert_range(inputs);
  chosen->size = getSize(chosen->kernel);
  for (Value buffer : writes)
    writers[buffer] = chosen;
}

void Grouping::explain(Block &block) const {
  DenseMap<Operation *, int64_t> positions;
  for (auto [position, kernel] : llvm::enumerate(block.getOps<skc::KernelOp>()))
    positions[kernel] = position;
  Builder b(block.getParentOp());
  for (const std::unique_ptr<Group> &group : groups) {
    if (!group->neighbour)
      continue;
    group->kernel.setApart(group->apart);
    group->kernel->setDiscardableAttr(
        neighbourAttrName,
        b.getI64IntegerAttr(positions.at(group->neighbour->kernel)));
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
