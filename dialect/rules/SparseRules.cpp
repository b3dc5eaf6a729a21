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

static Expr toSparse(ToSparseOp op, Expr x) {
  if (x.isSparse())
    return x;
  CheckBuilder &b = x.getBuilder();
  // What counts is the value that would be stored, so a half one is rounded.
  Expr stored = x.wrap(CastOp::create(b, x.getType(), Value(x)));
  return sample(x,
                x.wrap(skp::NonzerosOp::create(
                    b, skp::getDynamicType(op.getType().clone(b.getI1Type())),
                    Value(stored.castTo(b.getI1Type())))));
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
  return skp::AssembleOp::create(b, skp::getDynamicType(op.getType()),
                                 Value(values), Value(indices), shape);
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
  rules.composite([](ValuesOp, Expr x) { return getValues(x); });
  rules.composite([](WithValuesOp, Expr x, Expr values) {
    x.getBuilder().requireShape(getValues(x).getShape(), values.getShape());
    return withValues(x, values);
  });
  rules.composite([](FromCooOp op, Expr indices, Expr values) {
    return fromCoo(op, indices, values);
  });
  rules.composite([](skc::LookupOp op, Expr x, Expr indices) -> Value {
    return skp::LookupOp::create(x.getBuilder(),
                                 skp::getDynamicType(op.getType()), Value(x),
                                 Value(indices));
  });
  rules.composite([](ConstantOp op, Expr any) {
    CheckBuilder &b = any.getBuilder();
    return full(b, getShape(b, op.getType(), op.getExtents()),
                op.getType().getElementType(), op.getValue());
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
  addSamplingRules<ToDenseOp, ToSparseOp, MaskAsOp, skc::SampleOp>(rules);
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
