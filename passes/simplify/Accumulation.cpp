// Turns sums of tensors that are mostly zeros into one chain of scatters, which
// the buffer plan then runs in place.

#include "skerry/passes/cost/Algebra.h"
#include "skerry/passes/simplify/Patterns.h"

using namespace mlir;
using namespace skerry;

using skc::Combiner;

/// x + scatter(zeros, updates) = scatter(x, updates).
static LogicalResult addByScatter(AddOp op, PatternRewriter &rewriter) {
  for (auto [x, y] :
       {std::pair(op.getX(), op.getY()), {op.getY(), op.getX()}}) {
    auto inner = y.getDefiningOp<skp::ScatterOp>();
    if (!inner || !inner->hasOneUse() || inner.getCombiner() != Combiner::Sum ||
        x.getType() != y.getType() ||
        skp::getSplat(inner.getX()).value_or(1).toDouble() != 0)
      continue;
    CheckBuilder b(inner.getLoc(), rewriter);
    rewriter.replaceOp(op, Value(scatter({b, x}, {b, inner.getUpdates()},
                                         getCells(inner), Combiner::Sum)));
    return success();
  }
  return rewriter.notifyMatchFailure(op, "no term is a scatter into zeros");
}

/// The most that `extent` can be, if the op that gives it tells.
static std::optional<int64_t> getBound(Value extent) {
  if (auto least = extent.getDefiningOp<arith::MinSIOp>())
    extent = least.getRhs();
  return getConstantIntValue(extent);
}

/// An axis along which a pad of zeros holds only a short window.
static std::optional<int64_t> findShortAxis(skp::PadOp pad) {
  if (pad.getLike() || !pad->hasOneUse() || pad.getBorder().toDouble() != 0)
    return std::nullopt;
  for (auto [axis, whole] : llvm::enumerate(pad.getShape())) {
    skp::ExtentSource part = skp::traceExtentFully({pad.getX(), axis});
    std::optional<int64_t> bound = part.value ? getBound(part.value) : 1;
    if (bound && part.value != whole &&
        cost::isShortWindow(*bound, getBound(whole)))
      return axis;
  }
  return std::nullopt;
}

static Expr padByScatter(CheckBuilder &b, skp::PadOp op, int64_t axis) {
  Expr x(b, op.getX());
  Window window(op.getStarts(), op.getSteps(), x.getShape());
  Expr positions =
      crop(iota(b, op.getShape()[axis]),
           {std::exchange(window.starts[axis], b.index(0)),
            std::exchange(window.steps[axis], b.index(1)), window.shape[axis]});
  Values strip(op.getShape());
  strip[axis] = window.shape[axis];
  return scatter(full(b, op.getShape(), x.getElementType(), 0),
                 pad(x, window, strip), {{positions}, {axis}}, Combiner::Sum);
}

/// A sum of many short windows, such as the gradient of as many slices, touches
/// only those windows. A few are better read in one pass.
static LogicalResult addWindows(AddOp op, PatternRewriter &rewriter) {
  if (op->hasOneUse() && isa<AddOp>(*op->user_begin()))
    return rewriter.notifyMatchFailure(op, "it is part of a longer sum");
  SmallVector<std::pair<skp::PadOp, int64_t>> pads;
  for (Values terms(op.getOperands()); !terms.empty();) {
    Operation *term = terms.pop_back_val().getDefiningOp();
    if (isa_and_present<AddOp>(term) && term->hasOneUse())
      llvm::append_range(terms, term->getOperands());
    else if (auto pad = dyn_cast_if_present<skp::PadOp>(term))
      if (std::optional<int64_t> axis = findShortAxis(pad))
        pads.emplace_back(pad, *axis);
  }
  if (!cost::shouldAccumulate(std::ssize(pads)))
    return rewriter.notifyMatchFailure(op, "few terms are short windows");
  for (auto [pad, axis] : pads) {
    rewriter.setInsertionPoint(pad);
    CheckBuilder b(pad.getLoc(), rewriter);
    rewriter.replaceOp(pad, Value(padByScatter(b, pad, axis)));
  }
  return success();
}

namespace {
/// The sum or the difference of two sparse tensors, as decomposition leaves it.
struct SparseSum {
  static std::optional<SparseSum> match(Operation *op);
  /// The sum whose result is `sparse`, if nothing else needs that.
  static std::optional<SparseSum> matchPartial(Value sparse);

  skp::MergeOp pattern;
  Value x, y;
  bool subtracts;
};
} // namespace

