// Marks what is needed, from the ops that have effects, and sweeps the rest.

#include "skerry/passes/DeadCode.h"

#include "skerry/passes/Kernels.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace skerry;

namespace {
class Liveness {
public:
  explicit Liveness(Operation *root);
  void sweep();

private:
  void findEffects(Operation *holder);
  void mark(Operation *op);
  void mark(Value value);
  void visit(Value value);
  bool isNeeded(OpOperand &use) const;
  void narrow(Operation *op);

  Operation *root;
  /// All but those inside kernels and other dialects' ops, in order.
  SmallVector<Operation *> ops;
  DenseSet<Operation *> liveOps;
  DenseSet<Value> liveValues;
  Values pending;
};
} // namespace

Liveness::Liveness(Operation *root) : root(root) {
  findEffects(root);
  while (!pending.empty())
    visit(pending.pop_back_val());
}

void Liveness::findEffects(Operation *holder) {
  for (Region &region : holder->getRegions())
    for (Operation &op : region.getOps()) {
      if (skc::isControlFlow(&op))
        findEffects(&op);
      else if (skc::isControlOrEnd(&op))
        continue;
      else if (!isa<skc::KernelOp>(op) && !wouldOpBeTriviallyDead(&op))
        mark(&op);
      ops.push_back(&op);
    }
}

void Liveness::mark(Value value) {
  if (liveValues.insert(value).second)
    pending.push_back(value);
}

void Liveness::mark(Operation *op) {
  if (!root->isProperAncestor(op) || !liveOps.insert(op).second)
    return;
  mark(op->getParentOp());
  if (!skc::isControlFlow(op))
    return op->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
          mark(operand);
    });
  if (op->getNumOperands() > 0)
    mark(op->getOperand(0));
  if (auto loop = dyn_cast<skc::RepeatOp>(op); loop && loop.getConditional())
    mark(loop.getCarried().front());
}

void Liveness::visit(Value value) {
  Operation *op = value.getDefiningOp();
  mark(op ? op : value.getParentBlock()->getParentOp());
  for (OpOperand *sender : skc::getSenders(value))
    mark(sender->get());
  if (isa_and_present<skc::AllocOp, skc::ReuseOp>(op))
    for (Operation *user : op->getUsers())
      if (getWritten(user) == value)
        mark(user->getParentOfType<skc::KernelOp>());
}

bool Liveness::isNeeded(OpOperand &use) const {
  Values receivers = skc::getReceivers(use);
  return receivers.empty() || llvm::any_of(receivers, [&](Value receiver) {
           return liveValues.contains(receiver);
         });
}

/// Drops what a loop or a branch passes on for nothing.
void Liveness::narrow(Operation *op) {
  auto findUnneeded = [&](Operation *user) {
    BitVector unneeded(user->getNumOperands());
    for (OpOperand &use : user->getOpOperands())
      unneeded[use.getOperandNumber()] = !isNeeded(use);
    return unneeded;
  };
  BitVector operands = findUnneeded(op);
  BitVector results = findUnneeded(&op->getRegion(0).front().back());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      block.back().eraseOperands(results);
  if (auto loop = dyn_cast<skc::RepeatOp>(op)) {
    for (int position = operands.find_last(); position > 0;
         position = operands.find_prev(position)) {
      auto carried = static_cast<int>(loop.getNumCarried());
      if (position <= carried)
        loop.getInitsMutable().erase(position - 1);
      else
        loop.getInputsMutable().erase(position - 1 - carried);
      loop.getBody()->getArgument(position).dropAllUses();
    }
    loop.getBody()->eraseArguments(operands);
  }
  if (results.none())
    return;
  for (unsigned position : results.set_bits())
    op->getResult(position).dropAllUses();
  IRRewriter(op).eraseOpResults(op, results);
}

void Liveness::sweep() {
  for (Operation *op : ops)
    if (!liveOps.contains(op))
      op->dropAllDefinedValueUses();
  // What an op holds comes before it.
  for (Operation *op : ops) {
    if (!liveOps.contains(op))
      op->erase();
    else if (skc::isControlFlow(op))
      narrow(op);
  }
}

void skerry::removeDeadCode(Operation *root) { Liveness(root).sweep(); }
