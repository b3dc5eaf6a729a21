#include "skerry/passes/fuse/Fuse.h"

using namespace mlir;
using namespace skerry;

using skc::LoopOp;

//===----------------------------------------------------------------------===//
// Legality
//===----------------------------------------------------------------------===//

/// Whether each iteration of `second` reads, of what `first` writes, only what
/// the same iteration wrote. Each loop may be taken as split by some offsets.
static bool isLocal(LoopOp first, LoopOp second, Value firstRows = {},
                    Value secondRows = {}) {
  DenseMap<Value, Operation *> stores;
  first.walk([&](skc::StoreOp store) { stores[store.getBuffer()] = store; });
  WalkResult result = second.walk([&](skc::LoadOp load) {
    Operation *store = stores.lookup(load.getBuffer());
    if (!store)
      return WalkResult::advance();
    auto written = skc::getPrivateAxes(store, first, firstRows);
    for (skc::PrivateAxis axis : skc::getPrivateAxes(load, second, secondRows))
      if (llvm::is_contained(written, axis))
        return WalkResult::advance();
    return WalkResult::interrupt();
  });
  return !result.wasInterrupted();
}

static bool readsAny(Operation *op, const BufferSet &buffers) {
  return llvm::any_of(getReads(op),
                      [&](Value buffer) { return buffers.contains(buffer); });
}

/// The ops between the two loops that must wait for all of `first`. Fails if
/// `second` must too.
static FailureOr<SmallVector<Operation *>> findWaiting(LoopOp first,
                                                       LoopOp second) {
  SmallVector<Operation *> waiting;
  SmallPtrSet<Operation *, 16> late = {first};
  BufferSet early = getWrites(first), lateWrites;
  auto needsLate = [&](Operation *op) {
    WalkResult result = op->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (late.contains(operand.getDefiningOp()) ||
            lateWrites.contains(operand))
          return WalkResult::interrupt();
      return WalkResult::advance();
    });
    return result.wasInterrupted();
  };
  for (Operation *op = first->getNextNode(); op != second;
       op = op->getNextNode())
    if (needsLate(op) || readsAny(op, early)) {
      waiting.push_back(op);
      late.insert(op);
      lateWrites.insert_range(getWrites(op));
    }
  if (needsLate(second))
    return failure();
  return waiting;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// The offsets by which the loop `rows` goes through all that `flat` does.
static Value findSegments(LoopOp rows, LoopOp flat) {
  if (flat.isRagged() || rows.isRagged())
    return {};
  for (LoopOp inner : rows.getOps<LoopOp>())
    if (inner.getRow() == rows.getIndex() &&
        inner.getExtent() == flat.getExtent())
      return inner.getOffsets();
  return {};
}

/// Makes a loop over all entries a loop over each row's, and returns the outer.
static LoopOp splitIntoRows(LoopOp flat, Value count, Value offsets) {
  OpBuilder b(flat);
  LoopOp rows =
      skc::createLoop(b, flat.getLoc(), count, {}, {}, flat.getResultTypes());
  rows.setCombinersAttr(flat.getCombiners());
  flat->replaceAllUsesWith(rows);
  flat->moveBefore(rows.getBody(), rows.getBody()->end());
  flat->insertOperands(1, {offsets, rows.getIndex()});
  b.setInsertionPointAfter(flat);
  skc::YieldOp::create(b, flat.getLoc(), flat.getResults());
  return rows;
}

/// Appends the body of `second` to that of `first`, at the place of `second`.
static LoopOp concatenate(LoopOp first, LoopOp second) {
  first->moveBefore(second);
  LoopOp merged =
      addResults(first, second.getResultTypes(), second.getCombiners());
  second.getIndex().replaceAllUsesWith(merged.getIndex());
  skc::YieldOp yield = merged.getYield();
  second.getYield()->insertOperands(0, yield.getValues());
  yield.erase();
  merged.getBody()->getOperations().splice(merged.getBody()->end(),
                                           second.getBody()->getOperations());
  second->replaceAllUsesWith(
      merged.getResults().take_back(second.getNumResults()));
  second.erase();
  return merged;
}

/// Merges each of `added` into a loop before it, where possible.
static void mergeInto(Block &body, ArrayRef<LoopOp> added) {
  for (LoopOp second : added)
    for (LoopOp first : body.getOps<LoopOp>())
      if (first == second || mergeLoops(first, second).empty())
        break;
}

Obstacle skerry::mergeLoops(LoopOp first, LoopOp second) {
  assert(first->getBlock() == second->getBlock() &&
         "the loops are no siblings");
  bool dependent = readsAny(second, getWrites(first));
  FailureOr<SmallVector<Operation *>> waiting = findWaiting(first, second);
  if (failed(waiting))
    return "needs a sum or an extremum over the whole of it";
  Value firstRows, secondRows;
  if (!llvm::equal(first->getOperands(), second->getOperands()) &&
      !(dependent && ((firstRows = findSegments(second, first)) ||
                      (secondRows = findSegments(first, second)))))
    return "loops over another extent";
  if (!isLocal(first, second, firstRows, secondRows))
    return "reads elements that other iterations write";
  Obstacle loss = firstRows    ? findLossInRows(first)
                  : secondRows ? findLossInRows(second)
                               : findLossInMerging(first, second, dependent);
  if (!loss.empty())
    return loss;
  // A tile is finished as a whole, so its epilogue must merge at both levels.
  if (chooseTraversal(first) == Traversal::Tiled &&
      !isLocal(first.getOnlyLoop(), second.getOnlyLoop()))
    return "reads other columns of a product's row";

  if (firstRows)
    first = splitIntoRows(first, second.getExtent(), firstRows);
  if (secondRows)
    second = splitIntoRows(second, first.getExtent(), secondRows);
  for (Operation *op : llvm::reverse(*waiting))
    op->moveAfter(second);
  SmallVector<LoopOp> added = llvm::to_vector(second.getOps<LoopOp>());
  mergeInto(*concatenate(first, second).getBody(), added);
  return "";
}
