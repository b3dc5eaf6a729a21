// Operations that walk two sorted lists of entries side by side.
#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Error.h"
#include "skerry/runtime/internal/Keys.h"

namespace skerry::runtime {
namespace {

/// The keys of two lists. `OneWord` lets the usual case compile to less.
template <bool OneWord>
class KeyPair {
public:
  KeyPair(const Executor &executor, const KeyLayout &layout,
          const Entries &left, const Entries &right)
      : left(layout.pack(executor, left, identityPerm(left.rank))),
        right(layout.pack(executor, right, identityPerm(right.rank))) {}

  int64_t words() const { return OneWord ? 1 : left.rank; }
  int64_t leftWord(int64_t word, int64_t i) const {
    return static_cast<const int64_t *>(left.coordinates[word])[i];
  }
  int64_t rightWord(int64_t word, int64_t j) const {
    return static_cast<const int64_t *>(right.coordinates[word])[j];
  }

  /// Calls `visit(i, j, order)` for each key in `range` of the left list and
  /// each that the right list has among them. `order` is negative if only the
  /// left has the key, at i; positive if only the right, at j; 0 if both.
  template <typename Visit>
  void walk(Range range, Visit visit) const {
    int64_t i = range.begin, j = i == 0 ? 0 : countRightBefore(i);
    int64_t rightEnd = countRightBefore(range.end);
    while (i < range.end && j < rightEnd) {
      int64_t order = compare(i, j);
      visit(i, j, order);
      i += order <= 0;
      j += order >= 0;
    }
    for (; i < range.end; ++i)
      visit(i, j, -1);
    for (; j < rightEnd; ++j)
      visit(i, j, 1);
  }

private:
  /// Words have 63 bits, so their difference cannot overflow.
  int64_t compare(int64_t i, int64_t j) const {
    int64_t order = 0;
    for (int64_t word = 0; word < words() && order == 0; ++word)
      order = leftWord(word, i) - rightWord(word, j);
    return order;
  }

  int64_t countRightBefore(int64_t i) const {
    if (i == left.count)
      return right.count;
    return partitionPoint({0, right.count},
                          [&](int64_t j) { return compare(i, j) > 0; });
  }

  Entries left, right;
};

template <typename Body>
auto withKeys(const Executor &executor, const KeyLayout &layout,
              const Entries &left, const Entries &right, Body body) {
  if (layout.words() == 1)
    return body(KeyPair<true>(executor, layout, left, right));
  return body(KeyPair<false>(executor, layout, left, right));
}

void checkSameShape(const Entries &left, const Entries &right) {
  if (!std::ranges::equal(shapeOf(left), shapeOf(right)))
    refuse("the sparse shapes ", shapeOf(left), " and ", shapeOf(right),
           " differ");
}

} // namespace

std::optional<Entries> merge(const Executor &executor, const Entries &left,
                             const Entries &right, bool intersect) {
  checkSameShape(left, right);
  if (haveSameEntries(executor, left, right))
    return std::nullopt;

  // Chunks are cut from the longer list, which balances them better.
  const Entries &longer = left.count < right.count ? right : left;
  const Entries &shorter = left.count < right.count ? left : right;
  Chunks chunks = executor.split({0, longer.count});
  KeyLayout layout(shapeOf(left));
  auto isKept = [=](int64_t order) { return !intersect | (order == 0); };

  auto mergeKeys = [&](const auto &keys) -> std::optional<Entries> {
    std::vector<int64_t> starts =
        executor.findStarts(chunks, [&](int64_t, Range range) {
          int64_t count = 0;
          keys.walk(range, [&](int64_t, int64_t, int64_t order) {
            count += isKept(order);
          });
          return count;
        });
    // A subset or superset of as many entries is the same set.
    if (starts.back() == left.count)
      return std::nullopt;
    if (starts.back() == right.count)
      return convertEntries(executor, right, left.format, left.index);

    BlockWriter writer(executor, left.index, shapeOf(left), starts.back());
    executor.forEach(chunks, [&](int64_t chunk, Range range) {
      Block block;
      int64_t size = 0, at = starts[chunk];
      auto flush = [&](int64_t count) {
        block.size = count;
        layout.unpack(block);
        writer.write(block, at);
        at += count;
      };
      keys.walk(range, [&](int64_t i, int64_t j, int64_t order) {
        for (int64_t word = 0; word < keys.words(); ++word)
          block[word][size] =
              order <= 0 ? keys.leftWord(word, i) : keys.rightWord(word, j);
        size += isKept(order);
        if (size == Block::capacity)
          flush(std::exchange(size, 0));
      });
      flush(size);
    });
    return writer.finish(left.format);
  };
  return withKeys(executor, layout, longer, shorter, mergeKeys);
}

Ref<Buffer> align(const Executor &executor, const Entries &from,
                  const Entries &to) {
  checkSameShape(from, to);
  if (haveSameEntries(executor, from, to))
    return {};
  Ref<Buffer> result = executor.allocateIndices(to.count, from.index);
  withKeys(executor, KeyLayout(shapeOf(to)), to, from, [&](const auto &keys) {
    withIndexType(from.index, [&]<typename Index>(Index) {
      Index *positions = result->data<Index>();
      executor.forRanges(to.count, [&](Range range) {
        // The last visit of i is the one that counts, so none needs a branch.
        keys.walk(range, [=](int64_t i, int64_t j, int64_t order) {
          if (i < range.end)
            positions[i] = order == 0 ? j : -1;
        });
      });
    });
  });
  return result;
}

} // namespace skerry::runtime
