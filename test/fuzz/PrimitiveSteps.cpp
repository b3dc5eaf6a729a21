// The steps that write primitives, with the axes and steps that no public op
// has.

#include "skerry/test/fuzz/Steps.h"

#include <algorithm>

namespace skerry::testing {

static Shape sorted(Shape axes) {
  std::ranges::sort(axes);
  return axes;
}

/// From `least` to `most` of the axes below `rank`, in any order.
static Shape pickSome(Random &random, int64_t rank, int64_t least,
                      int64_t most) {
  Shape axes = random.permutation(rank);
  axes.resize(std::min(rank, random.between(least, most)));
  return axes;
}

/// max and min take no unsigned type.
static std::string pickCombiner(Random &random, Element element) {
  if (!isIn(element, Ordered) || isUnsigned(element))
    return "sum";
  return random.pick<std::string>({"sum", "max", "min"});
}

Value Steps::addSteppedWindow() {
  Value x = pickDense();
  bool pads = random.chance(0.4);
  Shape starts, steps, shape;
  for (int64_t extent : x->type.shape) {
    int64_t step = random.pick<int64_t>({1, 1, 2, 3, -1, -2});
    int64_t stride = std::abs(step), skipped = random.between(0, 2);
    int64_t whole = pads ? skipped + extent * stride : extent;
    int64_t part =
        pads ? extent
             : (std::max<int64_t>(whole - skipped, 0) + stride - 1) / stride;
    starts.push_back(step > 0 ? skipped : whole - 1 - skipped);
    steps.push_back(step);
    shape.push_back(pads ? whole : part);
  }
  require(countCells(shape) < 200'000);
  return pads ? padWindow(x, starts, steps, shape, random.between(0, 1))
              : window(x, starts, steps, shape);
}

Value Steps::addReduction() {
  Value x = pick();
  Shape kept = sorted(pickSome(random, getRank(x), 0, 2));
  Layout layout = x->type.layout.isSparse() ? pickLayout(kept.size()) : dense;
  return reduce(pickCombiner(random, x->type.element), x, kept, layout);
}

Value Steps::addSpread() {
  Value like = pickSparse();
  Shape axes = pickSome(random, getRank(like), 0, 3), shape;
  for (int64_t axis : axes)
    shape.push_back(like->type.shape[axis]);
  return sampleAlong(find({pickElement(Anything), shape}), axes, like);
}

Value Steps::addContraction() {
  Value a = pick(Inexact);
  // Each axis of a is summed, shared or its own, and b has up to two more.
  int64_t summed = random.between(0, std::min<int64_t>(getRank(a), 2));
  int64_t kept = getRank(a) - summed, rank = kept + random.between(0, 2);
  require(rank <= 4);
  Shape order = random.permutation(rank), aLabels, labels;
  Shape sizes = pickAmounts(rank + summed, extents);
  for (int64_t n : random.permutation(getRank(a))) {
    aLabels.push_back(n < kept ? order[n] : rank + n - kept);
    sizes[aLabels.back()] = a->type.shape[aLabels.size() - 1];
  }
  require(countCells(sizes) < 1'000'000);
  for (int64_t label : random.permutation(rank + summed))
    if (label >= rank || !std::ranges::count(aLabels, label) ||
        random.chance(0.25))
      labels.push_back(label);
  Shape shape;
  for (int64_t label : labels)
    shape.push_back(sizes[label]);
  Value b = find({a->type.element, shape, pickLayout(shape.size())});
  bool needsPattern = a->type.layout.isSparse() && b->type.layout.isSparse();
  require(rank > 0 || !needsPattern);
  std::optional<Value> like;
  sizes.resize(rank);
  if (rank > 0 && (needsPattern || random.chance(0.4)))
    like = find({pickElement(Anything), sizes, pickLayout(rank, true)});
  return contract(a, aLabels, b, labels, rank, like);
}

Value Steps::addAnyIndexing() {
  Value x = pickDense();
  Shape axes = sorted(pickSome(random, getRank(x), 1, 2));
  Shape shape = pickAmounts(random.pick<int64_t>({0, 1, 1, 2}), extents);
  require(!axes.empty() && getRank(x) + shape.size() < 7);
  Values indices;
  Real least = random.chance(0.3) ? -1 : 0;
  for (int64_t axis : axes) {
    require(x->type.shape[axis] > 0 && countCells(shape) < 100'000);
    indices.push_back(
        program.argument({random.pick<Element>({i32, i64}), shape}, least,
                         x->type.shape[axis] - 1));
  }
  Shape selected = getGatheredShape(x, indices, axes);
  require(countCells(selected) < 200'000);
  if (random.chance(0.5))
    return gather(x, indices, axes);
  Value updates = find({x->type.element, selected});
  return scatter(random.chance(0.3) ? ""
                                    : pickCombiner(random, x->type.element),
                 x, updates, indices, axes);
}

} // namespace skerry::testing
