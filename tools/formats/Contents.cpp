#include "skerry/tools/formats/Contents.h"

#include <cmath>
#include <numeric>

using namespace skerry;
using namespace skerry::formats;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;

SkerryIndices formats::describeIndices(SkerryFormat format,
                                       ArrayRef<int64_t> shape, int64_t count,
                                       const Array &like) {
  SkerryIndices indices = {};
  indices.format = format;
  indices.index =
      like.element.scalar == PartType::I32 ? SKERRY_I32 : SKERRY_I64;
  indices.rank = std::ssize(shape);
  llvm::copy(shape, indices.shape);
  indices.count = count;
  return indices;
}

Contents Contents::fromCoordinates(ArrayRef<int64_t> sparseShape,
                                   const Array &coordinates, Array values) {
  SkerryIndices indices =
      describeIndices(SKERRY_COO, sparseShape, values.shape[0], coordinates);
  int64_t stride = coordinates.shape[1] * coordinates.element.bytes();
  for (int64_t axis = 0; axis < indices.rank; ++axis)
    indices.coordinates[axis] = coordinates.data() + axis * stride;
  return {std::move(values), indices, {coordinates}};
}

Shape Contents::shape() const {
  Shape shape;
  if (indices)
    shape.append(indices->shape, indices->shape + indices->rank);
  llvm::append_range(shape, denseShape());
  return shape;
}

