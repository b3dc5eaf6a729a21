// Sorts the entries of each block of rows by their second coordinates.
#include "skerry/runtime/internal/Algorithms.h"

#include <numeric>

namespace skerry::runtime {

Ref<Buffer> group(const Executor &executor, const Entries &entries,
                  int64_t block) {
  struct Member {
    int64_t entry, row;
  };
  // More keys than this are sorted by comparing them.
  constexpr int64_t countedKeys = 1 << 10;
  Entries wide = convertEntries(executor, entries, SKERRY_COO, SKERRY_I64);
  const auto *rows = static_cast<const int64_t *>(wide.coordinates[0]);
  const auto *keys = static_cast<const int64_t *>(wide.coordinates[1]);
  int64_t blocks = (wide.shape[0] + block - 1) / block;
  Ref<Buffer> buffer =
      executor.allocateIndices(3 * (blocks + wide.count), SKERRY_I64);
  auto *array = buffer->data<int64_t>();

  auto sort = [&](Range some, std::span<Member> members) {
    if (wide.shape[1] > countedKeys) {
      for (int64_t i = some.begin; i < some.end; ++i)
        members[i - some.begin] = {i, rows[i]};
      std::ranges::sort(members, {}, [&](Member member) {
        return std::pair(keys[member.entry], member.entry);
      });
      return;
    }
    std::array<int64_t, countedKeys + 1> places = {};
    for (int64_t i = some.begin; i < some.end; ++i)
      ++places[keys[i] + 1];
    std::partial_sum(places.begin(), places.begin() + wide.shape[1],
                     places.begin());
    for (int64_t i = some.begin; i < some.end; ++i)
      members[places[keys[i]]++] = {i, rows[i]};
  };
  auto fill = [&](int64_t number) {
    auto findRow = [&](int64_t row) {
      return std::lower_bound(rows, rows + wide.count, row) - rows;
    };
    Range some = {findRow(number * block), findRow((number + 1) * block)};
    // Each block has room for its members, and for as many groups.
    int64_t first = 2 * blocks + number + 3 * some.begin;
    int64_t next = array[2 * number] = first + 2 * some.size();
    std::span members(reinterpret_cast<Member *>(array + first), some.size());
    sort(some, members);
    for (int64_t i = 0; i < some.size(); ++i)
      if (i == 0 || keys[members[i].entry] != keys[members[i - 1].entry])
        array[next++] = first + 2 * i;
    array[next] = array[2 * number];
    array[2 * number + 1] = next;
  };
  executor.forRanges(
      blocks,
      [&](Range numbers) {
        for (int64_t number = numbers.begin; number < numbers.end; ++number)
          fill(number);
      },
      /*grain=*/4);
  return buffer;
}

} // namespace skerry::runtime
