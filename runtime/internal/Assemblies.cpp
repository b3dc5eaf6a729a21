// Coordinates are a dense array, with no cache of their own. So the context
// notes a digest of the last few. One that recurs is copied, and from then on
// recognized by a comparison in full.
#include "skerry/runtime/internal/Assemblies.h"

#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Lock.h"

namespace skerry::runtime {
namespace {

/// Fewer coordinates are sorted in some microseconds.
constexpr int64_t leastCount = 4096;

struct Assembly final : Object {
  explicit Assembly(uint64_t digest) : digest(digest) {}

  const uint64_t digest;
  Entries given;
  /// Null if they were seen only once.
  Ref<SkerryMap> map;
};

uint64_t digestSample(const SkerryIndices &given) {
  constexpr int64_t samples = 64;
  uint64_t digest = given.count;
  for (int64_t axis = 0; axis < given.rank; ++axis)
    for (int64_t i = 0; i < given.count; i += given.count / samples)
      digest = digest * 0x9e3779b97f4a7c15 +
               indexAt(given.coordinates[axis], given.index, i);
  return digest;
}

/// Puts `entry` first, and gives the one whose place it takes: that with its
/// digest, or else the oldest.
Ref<Assembly> exchange(SkerryContext &context, Ref<Assembly> entry) {
  auto lock = lockObject(&context);
  auto &all = context.assemblies;
  auto *place = std::find_if(all.begin(), all.end() - 1, [&](const auto &old) {
    return old && static_cast<Assembly &>(*old).digest == entry->digest;
  });
  std::rotate(all.begin(), place, place + 1);
  return std::exchange(all.front(), std::move(entry)).cast<Assembly>();
}

} // namespace

Ref<SkerryMap> findAssembly(SkerryContext &context, const SkerryIndices &given,
                            int64_t format, int64_t index) {
  Executor executor(context);
  auto compute = [&] {
    auto [entries, mapping] = assemble(executor, given, format, index);
    return make<SkerryMap>(make<SkerryPattern>(context, std::move(entries)),
                           std::move(mapping));
  };
  // They count as freed memory that is kept, and have the pool's bound. The
  // copy and the map take up to two words each for a coordinate.
  int64_t share = context.options.poolBytes / std::ssize(context.assemblies);
  if (context.options.allocate || given.count < leastCount ||
      given.count * given.rank > share / (4 * int64_t{sizeof(int64_t)}))
    return compute();

  uint64_t digest = digestSample(given) + 2 * index + format;
  Ref<Assembly> known = exchange(context, make<Assembly>(digest));
  if (!known || known->digest != digest)
    return compute();
  if (!known->map || known->map->result->entries.format != format ||
      known->map->result->entries.index != index ||
      !haveSameEntries(executor, known->given, given)) {
    known = make<Assembly>(digest);
    known->map = compute();
    known->given = copyEntries(executor, given, given.format, given.index);
  }
  exchange(context, known);
  return known->map;
}

} // namespace skerry::runtime
