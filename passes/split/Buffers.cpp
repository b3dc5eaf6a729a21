#include "skerry/passes/split/Buffers.h"

#include "skerry/dialect/internal/Buffers.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

Values split::applyMap(KernelBuilder &b, ArrayRef<int64_t> map, Indices at) {
  return llvm::map_to_vector(map, [&](int64_t axis) -> Value {
    return axis == unitAxis ? b.index(0) : at[axis];
  });
}

Values split::mapShape(KernelBuilder &b, ArrayRef<int64_t> map, Indices shape) {
  return llvm::map_to_vector(map, [&](int64_t axis) -> Value {
    return axis == unitAxis ? b.index(1) : shape[axis];
  });
}

Index split::linearize(KernelBuilder &b, Indices at, ValueRange extents) {
  Index position = b.index(0);
  for (auto [i, extent] : llvm::zip(at, extents))
    position = position * extent + i;
  return position;
}

Values split::delinearize(KernelBuilder &b, Value position, Indices extents) {
  Values at(extents.size());
  for (size_t axis = extents.size(); axis-- > 0;) {
    at[axis] = axis == 0 ? position : b.index(position) % extents[axis];
    if (axis > 0)
      position = b.index(position) / extents[axis];
  }
  return at;
}

//===----------------------------------------------------------------------===//
// Moving elements
//===----------------------------------------------------------------------===//

Value split::fillBuffer(KernelBuilder &b, Type element, ValueRange extents,
                        Scalar number) {
  return b.generate(element, extents,
                    [&](Indices) { return b.constant(element, number); });
}

Value split::copyBuffer(KernelBuilder &b, Value x) {
  return b.generate(getElementType(x), getExtents(x),
                    [&](Indices at) { return b.load(x, at); });
}

Value split::castBuffer(KernelBuilder &b, Value x, Type element) {
  if (getElementType(x) == element)
    return x;
  return b.generate(element, getExtents(x),
                    [&](Indices at) { return b.load(x, at).castTo(element); });
}

Value split::spreadBuffer(KernelBuilder &b, Value x, ArrayRef<int64_t> map,
                          ValueRange extents) {
  if (isIdentityMap(map, std::ssize(extents)) &&
      llvm::equal(extents, getExtents(x)))
    return x;
  return b.generate(getElementType(x), extents, [&](Indices at) {
    return b.load(x, applyMap(b, map, at));
  });
}

Value split::transposeBuffer(KernelBuilder &b, Value x,
                             ArrayRef<int64_t> perm) {
  return spreadBuffer(b, x, invertPermutationVector(perm),
                      applyPermutation(Values(getExtents(x)), perm));
}

/// How `from` runs along `to`, if the two differ only by axes of extent 1.
static std::optional<AxisMap> matchUnitAxes(ValueRange from, ValueRange to) {
  using skc::isUnit;
  AxisMap map;
  auto next = to.begin();
  for (Value extent : from) {
    next = std::find_if_not(next, to.end(), isUnit);
    if (!isUnit(extent) && (next == to.end() || *next != extent))
      return std::nullopt;
    map.push_back(isUnit(extent) ? unitAxis : next++ - to.begin());
  }
  if (!std::all_of(next, to.end(), isUnit))
    return std::nullopt;
  return map;
}

Value split::reshapeBuffer(KernelBuilder &b, Value x, ValueRange extents) {
  // Unlike a view, a copy fuses with its neighbours.
  Value source = skc::getUnreshaped(x);
  if (llvm::equal(extents, getExtents(source)))
    return source;
  if (std::optional<AxisMap> map = matchUnitAxes(getExtents(source), extents))
    return spreadBuffer(b, source, *map, extents);
  return viewBuffer(b, source, extents);
}

Value split::viewBuffer(KernelBuilder &b, Value x, ValueRange extents) {
  return b.pure<skc::ViewOp>(b.getBufferType(getElementType(x), extents.size()),
                             x, extents);
}

Value split::gatherRows(KernelBuilder &b, Value x, Value positions,
                        Value count) {
  if (!positions)
    return x;
  return b.generate(getElementType(x), join(count, getExtents(x).drop_front()),
                    [&](Indices at) {
                      Value row = b.loadIndex(positions, at.front());
                      return b.load(x, join(row, at.drop_front()));
                    });
}

Value split::scatterRows(KernelBuilder &b, Value x, Value targets, Value rows,
                         Scalar border) {
  Type element = getElementType(x);
  Value count = getExtents(x).front();
  Value width = b.multiply(getExtents(x).drop_front());
  Value matrix = reshapeBuffer(b, x, {count, width});
  return b.scatter(
      element,
      {rows, width, count, [&](Indices) { return b.constant(element, border); },
       [&](Value i) -> Value { return b.loadIndex(targets, i); },
       [&](Indices at) { return b.load(matrix, at); }, std::nullopt,
       /*ascending=*/true});
}

//===----------------------------------------------------------------------===//
// Combining elements
//===----------------------------------------------------------------------===//

Value split::combineRows(KernelBuilder &b, Value base, Value updates,
                         Value targets, Value count, Value rows, Value width,
                         std::optional<skc::Combiner> combiner,
                         bool ascending) {
  Type element = getElementType(updates);
  updates = reshapeBuffer(b, updates, {count, width});
  if (base)
    base = reshapeBuffer(b, base, {rows, width});
  return b.scatter(
      combiner ? getComputeType(element) : element,
      {rows, width, count,
       [&](Indices at) {
         return base ? b.load(base, at)
                     : b.constant(element, getIdentity(*combiner, element));
       },
       [&](Value i) -> Value { return b.loadIndex(targets, i); },
       [&](Indices at) { return b.load(updates, at); }, combiner, ascending});
}

Value split::reduceBuffer(KernelBuilder &b, Value x, ArrayRef<int64_t> map,
                          skc::Combiner combiner, Type element) {
  Values extents(getExtents(x)), combined;
  AxisMap others;
  for (int64_t axis : llvm::seq(std::ssize(extents))) {
    if (!llvm::is_contained(map, axis)) {
      others.push_back(axis);
      combined.push_back(extents[axis]);
    }
  }
  if (isIdentityMap(map, std::ssize(extents)))
    return castBuffer(b, x, element);
  return b.generate(element, mapShape(b, map, extents), [&](Indices kept) {
    return b.reduceNest(combined, combiner, element, [&](Indices rest) {
      Values at(extents.size());
      for (auto [axis, i] : llvm::zip(llvm::concat<const int64_t>(map, others),
                                      join(kept, rest)))
        if (axis != unitAxis)
          at[axis] = i;
      return b.load(x, at);
    });
  });
}

Value split::reduceSegments(KernelBuilder &b, Value x, Value offsets,
                            Value count, skc::Combiner combiner, Type element) {
  ValueRange extents = getExtents(x);
  Value results = b.alloc(element, join(count, extents.drop_front()));
  b.kernel([&] {
    b.loop(count, [&](Value row) {
      b.nest(extents.drop_front(), [&](Indices block) {
        b.store(b.reduce({extents.front(), offsets, row}, combiner, element,
                         [&](Value e) { return b.load(x, join(e, block)); }),
                results, join(row, block));
      });
    });
  });
  return results;
}
