#include "skerry/passes/split/Invariants.h"

#include "skerry/passes/Kernels.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace skerry;

using skc::RepeatOp;

static bool isOutside(Value value, Operation *op) {
  return !op->isAncestor(value.getParentBlock()->getParentOp());
}

/// Unlike a buffer, it can be used in many places.
static bool isShared(Value value) {
  return !isa<MemRefType, skc::TapeType>(value.getType());
}

static bool replace(Value value, Value with) {
  bool isUsed = !value.use_empty();
  value.replaceAllUsesWith(with);
  return isUsed;
}

/// Moves out the arithmetic that needs nothing from inside, and cannot fail.
static bool hoistArithmetic(Operation *holder) {
  bool changed = false;
  for (Region &region : holder->getRegions())
    for (Operation &op : llvm::make_early_inc_range(region.getOps()))
      if ((isa<skc::NnzOp>(op) ||
           (isa<arith::ArithDialect>(op.getDialect()) && isPure(&op))) &&
          llvm::all_of(op.getOperands(),
                       [&](Value x) { return isOutside(x, holder); })) {
        op.moveBefore(holder);
        changed = true;
      }
  return changed;
}

static bool forwardThroughBranch(Operation *op) {
  bool changed = false;
  for (Value result : op->getResults()) {
    Values given = llvm::map_to_vector(
        skc::getSenders(result), [](OpOperand *use) { return use->get(); });
    if (isShared(result) && llvm::all_equal(given) && isOutside(given[0], op))
      changed |= replace(result, given[0]);
  }
  return changed;
}

static bool forwardThroughLoop(RepeatOp loop) {
  // At the end of a trip, what its checks compare is equal.
  llvm::EquivalenceClasses<void *> equal;
  for (auto check : loop.getOps<skc::RequireEqualOp>())
    equal.unionSets(check.getLhs().getAsOpaquePointer(),
                    check.getRhs().getAsOpaquePointer());
  auto areEqual = [&](Value x, Value y) {
    return equal.isEquivalent(x.getAsOpaquePointer(), y.getAsOpaquePointer());
  };

  bool changed = false;
  for (auto [first, carried, next, last] :
       llvm::zip(loop.getInits(), loop.getCarried(), loop.getNext(),
                 loop.getResults()))
    if (isShared(first) && (areEqual(next, carried) || areEqual(next, first))) {
      changed |= replace(carried, first);
      changed |= replace(last, first);
    }
  for (auto [tape, element] : llvm::zip(loop.getInputs(), loop.getElements())) {
    Value written = skc::getSenders(tape).front()->get();
    if (isShared(written) && isOutside(written, tape.getDefiningOp()))
      changed |= replace(element, written);
  }
  return changed;
}

void split::forwardInvariants(func::FuncOp function) {
  for (bool changed = true; std::exchange(changed, false);) {
    function.walk([&](Operation *op) {
      if (!skc::isControlFlow(op))
        return;
      changed |= hoistArithmetic(op);
      auto loop = dyn_cast<RepeatOp>(op);
      changed |= loop ? forwardThroughLoop(loop) : forwardThroughBranch(op);
    });
    IRRewriter rewriter(function.getContext());
    DominanceInfo dominance;
    if (changed)
      eliminateCommonSubExpressions(rewriter, dominance, function);
  }
}
