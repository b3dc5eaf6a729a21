#include "skerry/runtime/internal/Entries.h"

#include "skerry/runtime/internal/Blocks.h"
#include "skerry/runtime/internal/Cpu.h"
#include "skerry/runtime/internal/Error.h"

#include <cstring>

namespace skerry::runtime {

Entries::Entries(int64_t format, int64_t index, Extents shape, int64_t count)
    : SkerryIndices{format, index, std::ssize(shape), {}, count, nullptr, {}} {
  checkCountFits(count, index);
  std::ranges::copy(shape, this->shape);
}

void Entries::setOffsets(Ref<Buffer> buffer) {
  offsets = buffer->data();
  ownedOffsets = std::move(buffer);
}

void Entries::setAxis(int64_t axis, Ref<Buffer> buffer) {
  coordinates[axis] = buffer->data();
  ownedAxes[axis] = std::move(buffer);
}

int64_t Entries::bytes() const {
  int64_t total = ownedOffsets ? ownedOffsets->bytes() : 0;
  for (const Ref<Buffer> &axis : ownedAxes)
    total += axis ? axis->bytes() : 0;
  return total;
}

void checkCountFits(int64_t count, int64_t index) {
  if (index == SKERRY_I32 && count > INT32_MAX)
    refuse("the number of entries, ", count,
           ", overflows the index type i32; use i64");
}

void checkCoordinateFits(int64_t coordinate, int64_t axis, int64_t index) {
  if (index == SKERRY_I32 && coordinate > INT32_MAX)
    refuse("the coordinate ", coordinate, " on axis ", axis,
           " overflows the index type i32; use i64");
}

/// Copies `count` indices between types, and returns the greatest.
static int64_t copyIndices(const Executor &executor, const void *from,
                           int64_t fromIndex, void *to, int64_t toIndex,
                           int64_t count) {
  return withIndexType(fromIndex, [&]<typename From>(From) {
    return withIndexType(toIndex, [&]<typename To>(To) {
      return executor.reduce(count, 0, std::ranges::max, [&](Range range) {
        return copyAndFindMax(static_cast<const From *>(from) + range.begin,
                              static_cast<To *>(to) + range.begin,
                              range.size());
      });
    });
  });
}

Ref<Buffer> copyAxis(const Executor &executor, const SkerryIndices &indices,
                     int64_t axis, int64_t index) {
  Ref<Buffer> result = executor.allocateIndices(indices.count, index);
  auto decode = [&](Range range) {
    int64_t most = 0;
    for (BlockReader block(indices, range, axis + 1); block.next();)
      most = std::max(most, storeIndices(block[axis], block.size, *result,
                                         index, block.begin));
    return most;
  };
  int64_t greatest =
      storesAxis(indices, axis)
          ? copyIndices(executor, indices.coordinates[axis], indices.index,
                        result->data(), index, indices.count)
          : executor.reduce(indices.count, 0, std::ranges::max, decode);
  checkCoordinateFits(greatest, axis, index);
  return result;
}

Ref<Buffer> computeOffsets(const Executor &executor,
                           const SkerryIndices &indices, int64_t axes,
                           int64_t index) {
  Extents shape = shapeOf(indices).first(axes);
  int64_t cells = countElements(shape, indexBytes(index));
  Ref<Buffer> result = executor.allocateResident(cells + 1, indexBytes(index));
  withIndexType(index, [&]<typename Index>(Index) {
    Index *offsets = result->data<Index>();
    // An entry starts each cell after its predecessor's, up to its own.
    executor.forRanges(indices.count, [&, offsets](Range range) {
      BlockReader block(indices, range, axes);
      int64_t cell = range.begin == 0 ? -1 : block.previousCell(shape);
      while (block.next()) {
        int64_t linear[Block::capacity];
        block.linearize(shape, linear);
        for (int64_t i = 0, size = block.size; i < size; ++i)
          while (cell < linear[i])
            offsets[++cell] = block.begin + i;
      }
      if (range.end == indices.count)
        std::fill(offsets + cell + 1, offsets + cells + 1, indices.count);
    });
  });
  return result;
}

int64_t findLongest(const Executor &executor, const Buffer &offsets,
                    int64_t index) {
  return withIndexType(index, [&]<typename Index>(Index) {
    const Index *starts = offsets.data<Index>();
    int64_t segments = offsets.bytes() / indexBytes(index) - 1;
    return executor.reduce(segments, 0, std::ranges::max, [&](Range range) {
      return vectorized([=] {
        Index longest = 0;
        for (int64_t i = range.begin; i < range.end; ++i)
          longest = std::max<Index>(longest, starts[i + 1] - starts[i]);
        return longest;
      });
    });
  });
}

/// Shares the arrays of `owner` where it has them.
static Entries rebuild(const Executor &executor, const SkerryIndices &indices,
                       const Entries &owner, int64_t format, int64_t index) {
  Entries result(format, index, shapeOf(indices), indices.count);
  bool canShare = owner.index == index;
  for (int64_t axis = 0; axis < result.rank; ++axis)
    if (storesAxis(result, axis))
      result.setAxis(axis, canShare && owner.axisBuffer(axis)
                               ? owner.axisBuffer(axis)
                               : copyAxis(executor, indices, axis, index));
  if (format != SKERRY_CSR)
    return result;

  if (indices.format != SKERRY_CSR) {
    result.setOffsets(
        computeOffsets(executor, indices, indices.rank - 1, index));
  } else if (canShare) {
    result.setOffsets(owner.offsetBuffer());
  } else {
    int64_t count = countRows(indices) + 1;
    result.setOffsets(executor.allocateIndices(count, index));
    copyIndices(executor, indices.offsets, indices.index,
                result.offsetBuffer()->data(), index, count);
  }
  return result;
}

Entries copyEntries(const Executor &executor, const SkerryIndices &indices,
                    int64_t format, int64_t index) {
  return rebuild(executor, indices, Entries(), format, index);
}

Entries convertEntries(const Executor &executor, const Entries &entries,
                       int64_t format, int64_t index) {
  return rebuild(executor, entries, entries, format, index);
}

/// Whether `holds(range)` for ranges that cover [0, count). Stops early if not.
template <typename Predicate>
static bool holdsForAll(const Executor &executor, int64_t count,
                        Predicate holds) {
  std::atomic<bool> all = true;
  executor.forRanges(count, [&](Range range) {
    if (all && !holds(range))
      all = false;
  });
  return all;
}

bool haveSameEntries(const Executor &executor, const SkerryIndices &left,
                     const SkerryIndices &right) {
  if (left.count != right.count ||
      !std::ranges::equal(shapeOf(left), shapeOf(right)))
    return false;

  if (left.format != right.format || left.index != right.index)
    return holdsForAll(executor, left.count, [&](Range range) {
      BlockReader one(left, range), other(right, range);
      while (one.next() && other.next())
        for (int64_t axis = 0; axis < left.rank; ++axis)
          if (!std::equal(one[axis], one[axis] + one.size, other[axis]))
            return false;
      return true;
    });

  auto areEqual = [&](const void *one, const void *other, int64_t count) {
    int64_t width = indexBytes(left.index);
    return one == other || count == 0 ||
           holdsForAll(executor, count, [&](Range range) {
             int64_t start = range.begin * width;
             return std::memcmp(static_cast<const char *>(one) + start,
                                static_cast<const char *>(other) + start,
                                range.size() * width) == 0;
           });
  };
  if (left.format == SKERRY_CSR &&
      !areEqual(left.offsets, right.offsets, countRows(left) + 1))
    return false;
  for (int64_t axis = 0; axis < left.rank; ++axis)
    if (storesAxis(left, axis) &&
        !areEqual(left.coordinates[axis], right.coordinates[axis], left.count))
      return false;
  return true;
}

} // namespace skerry::runtime
