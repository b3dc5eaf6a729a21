// The ops that move, add and multiply cells, by Eigen.

#include "skerry/test/ops/Reference.h"

#include <unsupported/Eigen/CXX11/Tensor>

#include <algorithm>
#include <numeric>

namespace skerry::testing {

//===----------------------------------------------------------------------===//
// Moves
//===----------------------------------------------------------------------===//

// Every tensor gets leading axes up to one rank, so that Eigen is built once.
constexpr size_t maxRank = SKERRY_MAX_RANK;
using Positions = Eigen::Tensor<int64_t, maxRank, Eigen::RowMajor>;
using PerAxis = std::array<Eigen::Index, maxRank>;

static PerAxis extend(const Shape &numbers, int64_t leading) {
  PerAxis all;
  all.fill(leading);
  std::ranges::copy_backward(numbers, all.end());
  return all;
}

static Shape normalize(Shape axes, const Array &x) {
  for (int64_t &axis : axes)
    axis += axis < 0 ? std::ssize(x.type.shape) : 0;
  return axes;
}

/// Applies `expression` to the positions of the cells; -1 stands for `border`.
template <typename Expression>
static Array rearrange(const Array &x, Shape shape, Expression expression,
                       Number border = 0) {
  Array result(Type{x.type.element, std::move(shape), x.type.layout});
  if (result.cells.empty())
    return result;
  Positions before(extend(x.type.shape, 1));
  std::iota(before.data(), before.data() + before.size(), 0);
  Positions after = expression(before);
  for (size_t i = 0; i < result.cells.size(); ++i) {
    int64_t source = after.data()[i];
    result.cells[i] = source < 0 ? Cell{border, 0, true} : x.cells[source];
  }
  return result;
}

static Array shuffle(const Array &x, const Shape &perm) {
  PerAxis order;
  std::iota(order.begin(), order.end(), 0);
  Shape shape;
  size_t leading = maxRank - perm.size();
  for (int64_t axis : normalize(perm, x)) {
    order[leading + shape.size()] = leading + axis;
    shape.push_back(x.type.shape[axis]);
  }
  return rearrange(x, shape, [&](Positions &p) { return p.shuffle(order); });
}

static Array repeat(const Array &x, const Shape &repeats) {
  Shape shape = x.type.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] *= repeats[axis];
  return rearrange(
      x, shape, [&](Positions &p) { return p.broadcast(extend(repeats, 1)); });
}

Shape broadcastShapes(Shape a, Shape b) {
  if (a.size() < b.size())
    std::swap(a, b);
  for (size_t i = 1; i <= b.size(); ++i)
    if (a.end()[-i] == 1)
      a.end()[-i] = b.end()[-i];
  return a;
}

Array broadcastTo(Array array, const Shape &shape) {
  Shape &own = array.type.shape, repeats;
  own.insert(own.begin(), shape.size() - own.size(), 1);
  if (own == shape)
    return array;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    repeats.push_back(own[axis] == 1 ? shape[axis] : 1);
  return repeat(array, repeats);
}

Value makeStretchable(Value x, const Shape &shape) {
  const Shape &own = x->type.shape;
  unsigned stretched = 0;
  for (size_t axis = 0; axis < own.size(); ++axis)
    if (own[axis] != shape[shape.size() - own.size() + axis])
      stretched |= 1U << axis;
  if (!(x->type.dynamic & stretched))
    return x;
  Value fixed = cast(x, x->type.element);
  x.program->arrays[fixed.id].type.dynamic &= ~stretched;
  return fixed;
}

Value transpose(Value x, const Shape &perm) {
  return x.program->emit("transpose", {x}, concat("perm = ", perm),
                         shuffle(*x, perm));
}

Value reshape(Value x, const Shape &shape, bool widenIndex) {
  Array result = *x;
  Shape rest = x->type.shape, given;
  result.type.shape = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == 0)
      result.type.shape[axis] = std::exchange(rest[axis], 1);
    else if (shape[axis] > 0)
      given.push_back(shape[axis]);
  std::ranges::replace(result.type.shape, -1,
                       countCells(rest) / countCells(given));
  if (widenIndex && result.type.layout.isSparse())
    result.type.layout.index = i64;
  return x.program->emit("reshape", {x}, concat("shape = ", shape), result);
}

