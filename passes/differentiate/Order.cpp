#include "skerry/passes/differentiate/Order.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

/// Whether `op` may go anywhere that its operands allow. What the calls of a
/// program do is their results.
static bool isMovable(Operation *op) {
  return isa<func::CallOp>(op) || isMemoryEffectFree(op) ||
         (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
          llvm::all_of(op->getRegions(), [](Region &region) {
            return llvm::all_of(llvm::make_pointer_range(region.getOps()),
                                isMovable);
          }));
}

/// The ops of its own block whose results `op` or an op in it uses.
static SmallVector<Operation *> getInputs(Operation *op) {
  SmallVector<Operation *> inputs;
  op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      if (Operation *input = operand.getDefiningOp();
          input && input->getBlock() == op->getBlock())
        inputs.push_back(input);
  });
  return inputs;
}

static void sortBlock(Block &block) {
  if (!block.mightHaveTerminator() ||
      !llvm::all_of(llvm::make_pointer_range(block), isMovable))
    return;
  // Each op waits on the stack until its inputs have been placed. Unused ops
  // come last, and their order does not matter.
  SmallVector<std::pair<Operation *, bool>> stack;
  for (Operation &op : llvm::reverse(block.without_terminator()))
    stack.emplace_back(&op, false);
  auto pushInputs = [&](Operation *op) {
    SmallVector<Operation *> inputs = getInputs(op);
    for (Operation *input : llvm::reverse(inputs))
      stack.emplace_back(input, false);
  };
  pushInputs(&block.back());
  DenseSet<Operation *> seen;
  while (!stack.empty()) {
    auto [op, isReady] = stack.pop_back_val();
    if (isReady) {
      op->moveBefore(&block.back());
    } else if (seen.insert(op).second) {
      stack.emplace_back(op, true);
      pushInputs(op);
    }
  }
}

void skerry::sortFromResults(Operation *root) {
  root->walk([](Block *block) { sortBlock(*block); });
}
