#include "skerry/test/fuzz/Operands.h"

#include "skerry/test/ops/Checks.h"

#include <algorithm>

namespace skerry::testing {

Operands::Operands(Program &program, uint64_t seed, GeneratorOptions options)
    : program(program), options(options), random(seed) {
  program.extents =
      random.pick<Extents>({Extents::Static, Extents::Dynamic, Extents::Mixed});
  extents = {
      random.between(1, 4), random.between(1, 9),
      random.pick<int64_t>({0, 1, 5, 8, 16, 17, 31, 33, 64, 70, 131, 200})};
  if (options.large)
    extents = {random.between(1, 9), random.between(20, 300),
               random.between(100, 700), random.between(3000, 70000)};
  elements = {random.pick<Element>({f32, f32, f64, f64, c32, c64, f16, bf16})};
  elements.resize(4, elements[0]);
  elements.push_back(random.pick(getElements(Anything)));
  if (random.chance(0.15))
    elements.assign(2, elements.back());
}

//===----------------------------------------------------------------------===//
// Choices
//===----------------------------------------------------------------------===//

Element Operands::pickElement(Kinds kinds) {
  Element element = random.pick(elements);
  if (!isIn(element, kinds))
    element = random.pick(getElements(kinds));
  if (options.precise && isIn(element, Inexact))
    return isIn(element, Floats) ? f64 : c64;
  return element;
}

Layout Operands::pickLayout(size_t rank, bool sparse) {
  std::vector<Layout> layouts = getLayouts(rank);
  if (!sparse && random.chance(0.4))
    return dense;
  layouts.erase(layouts.begin(), layouts.begin() + sparse);
  require(!layouts.empty());
  return random.pick(layouts);
}

Shape Operands::pickShape() {
  Shape shape(random.pick<int64_t>({0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4}));
  for (int64_t &extent : shape)
    extent = random.pick(extents);
  // Vectors run along the last axis.
  if (!shape.empty() && random.chance(0.3))
    shape.back() = extents.back();
  require(!options.large || countCells(shape) > 20000);
  return shape;
}

Shape Operands::pickAxes(int64_t rank, int64_t least, int64_t most) {
  Shape axes = random.permutation(rank);
  axes.resize(std::min(rank, random.between(least, most)));
  for (int64_t &axis : axes)
    axis -= random.chance(0.3) ? rank : 0;
  return axes;
}

Shape Operands::pickAmounts(int64_t rank, const Shape &options) {
  Shape amounts(rank);
  for (int64_t &amount : amounts)
    amount = random.pick(options);
  return amounts;
}

Shape Operands::pickStretchable(Shape shape) {
  if (random.chance(0.55))
    return shape;
  if (random.chance(0.5))
    shape.erase(shape.begin(),
                shape.begin() + random.between(0, std::ssize(shape)));
  for (int64_t &extent : shape)
    extent = random.chance(0.35) ? 1 : extent;
  return shape;
}

Values Operands::pickIndices(Value x) {
  const Shape &shape = x->type.shape;
  Values indices;
  int64_t axis = 0, count = random.between(1, 2);
  require(count <= getRank(x));
  Shape joint = pickAmounts(random.pick<int64_t>({0, 1, 1, 1, 2}), extents);
  if (random.chance(0.3)) {
    axis = random.between(1, count);
    indices.push_back(find({i1, Shape(shape.begin(), shape.begin() + axis)}));
    joint = {getIndexedShape(x, indices)[0]};
  }
  require(countCells(joint) * std::ssize(x->cells) < 2'000'000 * shape[0]);
  for (; axis < count; ++axis) {
    require(shape[axis] > 0);
    indices.push_back(program.argument(
        {random.pick<Element>({i32, i64}), pickStretchable(joint)},
        -shape[axis], shape[axis] - 1));
  }
  return indices;
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

Value Operands::vet(Value x) {
  const Type &type = x->type;
  require(std::ssize(x->cells) <= (options.large ? 150'000 : 4000) &&
          type.getBlockSize() > 0 && !(options.smooth && x->nearKink));
  Real tolerance = !isIn(type.element, Inexact) ? 0
                   : options.precise            ? 1e-3
                                                : 0.1;
  for (const Cell &cell : x->cells)
    require(std::abs(cell.value) < 1e4 &&
            cell.error <= tolerance * (1 + std::abs(cell.value)));
  return x;
}

Value Operands::input(const Type &type) {
  require(countCells(type.shape) <= (options.large ? 150'000 : 4000) &&
          type.getBlockSize() > 0);
  Real size = isIn(type.element, Inexact) ? 2 : 9;
  Array array = random.array(type, isUnsigned(type.element) ? 0 : -size, size,
                             random.pick<Real>({0, 0.05, 0.3, 0.5, 0.7, 1}));
  for (Cell &cell : array.cells)
    if (options.precise && cell.stored && isIn(type.element, Inexact))
      cell.error = 2 * smallStep;
  pool.push_back(program.argument(array));
  return pool.back();
}

Value Operands::adapt(Value x, Layout layout) {
  if (x->type.layout == layout)
    return x;
  if (!layout.isSparse())
    return toDense(x);
  // The zeros that to_sparse drops would get a gradient if it were dense.
  require(!options.zeroPreserving || x->type.layout.isSparse());
  return vet(toSparse(x, layout));
}

Value Operands::pick(Kinds kinds) {
  if (pool.empty() || random.chance(0.04)) {
    Shape shape = pickShape();
    return input({pickElement(kinds), shape, pickLayout(shape.size())});
  }
  int64_t last = std::ssize(pool) - 1;
  Value x = pool[random.chance(0.5) ? last : random.between(0, last)];
  return isIn(x->type.element, kinds) ? x : vet(cast(x, pickElement(kinds)));
}

Value Operands::pickSparse() {
  Value x = pick();
  return x->type.layout.isSparse() ? x : adapt(x, pickLayout(getRank(x), true));
}

Value Operands::find(const Type &type) {
  Values found;
  for (Value x : pool)
    if (x->type.shape == type.shape)
      found.push_back(x);
  if (found.empty() || random.chance(0.25))
    return input(type);
  Value x = random.pick(found);
  if (x->type.element != type.element)
    x = vet(cast(x, type.element));
  return adapt(x, type.layout);
}

Value Operands::confine(Value x, Real low, Real high) {
  Real center = (low + high) / 2, radius = (high - low) / 2;
  if (!isIn(x->type.element, Inexact) ||
      std::ranges::all_of(x->cells, [&](const Cell &cell) {
        return !cell.stored || std::abs(cell.value - center) <= radius;
      }))
    return x;
  Real largest = std::max(x->getLargest(), radius);
  return vet(scale(x, std::ldexp(1, std::ilogb(radius / largest)), center));
}

} // namespace skerry::testing
