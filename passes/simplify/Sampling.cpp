// Moves samples up to where a dense tensor is made, so that what is read only
// at a pattern is computed only there.

#include "skerry/passes/cost/Algebra.h"
#include "skerry/passes/simplify/Patterns.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;

LogicalResult
skerry::computeAtSamples(Operation *op, PatternRewriter &rewriter,
                         function_ref<Expr(Axes map, Expr like)> compute) {
  // Of equal samples only the first is computed, or each diamond in the program
  // would double the work.
  using Key = std::tuple<Value, Attribute, Block *>;
  llvm::MapVector<Key, SmallVector<skp::SampleOp, 1>> groups;
  for (Operation *user : op->getUsers()) {
    auto sample = dyn_cast<skp::SampleOp>(user);
    if (!sample || llvm::is_contained(sample.getAxes(), unitAxis) ||
        std::ssize(sample.getAxes()) < sample.getType().getRank())
      return rewriter.notifyMatchFailure(op, "a user needs all of it");
    groups[{sample.getLike(), sample.getAxesAttr(), user->getBlock()}]
        .push_back(sample);
  }
  for (auto &[key, samples] : groups) {
    skp::SampleOp first = *llvm::min_element(
        samples, [](auto a, auto b) { return a->isBeforeInBlock(b); });
    rewriter.setInsertionPoint(first);
    CheckBuilder b(op->getLoc(), rewriter);
    Value sampled = compute(first.getAxes(), Expr(b, first.getLike()));
    for (skp::SampleOp sample : samples)
      rewriter.replaceOp(sample, sampled);
  }
  rewriter.eraseOp(op);
  return success();
}

/// sample(a · b) is a contraction with a result pattern.
static LogicalResult sampleContraction(skp::ContractOp op,
                                       PatternRewriter &rewriter) {
  if (op.getLike() && !isWholeProduct(op))
    return rewriter.notifyMatchFailure(op, "it has a pattern already");
  return computeAtSamples(op, rewriter, [&](Axes map, Expr like) {
    return contract({like.wrap(op.getA()), AxisMap(op.getALabels())},
                    {like.wrap(op.getB()), AxisMap(op.getBLabels())},
                    invertPermutationVector(map), like);
  });
}

/// sample(f(x, y)) = f(sample(x), sample(y)).
static LogicalResult sampleElementwise(Operation *op,
                                       PatternRewriter &rewriter) {
  return computeAtSamples(op, rewriter, [&](Axes map, Expr like) {
    Exprs operands;
    for (Value operand : op->getOperands()) {
      Expr x = like.wrap(operand);
      operands.push_back(x.getRank() == 0 ? x
                                          : getValues(spread(x, map, like)));
    }
    return withValues(like, applyFormula(op, operands));
  });
}

/// A sample reads through a broadcast, or through a dense transpose.
static LogicalResult sampleThroughLayout(skp::SampleOp op,
                                         PatternRewriter &rewriter) {
  Operation *layout = op.getX().getDefiningOp();
  AxisMap inner;
  if (auto broadcast = dyn_cast_if_present<skp::BroadcastOp>(layout))
    inner = AxisMap(broadcast.getAxes());
  else if (auto transpose = dyn_cast_if_present<skp::TransposeOp>(layout);
           transpose && isDense(transpose.getType()))
    inner = invertPermutationVector(transpose.getPerm());
  else
    return rewriter.notifyMatchFailure(op, "x is no broadcast or transpose");
  rewriter.modifyOpInPlace(op, [&] {
    op.setAxes(composeMaps(inner, op.getAxes()));
    op.getXMutable().assign(layout->getOperand(0));
  });
  return success();
}

/// Whether x is made of a product that serves nothing else, by a few ops that a
/// sample can pass.
static bool endsProduct(Value x, int64_t depth = cost::maxOpsAfterProduct) {
  Operation *op = x.getDefiningOp();
  if (!op || depth < 0 || !isDense(x.getType()) || !x.hasOneUse())
    return false;
  return isa<skp::ContractOp>(op) ||
         ((isa<skp::TransposeOp, skp::ReshapeOp, skp::WindowOp>(op) ||
           skp::isElementwisePrimitive(op)) &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return endsProduct(operand, depth - 1);
          }));
}

/// A reshape keeps the order of cells, so the pattern is reshaped in its place.
static LogicalResult sampleReshape(skp::ReshapeOp op,
                                   PatternRewriter &rewriter) {
  if (!endsProduct(op.getX()) || op.getX().getType().getRank() == 0 ||
      llvm::any_of(op->getUsers(), [](Operation *user) {
        auto sample = dyn_cast<skp::SampleOp>(user);
        return !sample || Format::of(sample.getType()).denseDims > 0;
      }))
    return rewriter.notifyMatchFailure(op,
                                       "it pays only for a product's cells");
  return computeAtSamples(op, rewriter, [&](Axes map, Expr like) {
    Format plain = Format::plainCoo(rewriter);
    Expr x = like.wrap(op.getX());
    bool inOrder = isIdentityMap(map, like.getRank());
    Expr lined = inOrder ? like : transpose(convert(like, plain), map);
    Expr y = withValues(
        lined, getValues(sample(x, reshape(lined, getTracedShape(x), plain))));
    return inOrder ? y
                   : withValues(like, getValues(transpose(
                                          y, invertPermutationVector(map))));
  });
}

