#include "skerry/passes/schedule/Schedule.h"

#include "skerry/passes/Kernels.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/cost/Budgets.h"
#include "skerry/passes/cost/CostModel.h"
#include "skerry/passes/schedule/Steps.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/DebugLog.h"

using namespace mlir;
using namespace skerry;

using skc::LoopOp;

//===----------------------------------------------------------------------===//
// Loop order and vectors
//===----------------------------------------------------------------------===//

static void markTransposed(LoopOp across, LoopOp down) {
  for (skc::LoadOp load : down.getOps<skc::LoadOp>())
    load.setTransposed(isTransposed(load, across, down) ||
                       (down.isRagged() && load.getIndices().size() > 1 &&
                        load.getIndices().back() == across.getIndex()));
}

static void scheduleTiles(LoopOp rows, const Tuning &tuning) {
  LoopOp columns = rows.getOnlyLoop();
  LoopOp sum = columns.getOnlyLoop(), terms = findTermLoop(rows);
  auto kernel = rows->getParentOfType<skc::KernelOp>();
  skc::TilesAttr tiles = tuning.getTiles(
      rows, terms,
      sum.getRow() == rows.getIndex() ? std::ssize(kernel.getSurvey()) + 1 : 0);
  rows.setTilesAttr(tiles);
  columns.setLanesAttr(tuning.getTileLanes(terms));
  terms.setPanelsAttr(tuning.getTilePanels(tiles));
  if (tiles.getGroups()) {
    OpBuilder b(kernel);
    auto offsets = sum.getOffsets().getDefiningOp<skc::OffsetsOp>();
    kernel.getSurveyMutable().append({skc::GroupsOp::create(
        b, kernel.getLoc(),
        MemRefType::get(ShapedType::kDynamic, b.getI64Type()),
        offsets.getPattern(), tiles.getBlock())});
  }
  if (tiles.getFewRows()) {
    terms.setLanesAttr(tuning.getLanes(terms));
    terms.setRun(Tuning::getRun(terms));
  }
  markTransposed(rows, terms);
}

