#include "skerry/passes/cost/Fusion.h"

#include "skerry/passes/Kernels.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;

using skc::LoopOp;

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static double guessElements(ValueRange extents) {
  constexpr double anyExtent = 1 << 12, anyEntries = 16 * anyExtent, few = 256;
  double elements = 1;
  for (Value extent : extents)
    if (std::optional<int64_t> number = getConstantIntValue(extent))
      elements *= static_cast<double>(*number);
    else
      elements *= extent.getDefiningOp<skc::NnzOp>() ? anyEntries : anyExtent;
  return elements > few ? elements : 0;
}

double skerry::guessBytes(Value buffer) {
  Type element = getElementTypeOrSelf(buffer);
  return guessElements(skc::getExtents(buffer)) *
         llvm::divideCeil(getRealType(element).getIntOrFloatBitWidth(), 8) *
         (isa<ComplexType>(element) ? 2 : 1);
}

/// The bytes of `buffers`, in units of the largest of them and of `others`.
static double weigh(ArrayRef<Value> buffers, ArrayRef<Value> others) {
  double total = 0, largest = 1;
  for (Value buffer : buffers)
    total += guessBytes(buffer);
  for (Value buffer : llvm::concat<const Value>(buffers, others))
    largest = std::max(largest, guessBytes(buffer));
  return total / largest;
}

bool skerry::canAffordEarly(ArrayRef<Value> early, ArrayRef<Value> arrays) {
  // Sharing the walk of a pattern saves more than sharing a stream. This many
  // are enough for the heads of an attention layer.
  constexpr int64_t maxOnPattern = 8;
  bool walksPattern = llvm::any_of(arrays, [](Value array) {
    return isa_and_present<skc::OffsetsOp, skc::MapOffsetsOp>(
        array.getDefiningOp());
  });
  return weigh(early, arrays) <= (walksPattern ? maxOnPattern : maxKept);
}

bool skerry::canAffordLate(skc::KernelOp kernel) {
  BufferSet writes = getWrites(kernel), kept = getReads(kernel);
  kept.remove_if([&](Value buffer) {
    return writes.contains(buffer) || !skc::isExclusive(skc::getViewed(buffer));
  });
  return weigh(kept.getArrayRef(), writes.getArrayRef()) <= maxKept;
}

//===----------------------------------------------------------------------===//
// Inlining
//===----------------------------------------------------------------------===//

static bool readsAlongRows(skc::StoreOp store) {
  auto innermost = dyn_cast<LoopOp>(store->getParentOp());
  if (!innermost)
    return true;
  DenseSet<Value> varying = {innermost.getIndex()};
  auto varies = [&](Value value) { return varying.contains(value); };
  for (Operation &op : *innermost.getBody()) {
    if (llvm::none_of(op.getOperands(), varies))
      continue;
    varying.insert_range(op.getResults());
    auto load = dyn_cast<skc::LoadOp>(op);
    if (!load)
      continue;
    skc::Place place(load);
    if (place.indices.size() > 1 &&
        llvm::any_of(llvm::drop_end(place.indices), varies))
      return false;
  }
  return true;
}

/// Whether `load` reads where another load has told it to.
static bool isLookup(skc::LoadOp load) {
  return llvm::any_of(
      getSlice(load.getIndices(), load->getParentOfType<skc::KernelOp>()),
      [](Value index) {
        auto source = index.getDefiningOp<skc::LoadOp>();
        return source && !source.getIndices().empty();
      });
}

static bool readsRow(skc::LoadOp load) {
  return load.getIndices().size() > 1 &&
         skc::getLoopOf(load.getIndices().back());
}

/// Whether `load` reads a new element for each that `store` writes.
static bool isAsLarge(skc::LoadOp load, skc::StoreOp store) {
  llvm::SetVector<Value> slice =
      getSlice(load.getIndices(), load->getParentOfType<skc::KernelOp>());
  return llvm::all_of(store.getIndices(), [&](Value index) {
    return !skc::getLoopOf(index) || slice.contains(index);
  });
}

Recomputation::Recomputation(skc::KernelOp kernel, skc::StoreOp store)
    : block(kernel->getBlock()), cost(getCost(kernel) - getOwnCost(store)),
      size(skerry::getSize(kernel)), keepsRows(readsAlongRows(store)) {
  bool readsArrays = false, looksUpRows = false;
  BufferSet large;
  kernel.walk([&](skc::LoadOp load) {
    bool isSingle =
        llvm::none_of(getSlice(load.getIndices(), kernel), skc::getLoopOf);
    readsArrays = readsArrays || !isSingle;
    picksFromTable = picksFromTable ||
                     (skc::Place(load).indices != skc::Place(store).indices &&
                      skc::isTable(load.getBuffer()));
    // A single number is loaded before the reader's loops start.
    if (isSingle) {
      cost -= getOwnCost(load);
    } else if (isLookup(load)) {
      looksUp = true;
      looksUpRows = looksUpRows || readsRow(load);
    } else if (isAsLarge(load, store)) {
      large.insert(load.getBuffer());
    }
  });
  auto isTemporary = [](Value input) {
    return skc::isExclusive(skc::getViewed(input));
  };
  expands = looksUpRows ? llvm::none_of(large, isTemporary)
                        : !readsArrays && !store.getIndices().empty();
  double own = guessElements(skc::getExtents(store.getBuffer()));
  for (Value input : getReads(kernel))
    kept += !expands && isTemporary(input) &&
            2 * guessElements(skc::getExtents(input)) > own;
}

