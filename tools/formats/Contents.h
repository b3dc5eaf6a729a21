// What every reader makes of a file, and how that becomes a tensor.
#pragma once

#include "skerry/tools/formats/Array.h"
#include "skerry/tools/formats/Formats.h"

#include <optional>

namespace skerry::formats {

/// What a reader is asked for, and what it may use.
struct Request {
  const SkerryType &wanted;
  const Context &context;
  Progress progress;
};

/// A tensor in the file's own layout and types. Its indices are unchecked, and
/// may be unsorted or repeated, but the arrays are as long as they say.
struct Contents {
  /// Dense: the whole tensor. Sparse: [entries, dense axes...].
  Array values;
  std::optional<SkerryIndices> indices = {};
  /// Keeps alive what `indices` points to.
  llvm::SmallVector<Array, 2> indexArrays = {};

  /// COO over `sparseShape`. `coordinates` is [axes, entries], of i32 or i64.
  static Contents fromCoordinates(llvm::ArrayRef<int64_t> sparseShape,
                                  const Array &coordinates, Array values);

  int64_t sparseRank() const { return indices ? indices->rank : 0; }
  llvm::ArrayRef<int64_t> denseShape() const {
    return llvm::ArrayRef(values.shape).drop_front(indices ? 1 : 0);
  }
  Shape shape() const;
};

/// A view with no arrays yet, of the index type of `like`.
SkerryIndices describeIndices(SkerryFormat format,
                              llvm::ArrayRef<int64_t> shape, int64_t count,
                              const Array &like);

/// Checks `contents` and converts them to the wanted type.
llvm::Expected<Tensor> toTensor(Contents contents, const SkerryType &wanted,
                                const Context &context);

} // namespace skerry::formats
