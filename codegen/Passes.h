// The passes that depend on the CPU. Internal.
#pragma once

#include "mlir/Pass/Pass.h"

namespace skerry {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "skerry/codegen/Passes.h.inc"

} // namespace skerry
