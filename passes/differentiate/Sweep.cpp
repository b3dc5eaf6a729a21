#include "skerry/passes/differentiate/Sweep.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;

Sweep::Sweep(CheckBuilder &b, ValueRange sources)
    : b(b), active(findActive(*b.getInsertionBlock(), sources)),
      masks(b, active) {
  for (Operation &op :
       llvm::make_range(b.getInsertionBlock()->begin(), b.getInsertionPoint()))
    ops.push_back(&op);
}

Sweep::~Sweep() {
  for (Operation *op : replaced)
    op->erase();
}

void Sweep::replace(Operation *op, ValueRange with) {
  op->replaceAllUsesWith(with);
  replaced.push_back(op);
}

void Sweep::accumulate(Value value, Gradient gradient) {
  if (!gradient.value)
    return;
  // The types as written decide what broadcasts, so they must be kept.
  gradient.value = Expr(b, gradient.value).fit(value.getType());
  auto [known, isFirst] = gradients.try_emplace(value, gradient);
  Gradient &total = known->second;
  if (!isFirst)
    total = {Expr(b, total.value) + Expr(b, gradient.value),
             masks.unite(total.live, gradient.live)};
}

void Sweep::seed(Value value, Gradient gradient) {
  if (!active.contains(value))
    return;
  for (Value *part : {&gradient.value, &gradient.live})
    if (*part)
      *part = Expr(b, *part).sampleAt(value);
  accumulate(value, gradient);
}

/// Whether a grad maker may give `gradient` for `value`.
static bool isGradientFor(Value gradient, Value value) {
  if (!skp::isTensor(gradient.getType()) || !skp::isTensor(value.getType()))
    return false;
  Format given = Format::of(gradient.getType());
  Format wanted = Format::of(value.getType());
  return given.kind == wanted.kind && given.denseDims == wanted.denseDims &&
         succeeded(verifyCompatibleShape(gradient.getType(), value.getType()));
}

LogicalResult skerry::refuseNumber(Operation *op) {
  return emitError(op->getLoc(), "a gradient cannot pass through a number; "
                                 "use a tensor of rank 0");
}

LogicalResult Sweep::propagate(Operation *op) {
  SmallVector<Gradient> incoming = llvm::map_to_vector(
      op->getResults(), [&](Value result) { return gradients.lookup(result); });
  if (llvm::none_of(incoming, [](Gradient g) { return g.value; }))
    return success();
  b.setLoc(op->getLoc());
  if (auto loop = dyn_cast<skc::RepeatOp>(op))
    return pullBackLoop(*this, loop);
  if (skc::isControlFlow(op))
    return pullBackBranch(*this, op);
  if (isa<skp::FromNumberOp, skp::ToNumberOp>(op))
    return refuseNumber(op);
  auto maker = dyn_cast<GradMakerOpInterface>(op);
  if (!maker)
    return op->emitOpError("cannot be differentiated, as it does not implement "
                           "skerry::GradMakerOpInterface");

  SmallVector<Gradient> outgoing = masks.pullBack(maker, incoming);
  for (auto [operand, gradient] : llvm::zip(op->getOperands(), outgoing)) {
    if (!gradient.value || !active.contains(operand))
      continue;
    if (!isGradientFor(gradient.value, operand))
      return op->emitOpError("made a gradient of type ")
             << gradient.value.getType() << " for an operand of type "
             << operand.getType();
    accumulate(operand, gradient);
  }
  return success();
}

LogicalResult Sweep::run() {
  Location loc = b.getLoc();
  for (Operation *op : llvm::reverse(ops))
    if (failed(propagate(op)))
      return failure();
  b.setLoc(loc);
  return success();
}
