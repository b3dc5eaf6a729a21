// The pattern of a product of sparse matrices. A first pass counts each row's
// cells, so that the result takes no more memory than it needs, and a second
// lists them.
#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Error.h"

#include <bit>
#include <cstring>
#include <numeric>

namespace skerry::runtime {
namespace {

template <typename Index>
struct Matrix {
  explicit Matrix(const Entries &csr)
      : offsets(static_cast<const Index *>(csr.offsets)),
        columns(static_cast<const Index *>(csr.coordinates[1])) {}
  std::span<const Index> operator[](int64_t row) const {
    return {columns + offsets[row], columns + offsets[row + 1]};
  }
  const Index *offsets, *columns;
};

/// A set of columns: a bit for each, and above those a byte for each word that
/// has one. Reading them out in order sorts them.
class ColumnSet {
public:
  static int64_t getBytes(int64_t columns) {
    return countWords(columns) * 9 + 8;
  }
  /// `memory` is all zeros, and is so again after each `drain`.
  ColumnSet(void *memory, int64_t columns)
      : low(static_cast<uint64_t *>(memory)), high(low + countWords(columns)) {}

  template <typename Index>
  void insert(std::span<const Index> sorted) {
    if (sorted.empty())
      return;
    span.begin = std::min<int64_t>(span.begin, sorted.front() >> 9);
    span.end = std::max<int64_t>(span.end, (sorted.back() >> 9) + 1);
    // With a bit in place of the byte, each column would wait for the last.
    auto *isUsed = reinterpret_cast<uint8_t *>(high);
    for (uint64_t column : sorted) {
      low[column >> 6] |= uint64_t(1) << (column & 63);
      isUsed[column >> 6] = 1;
    }
  }

  template <typename Index>
  void drain(Index *out) {
    static_assert(std::endian::native == std::endian::little);
    for (int64_t top = span.begin; top < span.end; ++top) {
      if (!high[top])
        continue;
      for (uint64_t words = std::exchange(high[top], 0); words;
           words &= words - 1) {
        int64_t word = top * 8 + std::countr_zero(words) / 8;
        uint64_t bits = std::exchange(low[word], 0);
        do
          *out++ = word * 64 + std::countr_zero(bits);
        while (bits &= bits - 1);
      }
    }
  }

private:
  static int64_t countWords(int64_t bits) { return bits / 64 + 1; }

  uint64_t *low, *high;
  Range span = {INT64_MAX, 0};
};

/// A table for each thread, which starts as zeros and then is as its last chunk
/// left it. The executor's scratch would have to be cleared for every chunk.
class Tables {
public:
  Tables(const Executor &executor, int64_t bytes)
      : bytes((bytes + 127) / 64 * 64), states(executor.countThreads()),
        memory(executor.allocate(std::ssize(states), this->bytes)) {}

  template <typename Body>
  void use(Body body) {
    for (size_t i = 0;; i = (i + 1) % states.size()) {
      State before = states[i].exchange(Busy);
      if (before == Busy)
        continue;
      char *table = memory->data<char>() + i * bytes;
      if (before == Fresh)
        std::memset(table, 0, bytes);
      body(table);
      states[i] = Used;
      return;
    }
  }

private:
  enum State { Fresh, Busy, Used };

  int64_t bytes;
  std::vector<std::atomic<State>> states;
  Ref<Buffer> memory;
};

template <typename Index>
class Product {
public:
  Product(const Executor &executor, const Entries &a, const Entries &b)
      : executor(executor), left(a), right(b), index(a.index),
        shape{a.shape[0], b.shape[1]} {
    int64_t terms = 0;
    if (__builtin_mul_overflow(a.count, b.count / (b.shape[0] + 1) + 1, &terms))
      terms = INT64_MAX / 2;
    chunks =
        std::min(executor.split({0, terms + shape[0]}).count, shape[0] + 1);
  }

