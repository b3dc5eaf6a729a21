#include "skerry/runtime/internal/Types.h"

#include "skerry/runtime/internal/Error.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace {
struct ElementInfo {
  const char *name;
  int64_t bytes;
};
} // namespace

static ElementInfo describe(int64_t element) {
  // In the order of SkerryElement.
  static constexpr ElementInfo elements[] = {
      {"i1", 1},   {"i8", 1},   {"ui8", 1},          {"i16", 2},
      {"i32", 4},  {"i64", 8},  {"f16", 2},          {"bf16", 2},
      {"f32", 4},  {"f64", 8},  {"complex<f32>", 8}, {"complex<f64>", 16},
      {"ui16", 2}, {"ui32", 4}, {"ui64", 8}};
  if (element < 0 || element >= std::ssize(elements))
    return {"invalid", 0};
  return elements[element];
}

namespace skerry::runtime {

void checkExtents(Extents extents) {
  if (std::ranges::any_of(extents, [](int64_t extent) { return extent < 0; }))
    refuse("the shape ", extents, " has a negative extent");
}

Extents checkShape(int64_t rank, const int64_t *shape) {
  if (rank < 0 || rank > SKERRY_MAX_RANK)
    refuse("the rank must be 0 to ", SKERRY_MAX_RANK, ", but is ", rank);
  if (rank > 0)
    required(shape, "the shape");
  Extents extents(shape, rank);
  checkExtents(extents);
  return extents;
}

std::optional<int64_t> countCells(Extents shape) {
  int64_t cells = 1;
  bool overflow = false;
  for (int64_t extent : shape) {
    if (extent == 0)
      return 0;
    overflow |= __builtin_mul_overflow(cells, extent, &cells);
  }
  return overflow ? std::nullopt : std::optional(cells);
}

int64_t countElements(Extents shape, int64_t elementBytes) {
  std::optional<int64_t> cells = countCells(shape);
  int64_t bytes;
  if (!cells || __builtin_mul_overflow(*cells, elementBytes, &bytes))
    fail(SKERRY_OUT_OF_MEMORY, "out of memory: an array of shape ", shape,
         " needs more than ", INT64_MAX, " bytes");
  return *cells;
}

TypeText::TypeText(const SkerryType &type) {
  char *end = text;
  auto room = [&] { return static_cast<size_t>(std::end(text) - end); };
  auto word = [&](const char *part) {
    end += std::snprintf(end, room(), "%s", part);
  };
  auto number = [&](int64_t value) {
    end += std::snprintf(end, room(), "%" PRId64, value);
  };

  word("tensor<");
  int64_t rank = std::min<int64_t>(type.rank, SKERRY_MAX_RANK);
  for (int64_t axis = 0; axis < rank; ++axis) {
    type.shape[axis] == SKERRY_DYNAMIC ? word("?") : number(type.shape[axis]);
    word("x");
  }
  word(describe(type.element).name);
  if (type.format != SKERRY_DENSE) {
    word(type.format == SKERRY_CSR ? ", #skerry.csr<" : ", #skerry.coo<");
    word(describe(type.index).name);
    if (type.denseDims != 0) {
      word(", dense_dims = ");
      number(type.denseDims);
    }
    word(">");
  }
  word(">");
}

} // namespace skerry::runtime

int64_t skerryElementBytes(int64_t element) { return describe(element).bytes; }

size_t skerryTypePrint(const SkerryType *type, char *text, size_t capacity) {
  return std::snprintf(text, capacity, "%s",
                       skerry::runtime::TypeText(*type).get());
}
