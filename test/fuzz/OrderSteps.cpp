// The steps that join, order and pick cells, and those that work on bits.

#include "skerry/test/fuzz/Steps.h"

#include <algorithm>

namespace skerry::testing {

/// One of the axes of x, counted from either end.
static int64_t pickAxis(Random &random, Value x) {
  require(getRank(x) > 0);
  return random.between(-getRank(x), getRank(x) - 1);
}

static int64_t &getExtent(Shape &shape, int64_t axis) {
  return axis < 0 ? shape.end()[axis] : shape[axis];
}

Value Steps::addBinaryMath() {
  Value x = pickDense(Ordered);
  Element element = x->type.element;
  Value y = find({element, pickStretchable(x->type.shape)});
  if (isIn(element, Integers)) {
    auto name =
        random.pick<std::string>({"minimum", "rem", "bitwise_and", "bitwise_or",
                                  "bitwise_xor", "shift_left", "shift_right"});
    return binary(name, x, name == "rem" ? scale(y, 2, 1) : y);
  }
  auto name = random.pick<std::string>(
      {"minimum", "rem", "power", "atan2", "copysign"});
  if (name == "power")
    return binary(name, confine(x, 0.5, 2.5), confine(y, -2, 2));
  // The reference does not follow the sign of a zero.
  require(name == "minimum" ||
          std::ranges::none_of(
              y->cells, [](const Cell &cell) { return cell.value == 0.L; }));
  return binary(name, x,
                name == "rem" || name == "atan2" ? confine(y, 0.5, 2.5) : y);
}

Value Steps::addIdentity() {
  Value x = pick();
  if (!options.precise && random.chance(0.4))
    return stopGradient(x);
  x = adapt(x, dense);
  if (x->type.element == i32)
    return bitcast(bitcast(x, random.pick<Element>({ui32, f32})), i32);
  return select(failIf(constant(x, i1, 0)), find(x->type), x);
}

Value Steps::addJoin() {
  Value x = pickDense();
  int64_t axis = pickAxis(random, x);
  Values parts = {x};
  for (int64_t more = random.between(0, 3); more > 0; --more) {
    Type type = x->type;
    if (random.chance(0.5))
      getExtent(type.shape, axis) = random.pick(extents);
    parts.insert(random.chance(0.5) ? parts.begin() : parts.end(), find(type));
  }
  return concatenate(parts, axis);
}

Value Steps::addStridedSlice() {
  Value x = pick();
  int64_t axis = pickAxis(random, x);
  int64_t step =
      x->type.layout.isSparse() ? 1 : random.pick<int64_t>({1, 2, 3, -1, -2});
  Shape bounds = {random.pick<int64_t>({0, 1, 2, -3, -999}),
                  random.pick<int64_t>({-1, -2, 3, 9, 99999})};
  return stridedSlice(x, axis, bounds[step < 0], bounds[step > 0], step);
}

Value Steps::addExtreme() {
  Value x = pickDense(Ordered);
  std::string kind = random.chance(0.5) ? "max" : "min";
  if (random.chance(0.4)) {
    Values indices = pickIndices(x);
    Value value =
        find({x->type.element, pickStretchable(getIndexedShape(x, indices))});
    return indexExtreme("index_" + kind, x, value, indices);
  }
  int64_t axis = pickAxis(random, x);
  require(!x->cells.empty());
  return reduceExtreme("reduce_" + kind, x, axis, random.chance(0.5));
}

Value Steps::addRunningTotal() {
  Value x = pickDense(Numbers);
  int64_t axis = pickAxis(random, x);
  return random.chance(0.7) ? accumulate("cumsum", x, axis)
                            : accumulate("cumprod", confine(x, -1, 1), axis);
}

Value Steps::addSorting() {
  Value x = pickDense(Ordered);
  bool flag = random.chance(0.5);
  if (getRank(x) > 0 && random.chance(0.6))
    return argsort(x, flag);
  Value keys = input({x->type.element, {random.pick(extents)}});
  require(keys->cells.size() * x->cells.size() < 1'000'000);
  return searchsorted(indexBy(keys, {vet(argsort(keys))}), x, flag);
}

Value Steps::addSparseReading() {
  Value x = pickSparse();
  int64_t rank = getRank(x) - x->type.layout.denseDims;
  if (random.chance(0.4))
    return random.chance(0.7) ? coordinates(x, random.between(0, rank - 1))
                              : offsets(x);
  int64_t count = random.pick(extents);
  require(!x->cells.empty() && count * x->type.getBlockSize() < 200'000);
  Values indices;
  for (int64_t extent : std::span(x->type.shape).first(rank))
    indices.push_back(count <= extent ? iota(program, count)
                                      : program.argument({i32, {count}},
                                                         -extent, extent - 1));
  return indexBy(x, indices);
}

} // namespace skerry::testing
