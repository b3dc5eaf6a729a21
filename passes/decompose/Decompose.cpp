// Walks the ops in order, and replaces each by what its rule emits, which is
// walked next. So by the time that an op is met, its operands are primitives.

#include "skerry/passes/decompose/Decompose.h"

#include "skerry/passes/CleanUp.h"
#include "skerry/passes/DeadCode.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/decompose/LineUp.h"
#include "skerry/passes/decompose/Loops.h"

#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "skerry-decompose"

namespace skerry {
#define GEN_PASS_DEF_DECOMPOSE
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

namespace {
class Decomposer {
public:
  Decomposer(Operation *root, function_ref<bool(Operation *)> chooses)
      : b(root->getLoc(), root->getContext()), chooses(chooses) {}

  void visitRegions(Operation *op);

private:
  /// Tells whether `op` has been replaced by ops that are still to be visited.
  bool visit(Operation *op);
  bool expand(Operation *op);
  void visitPrimitive(Operation *op);
  void visitFit(skp::FitOp fit);
  /// Gives the extent in terms of where it comes from.
  Value visitExtent(skp::ExtentOp extent);
  /// Gives what stands for the result of `op` afterwards.
  Value fold(Operation *op);

  /// `tensor` as a primitive takes it: under a type that states no extent.
  Value getPlain(Value tensor);

  CheckBuilder b;
  function_ref<bool(Operation *)> chooses;
  /// Elementwise ops that are primitives, and have not been visited yet.
  DenseSet<Operation *> linedUp;
  /// The plain form of each tensor that has been met.
  DenseMap<Value, Value> plain;
  /// Where extents come from in the end. Without this, each would be traced
  /// back through the whole program.
  DenseMap<std::pair<Value, int64_t>, skp::ExtentSource> sources;
};
} // namespace

void Decomposer::visitRegions(Operation *op) {
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      for (Block::iterator next = block.begin(); next != block.end();) {
        Operation *current = &*next++, *previous = current->getPrevNode();
        if (visit(current))
          next = previous ? std::next(previous->getIterator()) : block.begin();
      }
    }
  }
}

bool Decomposer::visit(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  if (op->getNumResults() == 1 && plain.contains(op->getResult(0)))
    return false;
  if (auto fit = dyn_cast<skp::FitOp>(op))
    visitFit(fit);
  else if (auto extent = dyn_cast<skp::ExtentOp>(op))
    visitExtent(extent);
  else if (linedUp.erase(op) ||
           isa_and_present<skp::SkpDialect>(op->getDialect()))
    visitPrimitive(op);
  else if (isa<CompositeOpInterface, ElementwiseOpInterface>(op))
    return chooses(op) && expand(op);
  else
    visitRegions(op);
  return false;
}

/// `x` with exactly the type that an op has stated.
static Value conform(Expr x, Type written) {
  auto type = dyn_cast<RankedTensorType>(written);
  if (!type)
    return x;
  x = convert(x.castTo(type.getElementType()), Format::of(type));
  if (x.getType() == type)
    return x;
  return skp::FitOp::create(x.getBuilder(), type, Value(x));
}

bool Decomposer::expand(Operation *op) {
  LDBG() << "decomposing " << *op;
  Location written = op->getLoc();
  b.setLoc(getNamedLocation(op));
  Values results;
  if (auto elementwise = dyn_cast<ElementwiseOpInterface>(op)) {
    // A dense operand's type says what stretches. A sparse one's says nothing,
    // and would hide that two patterns are one.
    Exprs operands;
    for (Value x : op->getOperands())
      operands.emplace_back(b, isSparse(x.getType()) ? getPlain(x) : x);
    LinedUp lined = lineUp(elementwise, operands);
    linedUp.insert(lined.primitive);
    results.push_back(lined.result);
  } else {
    op->setLoc(b.getLoc());
    results = cast<CompositeOpInterface>(op).decompose(b);
    op->setLoc(written);
  }
  if (results.empty())
    return false;
  for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
    result = conform(Expr(b, result), type);
  op->replaceAllUsesWith(results);
  op->erase();
  return true;
}

