#pragma once

#include "skerry/ir/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace skerry {

/// Replaces every `math` op that is not an exact instruction on `target` by
/// inline code or by calls of libmvec and libm, all within 4 ULP, and expands
/// the conversions from and to f16 and bf16 that `target` lacks.
///
/// Operands are scalars or 1-D vectors of any power-of-two length. A lane's
/// result depends on neither its neighbours nor that length. The module gains
/// `arith`, `math`, `vector`, `scf`, `func` and `llvm` ops, whose dialects must
/// be loaded, and every function in it must be compiled for `target`.
mlir::LogicalResult expandMath(mlir::ModuleOp module, const Target &target);

} // namespace skerry
