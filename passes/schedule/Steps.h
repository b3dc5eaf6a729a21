#pragma once

// The steps of scheduling that have files of their own.

#include "skerry/passes/cost/Tuning.h"

#define DEBUG_TYPE "skerry-schedule"

namespace skerry {

/// Makes one loop of each nest that walks straight through memory, and moves
/// out of each loop what does not change in it.
void simplifyNests(skc::KernelOp kernel);

/// Marks the loads to prefetch and the stores to stream, in a kernel whose
/// loops have their lanes.
void scheduleAccesses(skc::KernelOp kernel, const Tuning &tuning);

} // namespace skerry
