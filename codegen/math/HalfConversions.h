#pragma once

// Conversions of f16 and bf16 that need no helper from a compiler's runtime.

#include "skerry/codegen/math/Machine.h"

namespace skerry {

/// An f16 or bf16 as an f32.
Real extendHalf(const Machine &machine, Real x);

/// An f32 or f64 rounded once, to nearest and ties to even, to `half`.
Real roundToHalf(const Machine &machine, Real x, mlir::FloatType half);

/// Gives every bf16 value the type `i16`, as LLVM calls a helper even to move
/// one between blocks. Fails if any is still computed with.
mlir::LogicalResult carryBF16AsBits(mlir::ModuleOp module);

} // namespace skerry
