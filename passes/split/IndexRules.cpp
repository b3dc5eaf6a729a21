// index, index_put and its gradients.

#include "skerry/passes/split/Rules.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

namespace {
/// The cells that index tensors address in the leading axes of a tensor.
class Selection {
public:
  Selection(Splitter &b, const Parts &x, ValueRange indices);

  Parts gather();
  Parts put(Value value, bool accumulate, bool hasGradient);
  /// `dout` without the cells that are written.
  Value eraseWritten(Value dout);
  Value gatherGradient(Value dout, Value value, bool lastWriteOnly);

private:
  void checkBounds(Value list, size_t axis);
  /// Checks `value`, unless nothing is written. Gives how it runs along the
  /// selected shape, if its rank allows that.
  std::optional<AxisMap> checkValue(Value value);

  Indices getCellShape() const {
    return Indices(x.shape).take_front(lists.size());
  }
  Indices getBlockShape() const {
    return Indices(x.shape).drop_front(lists.size());
  }
  /// The coordinates of the cell that the indices have `at`.
  Values getCell(Indices at, Indices guards = {});
  /// The position of each write's cell, as a flat list.
  Value getTargets();
  /// For each cell, the number of the last write to it, or -1.
  Value getLastWrites();

  Splitter &b;
  Parts x;
  /// For each addressed axis, the coordinates and how they run along `shape`.
  Values lists;
  SmallVector<AxisMap> maps;
  /// What the indices broadcast to, and its number of elements.
  Values shape;
  Value count;
};
} // namespace

Selection::Selection(Splitter &b, const Parts &x, ValueRange indices)
    : b(b), x(x) {
  SmallVector<Type> types;
  SmallVector<Values> shapes;
  for (Value operand : indices) {
    Parts index = b.get(operand);
    if (!getElementType(index.values).isInteger(1)) {
      checkBounds(index.values, lists.size());
      lists.push_back(index.values);
      types.push_back(operand.getType());
      shapes.push_back(index.shape);
      continue;
    }
    size_t rank = index.shape.size();
    b.requireShape(index.shape, Indices(x.shape).slice(lists.size(), rank),
                   lists.size());
    Value cells =
        b.pure<skc::NonzerosOp>(getPatternType({SKERRY_COO, b.getI64Type()}),
                                index.values, index.shape);
    for (size_t axis = 0; axis < rank; ++axis) {
      lists.push_back(getCoordinates(b, cells, axis));
      types.push_back(
          RankedTensorType::get(ShapedType::kDynamic, b.getI64Type()));
      shapes.push_back({getNnz(b, cells)});
    }
  }
  shape = broadcastShapes(b, types, shapes);
  count = b.multiply(shape);
  for (Type type : types)
    maps.push_back(getBroadcastMap(cast<RankedTensorType>(type), shape.size()));
}

void Selection::checkBounds(Value list, size_t axis) {
  Value extent = x.shape[axis];
  b.once("bounds", {list, extent}, [&] {
    Value flat = reshapeBuffer(b, list, Value(b.multiply(getExtents(list))));
    Type type = getElementType(list);
    auto findExtreme = [&](skc::Combiner combiner) {
      return b.generate(type, {}, [&](Indices) {
        return b.reduce(getExtents(flat).front(), combiner, type,
                        [&](Value i) { return b.load(flat, i); });
      });
    };
    Value leastBuffer = findExtreme(skc::Combiner::Min);
    Value mostBuffer = findExtreme(skc::Combiner::Max);
    Index least = b.loadIndex(leastBuffer, {}),
          most = b.loadIndex(mostBuffer, {});
    Index highIsFine = most < extent;
    b.require(highIsFine & (least >= b.index(0) - extent),
              "the index {} is out of range for axis " + Twine(axis) +
                  ", whose extent is {}",
              {highIsFine.select(least, most), extent});
    return list;
  });
}

Values Selection::getCell(Indices at, Indices guards) {
  Values cell;
  for (auto [list, map, extent] : llvm::zip(lists, maps, x.shape)) {
    Index i = b.loadIndex(list, applyMap(b, map, at), guards);
    cell.push_back((i < 0).select(i + extent, i));
  }
  return cell;
}

Value Selection::getTargets() {
  Value targets = b.generate(b.getI64Type(), shape, [&](Indices at) {
    return b.asElement(linearize(b, getCell(at), getCellShape()));
  });
  return reshapeBuffer(b, targets, count);
}

Value Selection::getLastWrites() {
  return b.once("last writes", join(lists, getCellShape()), [&] {
    Type type = b.getI32Type();
    b.require(b.index(count) <= std::numeric_limits<int32_t>::max(),
              "{} overwrites are too many to number in i32", count);
    Value targets = getTargets();
    Value last = b.scatter(
        type, b.multiply(getCellShape()), b.index(1), count,
        /*accumulate=*/false, [&](Indices) { return b.constant(type, -1); },
        [&](Value i) -> Value { return b.loadIndex(targets, i); },
        [&](Indices at) { return b.asElement(at[0]).castTo(type); });
    return reshapeBuffer(b, last, getCellShape());
  });
}

std::optional<AxisMap> Selection::checkValue(Value value) {
  Values given = b.get(value).shape, wanted = join(shape, getBlockShape());
  Index empty = b.index(count).equals(0);
  if (given.size() > wanted.size()) {
    b.require(empty, "the value has rank " + Twine(given.size()) +
                         ", but the indices select rank " +
                         Twine(wanted.size()));
    return std::nullopt;
  }
  AxisMap map = getBroadcastMap(getTensorType(value), wanted.size());
  for (auto [axis, extent] : llvm::zip(map, given))
    if (axis != stretched)
      b.require(empty | b.index(extent).equals(wanted[axis]),
                "the value has the extent {} where the indices select {}",
                {extent, wanted[axis]});
  return map;
}

