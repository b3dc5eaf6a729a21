// The ops that make tensors or change their format: their decompositions and
// derivatives.

#include "skerry/dialect/rules/Rules.h"

using namespace mlir;
using namespace skerry;

/// The shape of `type`, given a value of type `index` for each `?`.
static Values getShape(CheckBuilder &b, RankedTensorType type,
                       ValueRange dynamic) {
  Values shape;
  auto next = dynamic.begin();
  for (int64_t written : type.getShape()) {
    Index extent = ShapedType::isDynamic(written) ? fromIndexType(b, *next++)
                                                  : b.index(written);
    b.require(extent >= 0, "the extent {} is negative", {extent});
    shape.push_back(extent);
  }
  return shape;
}

static Expr isNonzero(Expr x) {
  return roundToStored(x).castTo(x.getBuilder().getI1Type());
}

/// The scatters of rows whose sum x is, as the gradient of a table is. Empty if
/// x is anything else.
static SmallVector<skp::ScatterOp> findScatteredRows(Expr x) {
  constexpr int maxSteps = 1024;
  SmallVector<skp::ScatterOp> scatters;
  Values terms = {x};
  for (int step = 0; !terms.empty(); ++step) {
    Value term = terms.pop_back_val();
    if (skp::getSplat(term).value_or(1).toDouble() == 0)
      continue;
    Operation *op = term.getDefiningOp();
    auto scatter = dyn_cast_if_present<skp::ScatterOp>(op);
    if (step == maxSteps || getTensorType(term).getRank() != x.getRank())
      return {};
    if (scatter && scatter.getCombiner() == skc::Combiner::Sum &&
        !scatter.getGuarded() && scatter.getAxes() == Axes{0}) {
      scatters.push_back(scatter);
      terms.push_back(scatter.getX());
    } else if (isa_and_present<AddOp, CastOp, skp::FitOp>(op) &&
               getTensorType(op->getOperand(0)).getElementType() ==
                   x.getElementType()) {
      llvm::append_range(terms, op->getOperands());
    } else {
      return {};
    }
  }
  return scatters;
}

/// Takes time for the scattered rows alone.
static Expr assembleRows(Expr x, ArrayRef<skp::ScatterOp> scatters,
                         Format format) {
  CheckBuilder &b = x.getBuilder();
  Values shape = x.getShape(), ids, rows;
  for (skp::ScatterOp scatter : scatters) {
    Expr index = x.wrap(scatter.getIndices().front());
    Value count = b.multiply(index.getShape());
    ids.push_back(reshape(index.castTo(b.getI64Type()), count));
    rows.push_back(reshape(x.wrap(scatter.getUpdates()),
                           join(count, ArrayRef(shape).drop_front())));
  }
  auto place = [&](Expr blocks, Expr at) {
    return assemble(blocks, broadcast(at, {1}, {b.index(1), at.getExtent(0)}),
                    shape, format);
  };
  Expr sums = place(x.wrap(ConcatenateOp::create(b, rows, 0)),
                    x.wrap(ConcatenateOp::create(b, ids, 0)));
  Cells kept = {{findTrue(reduce(isNonzero(getValues(sums)), {0})).front()},
                {0}};
  return place(gather(getValues(sums), kept),
               gather(getCoordinates(sums, 0), kept));
}

static Expr toSparse(ToSparseOp op, Expr x) {
  if (x.isSparse())
    return x;
  Format format = Format::of(op.getType());
  if (format.denseDims == x.getRank() - 1)
    if (auto scatters = findScatteredRows(x); !scatters.empty())
      return assembleRows(x, scatters, format);
  CheckBuilder &b = x.getBuilder();
  return sample(x,
                x.wrap(skp::NonzerosOp::create(
                    b, skp::getDynamicType(op.getType().clone(b.getI1Type())),
                    Value(isNonzero(x)))));
}

static Value fromCoo(FromCooOp op, Expr indices, Expr values) {
  CheckBuilder &b = values.getBuilder();
  Values shape = getShape(b, op.getType(), op.getExtents());
  size_t denseDims = values.getRank() - 1;
  b.requireEqual(indices.getExtent(1), values.getExtent(0),
                 "the numbers of indices and values");
  b.requireShape(ArrayRef<Value>(values.getShape()).drop_front(),
                 ArrayRef(shape).take_back(denseDims),
                 shape.size() - denseDims);
  return assemble(values, indices, shape, Format::of(op.getType()));
}

