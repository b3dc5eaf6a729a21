// Loops over a pattern's rows, whose best form depends on the pattern.

#include "skerry/passes/Kernels.h"
#include "skerry/passes/cost/CostModel.h"
#include "skerry/passes/schedule/Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace skerry;

using skc::LoopOp;

/// The load of each entry's column, if `entries` only adds up what it gathers.
static skc::LoadOp findColumn(LoopOp entries, Value pattern) {
  if (!entries.isLeaf() || !entries.getOps<skc::StoreOp>().empty() ||
      !hasGathers(entries))
    return nullptr;
  for (skc::LoadOp load : entries.getOps<skc::LoadOp>()) {
    auto array = load.getBuffer().getDefiningOp<skc::CoordinatesOp>();
    // Only an i64 can count up.
    if (array && array.getPattern() == pattern && array.getAxis() == 1 &&
        load.getIndices().front() == entries.getIndex() &&
        load.getGuards().empty() &&
        (load.getType(0).isInteger(64) ||
         llvm::all_of(load->getUsers(), [](Operation *user) {
           return isa<arith::ExtSIOp>(user);
         })))
      return load;
  }
  return nullptr;
}

/// Whether, without its entries, `rows` and the loop in it would collapse.
static bool isFlatIfEmpty(LoopOp rows) {
  LoopOp columns = rows.getOnlyLoop();
  if (!columns || columns.getNumResults() > 0 ||
      !rows.isOutside(columns.getExtent()) ||
      !llvm::all_of(columns.getOps<LoopOp>(),
                    [](LoopOp inner) { return inner.isRagged(); }) ||
      !columns.getOps<skc::ScratchOp>().empty())
    return false;
  auto isPaired = [&](Value index, int offset, Value neighbour) {
    return llvm::all_of(index.getUses(), [&](OpOperand &use) {
      Operation *user = use.getOwner();
      return isa<LoopOp>(user) ||
             (user->getParentOp() != columns && user->getParentOp() != rows) ||
             isNextTo(use, offset, neighbour, columns.getExtent());
    });
  };
  return isPaired(rows.getIndex(), 1, columns.getIndex()) &&
         isPaired(columns.getIndex(), -1, rows.getIndex());
}

void skerry::scheduleRows(skc::KernelOp kernel, LoopOp rows,
                          const Tuning &tuning) {
  SmallVector<LoopOp> ragged;
  rows.walk([&](LoopOp inner) {
    if (inner.isRagged())
      ragged.push_back(inner);
  });
  bool reduces = llvm::any_of(
      ragged, [](LoopOp entries) { return entries.getNumResults() > 0; });
  if (!reduces || rows.getLanes() || rows.getSweep() ||
      !kernel.getSurvey().empty())
    return;
  auto offsets = ragged.front().getOffsets().getDefiningOp<skc::OffsetsOp>();
  if (!offsets || offsets.getAxes() != 1 ||
      llvm::any_of(ragged, [&](LoopOp inner) {
        return inner.getRow() != rows.getIndex() ||
               inner.getOffsets() != offsets.getOffsets();
      }))
    return;

  Value pattern = offsets.getPattern();
  auto columns = llvm::map_to_vector(
      ragged, [&](LoopOp entries) { return findColumn(entries, pattern); });
  bool holdsScratch = !rows.getOps<skc::ScratchOp>().empty();
  bool holdsOnlyEntries =
      !holdsScratch && llvm::all_of(rows.getOps<LoopOp>(), [](LoopOp inner) {
        return inner.isRagged();
      });
  skc::RowsAttr plan = tuning.getRows(
      rows,
      {.isCoo = skc::getFormat(pattern).kind == SKERRY_COO,
       .gathers = holdsOnlyEntries && !llvm::is_contained(columns, nullptr),
       .isFlat = holdsOnlyEntries || (!holdsScratch && isFlatIfEmpty(rows))});
  if (!plan)
    return;
  rows.setRowsAttr(plan);
  if (plan.getRun())
    for (skc::LoadOp column : columns)
      column.setColumn(true);
  OpBuilder b(kernel);
  kernel.getSurveyMutable().assign(
      skc::SurveyOp::create(b, kernel.getLoc(), offsets.getResultTypes(),
                            pattern, offsets.getOffsets(), plan)
          .getResults());
}
