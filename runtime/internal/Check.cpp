#include "skerry/runtime/internal/Check.h"

#include "skerry/runtime/internal/Blocks.h"
#include "skerry/runtime/internal/Error.h"

#include <functional>
#include <limits>

namespace skerry::runtime {

Extents checkLayout(int64_t format, int64_t index, int64_t rank,
                    const int64_t *shape) {
  if (format != SKERRY_CSR && format != SKERRY_COO)
    refuse("a pattern's format must be SKERRY_CSR or SKERRY_COO, but is ",
           format);
  if (index != SKERRY_I32 && index != SKERRY_I64)
    refuse("an index type must be SKERRY_I32 or SKERRY_I64, but is ", index);
  if (format == SKERRY_CSR && rank != 2 && rank != 3)
    refuse("CSR needs rank 2 or 3, but the rank is ", rank);
  if (rank < 1 || rank > SKERRY_MAX_RANK)
    refuse("COO needs rank 1 to ", SKERRY_MAX_RANK, ", but the rank is ", rank);
  Extents extents = checkShape(rank, shape);
  if (format != SKERRY_CSR)
    return extents;
  // Before gigabytes are taken for the offsets of rows that cannot be numbered.
  int64_t rows = countElements(extents.first(rank - 1), indexBytes(index));
  if (index == SKERRY_I32 && rows > INT32_MAX)
    refuse("the number of rows, ", rows,
           ", overflows the index type i32; use i64, or COO");
  return extents;
}

void checkHeader(const SkerryIndices &indices) {
  checkLayout(indices.format, indices.index, indices.rank, indices.shape);
  if (indices.count < 0)
    refuse("the number of entries, ", indices.count, ", is negative");
  int64_t width = indexBytes(indices.index);
  auto checkArray = [&](const void *array, auto... name) {
    if (!array)
      refuse(name..., " are null");
    if (reinterpret_cast<uintptr_t>(array) % width != 0)
      refuse(name..., " are not aligned to ", width, " bytes");
  };
  if (indices.format == SKERRY_CSR)
    checkArray(indices.offsets, "the row offsets");
  for (int64_t axis = 0; axis < indices.rank; ++axis)
    if (indices.count > 0 && storesAxis(indices, axis))
      checkArray(indices.coordinates[axis], "the coordinates of axis ", axis);
}

SkerryIndices withoutSpareRoom(SkerryIndices indices) {
  checkHeader(indices);
  if (indices.format == SKERRY_CSR)
    indices.count = std::clamp<int64_t>(
        indexAt(indices.offsets, indices.index, countRows(indices)), 0,
        indices.count);
  return indices;
}

/// How many positions in [0, count) satisfy the predicate.
template <typename Predicate>
static int64_t countWhere(const Executor &executor, int64_t count,
                          Predicate predicate) {
  return executor.reduce(count, 0, std::plus(), [&](Range range) {
    return vectorized([=] {
      int64_t found = 0;
      for (int64_t i = range.begin; i < range.end; ++i)
        found += predicate(i);
      return found;
    });
  });
}

/// The first of them. It is quickest when there is none.
template <typename Predicate>
static std::optional<int64_t> findFirst(const Executor &executor, int64_t count,
                                        Predicate predicate) {
  if (countWhere(executor, count, predicate) == 0)
    return std::nullopt;
  int64_t position = 0;
  while (position < count - 1 && !predicate(position))
    ++position;
  return position;
}

void checkOffsets(const Executor &executor, const SkerryIndices &indices) {
  if (indices.format != SKERRY_CSR)
    return;
  withIndexType(indices.index, [&]<typename Index>(Index) {
    const auto *offsets = static_cast<const Index *>(indices.offsets);
    int64_t rows = countRows(indices);
    if (offsets[0] != 0)
      refuse("the row offsets must start at 0, but start at ", offsets[0]);
    if (auto row = findFirst(executor, rows, [=](int64_t i) {
          return offsets[i + 1] < offsets[i];
        }))
      refuse("the row offsets go backwards: row ", *row, " starts at ",
             offsets[*row], " and ends at ", offsets[*row + 1]);
    if (offsets[rows] != indices.count)
      refuse("the row offsets must end within the number of entries, ",
             indices.count, ", but end at ", offsets[rows]);
  });
}

template <typename Index>
static void checkBounds(const Executor &executor, const SkerryIndices &indices,
                        int64_t axis) {
  const auto *coordinates =
      static_cast<const Index *>(indices.coordinates[axis]);
  int64_t extent = indices.shape[axis];
  auto last = static_cast<Index>(
      std::min<int64_t>(extent - 1, std::numeric_limits<Index>::max()));
  if (auto entry = findFirst(executor, indices.count, [=](int64_t i) {
        return coordinates[i] < 0 || coordinates[i] > last;
      }))
    refuse("index ", coordinates[*entry], " of entry ", *entry,
           " is out of range for axis ", axis, " of extent ", extent);
}

/// Columns rise within each row if they fall or repeat only where one starts.
template <typename Index>
static bool isCanonicalCsr(const Executor &executor, const SkerryIndices &csr) {
  const auto *offsets = static_cast<const Index *>(csr.offsets);
  const auto *columns =
      static_cast<const Index *>(csr.coordinates[csr.rank - 1]);
  int64_t falls = countWhere(executor, csr.count - 1, [=](int64_t i) {
    return columns[i + 1] <= columns[i];
  });
  return falls == countWhere(executor, countRows(csr), [=](int64_t row) {
           Index start = offsets[row];
           return start > 0 && start < offsets[row + 1] &&
                  columns[start] <= columns[start - 1];
         });
}

static bool isCanonicalCoo(const Executor &executor, const SkerryIndices &coo) {
  return executor.reduce(coo.count, true, std::logical_and(), [&](Range range) {
    for (BlockReader block(coo, range); block.next();) {
      // From the last axis to the first, each that differs has the last word.
      int64_t steps[Block::capacity] = {};
      int64_t least = 0;
      for (int64_t axis = coo.rank - 1; axis >= 0; --axis)
        least = vectorized([&steps, along = block[axis], size = block.size] {
          int64_t least = 1;
          for (int64_t i = 0; i < size; ++i) {
            // The first entry follows -1, and no coordinate is INT64_MAX.
            int64_t step = along[i] - along[i - 1], later = steps[i];
            steps[i] = step = step != 0 ? step : later;
            least = std::min(least, step);
          }
          return least;
        });
      if (least <= 0)
        return false;
    }
    return true;
  });
}

bool checkIndices(const Executor &executor, const SkerryIndices &indices) {
  checkHeader(indices);
  checkOffsets(executor, indices);
  if (indices.count == 0)
    return true;
  return withIndexType(indices.index, [&]<typename Index>(Index) {
    for (int64_t axis = 0; axis < indices.rank; ++axis)
      if (storesAxis(indices, axis))
        checkBounds<Index>(executor, indices, axis);
    return indices.format == SKERRY_CSR
               ? isCanonicalCsr<Index>(executor, indices)
               : isCanonicalCoo(executor, indices);
  });
}

} // namespace skerry::runtime
