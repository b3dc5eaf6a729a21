// Links objects into this process. Internal.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace skerry {

/// The address of `symbol` in the loaded objects, which stay loaded for as long
/// as a copy of the pointer lives.
llvm::Expected<std::shared_ptr<void>>
loadObjects(llvm::ArrayRef<llvm::StringRef> objects, llvm::StringRef symbol);

} // namespace skerry