Value slice(Value x, const Shape &axes, const Shape &starts,
            const Shape &ends) {
  Shape shape = x->type.shape, offsets(shape.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    int64_t axis = normalize(axes, *x)[i], extent = shape[axis];
    auto clamp = [&](int64_t bound) {
      return bound < 0 ? std::max(bound, -extent) + extent
                       : std::min(bound, extent);
    };
    offsets[axis] = clamp(starts[i]);
    shape[axis] = std::max(clamp(ends[i]), offsets[axis]) - offsets[axis];
  }
  return x.program->emit(
      "slice", {x},
      concat("axes = ", axes, ", starts = ", starts, ", ends = ", ends),
      rearrange(*x, shape, [&](Positions &p) {
        return p.slice(extend(offsets, 0), extend(shape, 1));
      }));
}

Value reverse(Value x, const Shape &axes) {
  std::array<bool, maxRank> flags{};
  for (int64_t axis : normalize(axes, *x))
    flags[maxRank - x->type.shape.size() + axis] = true;
  return x.program->emit("reverse", {x}, concat("axes = ", axes),
                         rearrange(*x, x->type.shape, [&](Positions &p) {
                           return p.reverse(flags);
                         }));
}

Value roll(Value x, const Shape &shifts, const Shape &axes) {
  Array result = *x;
  for (size_t i = 0; i < axes.size() && !result.cells.empty(); ++i) {
    // A step along the axis is a rotation of each block that the axis spans.
    std::span shape = std::span(x->type.shape).subspan(normalize(axes, *x)[i]);
    int64_t size = countCells(shape), extent = shape[0];
    int64_t moved = (shifts[i] % extent + extent) % extent * (size / extent);
    for (auto block = result.cells.begin(); block != result.cells.end();
         block += size)
      std::rotate(block, block + size - moved, block + size);
  }
  return x.program->emit(
      "roll", {x}, concat("shifts = ", shifts, ", axes = ", axes), result);
}

Value pad(Value x, const Shape &low, const Shape &high, Real value) {
  Shape shape = x->type.shape;
  std::array<std::pair<Eigen::Index, Eigen::Index>, maxRank> amounts{};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] += low[axis] + high[axis];
    amounts[maxRank - shape.size() + axis] = {low[axis], high[axis]};
  }
  return x.program->emit(
      "pad", {x}, concat("low = ", low, ", high = ", high, ", value = ", value),
      rearrange(
          *x, shape, [&](Positions &p) { return p.pad(amounts, -1); }, value));
}

