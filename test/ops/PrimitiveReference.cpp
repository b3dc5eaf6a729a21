// The primitives, cell by cell.

#include "skerry/test/ops/Primitives.h"

#include <algorithm>

namespace skerry::testing {

static int64_t ravel(const Shape &at, const Shape &shape) {
  int64_t position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    position = position * shape[axis] + at[axis];
  return position;
}

/// Calls `visit(position, coordinates)` for each cell in row-major order.
template <typename Visit>
static void forEachCell(const Shape &shape, Visit visit) {
  Shape at(shape.size());
  for (int64_t i = 0, count = countCells(shape); i < count; ++i) {
    visit(i, at);
    for (size_t axis = shape.size(); axis-- && ++at[axis] == shape[axis];)
      at[axis] = 0;
  }
}

static Shape take(const Shape &from, const Shape &positions) {
  Shape taken;
  for (int64_t position : positions)
    taken.push_back(from[position]);
  return taken;
}

namespace {
/// The text of one primitive.
class Statement {
public:
  Statement(Program &program, Array result, Values operands)
      : program(program),
        y(program.emit("text", operands, "", std::move(result))) {}

  /// A list of i64 constants.
  std::string numbers(const Shape &list) {
    std::string names;
    for (int64_t number : list) {
      std::string name = concat(y.name(), "_", constants++);
      text += concat("  ", name, " = arith.constant ", number, " : i64\n");
      names += (names.empty() ? "" : ", ") + name;
    }
    return "[" + names + "]";
  }
  std::string resultType() const { return " -> " + y->type.toString(); }

  template <typename... Words>
  Value finish(const Words &...words) {
    program.ops.back().attributes =
        concat(text, "  ", y.name(), " = skp.", words..., "\n");
    return y;
  }

private:
  Program &program;
  Value y;
  std::string text;
  int constants = 0;
};
} // namespace

static std::string typeOf(Value x) { return " : " + x->type.toString(); }

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

static int64_t locate(Shape at, const Shape &starts, const Shape &steps,
                      const Shape &whole) {
  for (size_t axis = 0; axis < at.size(); ++axis)
    at[axis] = starts[axis] + at[axis] * steps[axis];
  return ravel(at, whole);
}

static Value emitWindow(const char *name, Value x, const Array &result,
                        const Shape &starts, const Shape &steps,
                        const std::string &more) {
  Statement s(*x.program, result, {x});
  std::string at = s.numbers(starts), by = s.numbers(steps);
  std::string as = s.numbers(result.type.shape);
  return s.finish(name, " ", x.name(), " at ", at, " by ", by, " as ", as, more,
                  typeOf(x), s.resultType());
}

Value window(Value x, const Shape &starts, const Shape &steps,
             const Shape &shape) {
  Array result(Type{x->type.element, shape});
  forEachCell(shape, [&](int64_t i, const Shape &at) {
    result.cells[i] = x->cells[locate(at, starts, steps, x->type.shape)];
  });
  return emitWindow("window", x, result, starts, steps, "");
}

Value padWindow(Value x, const Shape &starts, const Shape &steps,
                const Shape &shape, Real border) {
  Array result(Type{x->type.element, shape});
  std::ranges::fill(result.cells, Cell{border, 0, true});
  forEachCell(x->type.shape, [&](int64_t i, const Shape &at) {
    result.cells[locate(at, starts, steps, shape)] = x->cells[i];
  });
  return emitWindow("pad", x, result, starts, steps,
                    concat(" with (", border, ")"));
}

//===----------------------------------------------------------------------===//
// Combining
//===----------------------------------------------------------------------===//

namespace {
/// Cells that terms are combined into.
class Totals {
public:
  Totals(const std::string &combiner, Array start)
      : combiner(combiner), array(std::move(start)), sizes(array.cells.size()) {
  }

  void add(int64_t position, const Cell &term) {
    Cell &total = array.cells[position];
    if (!total.stored || combiner.empty()) {
      total = term;
    } else if (combiner == "sum") {
      total = {total.value + term.value, total.error + term.error, true};
      sizes[position] += std::abs(total.value) + 64 * std::abs(term.value);
    } else {
      Real lead = (term.value - total.value).real();
      Real error = std::max(total.error, term.error);
      array.nearKink |= std::abs(lead) <= 4 * error;
      bool wins = combiner == "max" ? lead > 0 : lead < 0;
      total = {wins ? term.value : total.value, error, true};
    }
  }

