#include "skerry/test/runtime/Support.h"

#include <fstream>
#include <numeric>
#include <sys/resource.h>
#include <sys/wait.h>

namespace skerry::testing {

Numbers readIndices(const void *array, int64_t index, int64_t count) {
  if (!array)
    throw std::runtime_error("an index array is null");
  const auto *narrow = static_cast<const int32_t *>(array);
  const auto *wide = static_cast<const int64_t *>(array);
  return index == SKERRY_I32 ? Numbers(narrow, narrow + count)
                             : Numbers(wide, wide + count);
}

Cells cellsOf(const SkerryPattern *pattern) {
  if (!pattern)
    throw std::runtime_error("a pattern is null");
  SkerryIndices view;
  skerryPatternIndices(pattern, &view);
  Cells cells(view.count, Cell(view.rank));
  bool isCsr = view.format == SKERRY_CSR;
  for (int64_t axis = isCsr ? view.rank - 1 : 0; axis < view.rank; ++axis) {
    Numbers along = readIndices(view.coordinates[axis], view.index, view.count);
    for (int64_t entry = 0; entry < view.count; ++entry)
      cells[entry][axis] = along[entry];
  }
  if (!isCsr)
    return cells;

  int64_t height = view.shape[view.rank - 2];
  int64_t rows = height * (view.rank == 3 ? view.shape[0] : 1);
  Numbers offsets = readIndices(view.offsets, view.index, rows + 1);
  if (offsets[0] != 0 || offsets[rows] != view.count ||
      !std::ranges::is_sorted(offsets))
    throw std::runtime_error("a pattern's offsets are malformed");
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      cells[entry][0] = row / height;
      cells[entry][view.rank - 2] = row % height;
    }
  return cells;
}

Cells randomCells(const Numbers &shape, int64_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  Cells cells(count);
  for (Cell &cell : cells)
    for (int64_t extent : shape) {
      // A long axis often repeats a few values, so that later axes break ties.
      bool isCommon = extent > 100'000 && random() % 2 == 0;
      cell.push_back(isCommon ? (extent - 1) / 2 * (random() % 3)
                              : random() % extent);
    }
  return cells;
}

Cells sortedUnique(const Cells &cells) {
  std::set<Cell> unique(cells.begin(), cells.end());
  return {unique.begin(), unique.end()};
}

HostIndices::HostIndices(Layout layout, const Numbers &shape,
                         const Cells &cells) {
  view.format = layout.format;
  view.index = layout.index;
  view.rank = std::ssize(shape);
  view.count = std::ssize(cells);
  std::ranges::copy(shape, view.shape);
  bool isCsr = layout.format == SKERRY_CSR;
  for (int64_t axis = isCsr ? view.rank - 1 : 0; axis < view.rank; ++axis) {
    Numbers along;
    for (const Cell &cell : cells)
      along.push_back(cell[axis]);
    view.coordinates[axis] = store(along);
  }
  if (!isCsr)
    return;
  bool isBatch = view.rank == 3;
  Numbers offsets(shape[0] * (isBatch ? shape[1] : 1) + 1);
  for (const Cell &cell : cells)
    ++offsets[(isBatch ? cell[0] * shape[1] + cell[1] : cell[0]) + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  view.offsets = store(offsets);
}

const void *HostIndices::store(const Numbers &numbers) {
  if (view.index == SKERRY_I32)
    return narrow.emplace_back(numbers.begin(), numbers.end()).data();
  return wide.emplace_back(numbers).data();
}

bool holdsInChild(const std::function<bool()> &body) {
  pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit([&]() noexcept { return body(); }() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

void limitAddressSpace(int64_t bytes) {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlim_t most = pages * sysconf(_SC_PAGESIZE) + bytes;
  rlimit limit{most, most};
  if (setrlimit(RLIMIT_AS, &limit) != 0)
    throw std::runtime_error("cannot limit the address space");
}

} // namespace skerry::testing
