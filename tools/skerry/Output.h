// The files that `skerry compile` makes.
#pragma once

#include "skerry/runtime/Handles.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace skerry::cli {

struct OutputFile {
  llvm::StringRef path, contents;
};

/// Whether `path` is a terminal, a pipe or the like.
bool isDevice(llvm::StringRef path);

/// Replaces no file until all have been written in full.
Status writeFiles(llvm::ArrayRef<OutputFile> files);

/// Links an object against the runtime and libm, with the system's `cc`.
/// Returns the library's contents.
Result<std::string> linkSharedLibrary(llvm::StringRef object,
                                      llvm::StringRef soname);

} // namespace skerry::cli