  Entries run();
  Entries runMasked(const Entries &mask);

private:
  /// Calls `body(rows, table)` for ranges that cover them.
  template <typename Body>
  void forRows(int64_t tableBytes, Body body) const;
  void refuseIfOver(int64_t count) const;
  /// Makes offsets of the rows' counts, which start at the second.
  Entries allocate(Ref<Buffer> counts) const;
  void listRow(int64_t row, std::span<Index> out, void *table) const;

  int64_t getLimit() const {
    // No value that a product is worth forming for has fewer bytes.
    constexpr int64_t valueBytes = 4;
    return std::min<int64_t>(std::numeric_limits<Index>::max(),
                             executor.getRoom() / (sizeof(Index) + valueBytes));
  }

  const Executor &executor;
  Matrix<Index> left, right;
  int64_t index, shape[2], chunks;
};

template <typename Index>
template <typename Body>
void Product<Index>::forRows(int64_t tableBytes, Body body) const {
  Tables tables(executor, tableBytes);
  executor.forEachWithScratch(chunks, 0, [&](int64_t chunk, void *) {
    auto getStart = [&](int64_t number) {
      return skerrySplitSegments(left.offsets, sizeof(Index), shape[0], number,
                                 chunks);
    };
    tables.use([&](void *table) {
      body(Range{getStart(chunk), getStart(chunk + 1)}, table);
    });
  });
}

template <typename Index>
void Product<Index>::refuseIfOver(int64_t count) const {
  if (count > std::numeric_limits<Index>::max())
    refuse("the product has at least ", count,
           " entries, which overflows the index type i32; use i64");
  if (count > getLimit())
    fail(SKERRY_OUT_OF_MEMORY, "out of memory: the product has at least ",
         count, " entries, and there is room for ", getLimit());
}

template <typename Index>
Entries Product<Index>::allocate(Ref<Buffer> counts) const {
  Index *offsets = counts->data<Index>();
  offsets[0] = 0;
  std::partial_sum(offsets, offsets + shape[0] + 1, offsets);
  Entries result(SKERRY_CSR, index, shape, offsets[shape[0]]);
  result.setAxis(1, executor.allocateIndices(result.count, index));
  result.setOffsets(std::move(counts));
  return result;
}

template <typename Index>
void Product<Index>::listRow(int64_t row, std::span<Index> out,
                             void *table) const {
  // A few cells that may lie far apart are sorted sooner than found.
  constexpr int64_t columnsPerCell = 1 << 14;
  if (std::ssize(out) >= shape[1] / columnsPerCell) {
    ColumnSet columns(table, shape[1]);
    for (Index inner : left[row])
      columns.insert(right[inner]);
    return columns.drain(out.data());
  }
  auto *seen = static_cast<uint64_t *>(table);
  Index *next = out.data();
  for (Index inner : left[row])
    for (uint64_t column : right[inner]) {
      uint64_t bit = uint64_t(1) << (column & 63), &word = seen[column >> 6];
      if (!(std::exchange(word, word | bit) & bit))
        *next++ = column;
    }
  for (Index column : out)
    seen[column >> 6] = 0;
  std::ranges::sort(out);
}

template <typename Index>
Entries Product<Index>::run() {
  // A row has at least the cells of the longest that it adds up. That refuses a
  // hub's square in the time that reading it takes.
  refuseIfOver(executor.reduce(shape[0], 0, std::plus(), [&](Range rows) {
    int64_t least = 0;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      size_t longest = 0;
      for (Index inner : left[row])
        longest = std::max(longest, right[inner].size());
      least += int64_t(longest);
    }
    return least;
  }));

