// Rewrites of a loop nest that pay on any target.

#include "skerry/ir/Index.h"
#include "skerry/passes/Kernels.h"
#include "skerry/passes/schedule/Steps.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace skerry;

bool skerry::isNextTo(OpOperand &use, int offset, Value neighbour,
                      Value extent) {
  Operation *access = use.getOwner();
  if (!isa<skc::LoadOp, skc::StoreOp>(access))
    return false;
  OperandRange indices = getIndices(access);
  if (indices.empty())
    return false;
  int64_t axis =
      int64_t(use.getOperandNumber()) - indices.getBeginOperandIndex();
  int64_t first = std::min(axis, axis + offset);
  return first >= 0 && first + 1 < std::ssize(indices) &&
         indices[axis + offset] == neighbour &&
         skc::getExtents(getAccessed(access))[first + 1] == extent;
}

/// Addresses are row-major, so [c, t] for t below m·n is [i + c, j] for all i
/// and j.
static void collapse(skc::LoopOp outer) {
  skc::LoopOp inner = outer.getOnlyLoop();
  if (!inner || !isa<skc::YieldOp>(inner->getNextNode()) || outer.isRagged() ||
      inner.isRagged() || inner.getCombiners() != outer.getCombiners() ||
      !llvm::equal(inner.getResults(), outer.getYield().getValues()))
    return;
  Value i = outer.getIndex(), j = inner.getIndex(), extent = inner.getExtent();
  llvm::SmallSetVector<Value, 4> rows;
  rows.insert(i);
  auto before =
      llvm::make_range(outer.getBody()->begin(), inner->getIterator());
  for (Operation &op : before) {
    if (!isa<arith::AddIOp>(op) || op.getResult(0) == extent ||
        llvm::count_if(op.getOperands(),
                       [&](Value x) { return rows.contains(x); }) != 1)
      return;
    rows.insert(op.getResult(0));
  }
  for (Value row : rows)
    for (OpOperand &use : row.getUses())
      if ((use.getOwner()->getBlock() != outer.getBody() ||
           !use.getOwner()->isBeforeInBlock(inner)) &&
          !isNextTo(use, 1, j, extent))
        return;
  for (OpOperand &use : j.getUses())
    if (llvm::none_of(
            rows, [&](Value row) { return isNextTo(use, -1, row, extent); }))
      return;

  IndexBuilder b(outer.getLoc(), outer);
  i.replaceAllUsesWith(b.index(0));
  inner.getExtentMutable().assign(b.index(outer.getExtent()) * extent);
  for (Value row : ArrayRef(rows.getArrayRef()).drop_front())
    row.getDefiningOp()->moveBefore(outer);
  inner->moveBefore(outer);
  outer->replaceAllUsesWith(inner);
  outer.erase();
}

static void hoistInvariants(skc::LoopOp loop, const BufferSet &written) {
  // In a loop that never runs, a load may have nothing to read.
  if (isConstant(loop.getExtent(), 0))
    return;
  moveLoopInvariantCode(
      &loop.getRegion(),
      [](Value value, Region *body) {
        return !body->isAncestor(value.getParentRegion());
      },
      [&](Operation *op, Region *) {
        auto load = dyn_cast<skc::LoadOp>(op);
        return load ? !written.contains(load.getBuffer())
                    : op->getNumRegions() == 0 && isMemoryEffectFree(op);
      },
      [&](Operation *op, Region *) { op->moveBefore(loop); });
}

void skerry::simplifyNests(skc::KernelOp kernel) {
  BufferSet written = getWrites(kernel);
  kernel.walk([&](skc::LoopOp loop) {
    hoistInvariants(loop, written);
    collapse(loop);
  });
}
