// Coordinates packed into as few words as the shape allows, to sort and merge.
#pragma once

#include "skerry/runtime/internal/Blocks.h"

namespace skerry::runtime {

/// Gives each axis a bit field in a 63-bit word. Keys compare word by word as
/// their entries do axis by axis.
class KeyLayout {
public:
  explicit KeyLayout(Extents shape);

  int64_t words() const { return fields[rank - 1].word + 1; }
  /// The bits of `word` that belong to the first `axes` axes.
  Range bitsOf(int64_t word, int64_t axes) const;

  /// The keys of `indices`, as 64-bit COO with an axis for each word. The
  /// layout's axis i is the axis `perm[i]` of `indices`.
  Entries pack(const Executor &executor, const SkerryIndices &indices,
               Extents perm) const;
  /// Turns a block of keys into coordinates, in place.
  void unpack(Block &block) const;

private:
  struct Field {
    int word, shift, width;
  };
  int64_t rank;
  Field fields[SKERRY_MAX_RANK];
};

/// The permutation that leaves `rank` axes in place.
Extents identityPerm(int64_t rank);

} // namespace skerry::runtime