/// Whether `op` takes apart a position that was loaded.
static bool isDigitOfLoaded(Operation *op) {
  if (!isa_and_present<arith::DivUIOp, arith::RemUIOp>(op))
    return false;
  Operation *source = op->getOperand(0).getDefiningOp();
  return isa_and_present<skc::LoadOp>(source) || isDigitOfLoaded(source);
}

/// The values that the indices of `load` are linear functions of.
static llvm::SetVector<Value> collectLinear(skc::LoadOp load) {
  llvm::SetVector<Value> found(llvm::from_range, load.getIndices());
  for (size_t i = 0; i < found.size(); ++i) {
    // An entry's position tells its row.
    if (LoopOp loop = skc::getLoopOf(found[i]); loop && loop.isRagged())
      found.insert(loop.getRow());
    Operation *op = found[i].getDefiningOp();
    if ((isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
         isDigitOfLoaded(op)) &&
        isa<LoopOp>(op->getParentOp()))
      found.insert_range(op->getOperands());
    // Sorted by their targets, rows are still read once each.
    auto order = dyn_cast_if_present<skc::LoadOp>(op);
    auto sources =
        order ? order.getBuffer().getDefiningOp<skc::MapSourcesOp>() : nullptr;
    if (sources && sources.getMap().getDefiningOp<skc::AssembleOp>() &&
        load.getIndices().size() > 1)
      found.insert_range(order.getIndices());
  }
  return found;
}

namespace {
/// How often a load reads each element.
enum class Reading { Once, OnceAsScalar, Repeatedly, InProduct, InPairs };
} // namespace

/// Whether `load` is in a loop that the block `home` is not.
static bool isInLoop(skc::LoadOp load, Block *home) {
  auto loop = load->getParentOfType<skc::RepeatOp>();
  return loop && !loop->isAncestor(home->getParentOp());
}

/// The buffer is written in the block `home`.
static Reading classify(skc::LoadOp load, Block *home) {
  bool inEachTrip = isInLoop(load, home);
  if (auto scatter = load->getParentOfType<skc::ScatterOp>())
    return scatter.getAscending() && !inEachTrip ? Reading::OnceAsScalar
                                                 : Reading::Repeatedly;
  if (load->getParentOfType<skc::ProductOp>())
    return Reading::InProduct;
  if (load->getParentOfType<skc::ScanOp>())
    return inEachTrip ? Reading::Repeatedly : Reading::OnceAsScalar;
  llvm::SetVector<Value> linear = collectLinear(load);
  bool repeats = inEachTrip, isRagged = false;
  for (auto loop = load->getParentOfType<LoopOp>(); loop;
       loop = loop.getOuterLoop()) {
    if (chooseTraversal(loop) == Traversal::Tiled)
      return isRagged ? Reading::InPairs : Reading::InProduct;
    isRagged = isRagged || loop.isRagged();
    repeats = repeats || !linear.contains(loop.getIndex());
  }
  return repeats ? Reading::Repeatedly : Reading::Once;
}

/// Only so small a producer is copied to several loads.
constexpr int64_t maxCopiedSize = maxInlinedSize / 3;

bool Recomputation::isFree() const {
  return cost == 0 && size <= maxCopiedSize;
}

bool Recomputation::isCheapAt(skc::LoadOp load) const {
  // Storing it would cost more in memory traffic alone.
  constexpr int64_t maxExpandingCost = 128;
  if (expands && cost <= maxExpandingCost && isReadOnceBy(load))
    return true;
  // A loop should look up what does not change only once.
  if (size > maxCopiedSize || (looksUp && !expands && isInLoop(load, block)))
    return false;
  switch (classify(load, block)) {
  case Reading::Once:
    return cost <= 10;
  case Reading::OnceAsScalar:
    return cost <= 16;
  case Reading::Repeatedly:
    return cost <= 8 && keepsRows;
  case Reading::InProduct:
    return cost <= 5;
  case Reading::InPairs:
    return cost <= 4 && keepsRows;
  }
  llvm_unreachable("unknown use");
}