namespace {

Shape prepend(int64_t extent, ArrayRef<int64_t> shape) {
  Shape result = {extent};
  llvm::append_range(result, shape);
  return result;
}

/// Makes more of the leading axes sparse, by cutting up each block of values.
/// Of a dense array only the pieces that are not zero become entries.
Expected<Contents> splitBlocks(const Contents &source, int64_t sparseRank,
                               const Context &context) {
  Shape shape = source.shape();
  int64_t oldRank = source.sparseRank();
  ArrayRef<int64_t> block = ArrayRef(shape).drop_front(sparseRank);
  int64_t blockSize = product(block);
  int64_t pieces = blockSize ? source.values.count() / blockSize : 0;
  auto isKept = [&](int64_t piece) {
    return source.indices ||
           !source.values.isZero(piece * blockSize, blockSize);
  };
  int64_t count = 0;
  for (int64_t piece = 0; piece < pieces; ++piece)
    count += isKept(piece);

  Array coordinates, values;
  if (Error error =
          Array::allocate({PartType::I64}, {sparseRank, count}, context)
              .moveInto(coordinates))
    return error;
  if (Error error =
          Array::allocate(source.values.element, prepend(count, block), context)
              .moveInto(values))
    return error;
  auto *target = coordinates.mutableData<int64_t>();
  int64_t bytes = blockSize * values.element.bytes();
  for (int64_t piece = 0, entry = 0; entry < count; ++piece) {
    if (!isKept(piece))
      continue;
    int64_t rest = piece;
    for (int64_t axis = sparseRank - 1; axis >= oldRank; --axis) {
      target[axis * count + entry] = rest % shape[axis];
      rest /= shape[axis];
    }
    for (int64_t axis = 0; axis < oldRank; ++axis)
      target[axis * count + entry] = loadIndex(
          source.indices->coordinates[axis], source.indices->index, rest);
    std::memcpy(values.mutableData() + entry++ * bytes,
                source.values.data() + piece * bytes, bytes);
  }
  return Contents::fromCoordinates(ArrayRef(shape).take_front(sparseRank),
                                   coordinates, values);
}

/// For each entry that `pattern` was given, its place in the sorted order.
Expected<Array> findPlaces(const Pattern &pattern, const Context &context) {
  Result<Tensor> numbered = Tensor::allocate(pattern, SKERRY_I64, {}, context);
  if (!numbered.ok())
    return toError(numbered.status());
  std::span<int64_t> numbers = numbered->values<int64_t>();
  std::iota(numbers.begin(), numbers.end(), int64_t{0});
  Expected<Array> places =
      Array::allocate({PartType::I64}, pattern.givenCount(), context);
  if (!places)
    return places;
  if (Error error = toError(
          numbered->copyAsGiven(pattern, places->mutableData(), context)))
    return error;
  return places;
}

/// Adds each block of `values` to the one at its place in `sums`.
template <typename T, typename Sum>
Error addBlocks(const Array &values, const Array &places, const Array &sums) {
  int64_t entries = values.shape[0];
  int64_t width = values.count() / entries * values.element.parts();
  char *target = sums.mutableData();
  // Unlike 0, -0 leaves the sign of a lone zero as it is.
  for (int64_t i = 0, end = sums.shape[0] * width; i < end; ++i)
    store(target, i, static_cast<Sum>(-0.0));
  for (int64_t entry = 0; entry < entries; ++entry) {
    int64_t first = load<int64_t>(places.data(), entry) * width;
    for (int64_t i = 0; i < width; ++i) {
      Sum before = load<Sum>(target, first + i);
      Sum term = load<T>(values.data(), entry * width + i);
      Sum after = std::is_same_v<T, Bool> ? before || term : before + term;
      if constexpr (std::is_floating_point_v<Sum>)
        if (std::isinf(after) && !std::isinf(before) && !std::isinf(term))
          return fail("the sum of repeated entries overflows");
      store(target, first + i, after);
    }
  }
  return Error::success();
}

/// Sorts `values` and adds repeats in a wide type. The runtime would add them
/// in the tensor's own, where integers wrap and each term is rounded first.
Expected<Array> addRepeats(const Array &values, const Pattern &pattern,
                           const Context &context) {
  Expected<Array> places = findPlaces(pattern, context);
  if (!places)
    return places;
  NumberType wide = values.element;
  if (wide.scalar != PartType::LongDouble)
    wide.scalar = wide.isFloat() ? PartType::F64 : PartType::I128;
  Expected<Array> sums = Array::allocate(
      wide, prepend(pattern.nnz(), ArrayRef(values.shape).drop_front()),
      context);
  if (!sums)
    return sums;
  if (Error error = visit(values.element.scalar, [&]<typename T>(T) {
        using Loaded = decltype(load<T>(nullptr, 0));
        using Sum =
            std::conditional_t<std::is_floating_point_v<Loaded>,
                               std::common_type_t<Loaded, double>, Int128>;
        return addBlocks<T, Sum>(values, *places, *sums);
      }))
    return error;
  return sums;
}

/// A tensor of `values`, which are in sorted order.
Expected<Tensor> fill(const Pattern &pattern, ArrayRef<int64_t> denseShape,
                      const Array &values, int64_t element,
                      const Context &context) {
  Result<Tensor> tensor =
      Tensor::allocate(pattern, element, denseShape, context);
  if (!tensor.ok())
    return toError(tensor.status());
  if (Error error = convertElements(values.element, values.data(), element,
                                    tensor->data(), tensor->count()))
    return error;
  return *std::move(tensor);
}

/// A sparse tensor with the same sparse axes as `source`.
Expected<Tensor> assemble(const Contents &source, int64_t format, int64_t index,
                          int64_t element, const Context &context) {
  Result<Pattern> pattern =
      Pattern::create(*source.indices, format, index, context);
  if (!pattern.ok())
    return toError(pattern.status());
  ArrayRef<int64_t> block = source.denseShape();
  if (pattern->givenInOrder())
    return fill(*pattern, block, source.values, element, context);

  // Truth values are joined by `or`, which the runtime does without loss.
  if (pattern->nnz() < pattern->givenCount() && element != SKERRY_I1) {
    Expected<Array> sums = addRepeats(source.values, *pattern, context);
    if (!sums)
      return sums.takeError();
    return fill(*pattern, block, *sums, element, context);
  }
  Expected<Array> values = source.values.convert(element, context);
  if (!values)
    return values.takeError();
  return toExpected(Tensor::create(*pattern, element, block, values->data(),
                                   SKERRY_COPY_VALUES, context));
}

/// Keeps only `sparseRank` axes of a COO tensor sparse, perhaps none. Its
/// entries move into larger blocks, which are otherwise zero.
Expected<Tensor> joinBlocks(const Tensor &source, int64_t sparseRank,
                            const SkerryType &wanted, const Context &context) {
  SkerryIndices indices = source.pattern().indices();
  Pattern pattern;
  if (sparseRank) {
    SkerryIndices prefix = indices;
    prefix.rank = sparseRank;
    if (Error error = toExpected(Pattern::create(prefix, wanted.format,
                                                 wanted.index, context))
                          .moveInto(pattern))
      return error;
  }
  Result<Tensor> tensor = Tensor::allocate(
      pattern, wanted.element, source.shape().subspan(sparseRank), context);
  if (!tensor.ok())
    return toError(tensor.status());
  if (tensor->count() == 0)
    return *std::move(tensor);

  int64_t size = skerryElementBytes(wanted.element);
  auto *target = static_cast<char *>(tensor->data());
  const auto *values = static_cast<const char *>(source.data());
  std::memset(target, 0, tensor->count() * size);
  int64_t bytes = indices.count ? source.count() / indices.count * size : 0;
  int64_t block = 0;
  Shape previous;
  forEachEntry(indices, [&](int64_t entry, ArrayRef<int64_t> at) {
    ArrayRef<int64_t> prefix = at.take_front(sparseRank);
    block += entry > 0 && prefix != ArrayRef(previous);
    previous.assign(prefix);
    int64_t place = block;
    for (int64_t axis = sparseRank; axis < indices.rank; ++axis)
      place = place * indices.shape[axis] + at[axis];
    std::memcpy(target + place * bytes, values + entry * bytes, bytes);
  });
  return *std::move(tensor);
}

} // namespace

Expected<Tensor> formats::toTensor(Contents contents, const SkerryType &wanted,
                                   const Context &context) {
  if (Shape shape = contents.shape();
      !fits(shape, ArrayRef(wanted.shape, wanted.rank)))
    return fail("expected {0}, but the file's shape is {1}",
                skerry::toString(wanted), formatShape(shape));

  int64_t sparseRank =
      wanted.format == SKERRY_DENSE ? 0 : wanted.rank - wanted.denseDims;
  if (contents.sparseRank() < sparseRank)
    if (Error error =
            splitBlocks(contents, sparseRank, context).moveInto(contents))
      return error;
  if (!contents.indices)
    return fill({}, contents.denseShape(), contents.values, wanted.element,
                context);
  if (contents.sparseRank() == sparseRank)
    return assemble(contents, wanted.format, wanted.index, wanted.element,
                    context);
  Expected<Tensor> entries =
      assemble(contents, SKERRY_COO, SKERRY_I64, wanted.element, context);
  if (!entries)
    return entries;
  return joinBlocks(*entries, sparseRank, wanted, context);
}
