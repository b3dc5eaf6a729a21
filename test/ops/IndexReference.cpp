// Indexing and sparse construction, which Eigen lacks, cell by cell.

#include "skerry/test/ops/Reference.h"

#include <algorithm>
#include <numeric>

namespace skerry::testing {

static int64_t toInteger(const Cell &cell) {
  return static_cast<int64_t>(cell.value.real());
}

static void add(Cell &total, const Cell &term, Element element) {
  total = {total.value + term.value, total.error + term.error, true};
  allowRounding(total, element, std::abs(total.value));
}

namespace {
/// What indices select: its shape, and the position in x of each of its cells.
struct Selection {
  Selection(const Array &x, Values &indices);

  Shape shape, positions;
};
} // namespace

/// The coordinates of the true cells, as a list for each axis.
static std::vector<Array> listTrueCells(const Array &mask) {
  const Shape &shape = mask.type.shape;
  std::vector<Array> lists;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t stride = countCells(std::span(shape).subspan(axis + 1));
    std::vector<Number> list;
    for (int64_t i = 0; i < std::ssize(mask.cells); ++i)
      if (toInteger(mask.cells[i]))
        list.emplace_back(i / stride % shape[axis]);
    lists.emplace_back(i64, Shape{std::ssize(list)}, list);
  }
  return lists;
}

Selection::Selection(const Array &x, Values &indices) {
  std::vector<Array> lists;
  for (Value index : indices)
    for (const Array &list : index->type.element == i1 ? listTrueCells(*index)
                                                       : std::vector{*index}) {
      shape = broadcastShapes(shape, list.type.shape);
      lists.push_back(list);
    }
  for (Value &index : indices)
    if (index->type.element != i1)
      index = makeStretchable(index, shape);

  Shape blocks(countCells(shape));
  for (size_t axis = 0; axis < lists.size(); ++axis) {
    Array list = broadcastTo(lists[axis], shape);
    int64_t extent = x.type.shape[axis];
    for (size_t i = 0; i < blocks.size(); ++i)
      blocks[i] =
          blocks[i] * extent + (toInteger(list.cells[i]) + extent) % extent;
  }
  std::span rest = std::span(x.type.shape).subspan(lists.size());
  shape.insert(shape.end(), rest.begin(), rest.end());
  for (int64_t block : blocks)
    for (int64_t i = 0, size = countCells(rest); i < size; ++i)
      positions.push_back(block * size + i);
}

Shape getIndexedShape(Value x, const Values &indices) {
  Values copy = indices;
  return Selection(*x, copy).shape;
}

Value indexBy(Value x, Values indices) {
  Selection selection(*x, indices);
  Array result(Type{x->type.element, selection.shape});
  for (size_t i = 0; i < result.cells.size(); ++i)
    result.cells[i] = x->cells[selection.positions[i]];
  result = result.withLayout(dense);
  indices.insert(indices.begin(), x);
  return x.program->emit("index", indices, "", result);
}

/// Calls `write(result, cell of the result, cell of value)` for each write.
template <typename Write>
static Value emitWrites(const std::string &name, const std::string &attributes,
                        Value x, Value value, Values indices, Write write) {
  Selection selection(*x, indices);
  Array result = *x;
  result.nearKink = false;
  if (!indices.empty() && !selection.positions.empty()) {
    Array updates = broadcastTo(*value, selection.shape);
    for (size_t i = 0; i < updates.cells.size(); ++i)
      write(result, result.cells[selection.positions[i]], updates.cells[i]);
  }
  if (value->type.shape.size() <= selection.shape.size())
    value = makeStretchable(value, selection.shape);
  indices.insert(indices.begin(), {x, value});
  return x.program->emit(name, indices, attributes, result);
}

Value indexPut(Value x, Value value, Values indices, bool accumulate) {
  return emitWrites("index_put",
                    concat("accumulate = ", std::boolalpha, accumulate), x,
                    value, std::move(indices),
                    [&](Array &result, Cell &target, const Cell &update) {
                      if (accumulate)
                        add(target, update, result.type.element);
                      else
                        target = update;
                    });
}

Value indexExtreme(const std::string &name, Value x, Value value,
                   Values indices) {
  return emitWrites(name, "", x, value, std::move(indices),
                    [&](Array &result, Cell &target, const Cell &update) {
                      result.nearKink |=
                          keepExtreme(target, update, name == "index_max");
                    });
}

Value toDense(Value x) {
  return x.program->emit("to_dense", {x}, "", x->withLayout(dense));
}

Value toSparse(Value x, Layout layout) {
  Array result = *x;
  for (Cell &cell : result.cells)
    if (!x->type.layout.isSparse()) {
      cell.stored = cell.value != 0.L;
      // Rounding could change the pattern.
      if (cell.error > 0 && std::abs(cell.value) <= 2 * cell.error)
        cell.error = unknown;
    }
  return x.program->emit("to_sparse", {x}, "", result.withLayout(layout));
}

Value values(Value x) {
  Array result = *x;
  std::erase_if(result.cells, [](const Cell &cell) { return !cell.stored; });
  Shape &shape = result.type.shape;
  shape.erase(shape.begin() + 1, shape.end() - x->type.layout.denseDims);
  shape[0] = std::ssize(result.cells) / x->type.getBlockSize();
  result.type.layout = dense;
  return x.program->emit("values", {x}, "", result);
}

static std::vector<Number> listCoordinates(const Array &x, int64_t axis) {
  const Shape &shape = x.type.shape;
  int64_t stride = countCells(std::span(shape).subspan(axis + 1));
  std::vector<Number> list;
  for (int64_t i = 0; i < std::ssize(x.cells); i += x.type.getBlockSize())
    if (x.cells[i].stored)
      list.emplace_back(i / stride % shape[axis]);
  return list;
}

Value coordinates(Value x, int64_t axis) {
  std::vector<Number> list = listCoordinates(*x, axis);
  return x.program->emit("coordinates", {x}, concat("axis = ", axis),
                         Array(i64, {std::ssize(list)}, list));
}

Value offsets(Value x) {
  std::vector<Number> starts(x->type.shape[0] + 1);
  for (Number row : listCoordinates(*x, 0))
    starts[static_cast<size_t>(row.real()) + 1] += 1;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return x.program->emit("offsets", {x}, "",
                         Array(i64, {std::ssize(starts)}, starts));
}

Value withValues(Value x, Value values) {
  Array result = *x;
  result.type.element = values->type.element;
  size_t next = 0;
  for (Cell &cell : result.cells)
    if (cell.stored)
      cell = values->cells.at(next++);
  return x.program->emit("with_values", {x, values}, "", result);
}

Value fromCoo(Value indices, Value values, Value shapeOf, Layout layout) {
  Array result(Type{values->type.element, shapeOf->type.shape, layout});
  int64_t count = indices->type.shape[1], size = result.type.getBlockSize();
  for (int64_t entry = 0; entry < count; ++entry) {
    int64_t block = 0;
    for (int64_t axis = 0; axis < indices->type.shape[0]; ++axis)
      block = block * result.type.shape[axis] +
              toInteger(indices->cells[axis * count + entry]);
    for (int64_t i = 0; i < size; ++i)
      add(result.cells[block * size + i], values->cells[entry * size + i],
          result.type.element);
  }
  Value made = values.program->emit("from_coo", {indices, values}, "", result);
  made.program->ops.back().shapeOf = shapeOf.id;
  return made;
}

} // namespace skerry::testing
