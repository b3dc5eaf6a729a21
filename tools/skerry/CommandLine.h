#pragma once

#include "skerry/codegen/Driver.h"
#include "skerry/tools/formats/Formats.h"

#include <optional>

namespace skerry::cli {

enum class Command { Run, Bench, CheckGrad, Compile, Explain };

enum class Emit { Grad, Fused, Loops, LLVM, Assembly, Object, Shared };

/// All that the command line says. `skerry COMMAND --help` has the meanings.
struct Invocation {
  Command command;
  /// Its `name` is the program's path, or "<stdin>".
  DriverOptions compiler;
  std::string program;
  std::vector<std::string> inputs;
  /// Empty if not given.
  std::string output;
  /// 0 if not given, as is `repeat`.
  int64_t threads;
  int64_t repeat;
  int64_t samples;
  SparseFile sparseFile;
  std::optional<Emit> emit;
  bool json;
  bool dot;
};

/// Exits after printing help, the version, or what is wrong.
Invocation parseCommandLine(int argc, char **argv);

} // namespace skerry::cli
