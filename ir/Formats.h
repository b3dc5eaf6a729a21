#pragma once

#include "skerry/ir/Dialect.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TensorEncoding.h"

#define GET_ATTRDEF_CLASSES
#include "skerry/ir/Formats.h.inc"

namespace skerry {

/// Whether `type` is a tensor encoded as CSR or COO.
bool isSparse(mlir::Type type);
/// Whether `type` is a ranked tensor with no encoding.
bool isDense(mlir::Type type);
/// Whether Skerry has this element type, and `type` this rank and encoding.
bool isSupportedElement(mlir::Type element);
bool isSupportedTensor(mlir::Type type);

} // namespace skerry
