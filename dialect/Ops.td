#ifndef SKERRY_DIALECT_OPS_TD
#define SKERRY_DIALECT_OPS_TD

include "skerry/dialect/BinaryOps.td"
include "skerry/dialect/FunctionOps.td"
include "skerry/dialect/GridOps.td"
include "skerry/dialect/IndexOps.td"
include "skerry/dialect/LossOps.td"
include "skerry/dialect/OrderOps.td"
include "skerry/dialect/ProductOps.td"
include "skerry/dialect/ShapeOps.td"
include "skerry/dialect/SolverOps.td"
include "skerry/dialect/SparseOps.td"
include "skerry/dialect/UnaryOps.td"

#endif // SKERRY_DIALECT_OPS_TD
