// Entries are made and destroyed outside the lock, and only spliced under it.
#include "skerry/runtime/internal/Cache.h"

#include "skerry/runtime/internal/Lock.h"

namespace skerry::runtime {

/// A cache holds at most `maxEntries`. Their size is at most `sizeFactor` times
/// that of the largest, or of the root, or else `alwaysKept`; and at most a
/// quarter of the allowed memory. The newest entry always stays.
constexpr size_t maxEntries = 512;
constexpr int64_t sizeFactor = 16;
constexpr int64_t alwaysKept = 32 << 20;

bool Cache::isOverBound() const {
  if (entries.size() > maxEntries)
    return true;
  int64_t total = 0, largest = rootBytes;
  for (const Entry &entry : entries) {
    total += entry.bytes;
    largest = std::max(largest, entry.bytes);
  }
  int64_t bound = std::min(std::max(alwaysKept, sizeFactor * largest),
                           context->allowedBytes / 4);
  return total > bound && entries.size() > 1;
}

void Cache::moveOut(Entry &entry, std::list<Entry> &removed) {
  Entry **link = &entry.owner->firstEntry;
  while (*link != &entry)
    link = &(*link)->sibling;
  *link = entry.sibling;
  removed.splice(removed.end(), entries, entry.place);
}

static std::atomic<int64_t> nextId = 0;

CacheOwner::CacheOwner(Ref<Cache> cache)
    : cache(std::move(cache)),
      id(nextId.fetch_add(1, std::memory_order_relaxed)) {}

Cache::Entry *CacheOwner::touch(const CacheKey &key) {
  Cache::Entry *entry = firstEntry;
  while (entry && entry->key != key)
    entry = entry->sibling;
  if (entry)
    cache->entries.splice(cache->entries.begin(), cache->entries, entry->place);
  return entry;
}

bool CacheOwner::find(const CacheKey &key, Derived &value) {
  auto lock = lockObject(cache.get());
  Cache::Entry *entry = touch(key);
  if (entry)
    value = entry->value;
  return entry != nullptr;
}

Derived CacheOwner::insert(const CacheKey &key, Derived value) {
  std::list<Cache::Entry> outside;
  int64_t bytes = value.object ? value.object->bytes() : 0;
  outside.push_back({key, std::move(value), bytes, this});

  auto lock = lockObject(cache.get());
  if (Cache::Entry *earlier = touch(key))
    return earlier->value;
  Cache::Entry &entry = outside.front();
  entry.place = outside.begin();
  entry.sibling = std::exchange(firstEntry, &entry);
  cache->entries.splice(cache->entries.begin(), outside);
  while (cache->isOverBound())
    cache->moveOut(cache->entries.back(), outside);
  return entry.value;
}

Derived CacheOwner::take(const CacheKey &key) {
  std::list<Cache::Entry> removed;
  auto lock = lockObject(cache.get());
  Cache::Entry *entry = touch(key);
  if (!entry)
    return {};
  cache->moveOut(*entry, removed);
  return entry->value;
}

void CacheOwner::clearCache() {
  std::list<Cache::Entry> removed;
  auto lock = lockObject(cache.get());
  while (firstEntry)
    cache->moveOut(*firstEntry, removed);
}

} // namespace skerry::runtime
