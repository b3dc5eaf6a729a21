// What the emitter does for the caches. None of it changes a result.

#include "skerry/passes/lower/Emitter.h"
#include "skerry/passes/lower/Task.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::lower;

/// About what a core has to itself.
constexpr int64_t ownCacheBytes = 1 << 20;
/// Traffic that no cache holds. Streaming less would lose more than it saves.
constexpr int64_t streamingBytes = 128 << 20;

Index Emitter::getBytes(Value buffer) {
  Index bytes = b.index(getElementBytes(getElementTypeOrSelf(buffer)));
  for (Value extent : skc::getExtents(buffer))
    bytes = bytes * getScalar(extent);
  return bytes;
}

//===----------------------------------------------------------------------===//
// Prefetching
//===----------------------------------------------------------------------===//

Index Emitter::exceedsOwnCache(Value buffer) {
  // An array of a pattern is about as long as the loop that reads it.
  if (skc::getExtents(buffer).empty())
    return b.index(1).equals(1);
  return task->import(task->getCaller().getBytes(buffer) > ownCacheBytes);
}

void Emitter::prefetch(Value array, Type element, Value position,
                       int64_t count) {
  int64_t bytes = getElementBytes(element);
  // Far more requests can be on their way to the second level than to the
  // first.
  for (int64_t byte = 0; byte < count * bytes; byte += lineBytes)
    LLVM::Prefetch::create(
        b,
        getAddress(b, array, b.getI8Type(), b.index(position) * bytes + byte),
        /*rw=*/0, /*hint=*/2, /*cache=*/1);
}

void Emitter::prefetchAt(Operation *access, const Bindings &bindings,
                         Operation *scope, int64_t count) {
  OperandRange indices = getIndices(access);
  if (llvm::any_of(indices, [&](Value index) {
        return index.getDefiningOp() &&
               scope->isAncestor(index.getDefiningOp());
      }))
    return;
  Value buffer = access->getOperand(indices.getBeginOperandIndex() - 1);
  prefetch(getScalar(buffer), getElementTypeOrSelf(buffer),
           locate(buffer, evaluate(indices, bindings, scope)).value, count);
}

/// Whether `array` holds positions in ascending order, which the CPU follows.
static bool isAscending(Value array) {
  Operation *op = array.getDefiningOp();
  if (isa<skc::MapSourcesOp, skc::MapTargetsOp>(op))
    op = op->getOperand(0).getDefiningOp();
  if (auto coordinates = dyn_cast<skc::CoordinatesOp>(op))
    return coordinates.getAxis() == 0;
  return isa<skc::AlignOp, skc::OffsetsOp, skc::WindowOp, skc::PrefixOp>(op);
}

/// Whether the place of `load` is looked up anew in each iteration of `loop`,
/// and can be looked up for a later one.
static bool isLookedUp(skc::LoadOp load, skc::LoopOp loop) {
  BufferSet unready = getWrites(loop->getParentOfType<skc::KernelOp>());
  llvm::SetVector<Value> slice(llvm::from_range, load.getIndices());
  bool found = false;
  for (size_t i = 0; i < slice.size(); ++i) {
    Operation *op = slice[i].getDefiningOp();
    if (!op || !loop->isProperAncestor(op))
      continue;
    auto lookup = dyn_cast<skc::LoadOp>(op);
    if (op->getNumRegions() > 0 ||
        (lookup && unready.contains(lookup.getBuffer())))
      return false;
    found = found || (lookup && !isAscending(lookup.getBuffer()));
    slice.insert_range(op->getOperands());
  }
  return found && slice.contains(loop.getIndex());
}

void Emitter::prefetchAhead(skc::LoadOp load) {
  Value buffer = load.getBuffer();
  auto loop = load->getParentOfType<skc::LoopOp>();
  if (!loop || !task || buffer.getDefiningOp<skc::ScratchOp>())
    return;
  for (auto outer = loop; outer; outer = outer->getParentOfType<skc::LoopOp>())
    if (isTiledProduct(outer))
      return;
  // Either the lanes gather, or they run along a row that was looked up.
  Lanes position = locate(buffer, getAll(load.getIndices()));
  bool gathers = position.isVarying();
  auto hasLanes = [&] { return !get(loop.getIndex()).isUniform(); };
  if (!gathers && hasLanes())
    loop = loop->getParentOfType<skc::LoopOp>();
  if (!loop || gathers != hasLanes() ||
      (position.stride && !isConstant(position.stride, 1)) ||
      !isLookedUp(load, loop))
    return;

  Type element = getElementTypeOrSelf(buffer);
  Value array = getScalar(buffer);
  bool oneLine =
      position.stride && width * getElementBytes(element) <= lineBytes;
  Index later = getScalar(loop.getIndex()) +
                (gathers || oneLine ? linesAhead : linesAhead / 4);
  Index exists = later + (gathers ? width : 1) <= getScalar(loop.getExtent());
  emitIf(exists & exceedsOwnCache(buffer), [&] {
    llvm::SaveAndRestore restoreMask(mask, gathers ? Value() : mask);
    Lanes index = gathers ? count(later) : Lanes{later};
    Value ahead = locate(buffer, evaluate(load.getIndices(),
                                          {{loop.getIndex(), index}}, loop))
                      .value;
    if (!gathers)
      return prefetch(array, element, ahead, position.stride ? width : 1);
    for (int64_t lane = 0; lane < width; ++lane)
      prefetch(array, element, vector::ExtractOp::create(b, ahead, lane), 1);
  });
}

