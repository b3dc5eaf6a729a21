// Looks for regularity in indices, for generated code to choose a loop by.
#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Cpu.h"

namespace skerry::runtime {
namespace {

template <typename Index>
struct Matrix {
  int64_t length(int64_t row) const { return offsets[row + 1] - offsets[row]; }

  bool continuesBand(int64_t row, int64_t longest) const {
    const Index *own = columns + offsets[row], *next = own + length(row);
    return row + 1 < rows && length(row) <= longest &&
           length(row) == length(row + 1) &&
           std::equal(own, next, next,
                      [](Index x, Index y) { return y - x == 1; });
  }

  /// Calls `body(entry)` for the first entry of each run.
  template <typename Body>
  void forRuns(int64_t row, int64_t longest, Body body) const {
    for (int64_t i = offsets[row], first = i; i < offsets[row + 1]; ++i)
      if (i == first || i - first == longest ||
          columns[i] - columns[i - 1] != 1)
        body(first = i);
  }

  Ref<Buffer> findBands(const Executor &executor, int64_t band,
                        int64_t longest) const {
    Ref<Buffer> buffer = executor.allocate(rows, sizeof(Index));
    Index *starts = buffer->data<Index>();
    int64_t count = executor.reduce(rows, 0, std::plus(), [&](Range range) {
      int64_t found = 0, following = 0;
      for (int64_t row = std::min(range.end + band, rows);
           row-- > range.begin;) {
        following = continuesBand(row, longest) ? following + 1 : 0;
        if (row < range.end)
          found += starts[row] = following + 1 >= band;
      }
      return found;
    });
    return count > rows / 4 ? buffer : Ref<Buffer>();
  }

  Ref<Buffer> findRuns(const Executor &executor, int64_t longest) const {
    // Shorter runs take no less time than their entries one by one.
    constexpr int64_t leastMean = 4;
    int64_t count = offsets[rows];
    int64_t breaks =
        executor.reduce(count - 1, 0, std::plus(), [&](Range range) {
          return vectorized([range, columns = columns] {
            int64_t found = 0;
            for (int64_t i = range.begin; i < range.end; ++i)
              found += columns[i + 1] - columns[i] != 1;
            return found;
          });
        });
    if (std::max(breaks, rows) > count / leastMean ||
        count >= std::numeric_limits<Index>::max() / 2)
      return {};

    Chunks chunks =
        executor.split({0, rows}, Executor::defaultGrain * rows / count + 1);
    std::vector<int64_t> starts =
        executor.findStarts(chunks, [&](int64_t, Range range) {
          int64_t found = 0;
          for (int64_t row = range.begin; row < range.end; ++row)
            forRuns(row, longest, [&](int64_t) { ++found; });
          return found;
        });
    int64_t last = rows + 1 + starts.back();
    Ref<Buffer> buffer = executor.allocate(last + 1, sizeof(Index));
    Index *array = buffer->data<Index>();
    executor.forEach(chunks, [&](int64_t chunk, Range range) {
      int64_t place = rows + 1 + starts[chunk];
      for (int64_t row = range.begin; row < range.end; ++row) {
        array[row] = place;
        forRuns(row, longest, [&](int64_t entry) { array[place++] = entry; });
      }
    });
    array[rows] = last;
    array[last] = count;
    return buffer;
  }

  int64_t rows;
  const Index *offsets, *columns;
};

} // namespace

Survey survey(const Executor &executor, const Entries &entries,
              const void *offsets, int64_t gap, int64_t band, int64_t longest,
              int64_t run) {
  int64_t rows = entries.shape[0];
  if (gap > 0 && entries.count < rows / gap)
    return {SKERRY_GAPS, storesAxis(entries, 0)
                             ? entries.axisBuffer(0)
                             : copyAxis(executor, entries, 0, entries.index)};
  if (entries.rank != 2 || entries.count == 0)
    return {};
  return withIndexType(entries.index, [&]<typename Index>(Index) -> Survey {
    Matrix<Index> matrix{rows, static_cast<const Index *>(offsets),
                         entries.axisBuffer(1)->data<Index>()};
    if (band > 0)
      if (Ref<Buffer> bands = matrix.findBands(executor, band, longest))
        return {SKERRY_BANDS, bands};
    if (run > 0)
      if (Ref<Buffer> runs = matrix.findRuns(executor, run))
        return {SKERRY_RUNS, runs};
    return {};
  });
}

} // namespace skerry::runtime

int64_t skerryMeasureScatter(const void *indices, int64_t indexBytes,
                             int64_t count) {
  using namespace skerry::runtime;
  // Each sample goes through a small cache of groups of neighbours. Its first
  // half only fills that.
  constexpr int64_t samples = 4, slots = 256, groupBits = 3;
  int64_t index = indexBytes == 4 ? SKERRY_I32 : SKERRY_I64;
  if (count < 2 * slots * samples)
    return 0;
  int64_t misses = 0;
  for (int64_t sample = 0; sample < samples; ++sample) {
    int64_t groups[slots] = {};
    int64_t middle = cut({0, count}, 2 * sample + 1, 2 * samples).begin;
    for (int64_t i = middle - slots; i < middle + slots; ++i) {
      int64_t group = indexAt(indices, index, i) >> groupBits;
      // Bands of a grid may be a power of two apart.
      uint64_t slot = (uint64_t(group) * 0x9e3779b97f4a7c15 >> 32) % slots;
      misses += std::exchange(groups[slot], group) != group && i >= middle;
    }
  }
  return 100 * misses / (samples * slots);
}
