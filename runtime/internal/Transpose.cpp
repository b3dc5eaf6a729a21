// The commonest permutation needs no keys: within each bucket of columns, one
// counting sort yields the result's offsets and places its entries.
#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Partition.h"

namespace skerry::runtime {
namespace {

template <typename Index>
struct Item {
  /// The key is the column.
  Index key, row, source;
};

template <typename Index>
std::vector<int64_t> partitionByColumn(const Executor &executor,
                                       const Entries &csr, Digit digit,
                                       Item<Index> *items) {
  const Index *ends = csr.offsetBuffer()->data<Index>() + 1;
  const Index *columns = csr.axisBuffer(1)->data<Index>();
  auto produce = [ends, columns, rows = csr.shape[0]](Range range, auto put) {
    int64_t i = range.begin;
    for (int64_t row = std::upper_bound(ends, ends + rows, i) - ends;
         i < range.end; ++row)
      for (int64_t end = std::min<int64_t>(ends[row], range.end); i < end; ++i)
        put({columns[i], static_cast<Index>(row), static_cast<Index>(i)});
  };
  return partition(
      executor, csr.count, digit, items,
      [columns](int64_t i) { return columns[i]; }, produce);
}

template <typename Index>
MappedEntries transposeWith(const Executor &executor, const Entries &csr) {
  int64_t count = csr.count, width = csr.shape[1], index = csr.index;
  const int64_t shape[] = {width, csr.shape[0]};
  Entries result(SKERRY_CSR, index, shape, count);
  result.setOffsets(executor.allocateResident(width + 1, sizeof(Index)));
  result.setAxis(1, executor.allocateIndices(count, index));
  Ref<Buffer> sourceBuffer = executor.allocateIndices(count, index);
  Ref<Buffer> itemBuffer =
      executor.allocateResident(count, sizeof(Item<Index>));

  auto *items = itemBuffer->data<Item<Index>>();
  Digit digit =
      Digit::top({0, bitWidth(std::max<int64_t>(width - 1, 0))}, count);
  std::vector<int64_t> starts = partitionByColumn(executor, csr, digit, items);

  Index *offsets = result.offsetBuffer()->data<Index>();
  offsets[0] = 0;
  // Leaving out the buckets past the last column keeps the threads balanced.
  int64_t buckets = ((width - 1) >> digit.shift) + 1;
  executor.forEachWithScratch(buckets, 0, [&](int64_t bucket, void *) {
    int64_t begin = starts[bucket], end = starts[bucket + 1];
    Index *rows = result.axisBuffer(1)->data<Index>();
    Index *sources = sourceBuffer->data<Index>();
    // A column's end holds its count, then its start, and then moves up.
    Index *ends = offsets + 1, *first = ends + (bucket << digit.shift);
    Index *last = ends + std::min(width, (bucket + 1) << digit.shift);
    std::fill(first, last, 0);
    auto tally = [=](Range range) {
      for (int64_t i = range.begin; i < range.end; ++i) {
        ++ends[items[i].key];
        prefetch(rows + i, 0);
        prefetch(sources + i, 0);
      }
    };
    if (!executor.walk({begin, end}, tally))
      return;
    for (Index *column = first, at = begin; column < last; ++column)
      at += std::exchange(*column, at);
    executor.walk({begin, end}, [=](Range range) {
      for (int64_t i = range.begin; i < range.end; ++i) {
        Item<Index> item = items[i];
        Index at = ends[item.key]++;
        rows[at] = item.row;
        sources[at] = item.source;
      }
    });
  });
  return {result, {index, count, count, sourceBuffer, {}}};
}

} // namespace

MappedEntries transposeMatrix(const Executor &executor, const Entries &csr) {
  return withIndexType(csr.index, [&]<typename Index>(Index) {
    return transposeWith<Index>(executor, csr);
  });
}

} // namespace skerry::runtime
