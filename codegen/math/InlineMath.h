#pragma once

#include "skerry/codegen/math/Machine.h"

namespace skerry {

using InlineFunction = Real (*)(Machine &, llvm::ArrayRef<Real> operands);

/// What emits the C function `name` on f32 as inline code, or null if the
/// library's is faster on `machine`.
InlineFunction findInlineFunction(const Machine &machine, llvm::StringRef name);

/// As `polynomial`, but two terms at a time, which halves the latency.
Real pairedPolynomial(Real x, llvm::ArrayRef<double> c);
/// atan2, from an `arctangent` for slopes between 0 and 1.
Real findAngle(Real y, Real x, llvm::function_ref<Real(Real)> arctangent);

} // namespace skerry
