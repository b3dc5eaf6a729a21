// Validation of indices that come from outside.
#pragma once

#include "skerry/runtime/internal/Executor.h"

namespace skerry::runtime {

/// Refuses what no pattern can be: a bad format, index type, rank or extent.
Extents checkLayout(int64_t format, int64_t index, int64_t rank,
                    const int64_t *shape);
/// Checks the layout, count and pointers, but reads no array.
void checkHeader(const SkerryIndices &indices);
/// Likewise, and leaves out of the count what follows a CSR's last row.
SkerryIndices withoutSpareRoom(SkerryIndices indices);
/// Checks that CSR offsets rise from 0 to the count. COO has none to check.
void checkOffsets(const Executor &executor, const SkerryIndices &indices);
/// Checks everything, and returns whether the entries are sorted and unique.
bool checkIndices(const Executor &executor, const SkerryIndices &indices);

} // namespace skerry::runtime
