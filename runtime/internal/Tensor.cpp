#include "skerry/runtime/internal/Tensor.h"

#include "skerry/runtime/internal/Error.h"
#include "skerry/runtime/internal/Values.h"

using namespace skerry::runtime;

SkerryTensor::SkerryTensor(Ref<SkerryPattern> shared, int64_t element,
                           int64_t denseRank, const int64_t *denseShape)
    : pattern(std::move(shared)) {
  int64_t elementBytes = skerryElementBytes(element);
  if (elementBytes == 0)
    refuse("the element type ", element, " is not a SkerryElement");
  Extents dense = checkShape(denseRank, denseShape);
  type.element = element;
  if (!pattern) {
    type.rank = denseRank;
    std::ranges::copy(dense, type.shape);
    count = countElements(dense, elementBytes);
    return;
  }

  const Entries &entries = pattern->entries;
  if (entries.format == SKERRY_CSR && denseRank > 0)
    refuse("CSR has no dense axes, but the dense shape is ", dense);
  type.format = entries.format;
  type.index = entries.index;
  type.denseDims = denseRank;
  type.rank = entries.rank + denseRank;
  if (type.rank > SKERRY_MAX_RANK)
    refuse(entries.rank, " sparse and ", denseRank,
           " dense axes exceed the greatest rank, ", SKERRY_MAX_RANK);
  std::ranges::copy(dense, std::ranges::copy(shapeOf(entries), type.shape).out);
  int64_t valueShape[SKERRY_MAX_RANK] = {entries.count};
  std::ranges::copy(dense, valueShape + 1);
  count = countElements({valueShape, dense.size() + 1}, elementBytes);
}

static void allocateValues(const Executor &executor, SkerryTensor &tensor) {
  tensor.own(
      executor.allocate(tensor.count, skerryElementBytes(tensor.type.element)));
}

/// A dense tensor is treated as a single entry.
static int64_t countEntries(const SkerryTensor &tensor) {
  return tensor.pattern ? tensor.pattern->entries.count : 1;
}

/// The tensor must have elements.
static ValueBlock blockOf(const SkerryTensor &tensor) {
  return {tensor.type.element, tensor.count / countEntries(tensor)};
}

/// From the order that `order` has, or else the tensor's own, to the tensor's.
static Mapping mappingOf(const SkerryTensor &tensor, const GivenOrder *order) {
  return order ? order->mapping
               : Mapping::identity(SKERRY_I64, countEntries(tensor));
}

static void borrowValues(SkerryTensor &tensor, const void *values) {
  int64_t element = tensor.type.element;
  bool isComplex =
      element == SKERRY_COMPLEX_F32 || element == SKERRY_COMPLEX_F64;
  int64_t alignment = skerryElementBytes(element) / (isComplex ? 2 : 1);
  if (reinterpret_cast<uintptr_t>(values) % alignment != 0)
    refuse("the values are not aligned to ", alignment,
           " bytes; pass SKERRY_COPY_VALUES to copy them");
  tensor.data = const_cast<void *>(values);
}

SkerryError *skerryTensorCreate(SkerryContext *context, SkerryPattern *pattern,
                                int64_t element, int64_t denseRank,
                                const int64_t *denseShape, const void *values,
                                int64_t flags, SkerryTensor **result) {
  return guard(result, [&] {
    if (flags & ~int64_t{SKERRY_COPY_VALUES | SKERRY_SORTED_VALUES})
      refuse("the flags ", flags, " are not SkerryTensorFlags");
    auto tensor =
        make<SkerryTensor>(Ref(pattern), element, denseRank, denseShape);
    if (tensor->count == 0)
      return tensor;
    if (!values)
      refuse("the values are null, but the tensor has ", tensor->count,
             " elements");
    const GivenOrder *order = pattern && !(flags & SKERRY_SORTED_VALUES)
                                  ? pattern->given.get()
                                  : nullptr;
    if (!order && !(flags & SKERRY_COPY_VALUES)) {
      borrowValues(*tensor, values);
      return tensor;
    }
    Executor executor(resolve(context));
    allocateValues(executor, *tensor);
    sortValues(executor, mappingOf(*tensor, order), blockOf(*tensor), values,
               tensor->data);
    return tensor;
  });
}

SkerryError *skerryTensorAllocate(SkerryContext *context,
                                  SkerryPattern *pattern, int64_t element,
                                  int64_t denseRank, const int64_t *denseShape,
                                  SkerryTensor **result) {
  return guard(result, [&] {
    auto tensor =
        make<SkerryTensor>(Ref(pattern), element, denseRank, denseShape);
    allocateValues(Executor(resolve(context)), *tensor);
    return tensor;
  });
}

void skerryTensorRetain(SkerryTensor *tensor) {
  if (tensor)
    tensor->retain();
}

void skerryTensorRelease(SkerryTensor *tensor) {
  if (tensor)
    tensor->release();
}

const SkerryType *skerryTensorType(const SkerryTensor *tensor) {
  return &tensor->type;
}

void *skerryTensorData(const SkerryTensor *tensor) { return tensor->data; }

SkerryPattern *skerryTensorPattern(const SkerryTensor *tensor) {
  return tensor->pattern.get();
}

int64_t skerryTensorCount(const SkerryTensor *tensor) { return tensor->count; }

SkerryError *skerryTensorCopyAsGiven(SkerryContext *context,
                                     const SkerryTensor *tensor,
                                     SkerryPattern *pattern, void *values) {
  return guard([&] {
    const SkerryPattern *own = required(tensor, "the tensor").pattern.get();
    const Entries &wanted = required(pattern, "the pattern").entries;
    if (!own)
      refuse("the tensor is dense, so it has no entries to copy");
    Executor executor(resolve(context));
    if (!haveSameEntries(executor, own->entries, wanted))
      refuse("the tensor's ", own->entries.count, " entries in ",
             shapeOf(own->entries), " are not the pattern's ", wanted.count,
             " in ", shapeOf(wanted));
    if (tensor->count == 0)
      return;
    if (!values)
      refuse("the array to copy the values to is null");
    unsortValues(executor, mappingOf(*tensor, pattern->given.get()),
                 blockOf(*tensor), tensor->data, values);
  });
}
