// MLIR's parser and printer recurse without a bound, and expand aliases without
// one. This scan finds the text that would exhaust the stack or memory.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace skerry {

/// The deepest nesting of brackets, with aliases expanded.
inline constexpr size_t maxNesting = 500;
/// How much longer than the whole program one alias may be, once expanded.
inline constexpr size_t maxAliasGrowth = size_t{16} << 20;

struct Excess {
  /// Where in the text a limit is passed.
  const char *position;
  std::string message;
};

std::optional<Excess> findExcessiveNesting(llvm::StringRef text);

} // namespace skerry
