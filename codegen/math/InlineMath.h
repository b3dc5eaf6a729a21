#pragma once

#include "skerry/codegen/math/Machine.h"

namespace skerry {

using InlineFunction = Real (*)(Machine &, llvm::ArrayRef<Real> operands);

/// What emits the C function `name` on f32 as inline code, or null if the
/// library's is faster on `machine`.
InlineFunction findInlineFunction(const Machine &machine, llvm::StringRef name);

} // namespace skerry