//===----------------------------------------------------------------------===//
// Streaming stores
//===----------------------------------------------------------------------===//

Value Emitter::shouldStream(skc::StoreOp store) {
  Value buffer = store.getBuffer();
  auto loop = store->getParentOfType<skc::LoopOp>();
  if (!task || tuning.compact || !width || loop.isRagged() ||
      width * getElementBytes(getElementTypeOrSelf(buffer)) < lineBytes ||
      buffer.getDefiningOp<skc::ScratchOp>())
    return {};
  auto kernel = store->getParentOfType<skc::KernelOp>();
  BufferSet touched = getReads(kernel);
  if (llvm::any_of(touched, [&](Value read) {
        return skc::getMemory(read) == skc::getMemory(buffer);
      }))
    return {};

  // Then it would leave the cache before anyone read it, and a plain store
  // would fetch each line only to overwrite it.
  touched.insert_range(getWrites(kernel));
  Emitter &caller = task->getCaller();
  Index own = caller.getBytes(buffer), total = own;
  for (Value other : touched)
    if (!other.getDefiningOp<skc::ScratchOp>())
      total = total + caller.getBytes(other);
  task->fenceStores();
  return task->import((total > streamingBytes) & (own > streamingBytes / 8));
}

//===----------------------------------------------------------------------===//
// Transposes
//===----------------------------------------------------------------------===//

bool lower::isTransposed(skc::LoadOp load, skc::LoopOp across,
                         skc::LoopOp down) {
  return llvm::is_contained(load.getIndices(), down.getIndex()) &&
         load.getIndices().back() == across.getIndex();
}

skc::LoopOp lower::getTransposingLoop(skc::LoopOp outer) {
  skc::LoopOp inner = getOnlyLoop(outer);
  if (!inner || !inner.isLeaf() || inner.isRagged() ||
      inner.getNumResults() > 0 || outer.getNumResults() > 0 ||
      outer.getSchedule() != skc::Schedule::Plain ||
      !outer.getOps<skc::StoreOp>().empty() ||
      !outer.getOps<skc::ScratchOp>().empty() ||
      !isOutside(inner.getExtent(), outer))
    return nullptr;
  for (skc::LoadOp load : inner.getOps<skc::LoadOp>())
    if (isTransposed(load, outer, inner))
      return inner;
  return nullptr;
}

void Emitter::emitTransposing(skc::LoopOp outer, skc::LoopOp inner) {
  Interval rows = getRange(outer), columns = getRange(inner);
  VectorShape shape = chooseShape(inner);
  auto at = [&](Value row, Value column) -> Bindings {
    return {{outer.getIndex(), {row}}, {inner.getIndex(), {column}}};
  };
  auto emitTile = [&](Index firstRow, Lanes column) {
    // A tile touches too many rows for the CPU to follow.
    Index later = b.index(column.value) + 3 * width;
    forEach({later, later + width}, 1, [&](Index source) {
      for (skc::LoadOp load : inner.getOps<skc::LoadOp>())
        if (isTransposed(load, outer, inner))
          prefetchAt(load, at(firstRow, source), outer, transposeBlock);
    });
    forEach({firstRow, (firstRow + transposeBlock).min(rows.end)}, 1,
            [&](Index row) {
              for (skc::StoreOp store : inner.getOps<skc::StoreOp>())
                prefetchAt(store, at(row, later), outer, width);
              bind(outer.getIndex(), {row});
              bind(inner.getIndex(), column);
              for (Operation &op : outer.getBody()->without_terminator())
                if (&op != inner)
                  emit(&op);
              emitBlock(*inner.getBody());
            });
  };
  forEach(rows, transposeBlock, [&](Index firstRow) {
    forVectors(columns, {shape.main ? shape.tail : 0, shape.tail},
               [&](Lanes column) { emitTile(firstRow, column); });
  });
}
