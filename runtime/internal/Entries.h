// The index arrays of a pattern, and the operations that keep their order.
#pragma once

#include "skerry/runtime/internal/Executor.h"

namespace skerry::runtime {

/// Indices that own their arrays. A copy shares them.
class Entries : public SkerryIndices {
public:
  Entries() : SkerryIndices{} {}
  /// With no arrays yet. Fails if `count` overflows the index type.
  Entries(int64_t format, int64_t index, Extents shape, int64_t count);

  const Ref<Buffer> &offsetBuffer() const { return ownedOffsets; }
  const Ref<Buffer> &axisBuffer(int64_t axis) const { return ownedAxes[axis]; }
  void setOffsets(Ref<Buffer> buffer);
  void setAxis(int64_t axis, Ref<Buffer> buffer);
  int64_t bytes() const;

private:
  Ref<Buffer> ownedOffsets, ownedAxes[SKERRY_MAX_RANK];
};

/// Whether `axis` has an array of coordinates, as a CSR's rows do not.
inline bool storesAxis(const SkerryIndices &indices, int64_t axis) {
  return indices.format == SKERRY_COO || axis == indices.rank - 1;
}

/// The rows of a CSR, through all of its batch.
inline int64_t countRows(const SkerryIndices &csr) {
  return csr.rank == 2 ? csr.shape[0] : csr.shape[0] * csr.shape[1];
}

inline int64_t indexAt(const void *array, int64_t index, int64_t position) {
  return index == SKERRY_I32 ? static_cast<const int32_t *>(array)[position]
                             : static_cast<const int64_t *>(array)[position];
}

/// Refuses a number of entries that the index type cannot count.
void checkCountFits(int64_t count, int64_t index);
/// Refuses a coordinate that the index type cannot hold.
void checkCoordinateFits(int64_t coordinate, int64_t axis, int64_t index);

/// Each entry's coordinate along `axis`, in a new array of type `index`.
Ref<Buffer> copyAxis(const Executor &executor, const SkerryIndices &indices,
                     int64_t axis, int64_t index);

/// Where each cell of the first `axes` axes starts among sorted entries.
Ref<Buffer> computeOffsets(const Executor &executor,
                           const SkerryIndices &indices, int64_t axes,
                           int64_t index);
/// The greatest difference between neighbours in an array of offsets.
int64_t findLongest(const Executor &executor, const Buffer &offsets,
                    int64_t index);

/// The entries in new arrays. COO must be sorted to become CSR.
Entries copyEntries(const Executor &executor, const SkerryIndices &indices,
                    int64_t format, int64_t index);
/// Likewise, but shares each array that stays the same.
Entries convertEntries(const Executor &executor, const Entries &entries,
                       int64_t format, int64_t index);

/// Whether both have one shape, and the same entries in the same order.
bool haveSameEntries(const Executor &executor, const SkerryIndices &left,
                     const SkerryIndices &right);

} // namespace skerry::runtime
