// The reverse sweep. It knows ops only through their interfaces.

#include "skerry/passes/differentiate/Backward.h"

#include "skerry/passes/decompose/Decompose.h"
#include "skerry/passes/differentiate/Masks.h"
#include "skerry/passes/differentiate/SampledProducts.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace skerry;

namespace {
class Sweep {
public:
  explicit Sweep(Operation *terminator)
      : b(terminator->getLoc(), terminator), masks(b, active) {}

  /// Finds the ops whose results depend smoothly on `sources`.
  SmallVector<Operation *> activate(Block &block, ArrayRef<Value> sources);
  /// `gradient` is null for ones.
  void seed(Value result, Value gradient);
  LogicalResult propagate(Operation *op);
  Value getGradient(Value source);

private:
  void accumulate(Value value, Gradient gradient);

  CheckBuilder b;
  DenseSet<Value> active;
  Masks masks;
  /// A value that is not here has a gradient of zeros.
  DenseMap<Value, Gradient> gradients;
};
} // namespace

SmallVector<Operation *> Sweep::activate(Block &block,
                                         ArrayRef<Value> sources) {
  active.insert_range(sources);
  SmallVector<Operation *> ops;
  for (Operation &op : block.without_terminator()) {
    WalkResult found = op.walk([&](Operation *nested) {
      return llvm::any_of(nested->getOperands(),
                          [&](Value value) { return active.contains(value); })
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (!found.wasInterrupted())
      continue;
    ops.push_back(&op);
    for (Value result : op.getResults())
      if (!getElementTypeOrSelf(result).isIntOrIndex())
        active.insert(result);
  }
  return ops;
}

void Sweep::accumulate(Value value, Gradient gradient) {
  // The types as written decide what broadcasts, so they must be kept.
  gradient.value = Expr(b, gradient.value).fit(value.getType());
  auto [known, isFirst] = gradients.try_emplace(value, gradient);
  Gradient &total = known->second;
  if (!isFirst)
    total = {Expr(b, total.value) + Expr(b, gradient.value),
             masks.unite(total.live, gradient.live)};
}

void Sweep::seed(Value result, Value gradient) {
  if (active.contains(result))
    accumulate(result, {gradient ? Expr(b, gradient).sampleAt(result)
                                 : Expr(b, result).fill(1)});
}

/// Whether a grad maker may give `gradient` for `value`.
static bool isGradientFor(Value gradient, Value value) {
  if (!isSupportedTensor(gradient.getType()) ||
      !isSupportedTensor(value.getType()))
    return false;
  Format given = Format::of(gradient.getType());
  Format wanted = Format::of(value.getType());
  return given.kind == wanted.kind && given.denseDims == wanted.denseDims &&
         succeeded(verifyCompatibleShape(gradient.getType(), value.getType()));
}

LogicalResult Sweep::propagate(Operation *op) {
  SmallVector<Gradient> incoming = llvm::map_to_vector(
      op->getResults(), [&](Value result) { return gradients.lookup(result); });
  if (llvm::none_of(incoming, [](Gradient g) { return g.value; }))
    return success();
  auto maker = dyn_cast<GradMakerOpInterface>(op);
  if (!maker && isa<RegionBranchOpInterface>(op))
    return op->emitOpError("cannot be differentiated, as loops and branches "
                           "have no gradients");
  if (isa<skp::FromNumberOp, skp::ToNumberOp>(op))
    return emitError(op->getLoc(), "a gradient cannot pass through a number; "
                                   "use a tensor of rank 0");
  if (!maker)
    return op->emitOpError("cannot be differentiated, as it does not implement "
                           "skerry::GradMakerOpInterface");

  b.setLoc(op->getLoc());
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

Value Sweep::getGradient(Value source) {
  b.setLoc(source.getLoc());
  Value gradient = gradients.lookup(source).value;
  return gradient ? gradient : Expr(b, source).fill(0);
}

OwningOpRef<func::FuncOp> skerry::addBackwardPass(func::FuncOp function,
                                                  ArrayRef<int64_t> wrt,
                                                  TypeRange seeds) {
  OwningOpRef<func::FuncOp> result = function.clone();
  decompose(*result, [](Operation *op) {
    return isa<CompositeOpInterface>(op) && !isa<GradMakerOpInterface>(op) &&
           llvm::all_of(op->getResultTypes(), isSupportedTensor) &&
           llvm::any_of(op->getOperandTypes(), isInexact);
  });
  sampleProducts(*result);

  Block &block = result->front();
  Operation *terminator = block.getTerminator();
  SmallVector<Value> sources =
      llvm::map_to_vector(wrt, [&](int64_t position) -> Value {
        return block.getArgument(position);
      });
  Sweep sweep(terminator);
  SmallVector<Operation *> ops = sweep.activate(block, sources);

  const auto seedTypes = llvm::to_vector(seeds);
  const Type *nextSeed = seedTypes.begin();
  for (Value output : terminator->getOperands())
    if (isInexact(output.getType()))
      sweep.seed(output, seeds.empty()
                             ? Value()
                             : block.addArgument(*nextSeed++, output.getLoc()));
  for (Operation *op : llvm::reverse(ops))
    if (failed(sweep.propagate(op)))
      return nullptr;

  for (Value source : sources)
    terminator->insertOperands(terminator->getNumOperands(),
                               sweep.getGradient(source));
  result->setType(FunctionType::get(function.getContext(),
                                    block.getArgumentTypes(),
                                    terminator->getOperandTypes()));
  return result;
}
