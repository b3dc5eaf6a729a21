// The ops that go along one axis, line by line, with <algorithm>.

#include "skerry/test/ops/Reference.h"

#include <algorithm>
#include <numeric>

namespace skerry::testing {

using Line = std::vector<Cell>;

static int64_t normalize(int64_t axis, const Array &x) {
  return axis < 0 ? axis + std::ssize(x.type.shape) : axis;
}

/// Replaces the lines of `parts` along `axis`, put end to end, by what `change`
/// makes of them, which is `length` long.
template <typename Change>
static Array changeLines(const Values &parts, int64_t axis, int64_t length,
                         Change change) {
  axis = normalize(axis, *parts[0]);
  Type type = parts[0]->type;
  type.shape[axis] = length;
  Array result(type);
  int64_t inner = countCells(std::span(type.shape).subspan(axis + 1));
  int64_t lines = inner * countCells(std::span(type.shape).first(axis));
  for (int64_t n = 0; n < lines; ++n) {
    auto locate = [&](int64_t i, int64_t extent) {
      return (n / inner * extent + i) * inner + n % inner;
    };
    Line line;
    for (Value part : parts)
      for (int64_t i = 0, extent = part->type.shape[axis]; i < extent; ++i)
        line.push_back(part->cells[locate(i, extent)]);
    change(line);
    for (int64_t i = 0; i < length; ++i)
      result.cells[locate(i, length)] = line.at(i);
  }
  return result;
}

Value stridedSlice(Value x, int64_t axis, int64_t start, int64_t stop,
                   int64_t step) {
  int64_t extent = x->type.shape[normalize(axis, *x)];
  auto wrap = [&](int64_t bound) { return bound < 0 ? bound + extent : bound; };
  Shape taken;
  if (step > 0)
    for (int64_t i = std::max<int64_t>(wrap(start), 0);
         i < std::min(wrap(stop), extent); i += step)
      taken.push_back(i);
  else
    for (int64_t i = std::min(wrap(start), extent - 1);
         i >= 0 && i > wrap(stop); i += step)
      taken.push_back(i);
  Value y = x.program->emit(
      "strided_slice", {x}, concat("axis = ", axis, ", step = ", step),
      changeLines({x}, axis, std::ssize(taken), [&](Line &line) {
        Line whole = std::exchange(line, {});
        for (int64_t i : taken)
          line.push_back(whole[i]);
      }));
  x.program->ops.back().numbers = {start, stop};
  return y;
}

Value concatenate(const Values &parts, int64_t axis) {
  int64_t length = 0;
  for (Value part : parts)
    length += part->type.shape[normalize(axis, *part)];
  return parts[0].program->emit(
      "concatenate", parts, concat("axis = ", axis),
      changeLines(parts, axis, length, [](Line &) {}));
}

Value iota(Program &program, int64_t count) {
  std::vector<Real> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  Value y = program.emit("iota", {}, "",
                         Array(i64, {count}, {numbers.begin(), numbers.end()}));
  program.ops.back().numbers = {count};
  return y;
}

static bool couldSwap(const Cell &a, const Cell &b) {
  return a.error + b.error > 0 &&
         std::abs(a.value - b.value) <= a.error + b.error;
}

bool keepExtreme(Cell &best, const Cell &other, bool greatest) {
  bool close = couldSwap(best, other);
  Real x = best.value.real(), y = other.value.real();
  if (std::isnan(y) || (greatest ? y > x : y < x))
    best.value = y;
  best.error = std::max(best.error, other.error);
  return close;
}

Value reduceExtreme(const std::string &name, Value x, int64_t axis,
                    bool keepDim) {
  bool close = false;
  Array result = changeLines({x}, axis, 1, [&](Line &line) {
    for (const Cell &cell : std::span(line).subspan(1))
      close |= keepExtreme(line[0], cell, name == "reduce_max");
  });
  result.nearKink = close;
  if (!keepDim)
    result.type.shape.erase(result.type.shape.begin() + normalize(axis, *x));
  return x.program->emit(
      name, {x},
      concat("axes = [", axis, "], keep_dim = ", std::boolalpha, keepDim),
      result);
}

Value accumulate(const std::string &name, Value x, int64_t axis) {
  Element element = x->type.element;
  auto combine = [&](const Cell &a, const Cell &b) {
    Real x = std::abs(a.value), y = std::abs(b.value);
    Cell cell = name == "cumsum"
                    ? Cell{a.value + b.value, a.error + b.error, true}
                    : Cell{a.value * b.value,
                           (x + a.error) * (y + b.error) - x * y, true};
    if (name == "cumprod" && isIn(element, Integers))
      cell.value = static_cast<int64_t>(
          static_cast<uint64_t>(static_cast<__int128>(a.value.real())) *
          static_cast<uint64_t>(static_cast<__int128>(b.value.real())));
    allowRounding(cell, element, 4 * std::abs(cell.value));
    return cell;
  };
  return x.program->emit(
      name, {x}, concat("axis = ", axis),
      changeLines(
          {x}, axis, x->type.shape[normalize(axis, *x)], [&](Line &line) {
            std::partial_sum(line.begin(), line.end(), line.begin(), combine);
          }));
}

/// NaN is the greatest.
static bool precedes(const Cell &a, const Cell &b) {
  Real x = a.value.real(), y = b.value.real();
  return x < y || (std::isnan(y) && !std::isnan(x));
}

Value argsort(Value x, bool descending) {
  Array result = changeLines({x}, -1, x->type.shape.back(), [&](Line &line) {
    Line keys = line;
    Shape order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    auto isAhead = [&](int64_t i, int64_t j) {
      return descending ? precedes(keys[j], keys[i])
                        : precedes(keys[i], keys[j]);
    };
    std::ranges::sort(order, [&](int64_t i, int64_t j) {
      return isAhead(i, j) || (!isAhead(j, i) && i < j);
    });
    for (size_t i = 0; i < order.size(); ++i) {
      bool close = i > 0 && couldSwap(keys[order[i - 1]], keys[order[i]]);
      line[i] = {order[i], close ? unknown : 0, true};
    }
  });
  result.type.element = i64;
  return x.program->emit("argsort", {x},
                         concat("descending = ", std::boolalpha, descending),
                         result);
}

Value searchsorted(Value sorted, Value x, bool right) {
  Array result(Type{i64, x->type.shape});
  for (size_t i = 0; i < result.cells.size(); ++i)
    for (const Cell &key : sorted->cells) {
      const Cell &wanted = x->cells[i];
      result.cells[i].value +=
          right ? !precedes(wanted, key) : precedes(key, wanted);
      if (couldSwap(key, wanted))
        result.cells[i].error = unknown;
    }
  return x.program->emit("searchsorted", {sorted, x},
                         concat("right = ", std::boolalpha, right), result);
}

} // namespace skerry::testing
