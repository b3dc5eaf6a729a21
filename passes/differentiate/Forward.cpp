// Forward mode. An op's gradient is u ↦ Jᴴ·u, which is linear, and so its own
// gradient at any u is v ↦ J·v. No op needs a rule for that. Loops and branches
// carry each tangent beside its value, and so keep nothing.

#include "skerry/passes/differentiate/Forward.h"

#include "skerry/passes/differentiate/Backward.h"
#include "skerry/passes/differentiate/Sweep.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace skerry;

using skc::Next;
using skc::RepeatOp;
using skc::Trip;

namespace {
class Tangents {
public:
  Tangents(CheckBuilder &b, Functions &functions, ValueSet needed)
      : b(b), functions(functions), needed(std::move(needed)) {}

  void visit(Block &block);
  Value getTangent(Value x) const {
    Value tangent = tangents.lookup(x);
    return tangent ? tangent : Expr(b, primals.lookup(x)).fill(0);
  }

  IRMapping primals;
  DenseMap<Value, Value> tangents;

private:
  void visitOp(Operation *op);
  void visitLoop(RepeatOp op);
  void visitBranch(Operation *op);

  /// Each of `values`, and after it its tangent if the one in its place among
  /// `receivers` needs one.
  Values pair(ValueRange values, ValueRange receivers) const;
  /// The inverse, which takes from the front of `paired`.
  void bind(ValueRange receivers, ValueRange &paired);

  CheckBuilder &b;
  Functions &functions;
  ValueSet needed;
};
} // namespace

Values Tangents::pair(ValueRange values, ValueRange receivers) const {
  Values paired;
  for (auto [x, receiver] : llvm::zip_equal(values, receivers)) {
    paired.push_back(primals.lookup(x));
    if (needed.contains(receiver))
      paired.push_back(getTangent(x));
  }
  return paired;
}

void Tangents::bind(ValueRange receivers, ValueRange &paired) {
  for (Value x : receivers) {
    primals.map(x, paired.front());
    if (needed.contains(x))
      tangents[x] = paired[1];
    paired = paired.drop_front(1 + needed.contains(x));
  }
}

void Tangents::visitOp(Operation *op) {
  Operation *copy = b.clone(*op, primals);
  AxisMap wrt, outputs;
  Values seeds;
  for (auto [position, operand] : llvm::enumerate(op->getOperands()))
    if (Value tangent = tangents.lookup(operand)) {
      wrt.push_back(position);
      seeds.push_back(tangent);
    }
  Values arguments(copy->getOperands());
  SmallVector<Type> results, gradients(ValueRange(seeds).getTypes());
  for (auto [position, result] : llvm::enumerate(op->getResults()))
    if (needed.contains(result)) {
      outputs.push_back(position);
      results.push_back(result.getType());
    }
  if (wrt.empty() || outputs.empty())
    return;

  FlatSymbolRefAttr alone = functions.make(
      op->getLoc(), "primal", op->getOperandTypes(), results,
      [&](CheckBuilder &inner, ValueRange given) {
        Operation *own = inner.clone(*op);
        own->setOperands(given);
        return llvm::map_to_vector(outputs, [&](int64_t position) -> Value {
          return own->getResult(position);
        });
      });
  AxisMap cotangents;
  for (int64_t position : outputs) {
    cotangents.push_back(std::ssize(arguments));
    arguments.push_back(Expr(b, copy->getResult(position)).fill(0));
  }
  FlatSymbolRefAttr adjoint = functions.make(
      op->getLoc(), "adjoint", ValueRange(arguments).getTypes(), gradients,
      [&](CheckBuilder &inner, ValueRange given) {
        return pullBack(inner, alone, results, given.drop_back(results.size()),
                        wrt, given.take_back(results.size()));
      });
  for (auto [position, tangent] :
       llvm::zip(outputs,
                 pullBack(b, adjoint, gradients, arguments, cotangents, seeds)))
    tangents[op->getResult(position)] = tangent;
}

void Tangents::visitLoop(RepeatOp op) {
  // A carried tangent is one value inside and outside of the loop.
  ValueRange last = op.getResults().take_front(op.getNumCarried());
  for (auto [inside, outside] : llvm::zip(op.getCarried(), last))
    if (needed.contains(inside) || needed.contains(outside))
      needed.insert_range(Values{inside, outside});

  skc::Repetition loop = {primals.lookup(op.getCount()),
                          pair(op.getInits(), last),
                          pair(op.getInputs(), op.getElements()),
                          op.getConditional(), op.getReversed()};
  auto body = [&](Trip trip) {
    primals.map(op.getIndex(), trip.index);
    bind(op.getCarried(), trip.carried);
    bind(op.getElements(), trip.elements);
    visit(*op.getBody());
    Next next = {pair(op.getNext().take_front(last.size()), last)};
    for (auto [element, output] :
         llvm::zip(op.getNext().drop_front(last.size()), op.getOutputs()))
      for (Value part : pair(element, output))
        next.addOutput(part, skc::isTape(output));
    return next;
  };
  ValueRange results = skc::repeat(b, loop, body).getResults();
  bind(op.getResults(), results);
}

void Tangents::visitBranch(Operation *op) {
  Value condition = primals.lookupOrNull(skc::getCondition(op));
  Values all = skc::branch(b, condition, [&](size_t side) {
    Region &source = op->getRegion(side);
    if (source.empty())
      return Values();
    visit(source.front());
    return pair(source.front().back().getOperands(), op->getResults());
  });
  ValueRange results = all;
  bind(op->getResults(), results);
}

void Tangents::visit(Block &block) {
  for (Operation &op : block.without_terminator()) {
    b.setLoc(op.getLoc());
    if (auto loop = dyn_cast<RepeatOp>(op))
      visitLoop(loop);
    else if (skc::isControlFlow(&op))
      visitBranch(&op);
    else
      visitOp(&op);
  }
}

FailureOr<Values> skerry::emitTangents(CheckBuilder &b, JvpOp op,
                                       Functions &functions) {
  OwningOpRef<func::FuncOp> callee =
      makeDifferentiable(functions.lookUp(op.getCalleeAttr()));
  if (!callee)
    return failure();
  Block &body = callee->front();
  Values sources, outputs(body.back().getOperands());
  for (int64_t position : op.getWrt())
    sources.push_back(body.getArgument(position));
  ValueSet needed = findNeeded(body, outputs, findActive(body, sources));
  WalkResult found = body.walk([&](Operation *nested) -> WalkResult {
    if (llvm::none_of(nested->getResults(),
                      [&](Value x) { return needed.contains(x); }))
      return success();
    if (isa<skp::FromNumberOp>(nested))
      return refuseNumber(nested);
    if (nested->getNumRegions() > 0 && !skc::isControlFlow(nested))
      return nested->emitOpError("cannot be differentiated in forward mode, as "
                                 "it has regions");
    return success();
  });
  if (found.wasInterrupted())
    return failure();

  Tangents forward(b, functions, std::move(needed));
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), op.getInputs()))
    forward.primals.map(argument, Expr(b, operand).fit(argument.getType()));
  for (auto [source, tangent] :
       llvm::zip(sources, op.getInputs().drop_front(body.getNumArguments())))
    forward.tangents[source] = Expr(b, tangent)
                                   .sampleAt(forward.primals.lookup(source))
                                   .fit(source.getType());
  forward.visit(body);

  Values results = llvm::map_to_vector(
      outputs, [&](Value output) { return forward.primals.lookup(output); });
  for (int64_t position : findInexact(outputs))
    results.push_back(forward.getTangent(outputs[position]));
  return results;
}
