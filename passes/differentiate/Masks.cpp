#include "skerry/passes/differentiate/Masks.h"

using namespace mlir;
using namespace skerry;

static bool isLinear(Operation *op) {
  auto linear = dyn_cast<LinearOpInterface>(op);
  return linear && linear.isLinear();
}

/// Whether an elementwise op repeats x to give `result`.
static bool stretches(Expr x, Expr result) {
  if (x.isSparse())
    return false;
  return result.isSparse() || x.getRank() < result.getRank() ||
         !llvm::all_of_zip(
             x.getType().getShape(), result.getType().getShape(),
             [](int64_t own, int64_t all) { return own != 1 || all == 1; });
}

static Values getValues(const Gradients &gradients) {
  return llvm::map_to_vector(gradients, [](Gradient g) { return g.value; });
}

Values Masks::makeGrad(Operation *op, ValueRange operands,
                       ArrayRef<Value> incoming) {
  if (!llvm::equal(operands, op->getOperands())) {
    op = b.clone(*op);
    op->setOperands(operands);
  }
  Values outgoing = cast<GradMakerOpInterface>(op).makeGrad(b, incoming);
  outgoing.resize(operands.size());
  return outgoing;
}

Gradients Masks::pullBack(GradMakerOpInterface op, const Gradients &incoming) {
  if (auto select = dyn_cast<SelectOp>(op.getOperation()))
    return pullBackSelect(select, incoming.front());
  // What a solver, a function or another dialect's op reads cannot be told, so
  // all of it stays live.
  if (llvm::any_of(incoming, [](Gradient g) { return g.live; }) &&
      !isa<CustomVjpOp, skp::SolveOp>(op.getOperation()) &&
      isa<SkerryDialect, skp::SkpDialect, skc::SkcDialect>(op->getDialect()))
    return isa<ElementwiseOpInterface>(op.getOperation())
               ? pullBackElementwise(op, incoming.front())
               : pullBackAny(op, incoming);
  return llvm::map_to_vector(
      makeGrad(op, op->getOperands(), getValues(incoming)),
      [](Value g) { return Gradient{g}; });
}

Value Masks::unite(Value first, Value second) {
  if (!first || !second)
    return {};
  Branch x = branches.lookup(first), y = branches.lookup(second);
  if (first == second || y.whole == first)
    return first;
  if (x.whole == second)
    return second;
  // What both branches read is as live as the select itself.
  if (x.condition && x.condition == y.condition && x.whole == y.whole)
    return x.holds == y.holds ? first : x.whole;
  return onValues(Expr(b, first), Expr(b, second),
                  [](Expr one, Expr other) { return select(one, one, other); });
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

Value Masks::getBranch(SelectOp op, Value whole, bool holds) {
  Branch outer = branches.lookup(whole);
  if (outer.condition == op.getCondition() && outer.holds == holds)
    return whole;
  Expr condition(b, op.getCondition());
  Value all = whole ? whole : Expr(b, op).castTo(b.getI1Type()).fill(1);
  Value none = condition.scalar(0);
  Value live = select(condition, holds ? all : none, holds ? none : all);
  branches[live] = {whole, condition, holds};
  return live;
}

Value Masks::narrow(Value mask, Value operand) {
  Expr live(b, mask), x(b, operand);
  if (x.isSparse())
    return live.sampleAt(x);
  if (!stretches(x, live))
    return live;
  return sumTo(live.castTo(x.getElementType()), x).castTo(b.getI1Type());
}

Gradients Masks::pullBackSelect(SelectOp op, Gradient g) {
  Values outgoing = makeGrad(op, op.getOperands(), g.value);
  return {{},
          {outgoing[1], narrow(getBranch(op, g.live, true), op.getX())},
          {outgoing[2], narrow(getBranch(op, g.live, false), op.getY())}};
}

Gradients Masks::pullBackElementwise(Operation *op, Gradient g) {
  // The dead cells must go before a gradient is summed over a broadcast. So an
  // operand that stretches is made full size first, and its gradient summed
  // here.
  Expr live(b, g.live);
  bool linear = isLinear(op);
  Values operands(op->getOperands());
  for (Value &operand : operands) {
    Expr x(b, operand);
    if (!linear && active.contains(x) && stretches(x, live))
      operand = live.isSparse() ? live.castTo(x.getElementType()).fill(1) * x
                                : where(live, x);
  }

  Gradients result(operands.size());
  for (auto [x, full, outgoing, gradient] :
       llvm::zip(op->getOperands(), operands, makeGrad(op, operands, g.value),
                 result)) {
    if (!outgoing || !active.contains(x))
      continue;
    Expr dx = linear ? Expr(b, outgoing) : where(live, Expr(b, outgoing));
    gradient = {full == x ? dx : sumTo(dx, Expr(b, x)), narrow(live, x)};
  }
  return result;
}

//===----------------------------------------------------------------------===//
// Other ops
//===----------------------------------------------------------------------===//

Gradients Masks::pullBackAny(Operation *op, const Gradients &incoming) {
  // The grad maker itself tells which cells are live: where the operands are
  // all ones, a NaN in the live cells of the results reaches just those.
  bool linear = isLinear(op);
  Values operands(op->getOperands()), ones = operands;
  for (Value &operand : ones)
    if (!linear && isInexact(operand.getType()))
      operand = Expr(b, operand).fill(1);
  Values probes = llvm::map_to_vector(incoming, [&](Gradient g) -> Value {
    if (!g.value)
      return {};
    Expr nan = Expr(b, g.value).fill(std::numeric_limits<double>::quiet_NaN());
    return g.live ? where(Expr(b, g.live), nan) : nan;
  });
  Values live = makeGrad(op, ones, probes);
  for (Value &reached : live)
    reached = reached ? Expr(b, reached).apply<IsNanOp>() : reached;

  // A product adds up terms with the other operand's values, so the dead ones
  // among those are cleared beforehand.
  bool mixes = !linear && llvm::count_if(live, [](Value x) { return x; }) > 1;
  for (auto [operand, mask] : llvm::zip(operands, live))
    if (mixes && mask)
      operand = where(Expr(b, mask), Expr(b, operand)).fit(operand.getType());

  Gradients result;
  for (auto [g, mask] :
       llvm::zip(makeGrad(op, operands, getValues(incoming)), live))
    result.push_back(
        {g && !linear && !mixes ? where(Expr(b, mask), Expr(b, g)) : g, mask});
  return result;
}
