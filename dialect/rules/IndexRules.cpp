// The ops that take NumPy's indices: their decompositions and derivatives.

#include "skerry/dialect/rules/Rules.h"

using namespace mlir;
using namespace skerry;

using skc::Combiner;

/// Checks an index, and gives it as i64, counted from the start.
static Expr normalizeIndex(Expr index, Index extent, size_t axis) {
  CheckBuilder &b = index.getBuilder();
  auto find = [&](Combiner combiner) {
    Value number = toNumber(reduce(index, {}, combiner));
    return b.index(number.getType().isInteger(64)
                       ? number
                       : arith::ExtSIOp::create(b, b.getI64Type(), number));
  };
  Index least = find(Combiner::Min), most = find(Combiner::Max);
  Index highIsFine = most < extent;
  b.require(highIsFine & (least >= b.index(0) - extent),
            "the index {} is out of range for axis " + Twine(axis) +
                ", whose extent is {}",
            {highIsFine.select(least, most), extent});
  Expr wide = index.castTo(b.getI64Type());
  return select(wide < 0, wide + fromNumber(b, extent), wide);
}

namespace {
/// The cells that NumPy's indices address in the leading axes of a tensor.
class Selection {
public:
  Selection(Expr x, ValueRange indices);

  const Cells &getCells() const { return cells; }
  Expr read();
  /// The gradient of `read`, for a sparse x.
  Expr collect(Expr g);
  Expr put(Expr value, std::optional<Combiner> combiner);
  Expr gatherGradient(Expr dout, Expr value, bool lastWriteOnly);

private:
  /// Checks `value`, unless `exempt`. Gives how it runs along `shape`, if its
  /// rank allows that.
  std::optional<AxisMap> checkValue(Expr value, Index exempt);
  /// A row of coordinates for each axis, and a column for each cell.
  Expr listCells();
  Index isEmpty() {
    return b.multiply(ArrayRef(shape).take_front(indexRank)).equals(0);
  }

  CheckBuilder &b;
  Expr x;
  Cells cells;
  /// That of `x[indices]`, whose first axes are those of the indices.
  Values shape;
  size_t indexRank;
};
} // namespace

Selection::Selection(Expr x, ValueRange indices) : b(x.getBuilder()), x(x) {
  Values extents = x.getShape();
  Exprs lists;
  for (Value operand : indices) {
    Expr index = x.wrap(operand);
    size_t first = lists.size();
    if (!index.getElementType().isInteger(1)) {
      lists.push_back(normalizeIndex(index, b.index(extents[first]), first));
      continue;
    }
    b.requireShape(index.getShape(),
                   ArrayRef(extents).slice(first, index.getRank()), first);
    lists.append(findTrue(index));
  }
  shape = broadcastShapes(lists);
  indexRank = shape.size();
  for (Expr list : lists)
    cells.indices.push_back(stretch(list, shape));
  cells.axes = getIdentityMap(std::ssize(lists));
  llvm::append_range(shape, ArrayRef(extents).drop_front(lists.size()));
}

Expr Selection::listCells() {
  Values row = {b.index(1), b.multiply(ArrayRef(shape).take_front(indexRank))};
  Values rows = llvm::map_to_vector(cells.indices, [&](Value list) -> Value {
    return reshape(x.wrap(list), row);
  });
  return x.wrap(ConcatenateOp::create(b, rows, 0));
}

Expr Selection::read() {
  if (!x.isSparse())
    return gather(x, cells);
  return reshape(lookUp(x, listCells()), shape);
}

Expr Selection::collect(Expr g) {
  Expr list = listCells();
  Values blocks =
      join(Value(list.getExtent(1)), ArrayRef(shape).drop_front(indexRank));
  return sample(assemble(reshape(g, blocks), list, x.getShape(), x.getFormat()),
                x);
}

std::optional<AxisMap> Selection::checkValue(Expr value, Index exempt) {
  if (value.getRank() > std::ssize(shape)) {
    b.require(exempt, "the value has rank " + Twine(value.getRank()) +
                          ", but the indices select rank " +
                          Twine(shape.size()));
    return std::nullopt;
  }
  AxisMap map = getBroadcastMap(value.getType(), std::ssize(shape));
  for (auto [axis, extent] : llvm::zip(map, value.getShape()))
    if (axis != unitAxis)
      b.require(exempt | b.index(extent).equals(shape[axis]),
                "the value has the extent {} where the indices select {}",
                {extent, shape[axis]});
  return map;
}

