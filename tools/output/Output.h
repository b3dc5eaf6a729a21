// Writes what the compiler makes to files.
#pragma once

#include "skerry/codegen/Driver.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace skerry::cli {

template <typename... Values>
Status refuse(const char *format, Values &&...values) {
  return {SKERRY_INVALID_INPUT,
          llvm::formatv(format, std::forward<Values>(values)...)};
}

inline Status toStatus(llvm::Error error) {
  return error ? refuse("{0}", llvm::toString(std::move(error))) : Status();
}

struct OutputFile {
  llvm::StringRef path, contents;
};

/// In lower case, and without a version, as in model.so.1.2.
std::string getSuffix(llvm::StringRef path);

/// Replaces no file until all have been written in full, and never `source`.
Status writeFiles(llvm::ArrayRef<OutputFile> files,
                  llvm::StringRef source = "");

} // namespace skerry::cli
