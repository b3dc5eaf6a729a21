#include "skerry/passes/split/Buffers.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

AxisMap split::getBroadcastMap(RankedTensorType type, int64_t rank) {
  AxisMap map;
  for (int64_t extent : type.getShape())
    map.push_back(extent == 1 ? stretched
                              : rank - type.getRank() + std::ssize(map));
  return map;
}

Values split::broadcastShapes(CoreBuilder &b, TypeRange types,
                              ArrayRef<Values> shapes) {
  size_t rank = 0;
  for (const Values &shape : shapes)
    rank = std::max(rank, shape.size());
  Values result(rank);
  for (auto [type, shape] : llvm::zip(types, shapes)) {
    AxisMap map = getBroadcastMap(cast<RankedTensorType>(type), rank);
    for (auto [axis, extent] : llvm::zip(map, shape)) {
      if (axis == stretched)
        continue;
      if (!result[axis])
        result[axis] = extent;
      b.requireShape(result[axis], extent, axis);
    }
  }
  llvm::replace(result, Value(), Value(b.index(1)));
  return result;
}

Values split::applyMap(CoreBuilder &b, const AxisMap &map, Indices at) {
  return llvm::map_to_vector(map, [&](int64_t axis) -> Value {
    return axis == stretched ? b.index(0) : at[axis];
  });
}

Index split::linearize(CoreBuilder &b, Indices at, ValueRange extents) {
  Index position = b.index(0);
  for (auto [i, extent] : llvm::zip(at, extents))
    position = position * extent + i;
  return position;
}

//===----------------------------------------------------------------------===//
// Moving elements
//===----------------------------------------------------------------------===//

Value split::fillBuffer(CoreBuilder &b, Type element, ValueRange extents,
                        Scalar number) {
  return b.generate(element, extents,
                    [&](Indices) { return b.constant(element, number); });
}

Value split::copyBuffer(CoreBuilder &b, Value x) {
  return b.generate(getElementType(x), getExtents(x),
                    [&](Indices at) { return b.load(x, at); });
}

Value split::castBuffer(CoreBuilder &b, Value x, Type element) {
  if (getElementType(x) == element)
    return x;
  return b.generate(element, getExtents(x),
                    [&](Indices at) { return b.load(x, at).castTo(element); });
}

Value split::spreadBuffer(CoreBuilder &b, Value x, const AxisMap &map,
                          ValueRange extents) {
  if (llvm::equal(map, llvm::seq<int64_t>(std::ssize(extents))) &&
      llvm::equal(extents, getExtents(x)))
    return x;
  return b.generate(getElementType(x), extents, [&](Indices at) {
    return b.load(x, applyMap(b, map, at));
  });
}

Value split::transposeBuffer(CoreBuilder &b, Value x, ArrayRef<int64_t> perm) {
  return spreadBuffer(b, x, invertPermutationVector(perm),
                      applyPermutation(Values(getExtents(x)), perm));
}

/// How `from` runs along `to`, if the two differ only by axes of extent 1.
static std::optional<AxisMap> matchUnitAxes(ValueRange from, ValueRange to) {
  auto isUnit = [](Value extent) { return isConstant(extent, 1); };
  AxisMap map;
  auto next = to.begin();
  for (Value extent : from) {
    next = std::find_if_not(next, to.end(), isUnit);
    if (!isUnit(extent) && (next == to.end() || *next != extent))
      return std::nullopt;
    map.push_back(isUnit(extent) ? stretched : next++ - to.begin());
  }
  if (!std::all_of(next, to.end(), isUnit))
    return std::nullopt;
  return map;
}

Value split::reshapeBuffer(CoreBuilder &b, Value x, ValueRange extents) {
  // Unlike a view, a copy fuses with its neighbours.
  Value source = skc::getViewed(x);
  if (llvm::equal(extents, getExtents(source)))
    return source;
  if (std::optional<AxisMap> map = matchUnitAxes(getExtents(source), extents))
    return spreadBuffer(b, source, *map, extents);
  return viewBuffer(b, source, extents);
}

Value split::viewBuffer(CoreBuilder &b, Value x, ValueRange extents) {
  return b.pure<skc::ViewOp>(b.getBufferType(getElementType(x), extents.size()),
                             x, extents);
}

