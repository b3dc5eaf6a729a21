// Arrays as files hold them, before they become a tensor.
#pragma once

#include "skerry/runtime/Handles.h"
#include "skerry/tools/formats/NumberType.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace skerry::formats {

using Shape = llvm::SmallVector<int64_t, SKERRY_MAX_RANK>;

/// As in "[2, ?]".
std::string formatShape(llvm::ArrayRef<int64_t> shape);
/// `wanted` may hold SKERRY_DYNAMIC.
bool fits(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> wanted);
/// The product of extents that have passed `countBytes`.
int64_t product(llvm::ArrayRef<int64_t> shape);
/// Fails if a product of any of the extents is negative or overflows.
llvm::Expected<int64_t> countBytes(NumberType element,
                                   llvm::ArrayRef<int64_t> shape);

llvm::Error toError(const Status &status);
template <typename T>
llvm::Expected<T> toExpected(Result<T> result) {
  if (!result.ok())
    return toError(result.status());
  return *std::move(result);
}

/// Row-major elements in native byte order. Copies share them.
class Array {
public:
  Array() = default;
  /// Borrows `data`, which need not be aligned.
  Array(NumberType element, llvm::ArrayRef<int64_t> shape, const void *data)
      : element(element), shape(shape), start(static_cast<const char *>(data)) {
  }

  /// Uninitialized, and aligned for 64-bit numbers. Everything whose size a
  /// file decides is allocated here, where running out of memory is an error.
  static llvm::Expected<Array> allocate(NumberType element,
                                        llvm::ArrayRef<int64_t> shape,
                                        const Context &context);
  static llvm::Expected<Array> allocateBytes(int64_t size,
                                             const Context &context) {
    return allocate({PartType::U8}, size, context);
  }

  int64_t count() const { return product(shape); }
  int64_t bytes() const { return count() * element.bytes(); }
  const char *data() const { return start; }
  llvm::StringRef text() const { return {start, static_cast<size_t>(bytes())}; }
  /// Only for what `allocate` made.
  template <typename T = char>
  T *mutableData() const {
    return static_cast<T *>(owner.data());
  }

  /// With the elements of a SkerryElement; shared if they already are.
  llvm::Expected<Array> convert(int64_t to, const Context &context) const;
  llvm::Expected<Array> swapBytes(const Context &context) const;
  /// Takes the elements to be in column-major order, and reorders them.
  llvm::Expected<Array> fromColumnMajor(const Context &context) const;
  /// Whether `length` elements from `first` on are all zero.
  bool isZero(int64_t first, int64_t length) const;

  NumberType element;
  Shape shape = {0};

private:
  const char *start = nullptr;
  Tensor owner;
};

/// Item `position` of an array whose type `index` is SKERRY_I32 or SKERRY_I64.
inline int64_t loadIndex(const void *data, int64_t index, int64_t position) {
  return index == SKERRY_I32 ? load<int32_t>(data, position)
                             : load<int64_t>(data, position);
}
inline void storeIndex(void *data, int64_t index, int64_t position,
                       int64_t value) {
  if (index == SKERRY_I32)
    store(data, position, static_cast<int32_t>(value));
  else
    store(data, position, value);
}

/// Calls `function(entry, coordinates)` for a pattern's entries in order.
template <typename Function>
void forEachEntry(const SkerryIndices &indices, Function function) {
  Shape at(indices.rank);
  bool isCsr = indices.format == SKERRY_CSR;
  for (int64_t entry = 0, row = 0; entry < indices.count; ++entry) {
    for (int64_t axis = isCsr ? indices.rank - 1 : 0; axis < indices.rank;
         ++axis)
      at[axis] = loadIndex(indices.coordinates[axis], indices.index, entry);
    if (isCsr) {
      while (loadIndex(indices.offsets, indices.index, row + 1) <= entry)
        ++row;
      at[0] = row;
      if (indices.rank == 3) {
        at[0] = row / indices.shape[1];
        at[1] = row % indices.shape[1];
      }
    }
    function(entry, llvm::ArrayRef<int64_t>(at));
  }
}

} // namespace skerry::formats