Parts Selection::gather() {
  return Parts::dense(b.generate(
      getElementType(x.values), join(shape, getBlockShape()), [&](Indices at) {
        return b.load(x.values, join(getCell(at), at.drop_front(shape.size())));
      }));
}

Parts Selection::put(Value value, bool accumulate, bool hasGradient) {
  std::optional<AxisMap> map;
  if (lists.empty() || !(map = checkValue(value)))
    return x;
  Type element = getElementType(x.values);
  // An outer loop runs even if an inner one is empty and the value unchecked.
  Values guards;
  if (shape.size() > 1)
    guards.push_back(b.index(count) > 0);
  Value source = b.get(value).values;
  Value updates =
      b.generate(element, join(shape, getBlockShape()), [&](Indices at) {
        return b.load(source, applyMap(b, *map, at), guards);
      });

  // Finding the last writes pays if they are whole blocks, or if a gradient
  // will need to know them anyway.
  if (!accumulate && (hasGradient || !getBlockShape().empty())) {
    Value last = getLastWrites();
    updates = reshapeBuffer(b, updates, join(count, getBlockShape()));
    return Parts::dense(b.generate(element, x.shape, [&](Indices at) {
      Index write = b.loadIndex(last, at.take_front(lists.size()));
      return b.loadOr(b.load(x.values, at, {write < 0}), updates,
                      join(Value(write), at.drop_front(lists.size())),
                      {write >= 0});
    }));
  }

  Value rows = b.multiply(getCellShape()), width = b.multiply(getBlockShape());
  Value before = reshapeBuffer(b, x.values, {rows, width});
  Value targets = getTargets();
  updates = reshapeBuffer(b, updates, {count, width});
  Value after = b.scatter(
      accumulate ? getComputeType(element) : element, rows, width, count,
      accumulate, [&](Indices at) { return b.load(before, at); },
      [&](Value i) -> Value { return b.loadIndex(targets, i); },
      [&](Indices at) { return b.load(updates, at); });
  return Parts::dense(castBuffer(b, viewBuffer(b, after, x.shape), element));
}

Value Selection::eraseWritten(Value dout) {
  if (lists.empty())
    return dout;
  Value last = getLastWrites();
  return b.generate(getElementType(dout), x.shape, [&](Indices at) {
    Element gradient = b.load(dout, at);
    return select(
        b.asElement(b.loadIndex(last, at.take_front(lists.size())) < 0),
        gradient, gradient.like(0));
  });
}

Value Selection::gatherGradient(Value dout, Value value, bool lastWriteOnly) {
  Type element = getElementType(dout);
  Values valueShape = b.get(value).shape;
  std::optional<AxisMap> map;
  if (lists.empty() || !(map = checkValue(value)))
    return fillBuffer(b, element, valueShape, 0);

  // If nothing is written the value may have any extents, and gets zeros.
  Values extents = join(shape, getBlockShape());
  SmallVector<bool> reduced(extents.size(), true);
  for (auto [axis, extent] : llvm::zip(*map, valueShape))
    if (axis != stretched) {
      extents[axis] = extent;
      reduced[axis] = false;
    }
  Value written = b.index(count) > 0;
  Value last = lastWriteOnly ? getLastWrites() : Value();
  if (last && !llvm::is_contained(reduced, true)) {
    // Handing each cell's gradient to its last write takes one random access,
    // where fetching it takes two for every write.
    Value cells = b.multiply(getCellShape());
    Value matrix = reshapeBuffer(b, dout, {cells, b.multiply(getBlockShape())});
    last = reshapeBuffer(b, last, cells);
    Value rows = b.scatter(
        element, b.multiply(Indices(extents).take_front(shape.size())),
        b.multiply(Indices(extents).drop_front(shape.size())), cells,
        /*accumulate=*/false, [&](Indices) { return b.constant(element, 0); },
        [&](Value cell) -> Value { return b.loadIndex(last, cell); },
        [&](Indices at) { return b.load(matrix, at); });
    return viewBuffer(b, rows, valueShape);
  }
  Value gathered = b.generate(element, extents, [&](Indices at) {
    Values cell = getCell(at, written), guards = {written};
    if (last)
      guards.push_back(
          b.loadIndex(last, cell, written).equals(linearize(b, at, shape)));
    return b.loadOr(b.constant(element, 0), dout,
                    join(cell, at.drop_front(shape.size())), guards);
  });
  return reshapeBuffer(b, sumBuffer(b, gathered, reduced, element), valueShape);
}

void split::addIndexRules(Rules &rules) {
  rules.add([](Splitter &b, IndexOp op) {
    return Selection(b, b.get(op.getX()), op.getIndices()).gather();
  });
  rules.add([](Splitter &b, IndexPutOp op) {
    bool hasGradient =
        llvm::any_of(op.getValue().getUsers(), llvm::IsaPred<IndexPutGradOp>);
    return Selection(b, b.get(op.getX()), op.getIndices())
        .put(op.getValue(), op.getAccumulate(), hasGradient);
  });
  rules.add([](Splitter &b, IndexPutGradOp op) {
    Parts x = b.get(op.getX());
    Value dout = sample(b, b.get(op.getDout()), x);
    Selection selection(b, x, op.getIndices());
    bool overwrites = !op.getAccumulate();
    b.set(op.getDx(),
          Parts::dense(overwrites ? selection.eraseWritten(dout) : dout));
    b.set(op.getDvalue(),
          Parts::dense(selection.gatherGradient(
              dout, op.getValue(), overwrites && op.getLastWriteOnly())));
  });
}
