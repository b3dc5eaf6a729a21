// Operations that give the same cells, in the same order, other coordinates.
#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Blocks.h"
#include "skerry/runtime/internal/Check.h"
#include "skerry/runtime/internal/Error.h"

#include <array>

namespace skerry::runtime {
namespace {

/// A number wide enough to count the cells of any shape.
class WideNumber {
public:
  static WideNumber product(Extents factors) {
    WideNumber result;
    result.multiplyAdd(0, 1);
    for (int64_t factor : factors)
      result.multiplyAdd(factor, 0);
    return result;
  }

  void multiplyAdd(uint64_t factor, uint64_t addend) {
    __uint128_t carry = addend;
    for (uint64_t &word : words) {
      carry += __uint128_t{word} * factor;
      word = static_cast<uint64_t>(carry);
      carry >>= 64;
    }
  }

  /// Divides in place, and returns the remainder.
  int64_t divide(uint64_t divisor) {
    __uint128_t rest = 0;
    for (auto word = words.rbegin(); word != words.rend(); ++word) {
      rest = rest << 64 | *word;
      if (rest == 0)
        continue;
      *word = static_cast<uint64_t>(rest / divisor);
      rest -= __uint128_t{*word} * divisor;
    }
    return static_cast<int64_t>(rest);
  }

  bool operator==(const WideNumber &) const = default;

private:
  /// The least significant comes first.
  std::array<uint64_t, SKERRY_MAX_RANK> words = {};
};

/// The coordinates in `to` of the cells that `block` has in `from`.
void reshapeBlock(const Block &block, Extents from, Extents to, Block &result) {
  result.size = block.size;
  if (countCells(from)) {
    block.linearize(from, result[to.size() - 1]);
    result.delinearize(to);
    return;
  }
  for (int64_t i = 0; i < block.size; ++i) {
    WideNumber cell;
    for (size_t axis = 0; axis < from.size(); ++axis)
      cell.multiplyAdd(from[axis], block[axis][i]);
    for (size_t axis = to.size(); axis-- > 0;)
      result[axis][i] = cell.divide(to[axis]);
  }
}

/// The array of an axis with the same extent and stride as `axis` of `shape`.
Ref<Buffer> findUnchangedAxis(const Entries &entries, Extents shape,
                              int64_t axis) {
  WideNumber stride = WideNumber::product(shape.subspan(axis + 1));
  for (int64_t old = 0; old < entries.rank; ++old)
    if (entries.shape[old] == shape[axis] &&
        WideNumber::product(shapeOf(entries).subspan(old + 1)) == stride)
      return entries.axisBuffer(old);
  return {};
}

/// An array in which run r, of `length` elements, holds `valueOf(r)`.
template <typename ValueOf>
Ref<Buffer> fillRuns(const Executor &executor, int64_t count, int64_t length,
                     ValueOf valueOf) {
  Ref<Buffer> result = executor.allocateIndices(count, SKERRY_I64);
  auto *values = result->data<int64_t>();
  if (count > 0)
    executor.forRanges(count, [=](Range range) {
      for (int64_t at = range.begin, run = at / length; at < range.end; ++run) {
        int64_t end = std::min((run + 1) * length, range.end);
        std::fill(values + at, values + end, valueOf(run));
        at = end;
      }
    });
  return result;
}

} // namespace

Entries reshape(const Executor &executor, const Entries &entries,
                int64_t format, int64_t index, Extents shape) {
  Extents from = shapeOf(entries);
  if (std::ranges::equal(from, shape))
    return convertEntries(executor, entries, format, index);
  if (WideNumber::product(from) != WideNumber::product(shape))
    refuse("cannot reshape ", from, " to ", shape,
           ": their numbers of cells differ");

  // Only the batch changes, so the rows stay as they are.
  if (format == SKERRY_CSR && entries.format == SKERRY_CSR &&
      from.back() == shape.back() && shape.back() > 0) {
    Entries result(format, entries.index, shape, entries.count);
    result.setOffsets(entries.offsetBuffer());
    result.setAxis(result.rank - 1, entries.axisBuffer(entries.rank - 1));
    return convertEntries(executor, result, format, index);
  }

  Entries partial(SKERRY_COO, index, shape, entries.count);
  for (int64_t axis = 0; axis < partial.rank && index == entries.index; ++axis)
    if (Ref<Buffer> unchanged = findUnchangedAxis(entries, shape, axis))
      partial.setAxis(axis, std::move(unchanged));
  BlockWriter writer(executor, std::move(partial));
  executor.forRanges(entries.count, [&](Range range) {
    Block result;
    for (BlockReader block(entries, range); block.next();) {
      reshapeBlock(block, from, shape, result);
      writer.write(result, block.begin);
    }
  });
  return writer.finish(format);
}

Entries expand(const Executor &executor, const Entries &entries,
               Extents block) {
  int64_t extents[2 * SKERRY_MAX_RANK];
  std::ranges::copy(block, std::ranges::copy(shapeOf(entries), extents).out);
  Extents shape = checkLayout(SKERRY_COO, SKERRY_I64,
                              entries.rank + std::ssize(block), extents);
  int64_t valueShape[SKERRY_MAX_RANK] = {entries.count};
  std::ranges::copy(block, valueShape + 1);
  int64_t count = countElements({valueShape, block.size() + 1}, 8);
  // With no entries the block may have too many cells to count, and needs none.
  auto cellsOf = [](Extents axes) { return countCells(axes).value_or(0); };

  Entries result(SKERRY_COO, SKERRY_I64, shape, count);
  Entries wide = convertEntries(executor, entries, SKERRY_COO, SKERRY_I64);
  for (int64_t axis = 0; axis < entries.rank; ++axis) {
    const Ref<Buffer> &old = wide.axisBuffer(axis);
    auto valueOf = [from = old->data<int64_t>()](int64_t entry) {
      return from[entry];
    };
    result.setAxis(axis,
                   count == entries.count
                       ? old
                       : fillRuns(executor, count, cellsOf(block), valueOf));
  }
  for (int64_t axis = entries.rank; axis < result.rank; ++axis)
    result.setAxis(axis,
                   fillRuns(executor, count, cellsOf(shape.subspan(axis + 1)),
                            [&](int64_t run) { return run % shape[axis]; }));
  return result;
}

} // namespace skerry::runtime
