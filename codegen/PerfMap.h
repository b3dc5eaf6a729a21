// Names for generated code, in the file that `perf` looks for. Internal.
#pragma once

#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"

namespace skerry {

/// Has `linker` list its functions in /tmp/perf-PID.map, if the process runs
/// under `perf` or has SKERRY_PERF_MAP set.
void addPerfMap(llvm::orc::ObjectLinkingLayer &linker);

} // namespace skerry
