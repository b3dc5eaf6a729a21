// What Targets.h needs of each architecture's folder. Internal.
#pragma once

#include "skerry/codegen/Targets.h"

#include "llvm/ADT/SmallVector.h"

namespace skerry {

struct Architecture {
  llvm::StringLiteral triple, baselineCpu;
  void (*listCpus)(llvm::SmallVectorImpl<llvm::StringRef> &names);
  Target (*describe)(llvm::StringRef cpu);
  /// Likewise, but with just the extensions that this machine has.
  Target (*describeHost)(llvm::StringRef cpu);
  void (*initialize)();
  /// Null if code uses no extension.
  decltype(&checkHostCanRun) checkFeatures = nullptr;
  decltype(&emitCpuCheck) emitFeatureCheck = nullptr;
};

extern const Architecture aarch64, x86;

} // namespace skerry
