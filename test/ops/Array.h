// Tensors as the tests see them: every cell spelled out, in any format.
#pragma once

#include "skerry/runtime/Handles.h"

#include <limits>
#include <random>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace skerry::testing {

/// Holds every element type exactly, i64 included.
using Real = long double;
using Number = std::complex<Real>;
using Shape = std::vector<int64_t>;
using Element = SkerryElement;

std::ostream &operator<<(std::ostream &out, const Shape &shape);

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream out;
  out.precision(17);
  (out << ... << parts);
  return out.str();
}

/// Throws the error, which fails the test.
template <typename T>
T take(Result<T> result) {
  if (!result.ok())
    throw std::runtime_error(std::string(result.status().message()));
  return *std::move(result);
}

inline constexpr Element i1 = SKERRY_I1, i8 = SKERRY_I8, ui8 = SKERRY_UI8,
                         i16 = SKERRY_I16, i32 = SKERRY_I32, i64 = SKERRY_I64,
                         f16 = SKERRY_F16, bf16 = SKERRY_BF16, f32 = SKERRY_F32,
                         f64 = SKERRY_F64, c32 = SKERRY_COMPLEX_F32,
                         c64 = SKERRY_COMPLEX_F64, ui16 = SKERRY_UI16,
                         ui32 = SKERRY_UI32, ui64 = SKERRY_UI64;

/// Sets of element types.
enum Kinds : unsigned {
  Booleans = 1,
  Integers = 2,
  Floats = 4,
  Complexes = 8,
  Inexact = Floats | Complexes,
  Ordered = Integers | Floats,
  Numbers = Integers | Inexact,
  Anything = Booleans | Numbers
};

bool isIn(Element element, Kinds kinds);
bool isUnsigned(Element element);
std::vector<Element> getElements(Kinds kinds);
Element getRealPart(Element element);
/// The spacing of the values at 1, or 0 for integers.
Real getEpsilon(Element element);
/// What `cast` makes of a number that has the type `from`.
Number convert(Number number, Element from, Element to);

struct Layout {
  bool operator==(const Layout &) const = default;
  bool isSparse() const { return format != SKERRY_DENSE; }
  bool holdsRank(size_t rank) const;

  int64_t format = SKERRY_DENSE, index = 0, denseDims = 0;
};

inline constexpr Layout dense, csr32{SKERRY_CSR, i32}, csr64{SKERRY_CSR, i64},
    coo32{SKERRY_COO, i32}, coo64{SKERRY_COO, i64},
    hybrid32{SKERRY_COO, i32, 1}, hybrid64{SKERRY_COO, i64, 2};

/// Those of the layouts above that a tensor of this rank can have.
std::vector<Layout> getLayouts(size_t rank);
int64_t countCells(std::span<const int64_t> shape);

struct Type {
  std::string toString() const;
  int64_t getBlockSize() const;

  Element element;
  Shape shape;
  Layout layout = dense;
  /// A bit for each axis whose extent is written as `?`.
  unsigned dynamic = 0;
};

/// The error of a value that the reference does not compute.
inline constexpr Real unknown = std::numeric_limits<Real>::infinity();

struct Cell {
  Number value = 0;
  /// How far from `value` rounding may take a right result.
  Real error = 0;
  bool stored = false;
};

struct Array {
  /// Zeros, of which a sparse array stores none.
  explicit Array(Type type);
  /// A dense array.
  Array(Element element, Shape shape, const std::vector<Number> &values);
  /// Throws unless the pattern is canonical.
  explicit Array(const Tensor &tensor);

  Tensor toTensor(const Context &context = {}) const;
  /// The same entries, and the rest of each block that they fall in.
  Array withLayout(Layout layout) const;
  /// The greatest finite magnitude.
  Real getLargest() const;

  Type type;
  /// In row-major order.
  std::vector<Cell> cells;
  /// Whether a derivative jumps within the error of some operand.
  bool nearKink = false;
};

/// The first way in which `actual` is not `expected`, or an empty string.
std::string findDifference(const Array &actual, const Array &expected);

/// Choices that are the same with every standard library.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  uint64_t next() { return engine(); }
  /// Both bounds are included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(next() % (high - low + 1));
  }
  Real fraction() { return next() / 0x1p64L; }
  bool chance(Real probability) { return fraction() < probability; }
  template <typename T>
  T pick(const std::vector<T> &options) {
    return options[next() % options.size()];
  }
  Shape permutation(int64_t size);

  /// Values in the interval, or in the disc over it if they are complex.
  Array array(const Type &type, Real low = -2, Real high = 2,
              Real density = 0.5);

private:
  std::mt19937_64 engine;
};

} // namespace skerry::testing
