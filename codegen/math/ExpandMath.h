#pragma once

#include "skerry/ir/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace skerry {

/// Replaces every `math` op that is not an exact instruction on `target` by
/// inline code or by calls, all within 4 ULP, and expands the
/// conversions from and to f16 and bf16 that `target` lacks. No bf16 value is
/// left: each becomes the `i16` with its bits.
///
/// Operands are scalars or 1-D vectors of any power-of-two length. A lane's
/// result depends on neither its neighbours nor that length. The module gains
/// `arith`, `math`, `vector`, `scf` and `llvm` ops, whose dialects must be
/// loaded, and every function in it must be compiled for `target`.
mlir::LogicalResult expandMath(mlir::ModuleOp module, const Target &target);

} // namespace skerry
