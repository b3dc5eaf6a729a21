// A stable radix sort of entries by their keys.
#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Check.h"
#include "skerry/runtime/internal/Error.h"
#include "skerry/runtime/internal/Keys.h"
#include "skerry/runtime/internal/Partition.h"

#include <numeric>

namespace skerry::runtime {
namespace {

/// What each thread's scratch holds.
constexpr int64_t scratchItems = 4 * bucketItems;

template <typename Index>
struct [[gnu::packed]] alignas(Index) Item {
  int64_t key;
  Index source;
};

/// Sorts by `bits`, and returns which of its two arrays then holds the items.
/// Null if it is cancelled.
template <typename Index>
const Item<Index> *sortBucket(const Executor &executor, Item<Index> *items,
                              Item<Index> *spare, int64_t count, Range bits) {
  if (count < 2 || bits.size() == 0)
    return items;
  // Few items do not pay for many counters.
  int64_t widest = std::clamp<int64_t>(bitWidth(count), 4, maxDigitBits);
  int64_t passes = (bits.size() + widest - 1) / widest;
  for (int64_t pass = 0; pass < passes; ++pass) {
    Digit digit(cut(bits, pass, passes));
    Index starts[1 << maxDigitBits];
    std::fill_n(starts, digit.values, 0);
    auto tally = [=, &starts](Range range) {
      for (int64_t i = range.begin; i < range.end; ++i)
        ++starts[digit(items[i].key)];
    };
    auto place = [=, &starts](Range range) {
      for (int64_t i = range.begin; i < range.end; ++i)
        spare[starts[digit(items[i].key)]++] = items[i];
    };
    if (!executor.walk({0, count}, tally))
      return nullptr;
    if (starts[digit(items[0].key)] == count)
      continue;
    std::exclusive_scan(starts, starts + digit.values, starts, Index{0});
    if (!executor.walk({0, count}, place))
      return nullptr;
    std::swap(items, spare);
  }
  return items;
}

/// Sorts each `itemAt(i)` by `bits` of its key. Once it has read every item, it
/// calls `emit(sorted, range)` for runs of items and their places in the
/// result.
template <typename Index, typename ItemAt, typename Emit>
void sortItems(const Executor &executor, int64_t count, ItemAt itemAt,
               Range bits, Emit emit) {
  using Item = Item<Index>;
  Digit top = Digit::top(bits, count);
  Range lowBits{bits.begin, top.shift};
  Ref<Buffer> buffer = executor.allocateResident(count, sizeof(Item));
  Item *items = buffer->data<Item>();
  std::vector<int64_t> starts = partition(
      executor, count, top, items, [=](int64_t i) { return itemAt(i).key; },
      [=](Range range, auto put) {
        for (int64_t i = range.begin; i < range.end; ++i)
          put(itemAt(i));
      });

  // A bucket too large for scratch gets its own part of one shared array.
  std::vector<int64_t> spillStarts(top.values + 1);
  for (int64_t bucket = 0; bucket < top.values; ++bucket) {
    int64_t size = starts[bucket + 1] - starts[bucket];
    spillStarts[bucket + 1] =
        spillStarts[bucket] + (size > scratchItems ? size : 0);
  }
  Ref<Buffer> spill =
      executor.allocateResident(spillStarts.back(), sizeof(Item));

  executor.forEachWithScratch(
      top.values, std::min(count, scratchItems) * sizeof(Item),
      [&](int64_t bucket, void *scratch) {
        Range range{starts[bucket], starts[bucket + 1]};
        Item *spare = range.size() > scratchItems
                          ? spill->data<Item>() + spillStarts[bucket]
                          : static_cast<Item *>(scratch);
        if (const Item *sorted = sortBucket(executor, items + range.begin,
                                            spare, range.size(), lowBits))
          executor.walk(range, [&](Range piece) {
            emit(sorted + (piece.begin - range.begin), piece);
          });
      });
}

/// Permutes the axes to `shape`, and sorts stably by the first `sortedAxes`.
template <typename Index>
MappedEntries sortEntries(const Executor &executor,
                          const SkerryIndices &indices, Extents perm,
                          Extents shape, int64_t sortedAxes, int64_t format,
                          int64_t index) {
  int64_t count = indices.count;
  BlockWriter writer(executor, index, shape, count);
  Ref<Buffer> sources = executor.allocateIndices(count, index);
  Index *order = sources->data<Index>();
  KeyLayout layout(shape);
  Entries keys = layout.pack(executor, indices, perm);
  auto wordsAt = [&](int64_t word) -> const int64_t * {
    return keys.axisBuffer(word)->data<int64_t>();
  };

  auto emitOrder = [&](const Item<Index> *items, Range range) {
    for (int64_t i = 0; i < range.size(); ++i)
      order[range.begin + i] = items[i].source;
  };
  auto emitEntries = [&](const Item<Index> *items, Range range) {
    Block block;
    for (int64_t at = range.begin; at < range.end; at += Block::capacity) {
      int64_t size = block.size = std::min(Block::capacity, range.end - at);
      vectorized([size, from = items + (at - range.begin), first = block[0],
                  to = order + at] {
        for (int64_t i = 0; i < size; ++i) {
          first[i] = from[i].key;
          to[i] = from[i].source;
        }
      });
      for (int64_t word = 1; word < layout.words(); ++word)
        for (int64_t i = 0; i < size; ++i)
          block[word][i] = wordsAt(word)[order[at + i]];
      layout.unpack(block);
      writer.write(block, at);
    }
  };

  // The least significant word goes first.
  const Index *earlier = nullptr;
  for (int64_t word = layout.words() - 1; word >= 0; --word) {
    Range bits = layout.bitsOf(word, sortedAxes);
    if (word > 0 && bits.size() == 0)
      continue;
    auto itemAt = [earlier, words = wordsAt(word)](int64_t i) {
      Index source = earlier ? earlier[i] : static_cast<Index>(i);
      return Item<Index>{words[source], source};
    };
    sortItems<Index>(executor, count, itemAt, bits,
                     [&](const Item<Index> *items, Range range) {
                       word > 0 ? emitOrder(items, range)
                                : emitEntries(items, range);
                     });
    earlier = order;
  }
  return {writer.finish(format), {index, count, count, sources, {}}};
}

} // namespace

MappedEntries assemble(const Executor &executor, const SkerryIndices &indices,
                       int64_t format, int64_t index) {
  checkHeader(indices);
  Extents shape = checkLayout(format, index, indices.rank, indices.shape);
  checkCountFits(indices.count, index);
  if (checkIndices(executor, indices))
    return {copyEntries(executor, indices, format, index),
            Mapping::identity(index, indices.count)};

  MappedEntries sorted = withIndexType(index, [&]<typename Index>(Index) {
    return sortEntries<Index>(executor, indices, identityPerm(indices.rank),
                              shape, indices.rank, SKERRY_COO, index);
  });
  MappedEntries unique = prefix(executor, sorted.entries, indices.rank);
  unique.entries = convertEntries(executor, unique.entries, format, index);
  unique.mapping.sources = sorted.mapping.sources;
  return unique;
}

MappedEntries permute(const Executor &executor, const Entries &entries,
                      int64_t format, Extents perm) {
  int64_t rank = entries.rank, index = entries.index;
  if (!std::ranges::is_permutation(perm, identityPerm(rank)))
    refuse(perm, " is not a permutation of ", rank, " axes");
  int64_t extents[SKERRY_MAX_RANK];
  for (int64_t axis = 0; axis < rank; ++axis)
    extents[axis] = entries.shape[perm[axis]];
  Extents shape = checkLayout(format, index, rank, extents);

  // A stable sort need not look at last axes that are already in rising order.
  int64_t sortedAxes = rank - 1;
  while (sortedAxes > 0 && perm[sortedAxes - 1] < perm[sortedAxes])
    --sortedAxes;
  if (sortedAxes == 0)
    return {convertEntries(executor, entries, format, index),
            Mapping::identity(index, entries.count)};
  if (rank == 2 && entries.format == SKERRY_CSR && format == SKERRY_CSR &&
      entries.shape[0] <= INT32_MAX)
    return transposeMatrix(executor, entries);
  return withIndexType(index, [&]<typename Index>(Index) {
    return sortEntries<Index>(executor, entries, perm, shape, sortedAxes,
                              format, index);
  });
}

} // namespace skerry::runtime
