// What the fuzzers of the file readers share.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace skerry::fuzz {

/// An input: five digits that choose the wanted type, and then the payload.
/// seeds.py writes them.
class Input {
public:
  Input(const uint8_t *data, size_t size);

  llvm::StringRef payload() const { return text.substr(choices); }
  /// Reads `file` with little memory. It must give a message that names the
  /// file, or a tensor of the wanted type that survives printing, writing and
  /// reading back. Aborts otherwise.
  void check(llvm::StringRef file) const;

private:
  static constexpr size_t choices = 5;
  int64_t choose(size_t position, int64_t count) const;

  llvm::StringRef text;
};

/// What `write` puts into an empty file.
std::string
capture(llvm::function_ref<llvm::Error(llvm::raw_fd_ostream &)> write);

} // namespace skerry::fuzz
