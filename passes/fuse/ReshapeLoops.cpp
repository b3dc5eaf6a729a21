// Fusion through views. One of the two kernels on the sides of a view takes the
// other's shape, by splitting a loop or by joining some, and never by dividing
// an index. Its other buffers get views instead, so the change spreads.

#include "skerry/ir/Index.h"
#include "skerry/passes/fuse/Dependences.h"
#include "skerry/passes/fuse/Fuse.h"

#include "mlir/IR/TypeUtilities.h"

#include <deque>

using namespace mlir;
using namespace skerry;

using skc::LoopOp;
using skc::Place;

namespace {
/// Replaces a nest of loops by one over other extents of the same product.
class Renesting {
public:
  /// The nest that `access` runs through, where its extents differ from
  /// `shape`.
  Renesting(Operation *access, ValueRange shape);

  bool isSplit() const { return loops.size() == 1 && extents.size() > 1; }
  bool isPossible();
  /// Whether each buffer's new shape has its size even if a shared axis is
  /// empty.
  bool keepsSizes() const;
  ArrayRef<Value> getExtents() const { return extents; }
  /// Adds the loads that may now go through a view to `changed`.
  void apply(std::deque<skc::LoadOp> &changed);

private:
  /// Where the nest's indices start in `place`, if they are there side by side.
  std::optional<size_t> findAxis(const Place &place) const;
  bool isSafeIfEmpty(bool onlyAccesses) const;
  void reshapeAccess(Operation *access, ValueRange indices,
                     std::deque<skc::LoadOp> &changed);

  skc::KernelOp kernel;
  SmallVector<LoopOp> loops;
  /// What the loops run over now and afterwards, and the other axes.
  Values before, extents, shared;
  /// The loads and stores that go through the nest in the order of memory.
  llvm::SmallSetVector<Operation *, 8> accesses;
};

class Reshaper {
public:
  explicit Reshaper(Block &block);
  bool run();

private:
  bool reshape(Operation *access, Value neighbour, bool split);

  struct History {
    /// The last check before the kernel.
    Operation *check = nullptr;
    int64_t reshapes = 0;
    bool wasSplit = false;
    /// If not, a view that it reads may be wrong in a call that never reads it.
    bool keepsSizes = true;
  };

  std::deque<skc::LoadOp> pending;
  DenseMap<Operation *, History> kernels;
  DenseMap<Value, Operation *> stores;
  /// The ops that some kernel may precede.
  DenseSet<Operation *> late;
};
} // namespace

/// Makes `access` go to `buffer`. The `indices` leave out axes of extent 1.
static void redirect(Operation *access, Value buffer, ArrayRef<Value> indices) {
  IndexBuilder b(access->getLoc(), access->getParentOfType<skc::KernelOp>());
  Values all;
  for (Value extent : skc::getExtents(buffer))
    all.push_back(skc::isUnit(extent) ? b.index(0) : indices.consume_front());
  assert(indices.empty() && "the buffer has too few axes");
  getIndices(access).assign(all);
  if (auto load = dyn_cast<skc::LoadOp>(access))
    load.getBufferMutable().assign(buffer);
  else
    cast<skc::StoreOp>(access).getBufferMutable().assign(buffer);
}

static void bypassView(skc::LoadOp load) {
  Value view = load.getBuffer(), base = skc::getUnreshaped(view);
  if (base != view &&
      skc::isSameLayout(skc::getExtents(base), skc::getExtents(view)))
    redirect(load, base, Place(load).indices);
}

void skerry::bypassViews(func::FuncOp function) {
  // In this order, no chain of views is more than two long when it is followed.
  function.walk([](skc::ViewOp view) {
    view.getSourceMutable().assign(skc::getUnreshaped(view.getSource()));
  });
  function.walk([](skc::KernelOp kernel) { kernel.walk(bypassView); });
}

//===----------------------------------------------------------------------===//
// One kernel
//===----------------------------------------------------------------------===//

Renesting::Renesting(Operation *access, ValueRange shape)
    : kernel(access->getParentOfType<skc::KernelOp>()) {
  Place place(access);
  Values wanted = llvm::filter_to_vector(shape, std::not_fn(skc::isUnit));
  ArrayRef<Value> from = place.extents, to = wanted, indices = place.indices;
  auto bothGoOn = [&] { return from.size() > 1 && to.size() > 1; };
  for (; bothGoOn() && skc::isSameExtent(from.front(), to.front());
       indices.consume_front(), to.consume_front())
    shared.push_back(from.consume_front());
  for (; bothGoOn() && skc::isSameExtent(from.back(), to.back());
       indices.consume_back(), to.consume_back())
    shared.push_back(from.consume_back());
  before = Values(from);
  extents = Values(to);
  loops = llvm::map_to_vector(indices, skc::getLoopOf);
}

