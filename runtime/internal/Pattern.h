// Patterns and maps: immutable, shared, and with a cache.
#pragma once

#include "skerry/runtime/internal/Cache.h"
#include "skerry/runtime/internal/Mapping.h"

namespace skerry::runtime {

/// The entries that a host gave, if they were not sorted and unique.
struct GivenOrder final : Object {
  GivenOrder(Entries entries, Mapping mapping)
      : entries(std::move(entries)), mapping(std::move(mapping)) {}

  /// A copy of them, to recognize them by.
  const Entries entries;
  /// From them to the pattern's.
  const Mapping mapping;
};

} // namespace skerry::runtime

struct SkerryPattern final : skerry::runtime::CacheOwner {
  template <typename T>
  using Ref = skerry::runtime::Ref<T>;
  using Entries = skerry::runtime::Entries;
  using GivenOrder = skerry::runtime::GivenOrder;

  /// One that is derived from another, and shares its cache.
  SkerryPattern(Ref<skerry::runtime::Cache> cache, Entries entries)
      : CacheOwner(std::move(cache)), entries(std::move(entries)) {}
  /// One that starts a cache of its own.
  SkerryPattern(SkerryContext &context, Entries entries,
                Ref<GivenOrder> given = {})
      : CacheOwner(skerry::runtime::make<skerry::runtime::Cache>(
            context, entries.bytes())),
        entries(std::move(entries)), given(std::move(given)) {}

  int64_t bytes() const override { return entries.bytes(); }

  const Entries entries;
  /// Null if the entries were given in order.
  const Ref<GivenOrder> given;
};

struct SkerryMap final : skerry::runtime::CacheOwner {
  SkerryMap(skerry::runtime::Ref<SkerryPattern> result,
            skerry::runtime::Mapping mapping)
      : CacheOwner(result->cache), result(std::move(result)),
        mapping(std::move(mapping)) {}

  int64_t bytes() const override { return result->bytes() + mapping.bytes(); }

  const skerry::runtime::Ref<SkerryPattern> result;
  const skerry::runtime::Mapping mapping;
};