Expr Selection::put(Expr value, std::optional<Combiner> combiner) {
  // As in Paddle, index_put takes any value if nothing is written.
  bool isPut = combiner.value_or(Combiner::Sum) == Combiner::Sum;
  std::optional<AxisMap> map =
      checkValue(value, isPut ? isEmpty() : b.index(0) < 0);
  if (!map)
    return x;
  Values extents = shape;
  if (isPut && indexRank > 1)
    extents[0] = isEmpty().select(0, extents[0]);
  return scatter(x, broadcast(value, *map, extents), cells, combiner);
}

Expr Selection::gatherGradient(Expr dout, Expr value, bool lastWriteOnly) {
  Values given = value.getShape();
  std::optional<AxisMap> map = checkValue(value, isEmpty());
  if (!map)
    return full(b, given, dout.getElementType(), 0);

  // If nothing is written the value may have any extents, and gets zeros.
  if (lastWriteOnly && !isSingle(cells)) {
    Values extents = shape;
    for (auto [axis, extent] : llvm::zip(*map, given))
      if (axis != unitAxis)
        extents[axis] = extent;
    return reduce(
        gatherLastWrites(dout, findLastWrites(x, cells), cells.axes, extents),
        *map);
  }
  Window common(b, given);
  for (auto [axis, extent] : llvm::zip(*map, common.shape))
    if (axis != unitAxis)
      extent = b.index(extent).min(shape[axis]);
  return pad(crop(reduce(gather(dout, cells), *map), common), common, given);
}

static Values decomposeGrad(IndexPutGradOp op, Expr x, Expr value, Expr dout) {
  dout = dout.sampleAt(x);
  if (op.getIndices().empty())
    return {dout, value.fill(0)};
  Selection selection(x, op.getIndices());
  if (op.getAccumulate())
    return {dout, selection.gatherGradient(dout, value, false)};
  const Cells &cells = selection.getCells();
  if (isSingle(cells))
    return {scatter(dout, gather(dout, cells).fill(0), cells, std::nullopt),
            selection.gatherGradient(dout, value, false)};
  return {selectUnwritten(findLastWrites(x, cells), cells.axes, dout,
                          dout.scalar(0)),
          selection.gatherGradient(dout, value, op.getLastWriteOnly())};
}

static Expr putExtremes(Expr x, Expr value, ValueRange indices,
                        Combiner combiner) {
  if (indices.empty())
    return x;
  return fromSignedOrder(
      Selection(toSignedOrder(x), indices).put(toSignedOrder(value), combiner),
      x.getElementType());
}

static void addDecompositions(Rules &rules) {
  rules.composite([](IndexOp op, Expr x) {
    if (op.getIndices().empty())
      return x;
    return Selection(x, op.getIndices()).read();
  });
  rules.composite([](IndexPutOp op, Expr x, Expr value) {
    if (op.getIndices().empty())
      return x;
    return Selection(x, op.getIndices())
        .put(value,
             op.getAccumulate() ? std::optional(Combiner::Sum) : std::nullopt);
  });
  rules.composite([](IndexMaxOp op, Expr x, Expr value) {
    return putExtremes(x, value, op.getIndices(), Combiner::Max);
  });
  rules.composite([](IndexMinOp op, Expr x, Expr value) {
    return putExtremes(x, value, op.getIndices(), Combiner::Min);
  });
  rules.composite([](IndexPutGradOp op, Expr x, Expr value, Expr dout) {
    return decomposeGrad(op, x, value, dout);
  });
}

void skerry::addIndexRules(Rules &rules) {
  addDecompositions(rules);
  rules.linear([](IndexOp op, Expr g, Expr x) {
    if (op.getIndices().empty())
      return g;
    if (x.isSparse())
      return Selection(x, op.getIndices()).collect(g);
    return x.fill(0).apply<IndexPutOp>(Value(g), op.getIndices(),
                                       /*accumulate=*/true);
  });
  rules.linear([](IndexPutOp op, Expr g, Expr x, Expr value) {
    auto grad = IndexPutGradOp::create(
        g.getBuilder(), Value(x), Value(value), Value(g), op.getIndices(),
        op.getAccumulate(), /*last_write_only=*/true);
    return Values(grad.getResults());
  });
  rules.linear([](IndexPutGradOp op, Expr gx, Expr gvalue, Expr x) {
    Expr total = gx;
    if (gx && !op.getAccumulate())
      total = gx.apply<IndexPutOp>(Value(gx.scalar(0)), op.getIndices(), false);
    if (gvalue) {
      // The value's type says what stretches, and the result's may say less.
      gvalue = gvalue.fit(op.getValue().getType());
      Expr written = x.fill(0).apply<IndexPutOp>(Value(gvalue), op.getIndices(),
                                                 op.getAccumulate() ||
                                                     !op.getLastWriteOnly());
      total = gx ? total + written : written;
    }
    return Values{Value(), Value(), total};
  });
}
