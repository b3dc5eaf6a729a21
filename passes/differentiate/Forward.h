#pragma once

#include "skerry/dialect/rules/Functions.h"

namespace skerry {

/// Emits the results of `op`, whose callee has no calls. What it emits may call
/// further `functions`.
mlir::FailureOr<Values> emitTangents(CheckBuilder &b, JvpOp op,
                                     Functions &functions);

} // namespace skerry
