// Generating a large module's machine code on several threads. Internal.
#pragma once

#include "skerry/ir/Target.h"
#include "skerry/runtime/Handles.h"

#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace skerry {

/// Optimizes `module`, and makes objects of it that are to be loaded together.
Result<std::vector<std::string>> makeObjects(llvm::Module &module,
                                             const Target &target);

} // namespace skerry
