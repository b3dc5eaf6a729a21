// Entries pass through the first-level cache in blocks of 64-bit coordinates,
// so that an algorithm is written once for every format, index type and rank.
#pragma once

#include "skerry/runtime/internal/Cpu.h"
#include "skerry/runtime/internal/Entries.h"

namespace skerry::runtime {

class Block {
public:
  static constexpr int64_t capacity = 256;

  /// The coordinates along `axis`.
  int64_t *operator[](int64_t axis) { return storage[axis] + margin; }
  const int64_t *operator[](int64_t axis) const {
    return storage[axis] + margin;
  }

  /// Each entry's row-major cell within `shape`, which spans the first axes and
  /// has fewer than 2^63 cells.
  void linearize(Extents shape, int64_t *cells) const;
  /// The reverse, in place, from cells held in the last axis of `shape`.
  void delinearize(Extents shape);

  int64_t size = 0;

private:
  /// Makes room for an entry at -1, and keeps entry 0 aligned.
  static constexpr int64_t margin = 8;
  alignas(64) int64_t storage[SKERRY_MAX_RANK][margin + capacity];
};

/// Each block of a range of entries in turn. At -1 it holds the entry before
/// the block, or all -1s before the very first. CSR offsets must be valid.
class BlockReader : public Block {
public:
  /// Reads only the first `axes` axes.
  BlockReader(const SkerryIndices &indices, Range range, int64_t axes);
  BlockReader(const SkerryIndices &indices, Range range)
      : BlockReader(indices, range, indices.rank) {}

  /// Moves to the next block, if there is one.
  bool next();
  /// The cell of the entry before the range, until the first call of next.
  int64_t previousCell(Extents shape) const;

  /// The position of the block's first entry.
  int64_t begin;

private:
  void load();
  template <typename Index>
  void loadRows();

  const SkerryIndices &indices;
  const int64_t end, axes;
  /// For CSR, the row of the last entry that was read.
  int64_t row = 0;
};

/// Fills new COO entries with blocks, from any threads.
class BlockWriter {
public:
  BlockWriter(const Executor &executor, int64_t index, Extents shape,
              int64_t count);
  /// Writes only those axes that have no array in `partial`.
  BlockWriter(const Executor &executor, Entries partial);

  void write(const Block &block, int64_t position);
  /// The entries in `format`. Fails if a coordinate overflowed.
  Entries finish(int64_t format);

private:
  const Executor &executor;
  Entries entries;
  bool isWritten[SKERRY_MAX_RANK] = {};
  /// The greatest coordinate, where one is beyond 32 bits.
  std::atomic<int64_t> overflows[SKERRY_MAX_RANK] = {};
};

/// Copies between integer types, and returns the greatest value, or 0.
template <typename From, typename To>
int64_t copyAndFindMax(const From *from, To *to, int64_t count) {
  return vectorized([=] {
    From greatest = 0;
    for (int64_t i = 0; i < count; ++i) {
      From value = from[i];
      greatest = std::max(greatest, value);
      to[i] = static_cast<To>(value);
    }
    return greatest;
  });
}

/// Likewise, to `position` in an array of type `index`.
int64_t storeIndices(const int64_t *values, int64_t count, const Buffer &array,
                     int64_t index, int64_t position);

} // namespace skerry::runtime