static Expr prune(Expr x, Expr keep) {
  CheckBuilder &b = x.getBuilder();
  b.requireEqual(keep.getExtent(0), getValues(x).getExtent(0),
                 "the length of 'keep' and the number of entries");
  Expr positions = findTrue(keep).front();
  Cells kept = {{positions}, {0}};
  Values rows;
  for (int64_t axis : llvm::seq(x.getRank() - x.getFormat().denseDims))
    rows.push_back(broadcast(gather(getCoordinates(x, axis), kept), {1},
                             {b.index(1), positions.getExtent(0)}));
  return assemble(gather(getValues(x), kept), ConcatenateOp::create(b, rows, 0),
                  x.getShape(), x.getFormat());
}

static Expr checkAndSample(Expr x, Expr like) {
  x.getBuilder().requireShape(x.getShape(), like.getShape());
  return sample(x, like);
}

static void addDecompositions(Rules &rules) {
  rules.composite([](ToDenseOp, Expr x) { return x; });
  rules.composite([](ToSparseOp op, Expr x) { return toSparse(op, x); });
  rules.composite(
      [](MaskAsOp, Expr x, Expr mask) { return checkAndSample(x, mask); });
  rules.composite(
      [](skc::SampleOp, Expr x, Expr like) { return checkAndSample(x, like); });
  rules.composite([](PruneOp, Expr x, Expr keep) { return prune(x, keep); });
  rules.composite([](ValuesOp, Expr x) { return getValues(x); });
  rules.composite([](CoordinatesOp op, Expr x) {
    return getCoordinates(
        x, normalizeAxes(int64_t(op.getAxis()), x.getRank()).front());
  });
  rules.composite([](OffsetsOp op, Expr x) -> Value {
    return skp::OffsetsOp::create(x.getBuilder(),
                                  skp::getDynamicType(op.getType()), Value(x),
                                  Value(x.getExtent(0) + 1));
  });
  rules.composite([](WithValuesOp, Expr x, Expr values) {
    x.getBuilder().requireShape(getValues(x).getShape(), values.getShape());
    return withValues(x, values);
  });
  rules.composite([](FromCooOp op, Expr indices, Expr values) {
    return fromCoo(op, indices, values);
  });
  rules.composite(
      [](skc::LookupOp, Expr x, Expr indices) { return lookUp(x, indices); });
  rules.composite([](ConstantOp op, Expr any) {
    CheckBuilder &b = any.getBuilder();
    return full(b, getShape(b, op.getType(), op.getExtents()),
                op.getType().getElementType(), op.getValue());
  });
  rules.composite([](IotaOp op, Expr any) {
    CheckBuilder &b = any.getBuilder();
    return iota(
        b,
        getShape(b, skp::getDynamicType(op.getType()), op.getCount()).front());
  });
  rules.composite([](skc::FullLikeOp op, Expr like) {
    Expr stored = like.isSparse() ? getValues(like) : like;
    Expr filled = full(like.getBuilder(), stored.getShape(),
                       like.getElementType(), op.getValue());
    return like.isSparse() ? withValues(like, filled) : filled;
  });
}

template <typename... OpTs>
static void addSamplingRules(Rules &rules) {
  (rules.linear([](OpTs, Expr g, Expr x) { return g.sampleAt(x); }), ...);
}

void skerry::addSparseRules(Rules &rules) {
  addDecompositions(rules);
  addSamplingRules<ToDenseOp, ToSparseOp, MaskAsOp, PruneOp, skc::SampleOp>(
      rules);
  rules.linear(
      [](ValuesOp, Expr g, Expr x) { return x.apply<WithValuesOp>(Value(g)); });
  rules.linear([](WithValuesOp, Expr g) {
    return Values{Value(), g.apply<ValuesOp>()};
  });
  rules.linear([](FromCooOp op, Expr g) {
    return Values{Value(), g.apply<skc::LookupOp>(op.getIndices())};
  });
  rules.linear([](skc::FullLikeOp) { return Values(); });
}