/// `inLanes` tells whether a loop around it has the lanes.
static void scheduleLoop(LoopOp loop, const Tuning &tuning, bool inLanes) {
  LoopOp innermost = loop;
  switch (inLanes ? Traversal::Serial : chooseTraversal(loop)) {
  case Traversal::Tiled:
    return scheduleTiles(loop, tuning);
  case Traversal::Swept:
    loop.setSweepAttr(tuning.getSweep());
    if (prefersLanes(loop))
      loop.setLanesAttr(tuning.getSweepLanes(loop));
    innermost = findPanelLoop(loop, loop.getLanes().has_value());
    innermost.setPanelsAttr(tuning.getSweepPanels(innermost));
    break;
  case Traversal::Vector:
    loop.setLanesAttr(tuning.getLanes(loop));
    break;
  case Traversal::Serial:
    if (LoopOp inner = inLanes ? nullptr : findTransposingLoop(loop)) {
      loop.setTransposeAttr(tuning.getTranspose());
      inner.setLanesAttr(tuning.getTransposeLanes(inner));
      return markTransposed(loop, inner);
    }
    break;
  }
  if (llvm::any_of(loop.getResults(), skc::isFloatSum)) {
    loop.setRun(Tuning::getRun(loop));
    loop.setMostlyShort(tuning.isMostlyShort(loop));
  }
  for (LoopOp inner : innermost.getOps<LoopOp>())
    scheduleLoop(inner, tuning, inLanes || loop.getLanes());
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

static bool holdsTiles(LoopOp top) {
  return top
      .walk([](LoopOp loop) {
        return WalkResult(failure(bool(loop.getTiles())));
      })
      .wasInterrupted();
}

/// The cuts decide how sums round, so they follow the sizes alone.
static void scheduleChunks(LoopOp top, const Tuning &tuning) {
  bool byEntries = false;
  top.walk([&](LoopOp loop) {
    loop.setWorkAttr(tuning.getWork(loop, top));
    byEntries = byEntries || loop.getRow() == top.getIndex();
  });
  byEntries = byEntries && !top.isRagged() && !holdsTiles(top);
  top.setChunksAttr(tuning.getChunks(top, byEntries));
  if (byEntries)
    return;

  LoopOp last = top;
  for (LoopOp loop = top; loop; loop = findNextLevel(loop, top)) {
    last = loop;
    loop.setCutAttr(tuning.getCut(loop));
    if (loop.getLanes() || loop.getSweep())
      break;
  }
  // A sum in panels can be cut too, if all the loops around it are.
  LoopOp outer = last.getOuterLoop();
  bool isTiled = outer && outer.getTiles() && !outer.getTilesAttr().getGroups();
  if (top.isRagged() || (!last.getSweep() && !isTiled))
    return;
  SmallVector<LoopOp> summed = skc::getSummedLoops(last);
  if (llvm::all_of(summed,
                   [&](LoopOp sum) { return top.isOutside(sum.getExtent()); }))
    top.setPartsAttr(tuning.getParts(summed.back()));
}

static void scheduleScatter(skc::ScatterOp scatter, const Tuning &tuning) {
  scatter.setLanesAttr(tuning.getScatterLanes(scatter));
  scatter.setFillWork(Tuning::getFillWork(scatter));
  scatter.setWriteWork(Tuning::getWriteWork(scatter));
  scatter.setChunksAttr(tuning.getScatterChunks(scatter));
  scatter.setBucketsAttr(tuning.getBuckets(scatter));
  if (!scatter.getAscending())
    scatter.setCopiesAttr(tuning.getCopies(scatter));
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

static void scheduleKernel(skc::KernelOp kernel, const Tuning &tuning) {
  for (LoopOp top : kernel.getOps<LoopOp>()) {
    scheduleLoop(top, tuning, /*inLanes=*/false);
    scheduleChunks(top, tuning);
    if (!holdsTiles(top))
      scheduleRows(kernel, top, tuning);
  }
  for (skc::ScatterOp scatter : kernel.getOps<skc::ScatterOp>())
    scheduleScatter(scatter, tuning);
  for (skc::ScanOp scan : kernel.getOps<skc::ScanOp>()) {
    scan.setLanesAttr(tuning.getScanLanes(scan));
    scan.setWork(Tuning::getScanWork(scan));
    scan.setChunksAttr(tuning.getOwnedChunks());
  }
  for (skc::ProductOp product : kernel.getOps<skc::ProductOp>()) {
    product.setRun(Tuning::productRun);
    product.setSearch(Tuning::productSearch);
    product.setWork(Tuning::getProductWork(product));
    product.setChunksAttr(tuning.getOwnedChunks());
  }
  scheduleAccesses(kernel, tuning);
}

void skerry::scheduleKernels(ModuleOp module, const Target &target) {
  // A kernel's name becomes a symbol, so it must be free.
  llvm::StringSet<> taken;
  for (auto symbol : module.getOps<SymbolOpInterface>())
    taken.insert(symbol.getName());
  module.walk([&](skc::KernelOp kernel) {
    if (kernel.getName())
      taken.insert(*kernel.getName());
  });
  int64_t number = 0;
  auto takeName = [&] {
    std::string name;
    do
      name = "kernel" + std::to_string(number++);
    while (taken.contains(name));
    return name;
  };

  for (auto function : getOwnFunctions(module)) {
    // One that has a name has a schedule already.
    SmallVector<skc::KernelOp> kernels;
    function.walk([&](skc::KernelOp kernel) {
      if (!kernel.getName())
        kernels.push_back(kernel);
    });
    llvm::for_each(kernels, simplifyNests);
    Tuning tuning(target, function);
    for (skc::KernelOp kernel : kernels) {
      kernel.setName(takeName());
      kernel.setLineBytes(target.lineBytes);
      scheduleKernel(kernel, tuning);
      LDBG() << "scheduled " << kernel;
    }
    if (std::ssize(kernels) > maxOptimizedKernels)
      function->setAttr(skc::unoptimizedAttrName,
                        UnitAttr::get(module.getContext()));
  }
}