std::optional<size_t> Renesting::findAxis(const Place &place) const {
  size_t first = llvm::find(place.indices, LoopOp(loops.front()).getIndex()) -
                 place.indices.begin();
  if (first + loops.size() > place.indices.size())
    return std::nullopt;
  for (auto [n, loop] : llvm::enumerate(loops))
    if (skc::getLoopOf(place.indices[first + n]) != loop ||
        llvm::count(place.indices, place.indices[first + n]) != 1 ||
        !skc::isSameExtent(place.extents[first + n], before[n]))
      return std::nullopt;
  return first;
}

static bool isNeverEmpty(Value extent) {
  return getConstantIntValue(extent).value_or(0) > 0;
}

static bool hasAxis(Value buffer, Value extent) {
  return llvm::is_contained(skc::getExtents(buffer), extent);
}

bool Renesting::keepsSizes() const {
  return skc::isSameCount(before, extents) ||
         llvm::all_of(shared, [&](Value extent) {
           return isNeverEmpty(extent) ||
                  llvm::all_of(accesses, [&](Operation *access) {
                    return hasAxis(getAccessed(access), extent);
                  });
         });
}

/// If a shared axis is empty, the two nests may differ in size. That does no
/// harm if the nest is then never reached, or all that it touches is empty too.
bool Renesting::isSafeIfEmpty(bool onlyAccesses) const {
  if (skc::isSameCount(before, extents))
    return true;
  return llvm::all_of(shared, [&](Value extent) {
    if (isNeverEmpty(extent))
      return true;
    for (LoopOp loop = loops.front(); (loop = loop.getOuterLoop());)
      if (loop.getExtent() == extent)
        return true;
    auto isEmptied = [&](Value buffer) { return hasAxis(buffer, extent); };
    return onlyAccesses && llvm::all_of(getWrites(kernel), isEmptied) &&
           llvm::all_of(llvm::map_range(accesses, getAccessed), isEmptied);
  });
}

bool Renesting::isPossible() {
  if (loops.empty() || extents.empty())
    return false;
  for (auto [n, loop] : llvm::enumerate(loops)) {
    if (!loop || loop.isRagged() ||
        !skc::isSameExtent(loop.getExtent(), before[n]))
      return false;
    if (n > 0 && (findNextLevel(loops[n - 1], loops.front()) != loop ||
                  loops[n - 1].getBody()->getOperations().size() != 2))
      return false;
  }

  BufferSet reads = getReads(kernel);
  bool onlyAccesses = true;
  for (LoopOp loop : loops)
    for (OpOperand &use : loop.getIndex().getUses()) {
      Operation *user = use.getOwner();
      bool isStore = isa<skc::StoreOp>(user);
      // Stages of one kernel would have to agree on their buffer's shape.
      if (isa<LoopOp>(user) || (isStore && reads.contains(getWritten(user))))
        return false;
      bool isIndex =
          (isStore || isa<skc::LoadOp>(user)) &&
          llvm::is_contained(llvm::make_pointer_range(getIndices(user)), &use);
      if (isIndex && findAxis(Place(user)))
        accesses.insert(user);
      else if (isIndex && isStore)
        return false;
      else
        onlyAccesses = false;
    }
  return (onlyAccesses || loops.size() == 1) && isSafeIfEmpty(onlyAccesses) &&
         (!isSplit() || canBeNested(loops.front(), extents));
}

void Renesting::reshapeAccess(Operation *access, ValueRange indices,
                              std::deque<skc::LoadOp> &changed) {
  Place place(access);
  size_t first = *findAxis(place);
  auto replace = [&](Values &list, ValueRange by) {
    list.insert(list.erase(&list[first], &list[first] + loops.size()),
                by.begin(), by.end());
  };
  replace(place.extents, extents);
  replace(place.indices, indices);

  Value buffer = getAccessed(access);
  IndexBuilder b(buffer.getLoc(), kernel);
  auto type = MemRefType::get(
      SmallVector<int64_t>(place.extents.size(), ShapedType::kDynamic),
      getElementTypeOrSelf(buffer));
  if (auto load = dyn_cast<skc::LoadOp>(access)) {
    redirect(
        load,
        skc::ViewOp::create(b, type, skc::getUnreshaped(buffer), place.extents),
        place.indices);
    return changed.push_back(load);
  }

  Value alloc = skc::AllocOp::create(b, type, place.extents);
  redirect(access, alloc, place.indices);
  b.setInsertionPointAfter(kernel);
  Value view =
      skc::ViewOp::create(b, buffer.getType(), alloc, skc::getExtents(buffer));
  auto requeue = [&](Operation *user) {
    if (auto load = dyn_cast<skc::LoadOp>(user))
      changed.push_back(load);
  };
  for (OpOperand &use : llvm::make_early_inc_range(buffer.getUses())) {
    Operation *user = use.getOwner();
    requeue(user);
    if (isa<skc::ViewOp>(user))
      llvm::for_each(user->getUsers(), requeue);
    use.set(isa<skc::ViewOp>(user) ? alloc : view);
  }
}

