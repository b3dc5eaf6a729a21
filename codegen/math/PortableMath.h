#pragma once

#include "skerry/codegen/math/InlineMath.h"

namespace skerry {

/// What emits the C function `name` on f64, for a machine that has FMA.
InlineFunction findPortableFunction(llvm::StringRef name);
/// Whether that is no slower than libmvec's, where a machine has no
/// instructions for exponents.
bool outrunsLibrary(llvm::StringRef name);

} // namespace skerry
