// The ops that move and add elements: their decompositions and derivatives.
// Each is linear, so the gradient of its gradient op is the op again.

#include "skerry/dialect/rules/Rules.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;

template <typename OpT, typename GradOpT>
static void addAdjointRules(Rules &rules) {
  rules.linear(
      [](OpT op, Expr g, Expr x) { return x.applyLike<GradOpT>(op, g); });
  rules.linear([](GradOpT op, Expr g, Expr, Expr dout) {
    return Values{Value(), g.applyLike<OpT>(op).sampleAt(dout)};
  });
}

static void addTransposeRules(Rules &rules) {
  rules.composite([](TransposeOp op, Expr x) {
    return transpose(x, normalizeAxes(op.getPerm(), x.getRank()));
  });
  rules.linear([](TransposeOp op, Expr g) {
    if (g.isSparse())
      g = g.apply<MaskAsOp>(Value(op));
    return g.applyLike<TransposeGradOp>(op);
  });
  rules.composite([](TransposeGradOp op, Expr g) {
    return g.apply<TransposeOp>(
        invertPermutationVector(normalizeAxes(op.getPerm(), g.getRank())));
  });
}

//===----------------------------------------------------------------------===//
// Reshape
//===----------------------------------------------------------------------===//

/// Requires two shapes to have as many cells. Extents that are equal at the
/// same place from either end are left out, since a sparse shape may have more
/// cells than i64 can count.
static void requireSameCount(CheckBuilder &b, Values from, Values to) {
  auto count = [&](ValueRange shape) -> Value {
    Index product = b.index(1);
    for (Value extent : shape)
      product = product * extent;
    return product;
  };
  Values counts = {count(from), count(to)};
  Index empty = b.index(1).equals(0);
  auto cancel = [&](Value &x, Value &y) {
    Index same = b.index(x).equals(y);
    empty = empty | (same & b.index(x).equals(0));
    x = same.select(1, x);
    y = same.select(1, y);
  };
  for (auto [x, y] : llvm::zip(from, to))
    cancel(x, y);
  if (from.size() != to.size())
    for (auto [x, y] : llvm::zip(llvm::reverse(from), llvm::reverse(to)))
      cancel(x, y);
  Index have = b.multiply(from), want = b.multiply(to);
  b.require(empty | have.equals(want),
            "cannot reshape extents whose product is {} to ones whose product "
            "is {}",
            counts);
}

static Values getReshaped(Expr x, ArrayRef<int64_t> shape) {
  CheckBuilder &b = x.getBuilder();
  Values source = x.getShape(), result, rest = source, given;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (extent == 0)
      result.push_back(std::exchange(rest[axis], b.index(1)));
    else
      result.push_back(extent > 0 ? given.emplace_back(b.index(extent))
                                  : Value());
  }
  auto *inferred = llvm::find(result, Value());
  if (inferred == result.end()) {
    requireSameCount(b, source, result);
    return result;
  }
  Index have = b.multiply(rest), divisor = b.multiply(given).max(1);
  b.require((have % divisor).equals(0),
            "cannot infer the -1, as {} is not a multiple of {}",
            {have, divisor});
  *inferred = have / divisor;
  return result;
}

