#include "skerry/test/ops/Array.h"

#include <Eigen/Core>

#include <algorithm>
#include <numeric>

namespace skerry::testing {

std::ostream &operator<<(std::ostream &out, const Shape &shape) {
  out << '[';
  for (size_t i = 0; i < shape.size(); ++i)
    out << (i ? ", " : "") << shape[i];
  return out << ']';
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

/// Calls `visit` with a value of the C++ type of the element's parts.
template <typename Visit>
static auto withPartType(Element element, Visit visit) {
  switch (getRealPart(element)) {
  case i1:
  case ui8:
    return visit(uint8_t());
  case i8:
    return visit(int8_t());
  case i16:
    return visit(int16_t());
  case i32:
    return visit(int32_t());
  case i64:
    return visit(int64_t());
  case ui16:
    return visit(uint16_t());
  case ui32:
    return visit(uint32_t());
  case ui64:
    return visit(uint64_t());
  case f16:
    return visit(Eigen::half(0));
  case bf16:
    return visit(Eigen::bfloat16(0));
  case f32:
    return visit(float());
  default:
    return visit(double());
  }
}

template <typename T>
static Real widen(T part) {
  if constexpr (std::is_arithmetic_v<T>)
    return part;
  else
    return static_cast<float>(part);
}

bool isUnsigned(Element element) { return element == ui8 || element >= ui16; }

bool isIn(Element element, Kinds kinds) {
  return kinds & (element == i1                           ? Booleans
                  : element <= i64 || isUnsigned(element) ? Integers
                  : element <= f64                        ? Floats
                                                          : Complexes);
}

std::vector<Element> getElements(Kinds kinds) {
  std::vector<Element> all = {i1,  i8,  ui8, i16, i32,  i64,  f16, bf16,
                              f32, f64, c32, c64, ui16, ui32, ui64};
  std::erase_if(all, [&](Element element) { return !isIn(element, kinds); });
  return all;
}

Element getRealPart(Element element) {
  return element == c32 ? f32 : element == c64 ? f64 : element;
}

Real getEpsilon(Element element) {
  // Eigen's numeric_limits are wrong about the half types.
  return withPartType(element, [&]<typename T>(T) -> Real {
    if constexpr (std::is_arithmetic_v<T>)
      return std::numeric_limits<T>::epsilon();
    else
      return element == f16 ? 0x1p-10L : 0x1p-7L;
  });
}

static Real convertPart(Real part, Element from, Element to) {
  return withPartType(to, [&]<typename T>(T) -> Real {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
      if (!isIn(from, Inexact))
        return static_cast<T>(static_cast<__int128>(part));
      return std::isnan(part) ? 0
                              : std::clamp<Real>(std::trunc(part),
                                                 Limits::min(), Limits::max());
    } else {
      // Eigen would round twice on the way to a half type.
      if (part == 0 || !std::isfinite(part))
        return part;
      Real spacing = std::ldexp(
          getEpsilon(to), std::max(std::ilogb(part), Limits::min_exponent - 1));
      Real rounded = std::rint(part / spacing) * spacing;
      return std::abs(rounded) > widen(Limits::max()) ? rounded * unknown
                                                      : rounded;
    }
  });
}

Number convert(Number number, Element from, Element to) {
  if (to == i1)
    return number != Number();
  return {convertPart(number.real(), from, to),
          isIn(to, Complexes) ? convertPart(number.imag(), from, to) : 0};
}

static Number load(const void *data, Element element, int64_t position) {
  return withPartType(element, [&]<typename T>(T) -> Number {
    const T *parts = static_cast<const T *>(data);
    if (!isIn(element, Complexes))
      return widen(parts[position]);
    return {widen(parts[2 * position]), widen(parts[2 * position + 1])};
  });
}

static void store(void *data, Element element, int64_t position, Number value) {
  withPartType(element, [&]<typename T>(T) {
    T *parts = static_cast<T *>(data);
    if (!isIn(element, Complexes)) {
      parts[position] = static_cast<T>(value.real());
      return;
    }
    parts[2 * position] = static_cast<T>(value.real());
    parts[2 * position + 1] = static_cast<T>(value.imag());
  });
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

bool Layout::holdsRank(size_t rank) const {
  if (format == SKERRY_CSR)
    return rank == 2 || rank == 3;
  return !isSparse() || static_cast<int64_t>(rank) > denseDims;
}

std::vector<Layout> getLayouts(size_t rank) {
  std::vector<Layout> all = {dense, csr32,    csr64,   coo32,
                             coo64, hybrid32, hybrid64};
  std::erase_if(all, [&](Layout layout) { return !layout.holdsRank(rank); });
  return all;
}

int64_t countCells(std::span<const int64_t> shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

std::string Type::toString() const {
  SkerryType type{element,          layout.format,     layout.index,
                  layout.denseDims, std::ssize(shape), {}};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    type.shape[axis] = dynamic >> axis & 1 ? SKERRY_DYNAMIC : shape[axis];
  return skerry::toString(type);
}

int64_t Type::getBlockSize() const {
  return countCells(std::span(shape).last(layout.denseDims));
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

Array::Array(Type type)
    : type(type),
      cells(countCells(type.shape), {.stored = !type.layout.isSparse()}) {}

Array::Array(Element element, Shape shape, const std::vector<Number> &values)
    : Array(Type{element, std::move(shape)}) {
  for (size_t i = 0; i < cells.size(); ++i)
    cells[i].value = convert(values.at(i), c64, element);
}

/// The row-major position of each entry.
static Shape locateEntries(const SkerryIndices &indices) {
  auto read = [&](const void *array, int64_t i) {
    return static_cast<int64_t>(load(array, Element(indices.index), i).real());
  };
  Shape positions(indices.count);
  int64_t axis = 0;
  if (indices.format == SKERRY_CSR) {
    axis = indices.rank - 1;
    int64_t rows = countCells(std::span(indices.shape).first(axis));
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t entry = read(indices.offsets, row);
           entry < read(indices.offsets, row + 1); ++entry)
        positions.at(entry) = row;
  }
  for (; axis < indices.rank; ++axis)
    for (int64_t entry = 0; entry < indices.count; ++entry) {
      int64_t coordinate = read(indices.coordinates[axis], entry);
      if (coordinate < 0 || coordinate >= indices.shape[axis])
        throw std::runtime_error("an entry is out of bounds");
      positions[entry] = positions[entry] * indices.shape[axis] + coordinate;
    }
  if (std::ranges::adjacent_find(positions, std::greater_equal()) !=
      positions.end())
    throw std::runtime_error("the entries are not sorted and unique");
  return positions;
}

static Type getType(const SkerryType &type) {
  return {Element(type.element),
          Shape(type.shape, type.shape + type.rank),
          {type.format, type.index, type.denseDims}};
}

Array::Array(const Tensor &tensor) : Array(getType(tensor.type())) {
  bool sparse = type.layout.isSparse();
  int64_t size = sparse ? type.getBlockSize() : std::ssize(cells), next = 0;
  for (int64_t block :
       sparse ? locateEntries(tensor.pattern().indices()) : Shape{0})
    for (int64_t i = 0; i < size; ++i)
      cells[block * size + i] = {load(tensor.data(), type.element, next++), 0,
                                 true};
}

Tensor Array::toTensor(const Context &context) const {
  Pattern pattern;
  std::span<const int64_t> denseShape = type.shape;
  if (type.layout.isSparse()) {
    denseShape = denseShape.last(type.layout.denseDims);
    int64_t rank = std::ssize(type.shape) - type.layout.denseDims;
    int64_t size = type.getBlockSize();
    std::vector<Shape> coordinates(rank);
    for (int64_t i = 0; i < std::ssize(cells); i += size)
      for (int64_t axis = rank, rest = i / size; cells[i].stored && axis--;
           rest /= type.shape[axis])
        coordinates[axis].push_back(rest % type.shape[axis]);
    SkerryIndices indices{SKERRY_COO, i64, rank, {}, std::ssize(coordinates[0]),
                          nullptr,    {}};
    for (int64_t axis = 0; axis < rank; ++axis) {
      indices.shape[axis] = type.shape[axis];
      indices.coordinates[axis] = coordinates[axis].data();
    }
    pattern = take(Pattern::create(indices, type.layout.format,
                                   type.layout.index, context));
  }
  Tensor tensor =
      take(Tensor::allocate(pattern, type.element, denseShape, context));
  int64_t next = 0;
  for (const Cell &cell : cells)
    if (cell.stored)
      store(tensor.data(), type.element, next++, cell.value);
  return tensor;
}

Array Array::withLayout(Layout layout) const {
  Array result = *this;
  result.type.layout = layout;
  int64_t size = result.type.getBlockSize();
  for (size_t first = 0; first < cells.size(); first += size) {
    std::span block = std::span(result.cells).subspan(first, size);
    if (!layout.isSparse() || std::ranges::any_of(block, &Cell::stored))
      for (Cell &cell : block)
        cell.stored = true;
  }
  return result;
}

Real Array::getLargest() const {
  Real largest = 0;
  for (const Cell &cell : cells)
    if (Real size = std::abs(cell.value); std::isfinite(size))
      largest = std::max(largest, size);
  return largest;
}

static bool isClose(Real actual, Real expected, Real error) {
  if (error == unknown || actual == expected)
    return true;
  return std::isnan(expected) ? std::isnan(actual)
                              : std::abs(actual - expected) <= error;
}

std::string findDifference(const Array &actual, const Array &expected) {
  Type wanted = expected.type;
  wanted.dynamic = 0;
  if (actual.type.toString() != wanted.toString())
    return concat("the type is ", actual.type.toString(), ", not ",
                  wanted.toString());
  for (size_t i = 0; i < actual.cells.size(); ++i) {
    const Cell &have = actual.cells[i], &want = expected.cells[i];
    if (have.stored != want.stored)
      return concat("cell ", i, have.stored ? " is" : " is not", " stored");
    if (!isClose(have.value.real(), want.value.real(), want.error) ||
        !isClose(have.value.imag(), want.value.imag(), want.error))
      return concat("cell ", i, " of ", wanted.shape, " is ", have.value,
                    ", not ", want.value, " within ", want.error);
  }
  return {};
}

Shape Random::permutation(int64_t size) {
  Shape order;
  for (int64_t i = 0; i < size; ++i)
    order.insert(order.begin() + between(0, i), i);
  return order;
}

Array Random::array(const Type &type, Real low, Real high, Real density) {
  Array result(type);
  // A sum of numbers near 2⁶⁴ would not be exact as a Real.
  if (type.element == ui64)
    low = std::max(low, 0.L);
  Real radius = (high - low) / 2;
  bool stored = true;
  for (size_t i = 0; i < result.cells.size(); ++i) {
    if (type.layout.isSparse() && i % type.getBlockSize() == 0)
      stored = chance(density);
    if (!stored)
      continue;
    Real along = 2 * fraction() - 1, across = 2 * fraction() - 1;
    Number value = low + radius + radius * along;
    if (isIn(type.element, Complexes))
      value = low + radius + 0.7L * radius * Number(along, across);
    else if (type.element == i1)
      value = along > 0;
    else if (isIn(type.element, Integers))
      value = between(static_cast<int64_t>(std::ceil(low)),
                      static_cast<int64_t>(std::floor(high)));
    result.cells[i] = {convert(value, i64, type.element), 0, true};
  }
  return result;
}

} // namespace skerry::testing