bool Recomputation::isReadOnceBy(skc::LoadOp load) const {
  return classify(load, block) == Reading::Once;
}

bool Recomputation::fitsInto(int64_t kernelSize) const {
  // Past the bound, only a producer that is no more than a load goes in.
  constexpr int64_t loadCost = 4;
  return kernelSize + size <=
         (cost <= loadCost || expands ? 2 : 1) * maxInlinedSize;
}

// What is hoisted is stored, where fusion might have stored nothing. So it must
// be no larger than what it comes from, unlike an outer product or a message.
bool HoistingCost::shouldHoist(skc::KernelOp kernel) {
  Value written = getWrites(kernel).front();
  bool isStored = false, readsAny = false, expands = false;
  double source = 0;
  kernel.walk([&](Operation *op) {
    isStored = isStored ||
               isa<skc::ProductOp, skc::ScanOp, skc::ScatterOp>(op) ||
               (isa<LoopOp>(op) && op->getNumResults() > 0);
    if (auto load = dyn_cast<skc::LoadOp>(op)) {
      Value buffer = load.getBuffer();
      double size = sources.lookup_or(skc::getViewed(buffer),
                                      guessElements(skc::getExtents(buffer)));
      source = std::max(source, size);
      expands = expands || size < 0 || (isLookup(load) && readsRow(load));
      readsAny = true;
    }
  });
  if (isStored || (readsAny && !expands &&
                   guessElements(skc::getExtents(written)) <= source))
    return true;
  sources[written] = expands ? -1 : source;
  return false;
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// What is lost in the time that a whole inner loop takes.
constexpr int64_t slightCost = 16;

/// Whether a later loop goes through a whole row for each of the elements.
static bool isSpreadOverRows(Value buffer) {
  // The first few tell, and a buffer may have very many.
  constexpr int64_t maxUsers = 16;
  int64_t seen = 0;
  for (Operation *user : buffer.getUsers()) {
    auto load = dyn_cast<skc::LoadOp>(user);
    auto inner = user->getParentOfType<LoopOp>();
    if (load && inner && inner.getOuterLoop() &&
        llvm::is_contained(load.getIndices(), inner.getOuterLoop().getIndex()))
      return true;
    if (++seen == maxUsers)
      break;
  }
  return false;
}

/// Whether `leaf` may join a loop over rows, and so run one element at a time.
static bool canSpareVectors(LoopOp leaf) {
  // Between two stages of a row, it saves a whole pass over memory.
  constexpr int64_t costOfPass = 64;
  int64_t cost = getCost(leaf);
  return cost <= slightCost ||
         (cost <= costOfPass &&
          llvm::any_of(getWrites(leaf), isSpreadOverRows));
}

/// Whether `second` can be applied to each tile of the product `first`.
static bool isEpilogue(LoopOp first, LoopOp second) {
  LoopOp leaf = second.getOnlyLoop();
  return leaf && leaf.isLeaf() && second.getNumResults() == 0 &&
         leaf.getNumResults() == 0 && second.getOps<skc::StoreOp>().empty() &&
         llvm::equal(leaf->getOperands(), first.getOnlyLoop()->getOperands());
}

Obstacle skerry::findLossInMerging(LoopOp first, LoopOp second,
                                   bool dependent) {
  Traversal one = chooseTraversal(first), other = chooseTraversal(second);
  if (other == Traversal::Tiled)
    return "would lose its tiles";
  if (other == Traversal::Swept)
    return "would lose the order in which it sweeps through memory";
  if (one == Traversal::Tiled)
    return dependent && isEpilogue(first, second)
               ? ""
               : "would cost that product its tiles";
  if (one == Traversal::Swept)
    return second.isLeaf() && prefersLanes(first)
               ? ""
               : "would cost that sum the order in which it sweeps memory";
  LoopOp vector = one == Traversal::Vector ? first : second;
  if (one == other || (dependent && vector.isLeaf() && canSpareVectors(vector)))
    return "";
  return vector == second ? "would lose its vectors"
                          : "would cost that one its vectors";
}

Obstacle skerry::findLossInRows(LoopOp flat) {
  Traversal traversal = chooseTraversal(flat);
  return traversal == Traversal::Tiled || traversal == Traversal::Swept
             ? "would cut a product or a sum into short rows"
             : "";
}

bool skerry::canBeNested(LoopOp loop, ValueRange extents) {
  constexpr int64_t fewLanes = 8;
  for (LoopOp outer = loop.getOuterLoop(); outer; outer = outer.getOuterLoop())
    if (chooseTraversal(outer) != Traversal::Serial)
      return false;
  if (!loop.isLeaf())
    return chooseTraversal(loop) == Traversal::Serial;
  return getConstantIntValue(extents.back()).value_or(fewLanes) >= fewLanes ||
         getCost(loop) <= slightCost || guessElements(extents) == 0;
}
