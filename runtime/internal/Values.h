// Values between a host's order of entries and a pattern's.
#pragma once

#include "skerry/runtime/internal/Mapping.h"

namespace skerry::runtime {

/// What each entry holds: `count` elements of one SkerryElement.
struct ValueBlock {
  int64_t bytes() const { return count * skerryElementBytes(element); }
  int64_t element, count;
};

/// Puts `given` into sorted order, and adds repeats in the order they came.
/// Here and below, the host's array need not be aligned.
void sortValues(const Executor &executor, const Mapping &mapping,
                ValueBlock block, const void *given, void *sorted);

/// Gives each given entry the value of its sorted one.
void unsortValues(const Executor &executor, const Mapping &mapping,
                  ValueBlock block, const void *sorted, void *given);

/// A copy with 1 for each byte that is not 0, or null if all are 0 or 1
/// already.
Ref<Buffer> normalizeBooleans(const Executor &executor, const uint8_t *values,
                              int64_t count);

} // namespace skerry::runtime
