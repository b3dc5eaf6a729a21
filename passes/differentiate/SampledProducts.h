#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace skerry {

/// Has each product that is only sampled at patterns computed only there. That
/// must precede the backward pass, which would otherwise spread the gradient
/// over all the cells that are never formed.
void sampleProducts(mlir::func::FuncOp function);

} // namespace skerry
