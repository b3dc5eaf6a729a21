#include "skerry/runtime/internal/Blocks.h"

namespace skerry::runtime {

void Block::linearize(Extents shape, int64_t *cells) const {
  if (shape.empty())
    std::fill_n(cells, size, 0);
  else if (shape.size() == 1)
    std::copy_n((*this)[0], size, cells);
  for (size_t axis = 1; axis < shape.size(); ++axis)
    vectorized([cells, outer = axis == 1 ? (*this)[0] : cells,
                inner = (*this)[axis], extent = shape[axis], count = size] {
      for (int64_t i = 0; i < count; ++i)
        cells[i] = outer[i] * extent + inner[i];
    });
}

void Block::delinearize(Extents shape) {
  // Only doubles divide as vectors. A quotient that is not whole lies at least
  // 1/extent below the next whole number, which they resolve below 2^52.
  bool isExactInDoubles = *countCells(shape) < int64_t{1} << 52;
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    auto divideWith = [&](auto divisor) {
      vectorized([divisor, outer = (*this)[axis - 1], inner = (*this)[axis],
                  extent = shape[axis], count = size] {
        for (int64_t i = 0; i < count; ++i) {
          auto quotient = static_cast<int64_t>(inner[i] / divisor);
          inner[i] -= quotient * extent;
          outer[i] = quotient;
        }
      });
    };
    if (isExactInDoubles)
      divideWith(static_cast<double>(shape[axis]));
    else
      divideWith(shape[axis]);
  }
}

BlockReader::BlockReader(const SkerryIndices &indices, Range range,
                         int64_t axes)
    : begin(range.begin), indices(indices), end(range.end), axes(axes) {
  if (begin == 0) {
    for (int64_t axis = 0; axis < axes; ++axis)
      (*this)[axis][-1] = -1;
    return;
  }
  // Start as if the entry before the range had just been read.
  --begin;
  size = 1;
  if (indices.format == SKERRY_CSR)
    row = withIndexType(indices.index, [&]<typename Index>(Index) {
      const auto *ends = static_cast<const Index *>(indices.offsets) + 1;
      return std::upper_bound(ends, ends + countRows(indices), begin) - ends;
    });
  load();
}

bool BlockReader::next() {
  for (int64_t axis = 0; axis < axes; ++axis)
    (*this)[axis][-1] = (*this)[axis][size - 1];
  begin += size;
  size = std::min(capacity, end - begin);
  if (size > 0)
    load();
  return size > 0;
}

int64_t BlockReader::previousCell(Extents shape) const {
  int64_t cell;
  linearize(shape, &cell);
  return cell;
}

/// Marks where rows start and spreads the marks, since a loop over each row's
/// entries would mispredict its end.
template <typename Index>
void BlockReader::loadRows() {
  const auto *offsets = static_cast<const Index *>(indices.offsets);
  int64_t *rows = (*this)[indices.rank - 2];
  int64_t first = begin, count = size, spread = row, last = row;
  std::fill_n(rows, count, 0);
  for (; offsets[last + 1] < first + count; ++last)
    rows[offsets[last + 1] - first] = last + 1;
  row = last;
  for (int64_t i = 0; i < count; ++i)
    rows[i] = spread = std::max(spread, rows[i]);
  delinearize(shapeOf(indices).first(indices.rank - 1));
}

void BlockReader::load() {
  withIndexType(indices.index, [&]<typename Index>(Index) {
    if (indices.format == SKERRY_CSR && axes > 0)
      loadRows<Index>();
    for (int64_t axis = 0; axis < axes; ++axis) {
      if (!storesAxis(indices, axis))
        continue;
      const auto *stored =
          static_cast<const Index *>(indices.coordinates[axis]);
      prefetch(stored + begin, capacity * sizeof(Index), size * sizeof(Index));
      vectorized([from = stored + begin, to = (*this)[axis], count = size] {
        for (int64_t i = 0; i < count; ++i)
          to[i] = from[i];
      });
    }
  });
}

BlockWriter::BlockWriter(const Executor &executor, int64_t index, Extents shape,
                         int64_t count)
    : BlockWriter(executor, Entries(SKERRY_COO, index, shape, count)) {}

BlockWriter::BlockWriter(const Executor &executor, Entries partial)
    : executor(executor), entries(std::move(partial)) {
  for (int64_t axis = 0; axis < entries.rank; ++axis) {
    isWritten[axis] = !entries.axisBuffer(axis);
    if (isWritten[axis])
      entries.setAxis(axis,
                      executor.allocateIndices(entries.count, entries.index));
  }
}

void BlockWriter::write(const Block &block, int64_t position) {
  for (int64_t axis = 0; axis < entries.rank; ++axis) {
    if (!isWritten[axis])
      continue;
    int64_t greatest =
        storeIndices(block[axis], block.size, *entries.axisBuffer(axis),
                     entries.index, position);
    if (greatest <= INT32_MAX || entries.index != SKERRY_I32)
      continue;
    int64_t seen = overflows[axis];
    while (seen < greatest &&
           !overflows[axis].compare_exchange_weak(seen, greatest)) {
    }
  }
}

Entries BlockWriter::finish(int64_t format) {
  for (int64_t axis = 0; axis < entries.rank; ++axis)
    checkCoordinateFits(overflows[axis], axis, entries.index);
  return convertEntries(executor, entries, format, entries.index);
}

int64_t storeIndices(const int64_t *values, int64_t count, const Buffer &array,
                     int64_t index, int64_t position) {
  return withIndexType(index, [&]<typename Index>(Index) {
    Index *to = array.data<Index>() + position;
    prefetch(to, count * sizeof(Index), count * sizeof(Index));
    return copyAndFindMax(values, to, count);
  });
}

} // namespace skerry::runtime
