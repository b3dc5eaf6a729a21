// The operands of a product as CSR matrices, in which no axis is much longer
// than its entries need. A batch becomes blocks on the diagonal.
#include "skerry/runtime/internal/Algorithms.h"

#include <cstring>

namespace skerry::runtime {
namespace {

/// Some axes of a pattern, taken as one.
struct Lines {
  const Entries *entries;
  std::vector<int64_t> axes;
};

/// The lines of two patterns that hold an entry, numbered in order.
class Numbering {
public:
  Numbering(const Executor &executor, const Lines &first, const Lines &second)
      : split(first.entries->count) {
    int64_t count = split + (second.entries ? second.entries->count : 0);
    std::vector<int64_t> shape;
    for (int64_t axis : first.axes)
      shape.push_back(first.entries->shape[axis]);
    Entries all(SKERRY_COO, SKERRY_I64, shape, count);
    for (int64_t i = 0; i < all.rank; ++i) {
      Ref<Buffer> joined = executor.allocateIndices(count, SKERRY_I64);
      for (auto [lines, at] : {std::pair(&first, int64_t(0)), {&second, split}})
        if (lines->entries) {
          Ref<Buffer> own =
              copyAxis(executor, *lines->entries, lines->axes[i], SKERRY_I64);
          std::memcpy(joined->data<int64_t>() + at, own->data(), own->bytes());
        }
      all.setAxis(i, std::move(joined));
    }
    MappedEntries unique = assemble(executor, all, SKERRY_COO, SKERRY_I64);
    used = std::move(unique.entries);
    numbers = computeTargets(executor, unique.mapping);
  }

  const int64_t *ofFirst() const { return numbers->data<int64_t>(); }
  const int64_t *ofSecond() const { return ofFirst() + split; }

  Entries used;

private:
  int64_t split;
  Ref<Buffer> numbers;
};

} // namespace

bool isCompact(const Entries &left, const Entries &right) {
  // What a CSR pays for its rows is spent already.
  int64_t room = 1 << 14;
  for (const Entries *entries : {&left, &right})
    room += entries->count +
            (entries->format == SKERRY_CSR ? entries->shape[0] : 0);
  return left.rank == 2 &&
         std::max({left.shape[0], left.shape[1], right.shape[1]}) / 4 <= room;
}

Compacted compact(const Executor &executor, const Entries &left,
                  const Entries &right, const Entries *product) {
  int64_t last = left.rank - 1;
  auto inBatch = [&](int64_t axis) {
    return last == 1 ? std::vector{axis} : std::vector<int64_t>{0, axis};
  };
  Numbering rows(executor, {&left, inBatch(last - 1)},
                 {product, inBatch(last - 1)});
  Numbering inner(executor, {&left, inBatch(last)},
                  {&right, inBatch(last - 1)});
  Numbering columns(executor, {&right, {last}}, {product, {last}});

  auto rebuild = [&](const Entries &entries, const Numbering &down,
                     const int64_t *row, const Numbering &across,
                     const int64_t *column) {
    SkerryIndices indices{SKERRY_COO,
                          SKERRY_I64,
                          2,
                          {down.used.count, across.used.count},
                          entries.count,
                          nullptr,
                          {row, column}};
    return copyEntries(executor, indices, SKERRY_CSR, entries.index);
  };
  return {{rebuild(left, rows, rows.ofFirst(), inner, inner.ofFirst()),
           rebuild(right, inner, inner.ofSecond(), columns, columns.ofFirst()),
           product ? rebuild(*product, rows, rows.ofSecond(), columns,
                             columns.ofSecond())
                   : Entries()},
          rows.used,
          columns.used};
}

Entries uncompact(const Executor &executor, const Compacted &numbering,
                  const Entries &product) {
  std::vector<int64_t> shape(numbering.rows.shape,
                             numbering.rows.shape + numbering.rows.rank);
  shape.push_back(numbering.columns.shape[0]);
  Entries result(SKERRY_COO, SKERRY_I64, shape, product.count);
  for (int64_t axis = 0; axis < result.rank; ++axis) {
    bool isColumn = axis == result.rank - 1;
    const auto *lines = static_cast<const int64_t *>(
        isColumn ? numbering.columns.coordinates[0]
                 : numbering.rows.coordinates[axis]);
    Ref<Buffer> own = copyAxis(executor, product, isColumn, SKERRY_I64);
    executor.forRanges(product.count, [&](Range range) {
      for (int64_t &at :
           std::span(own->data<int64_t>() + range.begin, range.size()))
        at = lines[at];
    });
    result.setAxis(axis, std::move(own));
  }
  return result;
}

} // namespace skerry::runtime
