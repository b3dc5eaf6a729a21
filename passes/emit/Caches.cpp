// Prefetches and streaming stores. Neither changes a result.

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
  llvm::SetVector<Value> slice = getSlice(load.getIndices(), loop);
  auto isOverwritten = [&](Value value) { return kernel.overwrites(value); };
  auto isLoaded = [&](Value value) {
    return value.getDefiningOp<skc::LoadOp>() && !loop.isOutside(value);
  };
  return llvm::count_if(slice, isLoaded) > 1 &&
         llvm::any_of(slice, isOverwritten);
}

/// The loop for whose later iteration `load` is prefetched.
static skc::LoopOp getLeadingLoop(skc::LoadOp load) {
  auto loop = load->getParentOfType<skc::LoopOp>();
  for (int64_t level = load.getPrefetchAttr().getOuter(); level > 0; --level)
    loop = loop.getOuterLoop();
  return loop;
}

/// In the caller.
static Value isWorthPrefetching(Kernel &kernel, skc::LoadOp load) {
  Emitter &caller = kernel.getCaller();
  IndexBuilder &b = caller.getBuilder();
  skc::PrefetchAttr plan = load.getPrefetchAttr();
  // An array of a pattern is about as long as the loop that reads it.
  if (skc::getExtents(load.getBuffer()).empty())
    return b.index(0).equals(0);
  Index isLarge = caller.getBytes(load.getBuffer()) > plan.getAbove();

  skc::LoopOp loop = getLeadingLoop(load);
  auto op = loop->getParentOfType<skc::KernelOp>();
  for (Value value : getSlice(load.getIndices(), loop)) {
    auto lookup = value.getDefiningOp<skc::LoadOp>();
    if (!lookup || !lookup.getGuards().empty() ||
        !llvm::equal(lookup.getIndices(), ArrayRef<Value>(loop.getIndex())) ||
        !isa<skc::CoordinatesOp, skc::MapSourcesOp>(
            lookup.getBuffer().getDefiningOp()) ||
        op->isAncestor(loop.getExtent().getParentBlock()->getParentOp()))
      continue;
    Value scatter = kernel.getRuntime().getSymbols().call(
        b, SKERRY_RUNTIME(skerryMeasureScatter),
        {caller.getUniform(lookup.getBuffer()),
         b.index(getElementBytes(value.getType())),
         isLarge.select(caller.getUniform(loop.getExtent()), 0)});
    return b.index(scatter) > plan.getScatter();
  }
  return isLarge;
}

Index Emitter::getPrefetchCondition(skc::LoadOp load) {
  Value &condition = task->getKernel().getPrefetchCondition(load);
  if (!condition)
    condition = isWorthPrefetching(task->getKernel(), load);
  return task->import(condition);
}

void Emitter::prefetchAhead(skc::LoadOp load) {
  skc::PrefetchAttr plan = load.getPrefetchAttr();
  skc::LoopOp loop = getLeadingLoop(load);
  if (loop == shortLoop || rowForm != SKERRY_IRREGULAR)
    return;
  // Since it was scheduled, a result may have been put over the index array.
  if (looksUpOverwritten(load, loop, task->getKernel()))
    return;

  Value buffer = load.getBuffer(), array = getUniform(buffer);
  Type element = getElementTypeOrSelf(buffer);
  bool gathers = loop.getLanes().has_value();
  if (gathers && width == 1)
    return;
  bool isRun =
      !gathers && !locate(buffer, getAll(load.getIndices())).isUniform();
  bool oneLine = isRun && width * getElementBytes(element) <=
                              task->getKernel().getLineBytes();
  Index later = getUniform(loop.getIndex()) +
                (oneLine ? plan.getLineAhead() : plan.getAhead());
  Index wanted = later + (gathers ? width : 1) <= getUniform(loop.getExtent());
  emitIf(wanted & getPrefetchCondition(load), [&] {
    llvm::SaveAndRestore restoreMask(mask, gathers ? Value() : mask);
    Lanes index = gathers ? count(later) : Lanes{later};
    Lanes ahead = locate(
        buffer, evaluate(load.getIndices(), {{loop.getIndex(), index}}, loop));
    if (!gathers) {
      Value first = ahead.isVarying()
                        ? vector::ExtractOp::create(b, ahead.value, 0)
                        : ahead.value;
      // A caller's rows may start within a line, and so end in one more.
      if (isRun && !skc::getViewed(buffer).getDefiningOp<skc::AllocOp>())
        prefetch(array, element, b.index(first) + (width - 1), 1);
      return prefetch(array, element, first, isRun ? width : 1);
    }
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
