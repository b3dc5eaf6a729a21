#pragma once

#include "skerry/passes/Kernels.h"

namespace skerry::lower {

/// Makes one loop of each nest that walks straight through memory, and moves
/// out of each loop what does not change in it.
void prepareKernel(skc::KernelOp kernel);

} // namespace skerry::lower
