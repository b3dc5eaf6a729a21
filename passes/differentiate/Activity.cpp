#include "skerry/passes/differentiate/Activity.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace skerry;

ValueSet skerry::findDependents(Block &scope, ValueRange sources,
                                function_ref<Values(OpOperand &)> follow) {
  ValueSet found(sources.begin(), sources.end());
  for (Values pending(sources); !pending.empty();)
    for (OpOperand &use : pending.pop_back_val().getUses())
      if (scope.findAncestorOpInBlock(*use.getOwner()))
        for (Value next : follow(use))
          if (found.insert(next).second)
            pending.push_back(next);
  return found;
}

static bool isSmooth(Value value) {
  auto tape = dyn_cast<skc::TapeType>(value.getType());
  return !getElementTypeOrSelf(tape ? tape.getElement() : value.getType())
              .isIntOrIndex();
}

ValueSet skerry::findActive(Block &scope, ValueRange sources) {
  return findDependents(scope, sources, [&](OpOperand &use) {
    Operation *op = use.getOwner();
    if (op == &scope.back() && op->hasTrait<OpTrait::IsTerminator>())
      return Values();
    Values next =
        skc::isControlOrEnd(op) ? skc::getReceivers(use) : op->getResults();
    // Another dialect's op may do anything with what its regions use.
    for (; op->getBlock() != &scope; op = op->getParentOp())
      if (!skc::isControlFlow(op->getParentOp()))
        llvm::append_range(next, op->getParentOp()->getResults());
    llvm::erase_if(next, std::not_fn(isSmooth));
    return next;
  });
}

ValueSet skerry::findNeeded(Block &scope, ValueRange results,
                            const ValueSet &active) {
  ValueSet found;
  for (Values pending(results); !pending.empty();) {
    Value value = pending.pop_back_val();
    if (!active.contains(value) || !found.insert(value).second)
      continue;
    Operation *op = value.getDefiningOp();
    Operation *owner = op ? op : value.getParentBlock()->getParentOp();
    if (!owner || !scope.findAncestorOpInBlock(*owner))
      continue;
    for (OpOperand *sender : skc::getSenders(value))
      pending.push_back(sender->get());
    if (op && !skc::isControlFlow(op))
      op->walk([&](Operation *nested) {
        llvm::append_range(pending, nested->getOperands());
      });
  }
  return found;
}

Values skerry::getCaptured(Operation *op, const ValueSet &wanted) {
  llvm::SetVector<Value> used;
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return llvm::filter_to_vector(
      used, [&](Value value) { return wanted.contains(value); });
}
