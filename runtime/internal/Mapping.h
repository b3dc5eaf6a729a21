// How the entries of a source become those of a result.
#pragma once

#include "skerry/runtime/internal/Entries.h"

namespace skerry::runtime {

struct Mapping {
  /// Each entry stays where it is.
  static Mapping identity(int64_t index, int64_t count) {
    return {index, count, count, {}, {}};
  }
  bool isIdentity() const { return !sources && !offsets; }
  /// How many source entries reach the result.
  int64_t keptCount() const { return offsets ? sourceCount : resultCount; }
  int64_t bytes() const {
    return (sources ? sources->bytes() : 0) + (offsets ? offsets->bytes() : 0);
  }

  /// The type of its arrays.
  int64_t index;
  int64_t sourceCount, resultCount;
  /// The kept source entries in the result's order; null for 0, 1, 2...
  Ref<Buffer> sources;
  /// Where each result entry's sources start; null if each has exactly one.
  Ref<Buffer> offsets;
};

struct MappedEntries {
  Entries entries;
  Mapping mapping;
};

/// Calls `body(result, source)`, in parallel, for each kept source entry.
template <typename Body>
void forEachPair(const Executor &executor, const Mapping &mapping, Body body,
                 int64_t grain = Executor::defaultGrain) {
  withIndexType(mapping.index, [&]<typename Index>(Index) {
    auto *sources = mapping.sources ? mapping.sources->data<Index>() : nullptr;
    auto *offsets = mapping.offsets ? mapping.offsets->data<Index>() : nullptr;
    auto visit = [=](Range range) {
      auto sourceAt = [=](int64_t i) { return sources ? sources[i] : i; };
      for (int64_t result = range.begin; result < range.end; ++result) {
        if (!offsets)
          body(result, sourceAt(result));
        else
          for (int64_t i = offsets[result]; i < offsets[result + 1]; ++i)
            body(result, sourceAt(i));
      }
    };
    executor.forRanges(mapping.resultCount, visit, grain);
  });
}

/// 0, 1, 2 and so on, `count` in all.
Ref<Buffer> countUp(const Executor &executor, int64_t count, int64_t index);

/// For each source entry, its result entry or -1.
Ref<Buffer> computeTargets(const Executor &executor, const Mapping &mapping);

} // namespace skerry::runtime
