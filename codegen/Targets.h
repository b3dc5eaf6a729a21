// Which CPU code is for, and whether it can run here. Internal.
#pragma once

#include "skerry/ir/Target.h"
#include "skerry/runtime/Handles.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace skerry {

/// Code is generated for this CPU plus a target's features, and only tuned for
/// the target's own. So it holds no instruction that was not checked for.
inline constexpr llvm::StringLiteral baselineCpu = "x86-64";

/// An extension of the instruction set that generated code may use.
struct CpuFeature {
  /// LLVM's name.
  llvm::StringLiteral name;
  /// glibc's, from <sys/platform/x86.h>.
  unsigned index;
};

/// The target that LLVM calls `cpu`, or this machine for "native".
Result<Target> getTarget(llvm::StringRef cpu);

/// The CPU whose timings LLVM should assume.
llvm::StringRef getTuning(const Target &target);

/// What `target` needs beyond the baseline, the newest first.
llvm::SmallVector<CpuFeature> getFeatures(const Target &target);

/// Why code for `target` cannot run on a CPU that lacks `feature`.
std::string describeMissingFeature(const Target &target, CpuFeature feature);

Status checkHostCanRun(const Target &target);

} // namespace skerry
