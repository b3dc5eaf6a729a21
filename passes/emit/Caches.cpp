// Prefetches, streaming stores and blocked transposes. None changes a result.

#include "skerry/passes/emit/Emitter.h"
#include "skerry/passes/emit/Task.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

//===----------------------------------------------------------------------===//
// Prefetching
//===----------------------------------------------------------------------===//

void Emitter::prefetch(Value array, Type element, Value position,
                       int64_t count) {
  int64_t bytes = getElementBytes(element);
  // Far more requests can be on their way to the second level than to the
  // first.
  for (int64_t byte = 0; byte < count * bytes;
       byte += task->getKernel().getLineBytes())
    LLVM::Prefetch::create(
        b,
        getAddress(b, array, b.getI8Type(), b.index(position) * bytes + byte),
        /*rw=*/0, /*hint=*/2, /*cache=*/1);
}

void Emitter::prefetchAt(Operation *access, const Bindings &bindings,
                         Operation *scope, int64_t count, bool valid) {
  OperandRange indices = getIndices(access);
  if (!valid && llvm::any_of(indices, [&](Value index) {
        return index.getDefiningOp() &&
               scope->isAncestor(index.getDefiningOp());
      }))
    return;
  Value buffer = getAccessed(access);
  prefetch(getUniform(buffer), getElementTypeOrSelf(buffer),
           locate(buffer, evaluate(indices, bindings, scope)).value, count);
}

/// Whether finding the place of `load` in `loop` takes several loads, of which
/// one reads what `kernel` overwrites. Another might then follow a wild index.
static bool looksUpOverwritten(skc::LoadOp load, skc::LoopOp loop,
                               const Kernel &kernel) {
  llvm::SetVector<Value> slice(llvm::from_range, load.getIndices());
  for (size_t i = 0; i < slice.size(); ++i)
    if (Operation *op = slice[i].getDefiningOp();
        op && loop->isProperAncestor(op))
      slice.insert_range(op->getOperands());
  auto isOverwritten = [&](Value value) { return kernel.overwrites(value); };
  auto isLoaded = [&](Value value) {
    return value.getDefiningOp<skc::LoadOp>() && !loop.isOutside(value);
  };
  return llvm::count_if(slice, isLoaded) > 1 &&
         llvm::any_of(slice, isOverwritten);
}

void Emitter::prefetchAhead(skc::LoadOp load) {
  skc::PrefetchAttr plan = load.getPrefetchAttr();
  auto loop = load->getParentOfType<skc::LoopOp>();
  if (plan.getOuter())
    loop = loop.getOuterLoop();
  // Since it was scheduled, a result may have been put over the index array.
  if (looksUpOverwritten(load, loop, task->getKernel()))
    return;

  Value buffer = load.getBuffer(), array = getUniform(buffer);
  Type element = getElementTypeOrSelf(buffer);
  bool gathers = loop.getLanes().has_value();
  bool isRun =
      !gathers && !locate(buffer, getAll(load.getIndices())).isUniform();
  bool oneLine = isRun && width * getElementBytes(element) <=
                              task->getKernel().getLineBytes();
  Index later = getUniform(loop.getIndex()) +
                (oneLine ? plan.getLineAhead() : plan.getAhead());
  Index wanted = later + (gathers ? width : 1) <= getUniform(loop.getExtent());
  // An array of a pattern is about as long as the loop that reads it.
  if (!skc::getExtents(buffer).empty())
    wanted = wanted &
             task->import(task->getCaller().getBytes(buffer) > plan.getAbove());
  emitIf(wanted, [&] {
    llvm::SaveAndRestore restoreMask(mask, gathers ? Value() : mask);
    Lanes index = gathers ? count(later) : Lanes{later};
    Lanes ahead = locate(
        buffer, evaluate(load.getIndices(), {{loop.getIndex(), index}}, loop));
    if (!gathers)
      return prefetch(array, element,
                      ahead.isVarying()
                          ? vector::ExtractOp::create(b, ahead.value, 0)
                          : ahead.value,
                      isRun ? width : 1);
    Value places = widen(ahead);
    for (int64_t lane = 0; lane < width; ++lane)
      prefetch(array, element, vector::ExtractOp::create(b, places, lane), 1);
  });
}

//===----------------------------------------------------------------------===//
// Streaming stores
//===----------------------------------------------------------------------===//

Value Emitter::getStreamCondition(skc::StoreOp store) {
  skc::StreamAttr plan = store.getStreamAttr();
  if (!plan)
    return {};
  Kernel &kernel = task->getKernel();
  Value buffer = store.getBuffer();
  if (width * getElementBytes(getElementTypeOrSelf(buffer)) <
          kernel.getLineBytes() ||
      kernel.readsMemoryOf(buffer))
    return {};
  task->endWith(plan.getFence());
  Index own = task->getCaller().getBytes(buffer);
  return task->import((kernel.getTraffic() + own > plan.getTraffic()) &
                      (own > plan.getAbove()));
}

//===----------------------------------------------------------------------===//
// Transposes
//===----------------------------------------------------------------------===//

void Emitter::emitTransposing(skc::LoopOp outer) {
  skc::LoopOp inner = outer.getOnlyLoop();
  int64_t block = outer.getTransposeAttr().getBlock();
  Interval rows = getRange(outer), columns = getRange(inner);
  auto at = [&](Value row, Value column) -> Bindings {
    return {{outer.getIndex(), {row}}, {inner.getIndex(), {column}}};
  };
  auto emitTile = [&](Index firstRow, Lanes column) {
    // A tile touches too many rows for the CPU to follow.
    Index later =
        b.index(column.value) + outer.getTransposeAttr().getAhead() * width;
    forEach({later, later + width}, 1, [&](Index source) {
      for (skc::LoadOp load : inner.getOps<skc::LoadOp>())
        if (load.getTransposed())
          prefetchAt(load, at(firstRow, source), outer, block);
    });
    forEach({firstRow, (firstRow + block).min(rows.end)}, 1, [&](Index row) {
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
  forEach(rows, block, [&](Index firstRow) {
    forVectors(columns, inner.getLanesAttr(),
               [&](Lanes column) { emitTile(firstRow, column); });
  });
}
