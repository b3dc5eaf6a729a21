// Random programs, with their arguments and expected values.
#pragma once

#include "skerry/test/ops/Program.h"

#include <memory>

namespace skerry::testing {

/// Any list of steps makes a program, so dropping some makes a smaller one.
struct Recipe {
  uint64_t seed = 0;
  std::vector<uint64_t> steps;
};

struct GeneratorOptions {
  /// Extents that are worth several threads.
  bool large = false;
  /// No jump or kink near the arguments, so that gradients are stable.
  bool smooth = false;
  /// No floats but f64, so that finite differences are accurate.
  bool precise = false;
  /// Only ops that treat an absent entry as they would a stored 0.
  bool zeroPreserving = false;
  /// No primitives, which trust their operands.
  bool checked = false;
  /// Loops and branches too, which have no gradients.
  bool controlFlow = false;
};

std::unique_ptr<Program> generate(const Recipe &recipe,
                                  GeneratorOptions options);

} // namespace skerry::testing
