#include "skerry/tools/formats/Array.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace skerry;
using namespace skerry::formats;
using llvm::ArrayRef;
using llvm::Expected;

std::string formats::formatShape(ArrayRef<int64_t> shape) {
  auto extents = llvm::map_range(shape, [](int64_t extent) {
    return extent == SKERRY_DYNAMIC ? "?" : std::to_string(extent);
  });
  return "[" + llvm::join(extents, ", ") + "]";
}

bool formats::fits(ArrayRef<int64_t> shape, ArrayRef<int64_t> wanted) {
  return llvm::equal(shape, wanted, [](int64_t extent, int64_t wantedExtent) {
    return wantedExtent == SKERRY_DYNAMIC || wantedExtent == extent;
  });
}

int64_t formats::product(ArrayRef<int64_t> shape) {
  return llvm::product_of(shape);
}

Expected<int64_t> formats::countBytes(NumberType element,
                                      ArrayRef<int64_t> shape) {
  int64_t bytes = element.bytes();
  for (int64_t extent : shape)
    if (extent < 0 ||
        llvm::MulOverflow(bytes, std::max<int64_t>(extent, 1), bytes))
      return fail("an array of shape {0} is too large for any memory",
                  formatShape(shape));
  return llvm::is_contained(shape, 0) ? 0 : bytes;
}

llvm::Error formats::toError(const Status &status) {
  if (status.ok())
    return llvm::Error::success();
  return llvm::createStringError(status.message());
}

Expected<Array> Array::allocate(NumberType element, ArrayRef<int64_t> shape,
                                const Context &context) {
  Expected<int64_t> bytes = countBytes(element, shape);
  if (!bytes)
    return bytes.takeError();
  int64_t words[] = {llvm::divideCeilSigned(*bytes, 8)};
  Result<Tensor> memory = Tensor::allocate({}, SKERRY_I64, words, context);
  if (!memory.ok())
    return toError(memory.status());
  Array array(element, shape, memory->data());
  array.owner = *std::move(memory);
  return array;
}

Expected<Array> Array::convert(int64_t to, const Context &context) const {
  if (element == NumberType::of(to) && to != SKERRY_I1)
    return *this;
  Expected<Array> result = allocate(NumberType::of(to), shape, context);
  if (!result)
    return result;
  if (llvm::Error error =
          convertElements(element, start, to, result->mutableData(), count()))
    return error;
  return result;
}

Expected<Array> Array::swapBytes(const Context &context) const {
  Expected<Array> result = allocate(element, shape, context);
  if (!result)
    return result;
  char *target = result->mutableData();
  visit(element.scalar, [&]<typename T>(T) {
    for (int64_t at = 0, end = bytes(); at < end; at += sizeof(T))
      std::reverse_copy(start + at, start + at + sizeof(T), target + at);
  });
  return result;
}

Expected<Array> Array::fromColumnMajor(const Context &context) const {
  if (shape.size() < 2 || count() == 0)
    return *this;
  Expected<Array> result = allocate(element, shape, context);
  if (!result)
    return result;

  // Each cell of the middle axes has a matrix to transpose. A few columns at a
  // time keep both sides in the cache.
  constexpr int64_t band = 32;
  ArrayRef<int64_t> middle = ArrayRef(shape).drop_front().drop_back();
  int64_t rows = shape.front(), columns = shape.back();
  int64_t cells = product(middle), size = element.bytes();
  char *target = result->mutableData();
  for (int64_t cell = 0; cell < cells; ++cell) {
    int64_t sourceCell = 0, rest = cell;
    for (int64_t extent : llvm::reverse(middle)) {
      sourceCell = sourceCell * extent + rest % extent;
      rest /= extent;
    }
    for (int64_t first = 0; first < columns; first += band)
      for (int64_t row = 0; row < rows; ++row)
        for (int64_t column : llvm::seq(first, std::min(first + band, columns)))
          std::memcpy(target + ((row * cells + cell) * columns + column) * size,
                      start +
                          ((column * cells + sourceCell) * rows + row) * size,
                      size);
  }
  return result;
}

bool Array::isZero(int64_t first, int64_t length) const {
  return visit(element.scalar, [&]<typename T>(T) {
    for (int64_t i = 0; i < length * element.parts(); ++i)
      if (load<T>(start, first * element.parts() + i) != 0)
        return false;
    return true;
  });
}
