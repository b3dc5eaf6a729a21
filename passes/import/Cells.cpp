// The ops that are a formula for each cell: those of `linalg`,
// `tensor.generate`, and the elementwise ones.

#include "skerry/passes/import/Nest.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::import;

Expr import::importElementwise(Importer &b, Operation *op) {
  Nest nest(b);
  SmallVector<Labelled> operands;
  for (Value operand : op->getOperands()) {
    Expr x = b.asTensor(operand);
    // A type's extent of 1 would stretch.
    x = x.fit(skp::getDynamicType(x.getType()));
    operands.push_back({x, getIdentityMap(x.getRank())});
    for (auto [axis, extent] : llvm::enumerate(x.getShape()))
      nest.setExtent(int64_t(axis), extent);
  }
  Labelled result = nest.apply(op, operands);
  return nest.hasFailed ? Expr(b, {}) : result.tensor;
}

static Exprs generate(Importer &b, tensor::GenerateOp op) {
  Nest nest(b);
  AxisMap all = getIdentityMap(op.getType().getRank());
  Values shape = b.checkExtents(b.asIndices(getMixedValues(
      op.getType().getShape(), op.getDynamicExtents(), b.getContext())));
  Block &body = op.getBody().front();
  for (int64_t loop : all) {
    nest.setExtent(loop, shape[loop]);
    nest.bind(body.getArgument(loop), nest.getPositions(loop));
  }
  Labelled x = nest.finish(body.back().getOperand(0), {}, all, {});
  return nest.hasFailed ? Exprs() : Exprs{nest.spreadTo(x, all)};
}

static LogicalResult checkNest(linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return op->emitOpError("must work on tensors");
  if (op.getNumLoops() > SKERRY_MAX_RANK)
    return op->emitOpError("has more than ") << SKERRY_MAX_RANK << " loops";
  for (OpOperand &out : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&out);
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return op->emitOpError(
                 "must index each result by distinct loops, but has ")
             << AffineMapAttr::get(map);
  }
  // With several results, none may be computed from another's running value.
  for (auto [out, own] : llvm::zip(op.getRegionOutputArgs(),
                                   op.getBlock()->back().getOpOperands()))
    if (op.getNumReductionLoops() > 0 && op->getNumResults() > 1 &&
        (!out.hasOneUse() || own.get().getDefiningOp() != *out.user_begin()))
      return op->emitOpError("must combine each of its results with one term, "
                             "apart from the others");
  return success();
}

Exprs import::importNest(Importer &b, Operation *any) {
  if (auto generator = dyn_cast<tensor::GenerateOp>(any))
    return generate(b, generator);
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(any))
    return {convert(b.asTensor(softmax.getInput()), {})
                .apply<SoftmaxOp>(softmax.getDimension())};
  auto op = dyn_cast<linalg::LinalgOp>(any);
  if (!op)
    b.refuse(any);
  if (!op || failed(checkNest(op)))
    return {};

  // The terms of a sum are added in any order, and so not one by one.
  if (op.getNumReductionLoops() > 0)
    op->walk([](math::FmaOp fused) {
      ImplicitLocOpBuilder cell(fused.getLoc(), fused);
      Value product = arith::MulFOp::create(cell, fused.getA(), fused.getB());
      fused->replaceAllUsesWith(
          arith::AddFOp::create(cell, product, fused.getC()));
      fused.erase();
    });
  Nest nest(b);
  for (OpOperand &operand : op->getOpOperands())
    for (auto [axis, index] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        nest.setExtent(loop.getPosition(),
                       b.asTensor(operand.get()).getExtent(int64_t(axis)));
  for (auto [operand, argument] : llvm::zip(op.getOpOperandsMatchingBBargs(),
                                            op.getBlock()->getArguments()))
    if (!argument.use_empty())
      nest.bind(argument, nest.read(b.asTensor(operand->get()),
                                    op.getMatchingIndexingMap(operand)));

  Exprs results;
  for (auto [out, yielded] : llvm::zip(op.getDpsInitsMutable(),
                                       op.getBlock()->back().getOperands())) {
    AxisMap kept, summed;
    for (AffineExpr index : op.getMatchingIndexingMap(&out).getResults())
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        kept.push_back(loop.getPosition());
    for (int64_t loop : llvm::seq<int64_t>(op.getNumLoops()))
      if (!llvm::is_contained(kept, loop))
        summed.push_back(loop);
    unsigned position = out.getOperandNumber();
    Block &body = *op.getBlock();
    Labelled x = nest.finish(yielded,
                             position < body.getNumArguments()
                                 ? body.getArgument(position)
                                 : Value(),
                             kept, summed);
    if (nest.hasFailed)
      return {};
    Expr start(b, out.get());
    if (start.isSparse() && x.labels.empty() && isZeros(x.tensor)) {
      results.push_back(makeZeros(b, start.getShape(), start.getElementType(),
                                  start.getFormat()));
      continue;
    }
    Expr result = nest.spreadTo(x, kept);
    if (result.getRank() < start.getRank()) {
      Values shape = start.getShape();
      for (auto [extent, index] :
           llvm::zip(shape, op.getMatchingIndexingMap(&out).getResults()))
        if (!isa<AffineDimExpr>(index))
          b.requireEqual(extent, b.index(1),
                         "an extent that no loop runs along and 1");
      result = reshape(convert(result, {}), shape);
    }
    results.push_back(result);
  }
  return results;
}
