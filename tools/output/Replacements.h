// The one way in which the tools write files: all of them whole, or none.
#pragma once

#include "skerry/tools/output/Temporary.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <deque>

namespace skerry {

/// New contents for some files, which wait under temporary names. A replaced
/// file keeps its permissions, and a symbolic link keeps leading to it.
class Replacements {
public:
  using Writer = llvm::function_ref<llvm::Error(llvm::raw_fd_ostream &)>;

  /// A device, a pipe or /dev/stdout cannot be replaced, and is written at
  /// once.
  llvm::Error add(llvm::StringRef path, Writer write);
  /// Puts all in their places, with interrupts held back.
  llvm::Error commit();

private:
  struct Pending {
    explicit Pending(llvm::StringRef target)
        : target(target), temporary(llvm::sys::path::parent_path(target)) {}
    std::string target;
    Temporary temporary;
  };

  llvm::Error prepare(llvm::StringRef path, Writer write);

  std::deque<Pending> pending;
};

} // namespace skerry
