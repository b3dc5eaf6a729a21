// Inlines calls and transformations, callees first.

#include "skerry/passes/CleanUp.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/decompose/Decompose.h"
#include "skerry/passes/differentiate/Backward.h"
#include "skerry/passes/differentiate/Batch.h"
#include "skerry/passes/differentiate/Forward.h"
#include "skerry/passes/differentiate/Order.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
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
  explicit Flattener(ModuleOp module) : module(module), functions(module) {}

  /// Leaves `root`, and every function that it reaches, with no call but those
  /// that have a custom gradient.
  LogicalResult flatten(func::FuncOp root);
  /// Inlines those too, once nothing can ask for their gradients.
  LogicalResult finish(func::FuncOp root);

private:
  /// A function, and those of its calls that are still to be inlined.
  struct Visit {
    func::FuncOp function;
    SmallVector<Operation *> calls;
  };

  void enter(func::FuncOp function);
  /// Gives the calls among what it emits.
  FailureOr<SmallVector<Operation *>> expand(Operation *call);
  FailureOr<Values> emit(CheckBuilder &b, Operation *call);
  Values inlineBody(CheckBuilder &b, Operation *call, Block &body);

  /// Calls can double a program at each level.
  static constexpr size_t maxInlinedOps = 1'000'000;

  ModuleOp module;
  Functions functions;
  /// Not the machine's stack, which a long chain of calls would overflow.
  SmallVector<Visit> stack;
  DenseSet<Operation *> entered, finished;
  /// The calls still to be inlined on which no result depends.
  DenseSet<Operation *> unused;
  size_t inlinedOps = 0;
};
} // namespace

static bool isCall(Operation *op) {
  return isa<func::CallOp, CallerOpInterface>(op);
}

static FlatSymbolRefAttr getCallee(Operation *call) {
  return call->getAttrOfType<FlatSymbolRefAttr>("callee");
}

void Flattener::enter(func::FuncOp function) {
  if (!entered.insert(function).second)
    return;
  LDBG() << "flattening @" << function.getName();
  sortFromResults(function);
  // A loop, a branch or a solver becomes ops with plain calls in them.
  auto isSpelling = [](Operation *op) {
    return isCall(op) && isa<CompositeOpInterface>(op);
  };
  if (function
          .walk([&](Operation *op) {
            return WalkResult(failure(isSpelling(op)));
          })
          .wasInterrupted()) {
    cleanUp(function);
    decompose(function, isSpelling);
    functions = Functions(module);
  }

  Visit &visit = stack.emplace_back(Visit{function, {}});
  function.walk([&](Operation *op) {
    if (isCall(op))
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

/// The later passes take time that grows steeply with the depth.
static LogicalResult checkDepth(func::FuncOp function) {
  constexpr int maxDepth = 100;
  DenseMap<Operation *, int> depths;
  WalkResult walk =
      function.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (op == function || op->getNumRegions() == 0)
          return success();
        int depth = depths.lookup(op->getParentOp()) + 1;
        depths[op] = depth;
        if (depth <= maxDepth)
          return success();
        return emitError(op->getLoc())
               << "loops, branches and checkpoints nest more than " << maxDepth
               << " deep";
      });
  return failure(walk.wasInterrupted());
}

LogicalResult Flattener::flatten(func::FuncOp root) {
  enter(root);
  while (!stack.empty()) {
    auto &[function, calls] = stack.back();
    if (calls.empty()) {
      if (failed(checkDepth(function)))
        return failure();
      cleanUp(function);
      finished.insert(stack.pop_back_val().function);
      continue;
    }
    Operation *call = calls.back();
    FlatSymbolRefAttr name = getCallee(call);
    func::FuncOp callee = functions.lookUp(name);
    if (!callee || !callee.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(callee.front().back()))
      return call->emitOpError("needs ")
             << name << " to be a func.func with a body of one block";
    if (finished.contains(callee)) {
      calls.pop_back();
      if (isa<CustomVjpOp>(call)) {
        unused.erase(call);
        continue;
      }
      FailureOr<SmallVector<Operation *>> more = expand(call);
      if (failed(more))
        return failure();
      calls.append(*more);
    } else if (entered.contains(callee)) {
      return call->emitOpError("makes ")
             << name << " recursive, and recursion is not supported";
    } else {
      enter(callee);
    }
  }
  return success();
}

LogicalResult Flattener::finish(func::FuncOp root) {
  SmallVector<Operation *> calls;
  root.walk([&](CustomVjpOp call) { calls.push_back(call); });
  if (calls.empty())
    return success();
  while (!calls.empty()) {
    FailureOr<SmallVector<Operation *>> more = expand(calls.pop_back_val());
    if (failed(more))
      return failure();
    calls.append(*more);
  }
  cleanUp(root);
  return success();
}

/// `value` under `type`, unless that has another format, which only a
/// gradient's may.
static Value fit(CheckBuilder &b, Value value, Type type) {
  if (value.getType() == type || !areCompatible(value.getType(), type))
    return value;
  return Expr(b, value).fit(type);
}

Values Flattener::inlineBody(CheckBuilder &b, Operation *call, Block &body) {
  IRMapping mapping;
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), call->getOperands()))
    mapping.map(argument, fit(b, operand, argument.getType()));
  // The checks of what was decomposed early would outlive their ops.
  bool dropsChecks = unused.contains(call);
  for (Operation &op : body.without_terminator())
    if (!dropsChecks || !isa<skc::RequireOp, skc::RequireEqualOp>(op))
      b.clone(op, mapping);
  return llvm::map_to_vector(body.back().getOperands(),
                             [&](Value x) { return mapping.lookup(x); });
}