static void addReshapeRules(Rules &rules) {
  rules.composite([](ReshapeOp op, Expr x) {
    Values shape = getReshaped(x, op.getShape());
    size_t denseDims = x.getFormat().denseDims;
    x.getBuilder().requireShape(
        ArrayRef(shape).take_back(denseDims),
        ArrayRef<Value>(x.getShape()).take_back(denseDims),
        shape.size() - denseDims);
    return reshape(x, shape, Format::of(op.getType()));
  });
  rules.composite([](ReshapeGradOp op, Expr x, Expr dout) {
    CheckBuilder &b = x.getBuilder();
    if (op.getShape())
      b.requireShape(dout.getShape(), getReshaped(x, *op.getShape()));
    else
      requireSameCount(b, x.getShape(), dout.getShape());
    return reshapeLike(dout, x);
  });

  rules.linear([](ReshapeOp, Expr g, Expr x) {
    return x.apply<ReshapeGradOp>(Value(g), DenseI64ArrayAttr());
  });
  rules.linear([](ReshapeGradOp, Expr g, Expr, Expr dout) {
    return Values{Value(),
                  dout.apply<ReshapeGradOp>(Value(g), DenseI64ArrayAttr())};
  });
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

template <typename OpT>
static Window getSliced(OpT op, Expr x) {
  Window window(x.getBuilder(), x.getShape());
  for (auto [axis, start, end] :
       llvm::zip(normalizeAxes(op.getAxes(), x.getRank()), op.getStarts(),
                 op.getEnds())) {
    Index extent = x.getBuilder().index(window.shape[axis]);
    auto clamp = [&](int64_t bound) {
      return bound < 0 ? (extent + bound).max(0) : extent.min(bound);
    };
    Index length = clamp(end);
    if (start != 0) {
      window.starts[axis] = clamp(start);
      length = (length - window.starts[axis]).max(0);
    }
    // It changes nothing, but tells later stages that the window is short.
    if (start > 0 && end > start && end < std::numeric_limits<int64_t>::max())
      length = length.min(end - start);
    window.shape[axis] = length;
  }
  return window;
}

static Expr stridedSlice(StridedSliceOp op, Expr x) {
  CheckBuilder &b = x.getBuilder();
  int64_t axis = normalizeAxes(int64_t(op.getAxis()), x.getRank()).front();
  auto step = static_cast<int64_t>(op.getStep());
  int64_t least = step > 0 ? 0 : -1;
  Index extent = x.getExtent(axis);
  auto clamp = [&](Value given) {
    Index bound = fromIndexType(b, given);
    return (bound < 0).select((bound + extent).max(least),
                              bound.min(extent + least));
  };
  Index start = clamp(op.getStart()), stop = clamp(op.getStop());
  Index span = (step > 0 ? stop - start : start - stop).max(0);
  if (std::abs(step) > 1)
    span = span.ceilDiv(std::abs(step));
  return cropAlong(x, axis, start, span, step);
}

static void addWindowRules(Rules &rules) {
  rules.composite([](SliceOp op, Expr x) { return crop(x, getSliced(op, x)); });
  rules.composite([](SliceGradOp op, Expr x, Expr dout) {
    Window window = getSliced(op, x);
    x.getBuilder().requireShape(dout.getShape(), window.shape);
    // Cropping changes nothing, but has the extents say that the window is
    // short.
    if (!dout.isSparse())
      dout = crop(dout, Window(x.getBuilder(), window.shape));
    return padLike(dout, window, x);
  });
  addAdjointRules<SliceOp, SliceGradOp>(rules);
  rules.composite(
      [](StridedSliceOp op, Expr x) { return stridedSlice(op, x); });

  rules.composite([](ReverseOp op, Expr x) {
    CheckBuilder &b = x.getBuilder();
    Window window(b, x.getShape());
    for (int64_t axis : normalizeAxes(op.getAxes(), x.getRank())) {
      window.starts[axis] = b.index(window.shape[axis]) - 1;
      window.steps[axis] = b.index(-1);
    }
    return crop(x, window);
  });
  rules.linear([](ReverseOp op, Expr g) { return g.applyLike<ReverseOp>(op); });

  rules.composite([](PadOp op, Expr x) {
    CheckBuilder &b = x.getBuilder();
    Window window(b, x.getShape());
    Values shape;
    for (auto [start, extent, low, high] :
         llvm::zip(window.starts, window.shape, op.getLow(), op.getHigh())) {
      start = b.index(low);
      shape.push_back(b.index(extent) + low + high);
      int64_t room = std::numeric_limits<int64_t>::max() - low - high;
      if (low > 0 || high > 0)
        b.require(b.index(extent) <= room,
                  "the shape is too large: padding {} overflows i64", {extent});
    }
    return pad(x, window, shape, op.getValue());
  });
  rules.linear([](PadOp op, Expr g, Expr x) {
    SmallVector<int64_t> axes, ends;
    for (int64_t high : op.getHigh()) {
      axes.push_back(std::ssize(axes));
      ends.push_back(high > 0 ? -high : std::numeric_limits<int64_t>::max());
    }
    return g.apply<SliceOp>(axes, op.getLow(), ends).sampleAt(x);
  });
}

//===----------------------------------------------------------------------===//
// Joining
//===----------------------------------------------------------------------===//

/// By halves, so that what fusion stores on the way is short.
static Expr joinAlong(CheckBuilder &b, ValueRange parts, int64_t axis) {
  if (parts.size() == 1)
    return {b, parts.front()};
  Expr x = joinAlong(b, parts.take_front(parts.size() / 2), axis);
  Expr y = joinAlong(b, parts.drop_front(parts.size() / 2), axis);
  Index cut = x.getExtent(axis), total = cut + y.getExtent(axis);
  b.require(total >= 0, "the shape is too large: joining overflows i64");
  Expr first = padAlong(x, axis, 0, total);
  Expr isFirst = compare(iota(b, total), "lt", fromNumber(b, cut));
  return select(spread(isFirst, axis, first), first,
                padAlong(y, axis, cut, total));
}

static void addJoiningRules(Rules &rules) {
  rules.composite([](ConcatenateOp op, Expr first) {
    CheckBuilder &b = first.getBuilder();
    int64_t axis =
        normalizeAxes(int64_t(op.getAxis()), first.getRank()).front();
    for (Value part : op.getParts().drop_front()) {
      Values shape = first.getShape(), own = first.wrap(part).getShape();
      own[axis] = shape[axis];
      b.requireShape(shape, own);
    }
    return joinAlong(b, op.getParts(), axis);
  });
  rules.linear([](ConcatenateOp op, Expr g) {
    int64_t axis = normalizeAxes(int64_t(op.getAxis()), g.getRank()).front();
    Index start = g.getBuilder().index(0);
    return llvm::map_to_vector(op.getParts(), [&](Value part) -> Value {
      Index length = g.wrap(part).getExtent(axis);
      return cropAlong(g, axis, std::exchange(start, start + length), length);
    });
  });
}

//===----------------------------------------------------------------------===//
// Tile and roll
//===----------------------------------------------------------------------===//

static Values getTiled(Expr x, ArrayRef<int64_t> repeats) {
  CheckBuilder &b = x.getBuilder();
  Values shape = x.getShape();
  for (auto [extent, count] : llvm::zip(shape, repeats))
    extent = b.multiply({extent, b.index(count)});
  return shape;
}

static Expr tile(BroadcastOp op, Expr x) {
  Values shape = getTiled(x, op.getRepeats());
  AxisMap map = getBroadcastMap(x.getType(), x.getRank());
  for (auto [axis, count] : llvm::zip(map, op.getRepeats()))
    if (axis != unitAxis && count != 1)
      x = gather(x,
                 {{iota(x.getBuilder(), shape[axis], x.getExtent(axis).max(1))},
                  {axis}});
  return llvm::is_contained(map, unitAxis) ? broadcast(x, map, shape) : x;
}

static Expr sumTiles(BroadcastGradOp op, Expr x, Expr dout) {
  CheckBuilder &b = x.getBuilder();
  b.requireShape(dout.getShape(), getTiled(x, op.getRepeats()));
  // A tiled axis becomes two, of which the first counts the tiles.
  Values shape;
  AxisMap map;
  for (auto [extent, count] : llvm::zip(x.getShape(), op.getRepeats())) {
    if (count != 1)
      shape.push_back(b.index(count));
    map.push_back(std::ssize(shape));
    shape.push_back(extent);
  }
  return reduce(reshape(convert(dout, {}), shape), map);
}

static void addRepeatRules(Rules &rules) {
  rules.composite([](BroadcastOp op, Expr x) { return tile(op, x); });
  rules.composite([](BroadcastGradOp op, Expr x, Expr dout) {
    return sumTiles(op, x, dout);
  });
  addAdjointRules<BroadcastOp, BroadcastGradOp>(rules);

  rules.composite([](RollOp op, Expr x) {
    CheckBuilder &b = x.getBuilder();
    for (auto [axis, shift] :
         llvm::zip(normalizeAxes(op.getAxes(), x.getRank()), op.getShifts())) {
      // Read n of the positions 0, 1, ..., n - 1, 0, 1, ..., from -shift on.
      Index n = x.getExtent(axis), period = n.max(1);
      Window turn(b, Value(n));
      turn.starts[0] = shift < 0 ? (b.index(0) - shift) % period
                                 : period - b.index(shift) % period;
      x = gather(x, {{crop(iota(b, period * 2, period), turn)}, {axis}});
    }
    return x;
  });
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

static void addSumRules(Rules &rules) {
  rules.composite([](ReduceSumOp op, Expr x) {
    return reduce(x.castTo(op.getType().getElementType()),
                  getKeptAxes(op.getAxes(), x.getRank(), op.getKeepDim()),
                  skc::Combiner::Sum, Format::of(op.getType()));
  });
  rules.composite([](ReduceSumGradOp op, Expr x, Expr dout) {
    CheckBuilder &b = x.getBuilder();
    AxisMap map = getKeptAxes(op.getAxes(), x.getRank(), op.getKeepDim());
    for (auto [own, axis] : llvm::enumerate(map))
      b.requireShape(Value(dout.getExtent(own)),
                     Value(axis == unitAxis ? b.index(1) : x.getExtent(axis)),
                     own);
    return spread(dout.castTo(x.getElementType()), map, x);
  });

  rules.linear([](ReduceSumOp op, Expr g, Expr x) {
    return x.applyLike<ReduceSumGradOp>(op, g);
  });
  rules.linear([](ReduceSumGradOp op, Expr g, Expr, Expr dout) {
    RankedTensorType type = dout.getType().clone(g.getElementType());
    Value sum = ReduceSumOp::create(g.getBuilder(),
                                    g.isSparse() ? type : type.dropEncoding(),
                                    g, op.getAxesAttr(), op.getKeepDimAttr());
    return Values{Value(), g.wrap(sum).sampleAt(dout)};
  });
}

void skerry::addShapeRules(Rules &rules) {
  addTransposeRules(rules);
  addReshapeRules(rules);
  addWindowRules(rules);
  addJoiningRules(rules);
  addRepeatRules(rules);
  addSumRules(rules);
}
