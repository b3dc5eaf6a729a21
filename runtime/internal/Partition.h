// The first half of a sort: one stable, parallel pass over memory spreads the
// items into buckets, each small enough to be finished within a core's cache.
#pragma once

#include "skerry/runtime/internal/Cpu.h"
#include "skerry/runtime/internal/Executor.h"

#include <bit>

namespace skerry::runtime {

inline constexpr int64_t maxDigitBits = 11;
/// A bucket aims at this many items.
inline constexpr int64_t bucketItems = 1 << 14;

inline int64_t bitWidth(int64_t value) {
  return std::bit_width<uint64_t>(value);
}

/// Some neighbouring bits of a key.
struct Digit {
  explicit Digit(Range bits)
      : shift(bits.begin), values(int64_t{1} << bits.size()) {}

  /// The highest of `bits`, as many as suit a partition of `count` items.
  static Digit top(Range bits, int64_t count) {
    int64_t width =
        std::min({bitWidth(count / bucketItems), maxDigitBits, bits.size()});
    return Digit({bits.end - width, bits.end});
  }

  int64_t operator()(int64_t key) const { return key >> shift & (values - 1); }

  int64_t shift, values;
};

/// Spreads `count` items over `items` by the digit of `keyAt(i)`. For that,
/// `produce(range, put)` calls `put(item)` on each of a range in turn. Returns
/// where each bucket starts, and `count` last.
template <typename Item, typename KeyAt, typename Produce>
std::vector<int64_t> partition(const Executor &executor, int64_t count,
                               Digit digit, Item *items, KeyAt keyAt,
                               Produce produce) {
  Chunks chunks = executor.split({0, count});
  std::vector<int64_t> cursors(chunks.count * digit.values);
  executor.forEach(chunks, [&, digit, keyAt](int64_t chunk, Range range) {
    int64_t counts[1 << maxDigitBits];
    std::fill_n(counts, digit.values, 0);
    for (int64_t i = range.begin; i < range.end; ++i)
      ++counts[digit(keyAt(i))];
    std::copy_n(counts, digit.values, &cursors[chunk * digit.values]);
  });

  std::vector<int64_t> starts(digit.values + 1);
  int64_t total = 0;
  for (int64_t bucket = 0; bucket < digit.values; ++bucket) {
    for (int64_t chunk = 0; chunk < chunks.count; ++chunk)
      total += std::exchange(cursors[chunk * digit.values + bucket], total);
    starts[bucket + 1] = total;
  }

  executor.forEach(chunks, [&](int64_t chunk, Range range) {
    Item *next[1 << maxDigitBits];
    for (int64_t bucket = 0; bucket < digit.values; ++bucket)
      next[bucket] = items + cursors[chunk * digit.values + bucket];
    produce(range, [digit, &next](Item item) {
      Item *place = next[digit(item.key)]++;
      *place = item;
      // The CPU cannot follow this many streams by itself.
      prefetch(place, 64);
    });
  });
  return starts;
}

} // namespace skerry::runtime