Value tile(Value x, const Shape &repeats) {
  return x.program->emit("broadcast", {x}, concat("repeats = ", repeats),
                         repeat(*x, repeats));
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

static Array sum(const Array &x, Shape axes, const SumOptions &options) {
  Shape order, shape, summed;
  axes = normalize(axes, x);
  int64_t length = 1;
  for (int64_t axis = 0; axis < std::ssize(x.type.shape); ++axis) {
    bool reduced = axes.empty() || std::ranges::count(axes, axis);
    (reduced ? summed : order).push_back(axis);
    length *= reduced ? x.type.shape[axis] : 1;
    if (!reduced || options.keepDim)
      shape.push_back(reduced ? 1 : x.type.shape[axis]);
  }
  order.insert(order.end(), summed.begin(), summed.end());
  Element element = options.element.value_or(x.type.element);
  Array rows =
      shuffle(element == x.type.element ? x : castArray(x, element), order);

  Array result(Type{element, shape, coo64});
  Eigen::Tensor<Number, 2, Eigen::RowMajor> terms(length, 4);
  for (size_t row = 0; length > 0 && row < result.cells.size(); ++row) {
    for (int64_t i = 0; i < length; ++i) {
      const Cell &cell = rows.cells[row * length + i];
      std::ranges::copy(std::array<Number, 4>{cell.value, cell.error,
                                              cell.stored,
                                              std::abs(cell.value)},
                        &terms(i, 0));
    }
    Eigen::Tensor<Number, 1, Eigen::RowMajor> total =
        terms.sum(std::array<int, 1>{0});
    result.cells[row] = {total(0), total(1).real(), total(2).real() > 0};
    allowRounding(result.cells[row], element,
                  std::min<int64_t>(length, 64) * total(3).real());
  }
  return result.withLayout(options.layout);
}

Value reduceSum(Value x, const Shape &axes, SumOptions options) {
  return x.program->emit(
      "reduce_sum", {x},
      concat("axes = ", axes, ", keep_dim = ", std::boolalpha, options.keepDim),
      sum(*x, axes, options));
}

Value l1Norm(Value x) {
  Array sizes = *unary("abs", x);
  Array result = sum(sizes, {}, {});
  result.nearKink = sizes.nearKink;
  return x.program->emit("l1_norm", {x}, "", result);
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

static Array multiply(const Array &a, const Array &b) {
  bool vector = b.type.shape.size() == 1;
  Shape shape(a.type.shape.begin(), a.type.shape.end() - 1);
  int64_t rows = vector ? countCells(shape) : shape.back();
  int64_t depth = a.type.shape.back(), columns = 1;
  if (!vector)
    shape.push_back(columns = b.type.shape.back());

  Layout layout;
  if (a.type.layout.isSparse() && b.type.layout.isSparse())
    layout = {shape.size() > 1 ? a.type.layout.format : SKERRY_COO,
              std::max(a.type.layout.index, b.type.layout.index)};
  Array result(Type{a.type.element, shape, layout});
  for (int64_t batch = 0; batch * rows * columns < std::ssize(result.cells);
       ++batch) {
    auto product = [&]<typename T>(T (*part)(const Cell &)) {
      using Matrix =
          Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
      // Eigen would add offsets to the null pointer of an empty matrix.
      if (depth == 0)
        return Matrix(Matrix::Zero(rows, columns));
      Matrix left(rows, depth), right(depth, columns);
      for (auto [matrix, x] : {std::pair(&left, &a), {&right, &b}})
        std::ranges::transform(
            std::span(x->cells).subspan(batch * matrix->size(), matrix->size()),
            matrix->data(), part);
      return Matrix(left.lazyProduct(right));
    };
    auto sums = product(+[](const Cell &x) { return x.value; });
    auto sizes = product(+[](const Cell &x) { return std::abs(x.value); });
    auto bounds =
        product(+[](const Cell &x) { return std::abs(x.value) + x.error; });
    auto terms = product(+[](const Cell &x) { return Real(x.stored); });
    for (int64_t i = 0; i < sums.size(); ++i) {
      if (layout.isSparse() && terms(i) == 0)
        continue;
      Cell &cell = result.cells[batch * sums.size() + i];
      cell = {sums(i), bounds(i) - sizes(i), true};
      allowRounding(cell, a.type.element, (depth + 4) * sizes(i));
    }
  }
  return result;
}

static Array sample(Array x, const Array &mask) {
  x.type.layout = mask.type.layout;
  for (size_t i = 0; i < x.cells.size(); ++i) {
    if (!mask.cells[i].stored)
      x.cells[i] = {};
    x.cells[i].stored = mask.cells[i].stored;
  }
  return x;
}

Value maskAs(Value x, Value mask) {
  return x.program->emit("mask_as", {x, mask}, "", sample(*x, *mask));
}

Value matmul(Value a, Value b) {
  return a.program->emit("matmul", {a, b}, "", multiply(*a, *b));
}

Value maskedMatmul(Value a, Value b, Value mask) {
  return a.program->emit("masked_matmul", {a, b, mask}, "",
                         sample(multiply(*a, *b), *mask));
}

Value softmax(const std::string &name, Value x) {
  Array result = *x;
  size_t length = x->type.shape.back();
  for (size_t first = 0; first < result.cells.size(); first += length) {
    std::vector<Cell *> row;
    for (Cell &cell : std::span(result.cells).subspan(first, length))
      if (cell.stored)
        row.push_back(&cell);
    if (row.empty())
      continue;
    Eigen::Array<Real, Eigen::Dynamic, 1> logs(row.size());
    Real error = 0;
    for (size_t i = 0; i < row.size(); ++i) {
      logs[i] = row[i]->value.real();
      error = std::max(error, 2 * row[i]->error);
    }
    logs -= logs.maxCoeff();
    logs -= std::log(logs.exp().sum());
    for (size_t i = 0; i < row.size(); ++i) {
      Real size = 64 + (std::isinf(logs[i]) ? 0 : -2 * logs[i]);
      Real power = std::exp(logs[i]);
      *row[i] = name == "softmax" ? Cell{power, power * std::expm1(error), true}
                                  : Cell{logs[i], error, true};
      allowRounding(*row[i], x->type.element,
                    name == "softmax" ? power * size : size);
    }
  }
  return x.program->emit(name, {x}, "", result);
}

} // namespace skerry::testing
