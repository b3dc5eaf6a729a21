// Writes a compiled library and its header.
#pragma once

#include "skerry/tools/output/Output.h"

namespace skerry::cli {

/// Compiles to an object, or with the system's `cc` to a `shared` library, and
/// writes that and its header. `source` is the program's file, if it has one.
Status writeLibrary(llvm::StringRef program, const DriverOptions &options,
                    llvm::StringRef output, bool shared,
                    llvm::StringRef source = "");

} // namespace skerry::cli
