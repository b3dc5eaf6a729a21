// Archives of NumPy arrays: a single one, or a SciPy sparse array's parts.
#pragma once

#include "skerry/tools/formats/Contents.h"

namespace skerry::formats {

llvm::Expected<Contents> readNpz(llvm::StringRef file, const Request &request);

/// Writes a sparse tensor. The caller checks `os` for errors.
llvm::Error writeNpz(llvm::raw_fd_ostream &os, const Tensor &tensor);

} // namespace skerry::formats
