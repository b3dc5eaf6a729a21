#pragma once

// Which rewrites of tensor algebra pay.

#include <cstdint>
#include <optional>

namespace skerry::cost {

/// Whether a sum of this many mostly empty tensors is best made by scattering
/// each into one total. A scatter takes several times as long for each element
/// as a pass that reads all the terms, but skips what they leave empty.
constexpr bool shouldAccumulate(int64_t terms) { return terms >= 8; }

/// Whether a window of at most `length` leaves most of an axis empty. An axis
/// that has no bound is taken to be long.
constexpr bool isShortWindow(int64_t length, std::optional<int64_t> axis) {
  return !axis || length <= *axis / 4;
}

/// How far back from a reshape or a window a product is looked for.
constexpr int64_t maxOpsAfterProduct = 32;
/// How far back from a scatter the rows that make up its updates are looked
/// for.
constexpr size_t maxOpsInMessage = 64;

} // namespace skerry::cost