  Ref<Buffer> counts = executor.allocateIndices(shape[0] + 1, index);
  std::atomic<int64_t> total = 0;
  int64_t limit = getLimit();
  forRows(shape[1] * sizeof(Index), [&](Range rows, void *table) {
    auto *stamps = static_cast<Index *>(table);
    if (total > limit)
      return;
    int64_t sum = 0;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      Index count = 0, stamp = row + 1;
      for (Index inner : left[row])
        for (Index column : right[inner])
          count += std::exchange(stamps[column], stamp) != stamp;
      sum += counts->data<Index>()[row + 1] = count;
    }
    total += sum;
  });
  refuseIfOver(total);

  Entries result = allocate(std::move(counts));
  Matrix<Index> cells(result);
  Index *columns = result.axisBuffer(1)->template data<Index>();
  forRows(ColumnSet::getBytes(shape[1]), [&](Range rows, void *table) {
    for (int64_t row = rows.begin; row < rows.end; ++row)
      listRow(row, {columns + cells.offsets[row], cells[row].size()}, table);
  });
  return result;
}

template <typename Index>
Entries Product<Index>::runMasked(const Entries &mask) {
  Matrix<Index> wanted(mask);
  Ref<Buffer> counts = executor.allocateIndices(shape[0] + 1, index);
  // Each row's cells, at the start of its place in the mask.
  Ref<Buffer> found = executor.allocateIndices(mask.count, index);
  forRows(shape[1], [&](Range rows, void *table) {
    auto *isOpen = static_cast<uint8_t *>(table);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      std::span<const Index> cells = wanted[row];
      for (Index column : cells)
        isOpen[column] = 1;
      size_t open = cells.size();
      for (Index inner : left[row]) {
        constexpr size_t searchCost = 16;
        std::span<const Index> terms = right[inner];
        if (open == 0)
          break;
        if (terms.size() <= searchCost * cells.size()) {
          for (Index column : terms)
            open -= std::exchange(isOpen[column], 0);
          continue;
        }
        for (Index column : cells)
          if (isOpen[column] && std::ranges::binary_search(terms, column))
            open -= std::exchange(isOpen[column], 0);
      }
      Index *out = found->data<Index>() + wanted.offsets[row];
      for (Index column : cells) {
        *out = column;
        out += !std::exchange(isOpen[column], 0);
      }
      counts->data<Index>()[row + 1] = cells.size() - open;
    }
  });

  Entries result = allocate(std::move(counts));
  Matrix<Index> cells(result);
  executor.forRanges(shape[0], [&](Range rows) {
    for (int64_t row = rows.begin; row < rows.end; ++row)
      std::copy_n(found->data<Index>() + wanted.offsets[row], cells[row].size(),
                  result.axisBuffer(1)->template data<Index>() +
                      cells.offsets[row]);
  });
  return result;
}

} // namespace

/// The matrices are compact.
static Entries multiplyMatrices(const Executor &executor, const Entries &left,
                                const Entries &right, const Entries *mask,
                                int64_t index) {
  auto convert = [&](const Entries &entries) {
    return convertEntries(executor, entries, SKERRY_CSR, index);
  };
  Entries a = convert(left), b = convert(right);
  return withIndexType(index, [&]<typename Index>(Index) {
    Product<Index> product(executor, a, b);
    return mask ? product.runMasked(convert(*mask)) : product.run();
  });
}

Entries multiply(const Executor &executor, const Entries &left,
                 const Entries &right, const Entries *mask, int64_t format,
                 int64_t index) {
  bool isWide = std::max({index, left.index, right.index}) == SKERRY_I64 ||
                left.shape[0] >= INT32_MAX;
  int64_t common = isWide ? SKERRY_I64 : SKERRY_I32;
  if (isCompact(left, right))
    return convertEntries(executor,
                          multiplyMatrices(executor, left, right, mask, common),
                          format, index);
  Compacted small = compact(executor, left, right, mask);
  auto &[a, b, cells] = small.matrices;
  Entries product =
      multiplyMatrices(executor, a, b, mask ? &cells : nullptr, common);
  return convertEntries(executor, uncompact(executor, small, product), format,
                        index);
}

} // namespace skerry::runtime
