#pragma once

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

namespace skerry {

/// A fresh name in a folder. Its file goes with this object, or on a signal.
/// llvm::sys::fs::TempFile would stay open, and copy where it cannot rename.
struct Temporary {
  explicit Temporary(llvm::StringRef folder) : name(folder) {
    llvm::sys::path::append(
        name, llvm::formatv(".skerry-{0}-{1:x-}.tmp",
                            llvm::sys::Process::getProcessId(),
                            llvm::sys::Process::GetRandomNumber()));
    llvm::sys::RemoveFileOnSignal(name);
  }
  Temporary(const Temporary &) = delete;
  ~Temporary() {
    std::ignore = llvm::sys::fs::remove(name);
    llvm::sys::DontRemoveFileOnSignal(name);
  }

  llvm::SmallString<128> name;
};

} // namespace skerry
