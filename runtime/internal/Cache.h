// What is derived from patterns and maps, kept within a bound.
#pragma once

#include "skerry/runtime/internal/Context.h"
#include "skerry/runtime/internal/Types.h"

#include <algorithm>
#include <list>

namespace skerry::runtime {

/// A batch axis, and three of space.
constexpr int64_t maxStencilRank = 4;

/// An operation and its parameters.
class CacheKey {
public:
  enum Kind {
    Coordinates,
    Offsets,
    Reshape,
    Expand,
    Merge,
    Align,
    Multiply,
    Compact,
    Reach,
    Pairs,
    Groups,
    Permute,
    Window,
    Prefix,
    Survey,
    Sources,
    Targets,
    Foreign
  };

  template <typename... Parameters>
  CacheKey(Kind kind, Parameters... parameters) {
    add(kind);
    (add(parameters), ...);
  }
  bool operator==(const CacheKey &other) const {
    return size == other.size && words[0] == other.words[0] &&
           std::equal(words, words + size, other.words);
  }

private:
  void add(int64_t word) { words[size++] = word; }
  void add(Extents list) {
    for (int64_t word : list)
      add(word);
  }

  int size = 0;
  int64_t words[1 + std::max<int64_t>(2 * SKERRY_MAX_RANK, 5 * maxStencilRank)];
};

/// A cached value. It must hold no reference to what it is cached on.
struct Derived {
  Ref<Object> object;
  /// A fact about the object, such as its longest segment.
  int64_t number = 0;
};

class CacheOwner;

/// One cache serves a pattern and all that descends from it, so that a single
/// bound also covers the transpose of its transpose, and so on without end.
class Cache final : public Object {
public:
  /// `rootBytes` is the size of the pattern that starts the family.
  Cache(SkerryContext &context, int64_t rootBytes)
      : context(&context), rootBytes(rootBytes) {}

  /// Where the memory of cached values comes from.
  const Ref<SkerryContext> context;

private:
  friend CacheOwner;
  struct Entry {
    CacheKey key;
    Derived value;
    int64_t bytes;
    CacheOwner *owner;
    /// The owner's next entry, and this one's place in `entries`.
    Entry *sibling = nullptr;
    std::list<Entry>::iterator place = {};
  };

  bool isOverBound() const;
  void moveOut(Entry &entry, std::list<Entry> &removed);

  const int64_t rootBytes;
  /// The most recently used comes first.
  std::list<Entry> entries;
};

/// Something that values are cached on. They go when it does.
class CacheOwner : public Object {
public:
  explicit CacheOwner(Ref<Cache> cache);
  ~CacheOwner() override { clearCache(); }

  /// The value under `key`, from `compute()` if there is none. No lock is held
  /// meanwhile: racing threads each compute it, and all get the first result.
  template <typename Compute>
  Derived cached(const CacheKey &key, Compute compute) {
    Derived value;
    return find(key, value) ? value : insert(key, compute());
  }
  /// Removes the value under `key`, and gives it.
  Derived take(const CacheKey &key);
  void clearCache();

  const Ref<Cache> cache;
  /// Names it in the keys of others. Unlike an address, it is never reused;
  /// a later owner has a greater one.
  const int64_t id;

private:
  friend Cache;
  bool find(const CacheKey &key, Derived &value);
  Derived insert(const CacheKey &key, Derived value);
  Cache::Entry *touch(const CacheKey &key);

  Cache::Entry *firstEntry = nullptr;
};

} // namespace skerry::runtime
