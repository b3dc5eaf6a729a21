// A tensor: a type, values and, if it is sparse, a pattern.
#pragma once

#include "skerry/runtime/internal/Pattern.h"

struct SkerryTensor final : skerry::runtime::Object {
  /// With no values yet. The pattern is null for a dense tensor, and the other
  /// arguments are checked.
  SkerryTensor(skerry::runtime::Ref<SkerryPattern> pattern, int64_t element,
               int64_t denseRank, const int64_t *denseShape);

  void own(skerry::runtime::Ref<skerry::runtime::Buffer> values) {
    data = values->data();
    buffer = std::move(values);
  }

  const skerry::runtime::Ref<SkerryPattern> pattern;
  SkerryType type = {};
  /// Of elements.
  int64_t count;
  void *data = skerry::runtime::emptyArray();
  /// Null if the values are borrowed.
  skerry::runtime::Ref<skerry::runtime::Buffer> buffer;
};
