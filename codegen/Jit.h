// Links an object into this process. Internal.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace skerry {

/// The address of `symbol` in the loaded object, which stays loaded for as long
/// as a copy of the pointer lives.
llvm::Expected<std::shared_ptr<void>> loadObject(llvm::StringRef object,
                                                 llvm::StringRef symbol);

} // namespace skerry