Value split::sliceBuffer(CoreBuilder &b, Value x, Indices starts,
                         Indices extents) {
  if (llvm::equal(extents, getExtents(x)))
    return x;
  return b.generate(getElementType(x), extents, [&](Indices at) {
    Values source;
    for (auto [i, start] : llvm::zip(at, starts))
      source.push_back(b.index(i) + start);
    return b.load(x, source);
  });
}

Value split::embedBuffer(CoreBuilder &b, Value x, Indices starts,
                         Indices extents, Scalar border) {
  if (llvm::equal(extents, getExtents(x)))
    return x;
  return b.generate(getElementType(x), extents, [&](Indices at) {
    Values source, inside;
    for (auto [i, start, outer, inner] :
         llvm::zip(at, starts, extents, getExtents(x))) {
      source.push_back(b.index(i) - start);
      if (outer != inner)
        inside.push_back(b.index(source.back()).within(inner));
    }
    return b.loadOr(b.constant(getElementType(x), border), x, source, inside);
  });
}

Value split::gatherRows(CoreBuilder &b, Value x, Value positions, Value count) {
  if (!positions)
    return x;
  return b.generate(getElementType(x), join(count, getExtents(x).drop_front()),
                    [&](Indices at) {
                      Value row = b.loadIndex(positions, at.front());
                      return b.load(x, join(row, at.drop_front()));
                    });
}

Value split::scatterRows(CoreBuilder &b, Value x, Value targets, Value rows) {
  Type element = getElementType(x);
  Value count = getExtents(x).front();
  Value width = b.multiply(getExtents(x).drop_front());
  Value matrix = reshapeBuffer(b, x, {count, width});
  Value result = b.scatter(
      element, rows, width, count, /*accumulate=*/false,
      [&](Indices) { return b.constant(element, 0); },
      [&](Value i) -> Value { return b.loadIndex(targets, i); },
      [&](Indices at) { return b.load(matrix, at); });
  cast<skc::ScatterOp>(*result.user_begin()).setAscending(true);
  return result;
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

static Value sumAxes(CoreBuilder &b, Value x, ArrayRef<bool> reduced,
                     Type element) {
  Values kept, summed;
  for (auto [extent, isReduced] : llvm::zip(getExtents(x), reduced))
    (isReduced ? summed : kept).push_back(extent);
  auto term = [&](Indices keptAt, Indices summedAt) {
    Values at;
    for (bool isReduced : reduced)
      at.push_back((isReduced ? summedAt : keptAt).consume_front());
    return b.load(x, at);
  };
  return b.generate(element, kept, [&](Indices at) {
    return b.sumNest(summed, element,
                     [&](Indices rest) { return term(at, rest); });
  });
}

Value split::sumBuffer(CoreBuilder &b, Value x, ArrayRef<bool> axes,
                       Type element) {
  // An axis of extent 1 would only hide which one is the last.
  Values result, extents;
  SmallVector<bool> reduced;
  for (auto [extent, isReduced] : llvm::zip(getExtents(x), axes)) {
    if (!isReduced)
      result.push_back(extent);
    if (!isConstant(extent, 1)) {
      extents.push_back(extent);
      reduced.push_back(isReduced);
    }
  }
  if (!llvm::is_contained(reduced, true))
    return castBuffer(b, reshapeBuffer(b, x, result), element);
  x = reshapeBuffer(b, x, extents);
  return reshapeBuffer(b, sumAxes(b, x, reduced, element), result);
}

Value split::sumSegments(CoreBuilder &b, Value x, Value offsets, Value count,
                         Type element) {
  ValueRange extents = getExtents(x);
  Value sums = b.alloc(element, join(count, extents.drop_front()));
  b.kernel([&] {
    b.loop(count, [&](Value row) {
      auto sumAt = [&](Indices block) {
        b.store(b.reduce({extents.front(), offsets, row}, skc::Combiner::Sum,
                         element,
                         [&](Value e) { return b.load(x, join(e, block)); }),
                sums, join(row, block));
      };
      b.nest(extents.drop_front(), sumAt);
    });
  });
  return sums;
}