std::optional<SparseSum> SparseSum::match(Operation *op) {
  auto getSample = [](Value values) {
    auto taken = values.getDefiningOp<skp::ValuesOp>();
    auto sample = taken ? taken.getX().getDefiningOp<skp::SampleOp>() : nullptr;
    return sample && sample.getX().getType() == sample.getType() ? sample
                                                                 : nullptr;
  };
  if (!isa_and_present<AddOp, SubOp>(op))
    return std::nullopt;
  skp::SampleOp x = getSample(op->getOperand(0));
  skp::SampleOp y = getSample(op->getOperand(1));
  auto merge = x && y && x.getLike() == y.getLike()
                   ? x.getLike().getDefiningOp<skp::MergeOp>()
                   : nullptr;
  if (!merge || merge.getIntersect() ||
      merge.getA() != skp::getPatternSource(x.getX()) ||
      merge.getB() != skp::getPatternSource(y.getX()) ||
      Format::of(merge.getType()).denseDims > 0)
    return std::nullopt;
  return SparseSum{merge, x.getX(), y.getX(), isa<SubOp>(op)};
}

std::optional<SparseSum> SparseSum::matchPartial(Value sparse) {
  auto made = sparse.getDefiningOp<skp::WithValuesOp>();
  if (!made || !made->hasOneUse() || !made.getX().hasOneUse())
    return std::nullopt;
  std::optional<SparseSum> sum = match(made.getX().getDefiningOp());
  return sum && sum->pattern.getResult() == made.getLike() ? sum : std::nullopt;
}

static Expr mergeAll(CheckBuilder &b, ArrayRef<Value> terms) {
  if (terms.size() == 1)
    return {b, skp::getPatternSource(terms.front())};
  Expr first = mergeAll(b, terms.take_front(terms.size() / 2));
  return merge(first, mergeAll(b, terms.drop_front(terms.size() / 2)));
}

/// A sum of many sparse tensors finds its pattern by halves, and then adds each
/// term at its own entries. It never forms a partial sum.
static LogicalResult addSparse(Operation *op, PatternRewriter &rewriter) {
  std::optional<SparseSum> whole = SparseSum::match(op);
  // From the last term to the first.
  Values terms;
  SmallVector<bool> subtracted;
  for (std::optional<SparseSum> sum = whole, rest; sum; sum = rest) {
    rest = SparseSum::matchPartial(sum->x);
    if (!rest && !sum->subtracts && (rest = SparseSum::matchPartial(sum->y)))
      std::swap(sum->x, sum->y);
    terms.push_back(sum->y);
    subtracted.push_back(sum->subtracts);
    if (!rest) {
      terms.push_back(sum->x);
      subtracted.push_back(false);
    }
  }
  if (!cost::shouldAccumulate(std::ssize(terms)))
    return rewriter.notifyMatchFailure(op, "it adds few sparse tensors");

  std::reverse(terms.begin(), terms.end());
  std::reverse(subtracted.begin(), subtracted.end());
  CheckBuilder b(op->getLoc(), rewriter);
  b.setInsertionPoint(whole->pattern);
  Expr pattern = mergeAll(b, terms);
  b.setInsertionPoint(op);
  Value nnz = getValues(pattern).getExtent(0);
  Expr places = withValues(pattern, iota(b, nnz));
  Expr total = full(b, nnz, getTensorType(terms[0]).getElementType(), 0);
  for (auto [term, subtracts] : llvm::zip(terms, subtracted)) {
    Expr x(b, term);
    total = scatter(total, subtracts ? -getValues(x) : getValues(x),
                    {{getValues(sample(places, x))}, {0}}, Combiner::Sum);
  }
  rewriter.replaceOp(op, Value(total));
  rewriter.replaceOp(whole->pattern, Value(pattern));
  return success();
}

/// Once the last write to each cell is known, as it is to the gradient, it is
/// faster to fetch that one than to make them all.
static LogicalResult overwriteByGather(skp::ScatterOp op,
                                       PatternRewriter &rewriter) {
  Cells cells = getCells(op);
  auto findsThem = [&](Operation *user) {
    return isLastWrites(user) &&
           llvm::equal(cast<skp::ScatterOp>(user).getIndices(), cells.indices);
  };
  if (op.getCombiner() || cells.guarded || isLastWrites(op) ||
      !isIdentityMap(cells.axes, std::ssize(cells.axes)) ||
      llvm::none_of(cells.indices.front().getUsers(), findsThem))
    return rewriter.notifyMatchFailure(op, "its last writes are not known");
  CheckBuilder b(op.getLoc(), rewriter);
  Expr x(b, op.getX()), last = findLastWrites(x, cells);
  Values shape =
      join(Value(b.multiply(x.wrap(cells.indices.front()).getShape())),
           ArrayRef<Value>(x.getShape()).drop_front(cells.axes.size()));
  Expr written = gather(reshape({b, op.getUpdates()}, shape),
                        {{last}, {0}, /*guarded=*/true});
  rewriter.replaceOp(op, Value(selectUnwritten(last, cells.axes, x, written)));
  return success();
}

void skerry::addAccumulationPatterns(RewritePatternSet &patterns) {
  patterns.add<ElementwisePattern<addByScatter, AddOp>,
               ElementwisePattern<addWindows, AddOp>,
               ElementwisePattern<addSparse>>(patterns.getContext());
  patterns.add(overwriteByGather);
}
