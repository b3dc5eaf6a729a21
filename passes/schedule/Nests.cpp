// Rewrites of a loop nest that pay on any target.

#include "skerry/ir/Index.h"
#include "skerry/passes/Kernels.h"
#include "skerry/passes/schedule/Steps.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace skerry;

/// Whether `use` is an index of a load or a store that has `neighbour` at
/// `offset` from it, the later of the two running over `extent`.
static bool isNextTo(OpOperand &use, int offset, Value neighbour,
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

/// Addresses are row-major, so [0, t] for t below m·n is [i, j] for all i and
/// j.
static void collapse(skc::LoopOp outer) {
  auto inner = dyn_cast<skc::LoopOp>(outer.getBody()->front());
  if (!inner || !isa<skc::YieldOp>(inner->getNextNode()) || outer.isRagged() ||
      inner.isRagged() || inner.getCombiners() != outer.getCombiners() ||
      !llvm::equal(inner.getResults(), outer.getYield().getValues()))
    return;
  Value i = outer.getIndex(), j = inner.getIndex(), extent = inner.getExtent();
  if (!llvm::all_of(
          i.getUses(),
          [&](OpOperand &use) { return isNextTo(use, 1, j, extent); }) ||
      !llvm::all_of(j.getUses(), [&](OpOperand &use) {
        return isNextTo(use, -1, i, extent);
      }))
    return;

  IndexBuilder b(outer.getLoc(), outer);
  i.replaceAllUsesWith(b.index(0));
  inner.getExtentMutable().assign(b.index(outer.getExtent()) * extent);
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