  Array finish() {
    for (size_t i = 0; i < sizes.size(); ++i)
      allowRounding(array.cells[i], array.type.element, sizes[i]);
    return array;
  }

private:
  std::string combiner;
  Array array;
  std::vector<Real> sizes;
};
} // namespace

Value reduce(const std::string &combiner, Value x, const Shape &kept,
             Layout layout) {
  Shape shape = take(x->type.shape, kept);
  Totals totals(combiner, Array(Type{x->type.element, shape, coo64}));
  forEachCell(x->type.shape, [&](int64_t i, const Shape &at) {
    if (x->cells[i].stored)
      totals.add(ravel(take(at, kept), shape), x->cells[i]);
  });
  Array result = totals.finish();
  // The extreme of no values is beyond any that a test wants.
  for (Cell &cell : result.cells)
    if (!cell.stored && combiner != "sum" && !layout.isSparse())
      cell = {0, unknown, true};
  Statement s(*x.program, result.withLayout(layout), {x});
  return s.finish("reduce ", combiner, " ", x.name(), " keeping ", kept,
                  typeOf(x), s.resultType());
}

static std::string on(Value like) {
  return " on " + like.name() + typeOf(like);
}

Value sampleAlong(Value x, const Shape &axes, Value like) {
  Array result(Type{x->type.element, like->type.shape, like->type.layout});
  forEachCell(like->type.shape, [&](int64_t i, const Shape &at) {
    if (like->cells[i].stored)
      result.cells[i] = x->cells[ravel(take(at, axes), x->type.shape)];
  });
  Statement s(*x.program, result, {x, like});
  return s.finish("sample ", x.name(), " along ", axes, typeOf(x),
                  s.resultType(), on(like));
}

Value contract(Value a, const Shape &aLabels, Value b, const Shape &bLabels,
               int64_t rank, std::optional<Value> like) {
  Shape extents(rank);
  for (auto [x, labels] : {std::pair(a, aLabels), {b, bLabels}})
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      extents.resize(std::max<size_t>(extents.size(), labels[axis] + 1));
      extents[labels[axis]] = x->type.shape[axis];
    }
  Shape shape(extents.begin(), extents.begin() + rank);
  Element element = a->type.element;
  Totals totals("sum", Array(Type{element, shape}));
  forEachCell(extents, [&](int64_t, const Shape &at) {
    const Cell &x = a->cells[ravel(take(at, aLabels), a->type.shape)];
    const Cell &y = b->cells[ravel(take(at, bLabels), b->type.shape)];
    Real size = std::abs(x.value) * std::abs(y.value);
    Real bound = (std::abs(x.value) + x.error) * (std::abs(y.value) + y.error);
    totals.add(ravel(at, shape), {x.value * y.value, bound - size, true});
  });

  Array result = totals.finish();
  Values operands = {a, b};
  if (like) {
    result.type.layout = (*like)->type.layout;
    for (size_t i = 0; i < result.cells.size(); ++i)
      if (!(*like)->cells[i].stored)
        result.cells[i] = {};
    operands.push_back(*like);
  }
  Statement s(*a.program, result, operands);
  return s.finish("contract ", a.name(), " ", aLabels, ", ", b.name(), " ",
                  bLabels, typeOf(a), ", ", b->type.toString(), s.resultType(),
                  like ? on(*like) : "");
}

//===----------------------------------------------------------------------===//
// Indexing
//===----------------------------------------------------------------------===//

Shape getGatheredShape(Value x, const Values &indices, const Shape &axes) {
  Shape shape, indexShape = indices[0]->type.shape;
  for (int64_t axis = 0; axis < std::ssize(x->type.shape); ++axis) {
    if (axis == axes[0])
      shape.insert(shape.end(), indexShape.begin(), indexShape.end());
    if (!std::ranges::count(axes, axis))
      shape.push_back(x->type.shape[axis]);
  }
  return shape;
}

/// Calls `visit(position, position in x)` for what is gathered or scattered.
template <typename Visit>
static void forEachAddress(Value x, const Values &indices, const Shape &axes,
                           Visit visit) {
  const Shape &indexShape = indices[0]->type.shape;
  forEachCell(getGatheredShape(x, indices, axes), [&](int64_t i, Shape at) {
    auto first = at.begin() + axes[0], last = first + std::ssize(indexShape);
    int64_t which = ravel(Shape(first, last), indexShape);
    at.erase(first, last);
    for (size_t n = 0; n < axes.size(); ++n)
      at.insert(at.begin() + axes[n], indices[n]->cells[which].value.real());
    if (!std::ranges::count(at, -1))
      visit(i, ravel(at, x->type.shape));
  });
}

static std::string address(Value x, const Values &indices, const Shape &axes) {
  std::string names, types;
  bool guarded = false;
  for (Value index : indices) {
    names += (names.empty() ? "" : ", ") + index.name();
    types += (types.empty() ? "" : ", ") + index->type.toString();
    for (const Cell &cell : index->cells)
      guarded |= cell.value.real() < 0;
  }
  return concat(x.name(), "[", names, " : ", types, "] along ", axes,
                guarded ? " guarded" : "", typeOf(x));
}

Value gather(Value x, const Values &indices, const Shape &axes) {
  Array result(Type{x->type.element, getGatheredShape(x, indices, axes)});
  forEachAddress(x, indices, axes, [&](int64_t i, int64_t source) {
    result.cells[i] = x->cells[source];
  });
  Values operands = indices;
  operands.push_back(x);
  Statement s(*x.program, result, operands);
  return s.finish("gather ", address(x, indices, axes), s.resultType());
}

Value scatter(const std::string &combiner, Value x, Value updates,
              const Values &indices, const Shape &axes) {
  Totals totals(combiner, *x);
  forEachAddress(x, indices, axes, [&](int64_t i, int64_t target) {
    totals.add(target, updates->cells[i]);
  });
  Values operands = indices;
  operands.insert(operands.end(), {x, updates});
  Statement s(*x.program, totals.finish(), operands);
  return s.finish("scatter ", combiner, " ", updates.name(), typeOf(updates),
                  " into ", address(x, indices, axes), s.resultType());
}

} // namespace skerry::testing
