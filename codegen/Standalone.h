// Turns compiled entries into a library for C. Internal.
#pragma once

#include "skerry/codegen/Driver.h"
#include "skerry/ir/Target.h"

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace skerry {

struct Export {
  Signature signature;
  llvm::Function *entry;
};

/// Hides all that `module` defines, and exports a function for each entry that
/// checks the CPU and the runtime before it calls it. Returns their C header.
Result<std::string> exportFunctions(llvm::Module &module, const Target &target,
                                    llvm::StringRef library,
                                    llvm::ArrayRef<Export> exports);

} // namespace skerry
