// Operations that keep some entries, in order: each chunk counts, then copies.
#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Blocks.h"
#include "skerry/runtime/internal/Error.h"

#include <array>
#include <numeric>

namespace skerry::runtime {
namespace {

/// 1 for each entry of a block that is kept, otherwise 0.
using Flags = std::array<int64_t, Block::capacity>;

/// The first axes of those entries that `mark(block, flags)` keeps. It may also
/// change their coordinates.
template <typename Mark>
class Selection {
public:
  Selection(const Executor &executor, const Entries &entries, Range range,
            Extents shape, Mark mark)
      : executor(executor), entries(entries), shape(shape), mark(mark),
        chunks(executor.split(range)),
        starts(executor.findStarts(
            chunks, [&](int64_t, Range part) { return countIn(part); })) {}

  int64_t count() const { return starts.back(); }

  /// The kept entries, as COO. `positions` gets where each one was.
  Entries copy(const Buffer &positions) const {
    BlockWriter writer(executor, entries.index, shape, count());
    executor.forEach(chunks, [&](int64_t chunk, Range range) {
      int64_t at = starts[chunk];
      Block kept;
      for (BlockReader block(entries, range, shape.size()); block.next();) {
        Flags flags;
        mark(block, flags);
        int64_t places[Block::capacity], size = 0, first = block.begin;
        for (int64_t i = 0, all = block.size; i < all; ++i) {
          places[size] = first + i;
          size += flags[i];
        }
        for (size_t axis = 0; axis < shape.size(); ++axis)
          for (int64_t i = 0; i < size; ++i)
            kept[axis][i] = block[axis][places[i] - first];
        kept.size = size;
        writer.write(kept, at);
        storeIndices(places, size, positions, entries.index, at);
        at += size;
      }
    });
    return writer.finish(SKERRY_COO);
  }

private:
  int64_t countIn(Range range) const {
    int64_t total = 0;
    for (BlockReader block(entries, range, shape.size()); block.next();) {
      Flags flags;
      mark(block, flags);
      total = std::accumulate(flags.data(), flags.data() + block.size, total);
    }
    return total;
  }

