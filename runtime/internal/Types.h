// Element types, index types and shapes.
#pragma once

#include "skerry/runtime/Runtime.h"

#include <optional>
#include <span>

namespace skerry::runtime {

using Extents = std::span<const int64_t>;

/// The shape of a SkerryType or SkerryIndices.
template <typename Shaped>
Extents shapeOf(const Shaped &shaped) {
  return {shaped.shape, static_cast<size_t>(shaped.rank)};
}

/// Refuses a negative extent.
void checkExtents(Extents extents);
/// Refuses a bad rank or a null shape too.
Extents checkShape(int64_t rank, const int64_t *shape);

/// The product of the extents, unless it overflows.
std::optional<int64_t> countCells(Extents shape);
/// Likewise, but fails unless that many elements have a size in bytes.
int64_t countElements(Extents shape, int64_t elementBytes);

/// Calls `body` with a zero of the C++ type that `index` stands for.
template <typename Body>
decltype(auto) withIndexType(int64_t index, Body &&body) {
  return index == SKERRY_I32 ? body(int32_t{}) : body(int64_t{});
}

inline int64_t indexBytes(int64_t index) { return index == SKERRY_I32 ? 4 : 8; }

/// A type as MLIR text, made without allocating.
class TypeText {
public:
  explicit TypeText(const SkerryType &type);
  const char *get() const { return text; }

private:
  /// Room for nine extents of 20 digits, and the longest names.
  char text[320];
};

} // namespace skerry::runtime
