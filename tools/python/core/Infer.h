// The dialect's type rules, for one op at a time.
#pragma once

#include "skerry/runtime/Handles.h"

#include <vector>

namespace skerry::python {

struct OpSketch {
  /// With the dialect's prefix.
  std::string name;
  std::vector<SkerryType> operands;
  /// How many `index` operands follow those.
  int64_t extents;
  /// A dictionary, as MLIR text.
  std::string attributes;
  /// Empty to have them inferred.
  std::vector<SkerryType> results;
};

/// Verifies the op, and gives its result types. Not for concurrent use.
Result<std::vector<SkerryType>> inferTypes(const OpSketch &sketch);

} // namespace skerry::python
