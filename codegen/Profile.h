// Where the time of a call goes. Internal to the tools.
#pragma once

#include "skerry/codegen/Function.h"

namespace skerry {

/// A kernel, or the pattern ops of one kind from the same lines. The figures
/// are for one call.
struct ProfileRow {
  std::string name, lines;
  double runs = 0, milliseconds = 0, share = 0, bytes = 0;
  /// In the first call, which derives what later ones find cached.
  double firstMilliseconds = 0;
};

/// Calls a function that was compiled with `profile` once and then `calls`
/// times, or for 0 about a fifth of a second long. The dearest row comes first.
Result<std::vector<ProfileRow>> profile(const Function &function,
                                        std::span<const Tensor> arguments,
                                        const Context &context, int64_t calls);

/// The titles, and then each row's cells.
std::vector<std::vector<std::string>>
tabulate(std::span<const ProfileRow> rows);
std::string toText(std::span<const ProfileRow> rows);

} // namespace skerry
