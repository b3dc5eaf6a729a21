#ifndef SKERRY_DIALECT_INTERNAL_OPS_TD
#define SKERRY_DIALECT_INTERNAL_OPS_TD

include "skerry/dialect/internal/BufferOps.td"
include "skerry/dialect/internal/ControlOps.td"
include "skerry/dialect/internal/KernelOps.td"
include "skerry/dialect/internal/PatternOps.td"
include "skerry/dialect/internal/TensorOps.td"

#endif // SKERRY_DIALECT_INTERNAL_OPS_TD