  const Executor &executor;
  const Entries &entries;
  Extents shape;
  Mark mark;
  Chunks chunks;
  std::vector<int64_t> starts;
};

MappedEntries windowOfCoo(const Executor &executor, const Entries &coo,
                          Extents starts, Extents shape) {
  Range rows = withIndexType(coo.index, [&]<typename Index>(Index) {
    const Index *first = coo.axisBuffer(0)->data<Index>();
    auto find = [&](int64_t row) {
      return std::lower_bound(first, first + coo.count, row) - first;
    };
    return Range{find(starts[0]), find(starts[0] + shape[0])};
  });
  auto mark = [&](Block &block, Flags &flags) {
    flags.fill(1);
    for (int64_t axis = 0; axis < coo.rank; ++axis)
      vectorized([&flags, along = block[axis], size = block.size,
                  start = starts[axis], extent = shape[axis]] {
        for (int64_t i = 0; i < size; ++i) {
          int64_t moved = along[i] -= start;
          flags[i] &= moved >= 0 && moved < extent;
        }
      });
  };
  Selection selection(executor, coo, rows, shape, mark);
  Ref<Buffer> sources = executor.allocateIndices(selection.count(), coo.index);
  return {selection.copy(*sources),
          {coo.index, coo.count, selection.count(), sources, {}}};
}

/// The entries of `row` whose columns lie in `wanted`. Both ends are searched
/// in one loop with no other branch, since most rows are short.
template <typename Index>
Range findColumns(const Index *columns, Range row, Range wanted) {
  int64_t low = row.begin, high = row.begin;
  for (int64_t left = row.size(); left > 0; left /= 2) {
    int64_t half = left / 2, step = left - half;
    low += step & -int64_t{columns[low + half] < wanted.begin};
    high += step & -int64_t{columns[high + half] < wanted.end};
  }
  return {low, high};
}

template <typename Index>
MappedEntries windowOfCsr(const Executor &executor, const Entries &csr,
                          Extents starts, Extents shape) {
  int64_t last = csr.rank - 1, rows = *countCells(shape.first(last));
  const Index *oldOffsets = csr.offsetBuffer()->data<Index>();
  const Index *oldColumns = csr.axisBuffer(last)->data<Index>();
  Range wanted{starts[last], starts[last] + shape[last]};
  auto oldRow = [&](int64_t row) {
    if (csr.rank == 2)
      return starts[0] + row;
    return (starts[0] + row / shape[1]) * csr.shape[1] + starts[1] +
           row % shape[1];
  };

  // The offsets hold each row's length at first.
  Ref<Buffer> offsetBuffer = executor.allocateIndices(rows + 1, csr.index);
  Ref<Buffer> firstBuffer = executor.allocateIndices(rows, csr.index);
  Index *offsets = offsetBuffer->data<Index>();
  Index *firsts = firstBuffer->data<Index>();
  int64_t rowLength = csr.count / std::max<int64_t>(countRows(csr), 1);
  Chunks chunks =
      executor.split({0, rows}, Executor::defaultGrain / (rowLength + 8) + 1);
  std::vector<int64_t> chunkStarts =
      executor.findStarts(chunks, [&](int64_t, Range range) {
        int64_t total = 0;
        for (int64_t row = range.begin; row < range.end; ++row) {
          const Index *bounds = oldOffsets + oldRow(row);
          Range kept = findColumns(oldColumns, {bounds[0], bounds[1]}, wanted);
          firsts[row] = kept.begin;
          total += offsets[row + 1] = kept.size();
        }
        return total;
      });

  int64_t count = chunkStarts.back();
  Entries result(SKERRY_CSR, csr.index, shape, count);
  result.setOffsets(offsetBuffer);
  result.setAxis(last, executor.allocateIndices(count, csr.index));
  Ref<Buffer> sourceBuffer = executor.allocateIndices(count, csr.index);
  offsets[0] = 0;
  executor.forEach(chunks, [&](int64_t chunk, Range range) {
    vectorized([=, start = chunkStarts[chunk], end = chunkStarts[chunk + 1],
                oldCount = csr.count, sources = sourceBuffer->data<Index>(),
                columns = result.axisBuffer(last)->data<Index>()] {
      constexpr int64_t lanes = 16;
      for (int64_t row = range.begin, at = start; row < range.end; ++row) {
        int64_t first = firsts[row], size = offsets[row + 1], i = 0;
        auto copy = [&](int64_t length) {
          const Index *__restrict from = oldColumns + first + i;
          Index *__restrict toColumns = columns + at + i;
          Index *__restrict toSources = sources + at + i;
          for (int64_t lane = 0; lane < length; ++lane) {
            toColumns[lane] = static_cast<Index>(from[lane] - wanted.begin);
            toSources[lane] = static_cast<Index>(first + i + lane);
          }
        };
        // Whole vectors may run into the next rows, which overwrite them.
        if (at + size + lanes <= end && first + size + lanes <= oldCount)
          for (; i < size; i += lanes)
            copy(lanes);
        else
          copy(size);
        offsets[row + 1] = at += size;
      }
    });
  });
  return {result, {csr.index, csr.count, count, sourceBuffer, {}}};
}

/// With no axes, all entries fall into the one cell of the shape [1].
MappedEntries prefixOfNoAxes(const Executor &executor, const Entries &entries) {
  int64_t one = 1, count = entries.count > 0, index = entries.index;
  Entries result(SKERRY_COO, index, {&one, 1}, count);
  result.setAxis(0, countUp(executor, count, index));
  Ref<Buffer> offsets = countUp(executor, count + 1, index);
  storeIndices(&entries.count, 1, *offsets, index, count);
  return {result, {index, entries.count, count, {}, offsets}};
}

} // namespace

MappedEntries window(const Executor &executor, const Entries &entries,
                     Extents starts, Extents shape) {
  for (int64_t axis = 0; axis < entries.rank; ++axis)
    if (starts[axis] < 0 || shape[axis] < 0 ||
        shape[axis] > entries.shape[axis] - starts[axis])
      refuse("the window of shape ", shape, " at ", starts,
             " does not lie inside the shape ", shapeOf(entries));
  if (std::ranges::equal(shape, shapeOf(entries)))
    return {entries, Mapping::identity(entries.index, entries.count)};
  if (entries.format == SKERRY_COO)
    return windowOfCoo(executor, entries, starts, shape);
  return withIndexType(entries.index, [&]<typename Index>(Index) {
    return windowOfCsr<Index>(executor, entries, starts, shape);
  });
}

MappedEntries prefix(const Executor &executor, const Entries &entries,
                     int64_t axes) {
  if (axes == 0)
    return prefixOfNoAxes(executor, entries);
  auto markFirstOfCell = [&](const Block &block, Flags &flags) {
    flags.fill(0);
    for (int64_t axis = 0; axis < axes; ++axis)
      vectorized([&flags, along = block[axis], size = block.size] {
        for (int64_t i = 0; i < size; ++i)
          flags[i] |= along[i] != along[i - 1];
      });
  };
  Extents shape = shapeOf(entries).first(axes);
  Selection selection(executor, entries, {0, entries.count}, shape,
                      markFirstOfCell);
  int64_t count = selection.count(), index = entries.index;

  if (count == entries.count) {
    Entries result(SKERRY_COO, index, shape, count);
    for (int64_t axis = 0; axis < axes; ++axis)
      result.setAxis(axis, storesAxis(entries, axis)
                               ? entries.axisBuffer(axis)
                               : copyAxis(executor, entries, axis, index));
    return {result, Mapping::identity(index, count)};
  }
  Ref<Buffer> offsets = executor.allocateIndices(count + 1, index);
  storeIndices(&entries.count, 1, *offsets, index, count);
  return {selection.copy(*offsets), {index, entries.count, count, {}, offsets}};
}

Entries nonzeros(const Executor &executor, const uint8_t *mask, int64_t format,
                 int64_t index, Extents shape) {
  Chunks chunks = executor.split({0, countElements(shape, 1)});
  auto countIn = [=](Range range) {
    return vectorized([=] {
      return range.size() - std::count(mask + range.begin, mask + range.end, 0);
    });
  };
  std::vector<int64_t> starts = executor.findStarts(
      chunks, [&](int64_t, Range range) { return countIn(range); });

  BlockWriter writer(executor, index, shape, starts.back());
  executor.forEach(chunks, [&](int64_t chunk, Range range) {
    constexpr int64_t stride = 64;
    Block block;
    int64_t *cells = block[shape.size() - 1], size = 0, at = starts[chunk];
    for (int64_t begin = range.begin; begin < range.end; begin += stride) {
      int64_t end = std::min(begin + stride, range.end);
      uint8_t any = 0;
      for (int64_t cell = begin; cell < end; ++cell)
        any |= mask[cell];
      for (int64_t cell = begin; any && cell < end; ++cell) {
        cells[size] = cell;
        size += mask[cell] != 0;
      }
      if (size + stride > Block::capacity || end == range.end) {
        block.size = std::exchange(size, 0);
        block.delinearize(shape);
        writer.write(block, at);
        at += block.size;
      }
    }
  });
  return writer.finish(format);
}

} // namespace skerry::runtime
