// Which CPU code is for, and whether it can run here. Internal. Each
// architecture has a folder, behind Architecture.h.
#pragma once

#include "skerry/ir/Target.h"
#include "skerry/runtime/Handles.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class IRBuilderBase;
class Value;
} // namespace llvm

namespace skerry {

/// The target that LLVM calls `cpu`, or this machine for "native".
Result<Target> getTarget(llvm::StringRef cpu);

/// Makes LLVM's code generators for all of them known.
void initializeTargets();

bool isForHostsArchitecture(const Target &target);
Status checkHostCanRun(const Target &target);
/// Emits the same check, for wherever a library runs. `require` gets each
/// condition, and the message for when it is false.
void emitCpuCheck(
    llvm::IRBuilderBase &b, const Target &target,
    llvm::function_ref<void(llvm::Value *, const std::string &)> require);

} // namespace skerry