FailureOr<Values> Flattener::emit(CheckBuilder &b, Operation *call) {
  if (auto jvp = dyn_cast<JvpOp>(call))
    return emitTangents(b, jvp, functions);
  if (auto vmap = dyn_cast<VmapOp>(call))
    return emitBatched(b, vmap, functions);
  func::FuncOp callee = functions.lookUp(getCallee(call));
  auto grad = dyn_cast<GradOp>(call);
  if (!grad)
    return inlineBody(b, call, callee.front());
  OwningOpRef<func::FuncOp> both = addBackwardPass(
      callee, grad.getWrt(),
      grad.getInputs().drop_front(callee.getNumArguments()).getTypes());
  if (!both)
    return failure();
  // A custom gradient that nothing needs should not even be made.
  if (both->walk([](CustomVjpOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    cleanUp(*both);
  return inlineBody(b, call, both->front());
}

FailureOr<SmallVector<Operation *>> Flattener::expand(Operation *call) {
  Operation *before = call->getPrevNode();
  CheckBuilder b(call->getLoc(), call);
  FailureOr<Values> results = emit(b, call);
  if (failed(results))
    return failure();
  b.setLoc(call->getLoc());
  for (auto [result, value] : llvm::zip_equal(call->getResults(), *results))
    result.replaceAllUsesWith(fit(b, value, result.getType()));

  SmallVector<Operation *> calls;
  Block::iterator first =
      before ? std::next(before->getIterator()) : call->getBlock()->begin();
  for (Operation &emitted : llvm::make_range(first, call->getIterator()))
    emitted.walk([&](Operation *op) {
      ++inlinedOps;
      if (isCall(op))
        calls.push_back(op);
    });
  if (inlinedOps > maxInlinedOps)
    return call->emitOpError("makes the program too large: inlining its calls "
                             "takes more than ")
           << maxInlinedOps << " ops";
  unused.erase(call);
  call->erase();
  return calls;
}

namespace {
struct DifferentiatePass : skerry::impl::DifferentiateBase<DifferentiatePass> {
  void runOnOperation() override {
    Flattener flattener(getOperation());
    auto roots = llvm::filter_to_vector(
        getOwnFunctions(getOperation()),
        [](func::FuncOp function) { return function.isPublic(); });
    for (auto step : {&Flattener::flatten, &Flattener::finish})
      for (func::FuncOp root : roots)
        if (failed((flattener.*step)(root)))
          return signalPassFailure();

    for (func::FuncOp function : getOwnFunctions(getOperation()))
      if (!function.isPublic())
        function.erase();
  }
};
} // namespace