Value Decomposer::getPlain(Value tensor) {
  if (Value known = plain.lookup(tensor))
    return known;
  // An elementwise op that was left as it is must not pass for a primitive.
  Value result = tensor;
  Type type = skp::getDynamicType(tensor.getType());
  if (type != tensor.getType() ||
      tensor.getDefiningOp<ElementwiseOpInterface>()) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(tensor);
    result = skp::FitOp::create(b, tensor.getLoc(), type, tensor);
    plain[result] = result;
  }
  return plain[tensor] = result;
}

Value Decomposer::fold(Operation *op) {
  Values folded;
  if (failed(b.tryFold(op, folded)) || folded.empty())
    return op->getResult(0);
  op->replaceAllUsesWith(folded);
  op->erase();
  return folded.front();
}

void Decomposer::visitPrimitive(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (isa<RankedTensorType>(operand.get().getType()))
      operand.set(getPlain(operand.get()));
  Value result = op->getResult(0);
  auto written = dyn_cast<RankedTensorType>(result.getType());
  skp::FitOp fit;
  if (written && written != skp::getDynamicType(written)) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfter(op);
    result.setType(skp::getDynamicType(written));
    fit = skp::FitOp::create(b, written, result);
    result.replaceAllUsesExcept(fit, fit);
  }
  if (fold(op) == result && written)
    plain[result] = result;
  if (fit)
    visitFit(fit);
}

void Decomposer::visitFit(skp::FitOp fit) {
  b.setInsertionPoint(fit);
  Expr x(b, fit.getX());
  for (auto [axis, written] : llvm::enumerate(fit.getType().getShape())) {
    if (ShapedType::isDynamic(written) ||
        written == x.getType().getDimSize(axis))
      continue;
    Value extent = x.getExtent(axis);
    if (auto untraced = extent.getDefiningOp<skp::ExtentOp>())
      extent = visitExtent(untraced);
    b.requireEqual(extent, b.index(written),
                   "the extent of axis " + Twine(axis) +
                       " and the one in the result type");
  }
  Value source = getPlain(x);
  if (source.getType() == fit.getType()) {
    fit.replaceAllUsesWith(source);
    fit.erase();
    return;
  }
  fit.getXMutable().assign(source);
  plain[fit] = source;
}

Value Decomposer::visitExtent(skp::ExtentOp extent) {
  skp::ExtentSource source = {extent.getX(), extent.getAxis()};
  SmallVector<std::pair<Value, int64_t>> path;
  while (std::optional<skp::ExtentSource> next = skp::traceExtent(source)) {
    path.emplace_back(source.value, source.axis.value_or(-1));
    source = sources.lookup_or(path.back(), *next);
  }
  for (auto step : path)
    sources[step] = source;

  if (source.value && isa<RankedTensorType>(source.value.getType())) {
    extent.getXMutable().assign(source.value);
    extent.setAxis(source.axis);
    return fold(extent);
  }
  Value number = source.value ? source.value : b.index(1);
  extent.replaceAllUsesWith(number);
  extent.erase();
  return number;
}

void skerry::decompose(Operation *root,
                       function_ref<bool(Operation *)> chooses) {
  Decomposer(root, chooses).visitRegions(root);
  cleanUp(root);
}

namespace {
struct DecomposePass : skerry::impl::DecomposeBase<DecomposePass> {
  void runOnOperation() override {
    for (auto function : getOwnFunctions(getOperation())) {
      if (skp::isSplit(function))
        continue;
      // An op whose result is unused goes first, before it can leave checks.
      cleanUp(function);
      if (failed(convertLoops(function)))
        return signalPassFailure();
      removeDeadCode(function);
      decompose(function, [](Operation *) { return true; });
      if (failed(skp::verifyOnlyPrimitives(function)))
        return signalPassFailure();
    }
  }
};
} // namespace
