#include "skerry/runtime/internal/Keys.h"

#include <bit>

namespace skerry::runtime {

KeyLayout::KeyLayout(Extents shape) : rank(std::ssize(shape)) {
  int word = 0, used = 0;
  for (int64_t axis = 0; axis < rank; ++axis) {
    int width = std::bit_width<uint64_t>(std::max<int64_t>(shape[axis] - 1, 0));
    if (used + width > 63) {
      ++word;
      used = 0;
    }
    used += width;
    for (int64_t earlier = 0; earlier < axis; ++earlier)
      if (fields[earlier].word == word)
        fields[earlier].shift += width;
    fields[axis] = {word, 0, width};
  }
}

Range KeyLayout::bitsOf(int64_t word, int64_t axes) const {
  Range bits{0, 0};
  for (const Field &field : std::span(fields).first(axes))
    if (field.word == word)
      bits = {field.shift,
              std::max<int64_t>(bits.end, field.shift + field.width)};
  return bits;
}

Entries KeyLayout::pack(const Executor &executor, const SkerryIndices &indices,
                        Extents perm) const {
  // Keys have no extents; any list of the right length will do.
  Entries keys(SKERRY_COO, SKERRY_I64, identityPerm(words()), indices.count);
  for (int64_t word = 0; word < words(); ++word)
    keys.setAxis(word, executor.allocateIndices(indices.count, SKERRY_I64));
  executor.forRanges(indices.count, [&](Range range) {
    for (BlockReader block(indices, range); block.next();)
      for (int64_t axis = 0; axis < rank; ++axis) {
        Field field = fields[axis];
        bool startsWord = axis == 0 || fields[axis - 1].word != field.word;
        vectorized(
            [=, size = block.size, from = block[perm[axis]],
             to = keys.axisBuffer(field.word)->data<int64_t>() + block.begin] {
              for (int64_t i = 0; i < size; ++i)
                to[i] = (startsWord ? 0 : to[i]) | from[i] << field.shift;
            });
      }
  });
  return keys;
}

void KeyLayout::unpack(Block &block) const {
  // An axis is never before its word, so going backwards overwrites none early.
  for (int64_t axis = rank - 1; axis >= 0; --axis) {
    Field field = fields[axis];
    int64_t *to = block[axis];
    auto extract = [=](int64_t word) {
      return word >> field.shift & INT64_MAX >> (63 - field.width);
    };
    vectorized([=, size = block.size, from = block[field.word]] {
      // The compiler's check for overlap would send this case to scalar code.
      if (from == to)
        std::transform(to, to + size, to, extract);
      else
        std::transform(from, from + size, to, extract);
    });
  }
}

Extents identityPerm(int64_t rank) {
  static constexpr int64_t axes[SKERRY_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
  return Extents(axes).first(rank);
}

} // namespace skerry::runtime