void Renesting::apply(std::deque<skc::LoadOp> &changed) {
  LoopOp outermost = loops.front(), innermost = loops.back();
  IndexBuilder b(outermost.getLoc(), outermost);
  SmallVector<LoopOp> nest;
  Values indices;
  for (Value extent : extents) {
    LoopOp loop = nest.emplace_back(skc::createLoop(
        b, b.getLoc(), extent, {}, {}, outermost.getResultTypes()));
    loop.setCombinersAttr(outermost.getCombiners());
    if (nest.size() > 1)
      skc::YieldOp::create(b, loop.getResults());
    indices.push_back(loop.getIndex());
    b.setInsertionPointToStart(loop.getBody());
  }
  for (Operation *access : accesses)
    reshapeAccess(access, indices, changed);

  if (!innermost.getIndex().use_empty()) {
    Index position = b.index(indices.front());
    for (auto [extent, index] : llvm::drop_begin(llvm::zip(extents, indices)))
      position = position * extent + index;
    innermost.getIndex().replaceAllUsesWith(position);
  }
  Block *body = nest.back().getBody();
  body->getOperations().splice(body->end(),
                               innermost.getBody()->getOperations());
  outermost->replaceAllUsesWith(nest.front());
  outermost.erase();
}

//===----------------------------------------------------------------------===//
// A block
//===----------------------------------------------------------------------===//

Reshaper::Reshaper(Block &block) {
  Operation *check = nullptr;
  for (Operation *op = hoistShapeOps(block); op; op = op->getNextNode()) {
    late.insert(op);
    check = isCheck(op) ? op : check;
    if (!isa<skc::KernelOp>(op))
      continue;
    kernels[op].check = check;
    op->walk([&](skc::LoadOp load) { pending.push_back(load); });
    op->walk([&](skc::StoreOp store) { stores[store.getBuffer()] = store; });
  }
}

/// Gives the kernel of `access` the shape of the buffer `neighbour`.
bool Reshaper::reshape(Operation *access, Value neighbour, bool split) {
  Renesting renesting(access, skc::getExtents(neighbour));
  auto kernel = access->getParentOfType<skc::KernelOp>();
  History &history = kernels[kernel];
  // A split that is joined again would only send the change back and forth.
  if (renesting.isSplit() != split || (history.wasSplit && !split) ||
      history.reshapes == maxReshapes || !renesting.isPossible())
    return false;
  // A reader's extents may not be known yet where the writer runs.
  if (isa<skc::StoreOp>(access) &&
      llvm::any_of(renesting.getExtents(), [&](Value extent) {
        return late.contains(extent.getDefiningOp());
      }))
    return false;
  LDBG() << (split ? "split a loop of " : "joined loops of ")
         << describeLocation(kernel.getLoc());
  ++history.reshapes;
  history.wasSplit = split;
  history.keepsSizes = history.keepsSizes && renesting.keepsSizes();
  renesting.apply(pending);
  kernel.walk([&](skc::StoreOp store) { stores[store.getBuffer()] = store; });
  return true;
}

bool Reshaper::run() {
  bool changed = false;
  for (; !pending.empty(); pending.pop_front()) {
    skc::LoadOp load = pending.front();
    auto reader = load->getParentOfType<skc::KernelOp>();
    if (!reader)
      continue;
    bypassView(load);
    Value view = load.getBuffer(), buffer = skc::getViewed(view);
    Operation *store = stores.lookup(buffer);
    if (view == buffer || !store || !kernels.contains(reader))
      continue;
    // A check in between may be what makes the reader's shape a valid one.
    History leader = kernels[reader];
    bool mayFollow =
        leader.keepsSizes &&
        kernels[store->getParentOfType<skc::KernelOp>()].check == leader.check;
    // One long loop is never slower than a nest, so joining comes first.
    for (bool split : {false, true})
      if (reshape(load, buffer, split) ||
          (mayFollow && reshape(store, view, split))) {
        changed = true;
        break;
      }
  }
  return changed;
}

bool skerry::reshapeLoops(Block &block) { return Reshaper(block).run(); }
