// Inlines calls and gradients, callees first.

#include "skerry/dialect/rules/Expr.h"
#include "skerry/passes/CleanUp.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/differentiate/Backward.h"
#include "skerry/passes/differentiate/Order.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "skerry-differentiate"

namespace skerry {
#define GEN_PASS_DEF_DIFFERENTIATE
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

namespace {
class Flattener {
public:
  explicit Flattener(ModuleOp module) : symbols(module) {}

  /// Leaves `root`, and every function that it reaches, without calls.
  LogicalResult flatten(func::FuncOp root);

private:
  /// A function, and those of its calls that are still to be inlined.
  struct Visit {
    func::FuncOp function;
    SmallVector<Operation *> calls;
  };

  void enter(func::FuncOp function);
  LogicalResult expand(Operation *call, func::FuncOp callee);
  LogicalResult inlineBody(Operation *call, Block &body);

  /// Calls can double a program at each level.
  static constexpr size_t maxInlinedOps = 1'000'000;

  SymbolTable symbols;
  /// Not the machine's stack, which a long chain of calls would overflow.
  SmallVector<Visit> stack;
  DenseSet<Operation *> entered, finished;
  /// The calls still to be inlined on which no result depends.
  DenseSet<Operation *> unused;
  size_t inlinedOps = 0;
};
} // namespace

void Flattener::enter(func::FuncOp function) {
  if (!entered.insert(function).second)
    return;
  LDBG() << "flattening @" << function.getName();
  sortFromResults(function);
  Visit &visit = stack.emplace_back(Visit{function, {}});
  function.walk([&](Operation *op) {
    if (isa<func::CallOp, GradOp>(op))
      visit.calls.push_back(op);
  });

  DenseSet<Operation *> dead;
  function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if ((isa<func::CallOp>(op) || wouldOpBeTriviallyDead(op)) &&
        llvm::all_of(op->getUsers(),
                     [&](Operation *user) { return dead.contains(user); }))
      dead.insert(op);
  });
  for (Operation *call : visit.calls)
    if (dead.contains(call))
      unused.insert(call);
}

LogicalResult Flattener::flatten(func::FuncOp root) {
  enter(root);
  while (!stack.empty()) {
    auto &[function, calls] = stack.back();
    if (calls.empty()) {
      cleanUp(function);
      finished.insert(stack.pop_back_val().function);
      continue;
    }
    Operation *call = calls.back();
    auto name = call->getAttrOfType<FlatSymbolRefAttr>("callee");
    auto callee = symbols.lookup<func::FuncOp>(name.getAttr());
    if (!callee || !callee.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(callee.front().back()))
      return call->emitOpError("needs ")
             << name << " to be a func.func with a body of one block";
    if (finished.contains(callee)) {
      calls.pop_back();
      if (failed(expand(call, callee)))
        return failure();
    } else if (entered.contains(callee)) {
      return call->emitOpError("makes ")
             << name << " recursive, and recursion is not supported";
    } else {
      enter(callee);
    }
  }
  return success();
}

LogicalResult Flattener::expand(Operation *call, func::FuncOp callee) {
  auto grad = dyn_cast<GradOp>(call);
  if (!grad)
    return inlineBody(call, callee.front());
  OwningOpRef<func::FuncOp> both = addBackwardPass(
      callee, grad.getWrt(),
      grad.getInputs().drop_front(callee.getNumArguments()).getTypes());
  return both ? inlineBody(call, both->front()) : failure();
}

LogicalResult Flattener::inlineBody(Operation *call, Block &body) {
  body.walk([&](Operation *) { ++inlinedOps; });
  if (inlinedOps > maxInlinedOps)
    return call->emitOpError("makes the program too large: inlining its calls "
                             "takes more than ")
           << maxInlinedOps << " ops";

  CheckBuilder b(call->getLoc(), call);
  auto fit = [&](Value value, Type type) -> Value {
    return value.getType() == type ? value : Expr(b, value).fit(type);
  };
  IRMapping mapping;
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), call->getOperands()))
    mapping.map(argument, fit(operand, argument.getType()));
  // The checks of what was decomposed early would outlive their ops.
  bool dropsChecks = unused.erase(call);
  for (Operation &op : body.without_terminator())
    if (!dropsChecks || !isa<skc::RequireOp, skc::RequireEqualOp>(op))
      b.clone(op, mapping);
  for (auto [result, returned] :
       llvm::zip(call->getResults(), body.getTerminator()->getOperands()))
    result.replaceAllUsesWith(fit(mapping.lookup(returned), result.getType()));
  call->erase();
  return success();
}

namespace {
struct DifferentiatePass : skerry::impl::DifferentiateBase<DifferentiatePass> {
  void runOnOperation() override {
    Flattener flattener(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic() && failed(flattener.flatten(function)))
        return signalPassFailure();

    OpPassManager cleanup(ModuleOp::getOperationName());
    cleanup.addPass(createSymbolDCEPass());
    if (failed(runPipeline(cleanup, getOperation())))
      signalPassFailure();
  }
};
} // namespace
