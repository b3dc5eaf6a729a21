// A stable radix sort of entries, or of rows, by their keys.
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

/// The keys of a row, less the least of them, so that few bits may tell them
/// apart.
template <typename Key>
struct RowOfKeys {
  RowOfKeys(const Key *keys, int64_t length) : keys(keys) {
    Key most = least = keys[0];
    vectorized([&] {
      for (int64_t i = 1; i < length; ++i) {
        least = std::min(least, keys[i]);
        most = std::max(most, keys[i]);
      }
    });
    bits = {0, bitWidth(distance(most))};
  }
  int64_t distance(Key key) const {
    return static_cast<int64_t>(uint64_t(int64_t(key)) -
                                uint64_t(int64_t(least)));
  }
  Item<int64_t> operator()(int64_t i) const { return {distance(keys[i]), i}; }

  const Key *keys;
  Key least;
  Range bits = {};
};

/// With no branches: a key's place is the number of those that precede it.
template <typename Key>
void orderByCounting(const Key *keys, int64_t length, int64_t *order) {
  vectorized([=] {
    for (int64_t i = 0; i < length; ++i) {
      Key place = 0;
      for (Key j = 0; j < Key(length); ++j)
        place += (keys[j] < keys[i]) | ((keys[j] == keys[i]) & (j < Key(i)));
      order[place] = i;
    }
  });
}

template <typename Key>
void orderRowsOf(const Executor &executor, const Key *keys, int64_t rows,
                 int64_t length, int64_t *order) {
  constexpr int64_t longestCounted = 128;
  auto put = [&](int64_t row, const Item<int64_t> *sorted, Range range) {
    for (int64_t i = 0; i < range.size(); ++i)
      order[row * length + range.begin + i] = sorted[i].source;
  };
  if (length > scratchItems) {
    for (int64_t row = 0; row < rows; ++row) {
      RowOfKeys items(keys + row * length, length);
      sortItems<int64_t>(executor, length, items, items.bits,
                         [&](const Item<int64_t> *sorted, Range range) {
                           put(row, sorted, range);
                         });
    }
    return;
  }
  Chunks chunks =
      executor.split({0, rows}, Executor::defaultGrain / 8 / length + 1);
  auto sortSome = [&](int64_t chunk, void *scratch) {
    auto *items = static_cast<Item<int64_t> *>(scratch);
    for (int64_t row = chunks[chunk].begin; row < chunks[chunk].end; ++row) {
      if (length <= longestCounted) {
        orderByCounting(keys + row * length, length, order + row * length);
        continue;
      }
      RowOfKeys itemAt(keys + row * length, length);
      for (int64_t i = 0; i < length; ++i)
        items[i] = itemAt(i);
      put(row, sortBucket(executor, items, items + length, length, itemAt.bits),
          {0, length});
    }
  };
  executor.forEachWithScratch(chunks.count, 2 * length * sizeof(Item<int64_t>),
                              sortSome);
}

} // namespace

Ref<Buffer> orderRows(const Executor &executor, const void *keys, int64_t index,
                      int64_t rows, int64_t length) {
  Ref<Buffer> order = executor.allocateResident(rows * length, sizeof(int64_t));
  if (rows > 0 && length > 0)
    withIndexType(index, [&]<typename Key>(Key) {
      orderRowsOf(executor, static_cast<const Key *>(keys), rows, length,
                  order->data<int64_t>());
    });
  return order;
}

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
  if (rank == 2 && entries.format == SKERRY_CSR &&
      entries.shape[0] <= INT32_MAX &&
      (format == SKERRY_CSR || entries.shape[1] <= entries.count)) {
    MappedEntries turned = transposeMatrix(executor, entries);
    turned.entries = convertEntries(executor, turned.entries, format, index);
    return turned;
  }
  return withIndexType(index, [&]<typename Index>(Index) {
    return sortEntries<Index>(executor, entries, perm, shape, sortedAxes,
                              format, index);
  });
}

} // namespace skerry::runtime
