#include "skerry/ir/Index.h"
#include "skerry/passes/fuse/Fuse.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;

/// The loop directly in `parent` that holds all the accesses and runs one
/// iteration at a time.
static skc::LoopOp findCommonLoop(Block &parent,
                                  ArrayRef<Operation *> accesses) {
  auto loop = dyn_cast_if_present<skc::LoopOp>(
      parent.findAncestorOpInBlock(*accesses.front()));
  if (!loop ||
      !llvm::all_of(accesses,
                    [&](Operation *op) { return loop->isAncestor(op); }) ||
      chooseTraversal(loop) != Traversal::Serial)
    return nullptr;
  return loop;
}

static std::optional<skc::PrivateAxis>
findCommonAxis(skc::LoopOp loop, ArrayRef<Operation *> accesses) {
  for (skc::PrivateAxis axis : skc::getPrivateAxes(accesses.front(), loop))
    if (llvm::all_of(accesses, [&](Operation *access) {
          return llvm::is_contained(skc::getPrivateAxes(access, loop), axis);
        }))
      return axis;
  return std::nullopt;
}

static void demote(skc::AllocOp alloc) {
  auto accesses = llvm::to_vector(alloc->getUsers());
  if (accesses.empty() ||
      !llvm::all_of(accesses, llvm::IsaPred<skc::LoadOp, skc::StoreOp>))
    return;
  auto kernel = accesses.front()->getParentOfType<skc::KernelOp>();
  if (!kernel)
    return;

  IndexBuilder b(alloc.getLoc(), alloc);
  Values extents(alloc.getExtents());
  Block *home = kernel.getBody();
  while (skc::LoopOp loop = findCommonLoop(*home, accesses)) {
    std::optional<skc::PrivateAxis> common = findCommonAxis(loop, accesses);
    if (!common)
      break;
    auto [axis, offsets] = *common;
    home = loop.getBody();
    b.setInsertionPoint(alloc);
    extents[axis] = offsets ? skc::getLongest(offsets) : b.index(1);
    Value first = b.index(0);
    if (offsets) {
      b.setInsertionPointToStart(home);
      first = skc::LoadOp::create(b, getElementTypeOrSelf(offsets), offsets,
                                  loop.getIndex(), ValueRange())
                  .getResult(0);
      if (!first.getType().isInteger(64))
        first = arith::ExtSIOp::create(b, b.getI64Type(), first);
    }
    for (Operation *access : accesses) {
      b.setInsertionPoint(access);
      OpOperand &index = getIndices(access)[axis];
      index.set(offsets ? b.index(index.get()) - first : first);
    }
  }
  if (home == kernel.getBody())
    return;
  LDBG() << "the buffer of " << describeLocation(alloc.getLoc())
         << " becomes scratch";
  b.setInsertionPointToStart(home);
  alloc->replaceAllUsesWith(
      skc::ScratchOp::create(b, alloc.getType(), extents));
  alloc.erase();
}

void skerry::demoteToScratch(Block &block) {
  for (skc::AllocOp alloc : llvm::to_vector(block.getOps<skc::AllocOp>()))
    demote(alloc);
}