/// A window of a product is the product of windows, and likewise for the
/// elementwise ops after it.
static LogicalResult cropProduct(skp::WindowOp op, PatternRewriter &rewriter) {
  Operation *source = op.getX().getDefiningOp();
  auto product = dyn_cast_if_present<skp::ContractOp>(source);
  if (!endsProduct(op.getX()) ||
      !(product || skp::isElementwisePrimitive(source)) ||
      llvm::any_of(source->getOperandTypes(), isSparse))
    return rewriter.notifyMatchFailure(op, "x is no dense product");
  CheckBuilder b(source->getLoc(), rewriter);
  auto cropAlong = [&](Value operand, Axes labels) {
    Expr x(b, operand);
    Window window(b, getTracedShape(x));
    for (auto [axis, label] : llvm::enumerate(labels))
      if (label < op.getType().getRank()) {
        window.starts[axis] = op.getStarts()[label];
        window.steps[axis] = op.getSteps()[label];
        window.shape[axis] = op.getShape()[label];
      }
    return Labelled{labels.empty() ? x : crop(x, window), AxisMap(labels)};
  };
  AxisMap all = getIdentityMap(op.getType().getRank());
  if (product) {
    Labelled left = cropAlong(product.getA(), product.getALabels());
    Labelled right = cropAlong(product.getB(), product.getBLabels());
    rewriter.replaceOp(op, Value(contract(left, right, all)));
  } else {
    Exprs operands;
    for (Value x : source->getOperands())
      operands.push_back(
          cropAlong(x, Axes(all).take_front(getTensorType(x).getRank()))
              .tensor);
    rewriter.replaceOp(op, Value(applyFormula(source, operands)));
  }
  rewriter.eraseOp(source);
  return success();
}

/// Whether the pattern `whole` is `part`, or its union with another.
static bool holdsAllOf(Value whole, Value part) {
  auto merge = whole.getDefiningOp<skp::MergeOp>();
  return whole == part || (merge && !merge.getIntersect() &&
                           llvm::is_contained(merge.getOperands(), part));
}

/// A sample of a sample on a larger pattern needs only the smaller. So the
/// gradient of a long sum does not visit the pattern of each partial sum.
static LogicalResult sampleOnce(skp::SampleOp op, PatternRewriter &rewriter) {
  skp::SampleOp first = op;
  while (isIdentityMap(first.getAxes(), op.getType().getRank())) {
    auto inner = first.getX().getDefiningOp<skp::SampleOp>();
    if (!inner || !holdsAllOf(inner.getLike(), first.getLike()))
      break;
    first = inner;
  }
  if (first == op)
    return rewriter.notifyMatchFailure(op, "x is no sample on a superset");
  rewriter.modifyOpInPlace(op, [&] {
    op.setAxes(first.getAxes());
    op.getXMutable().assign(first.getX());
  });
  return success();
}

static bool isContracted(Value pattern) {
  return llvm::any_of(pattern.getUsers(), [](Operation *user) {
    return isa<skp::ContractOp>(user) ||
           (isa<skp::WithValuesOp>(user) &&
            llvm::any_of(user->getUsers(), llvm::IsaPred<skp::ContractOp>));
  });
}

/// A number for each row of COO is sparse, as most rows may be empty. But if a
/// product pays for all the rows anyway, dense numbers can share its loop.
static LogicalResult reduceAllRows(skp::ReduceOp op,
                                   PatternRewriter &rewriter) {
  RankedTensorType type = op.getX().getType();
  if (!isSparse(op.getType()) || Format::of(type).denseDims > 0 ||
      type.getRank() > 3 || !isIdentityMap(op.getAxes(), type.getRank() - 1))
    return rewriter.notifyMatchFailure(op, "it gives no sparse rows");
  Value pattern = skp::getPatternSource(op.getX());
  auto spreadsBack = [&](Operation *user) {
    auto sample = dyn_cast<skp::SampleOp>(user);
    return sample && sample.getLike() == pattern &&
           sample.getAxes() == op.getAxes();
  };
  if (!llvm::all_of(op->getUsers(), spreadsBack) || !isContracted(pattern))
    return rewriter.notifyMatchFailure(op, "the empty rows are not paid for");
  rewriter.replaceOpWithNewOp<skp::ReduceOp>(op, op.getType().dropEncoding(),
                                             op.getX(), op.getCombiner(),
                                             op.getAxes());
  return success();
}

void skerry::addSamplingPatterns(RewritePatternSet &patterns) {
  patterns.add<ElementwisePattern<sampleElementwise>>(patterns.getContext());
  patterns.add(sampleContraction).add(sampleThroughLayout);
  patterns.add(sampleReshape).add(cropProduct);
  patterns.add(sampleOnce).add(reduceAllRows);
}
