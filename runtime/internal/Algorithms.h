// Operations from entries to entries, free of caches and frames. Unless it says
// otherwise, each takes sorted, unique entries; Runtime.h has their meanings.
#pragma once

#include "skerry/runtime/internal/Mapping.h"

namespace skerry::runtime {

// Sort.cpp

/// Checks, sorts and merges entries that come in any order.
MappedEntries assemble(const Executor &executor, const SkerryIndices &indices,
                       int64_t format, int64_t index);
MappedEntries permute(const Executor &executor, const Entries &entries,
                      int64_t format, Extents perm);
Ref<Buffer> orderRows(const Executor &executor, const void *keys, int64_t index,
                      int64_t rows, int64_t length);

// Transpose.cpp

/// A quicker permute from CSR to CSR, for one matrix of fewer than 2^31 rows.
MappedEntries transposeMatrix(const Executor &executor, const Entries &csr);

// Select.cpp

MappedEntries window(const Executor &executor, const Entries &entries,
                     Extents starts, Extents shape);
/// The entries may repeat.
MappedEntries prefix(const Executor &executor, const Entries &entries,
                     int64_t axes);
Entries nonzeros(const Executor &executor, const uint8_t *mask, int64_t format,
                 int64_t index, Extents shape);

// Reshape.cpp

Entries reshape(const Executor &executor, const Entries &entries,
                int64_t format, int64_t index, Extents shape);
Entries expand(const Executor &executor, const Entries &entries, Extents block);

// Survey.cpp

struct Survey {
  SkerryFinding finding = SKERRY_IRREGULAR;
  Ref<Buffer> array = {};
};
Survey survey(const Executor &executor, const Entries &entries,
              const void *offsets, int64_t gap, int64_t band, int64_t longest,
              int64_t run);

// Stencil.cpp

Entries reach(const Executor &executor, const Entries &entries, Extents stencil,
              Extents shape);
Entries findPairs(const Executor &executor, const Entries &inputs,
                  const Entries &outputs, Extents stencil, int64_t taps);

// Groups.cpp

Ref<Buffer> group(const Executor &executor, const Entries &entries,
                  int64_t block);

// Merge.cpp

/// Nothing if the result is `left`.
std::optional<Entries> merge(const Executor &executor, const Entries &left,
                             const Entries &right, bool intersect);
/// Null if both hold the same entries.
Ref<Buffer> align(const Executor &executor, const Entries &from,
                  const Entries &to);

// Compact.cpp

struct Compacted {
  /// The two operands, and the cells of the product if any were given.
  std::array<Entries, 3> matrices;
  /// What each row and each column of the product stands for.
  Entries rows, columns;
};
/// Whether the operands of a product are matrices that need no compacting.
bool isCompact(const Entries &left, const Entries &right);
Compacted compact(const Executor &executor, const Entries &left,
                  const Entries &right, const Entries *product);
/// The cells that those of a compacted product stand for.
Entries uncompact(const Executor &executor, const Compacted &numbering,
                  const Entries &product);

// Multiply.cpp

Entries multiply(const Executor &executor, const Entries &left,
                 const Entries &right, const Entries *mask, int64_t format,
                 int64_t index);

} // namespace skerry::runtime
