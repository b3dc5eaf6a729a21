#pragma once

// The ops of the `skerry` dialect. docs/ops.md describes each.

#include "skerry/dialect/OpBase.h"
#include "skerry/ir/Formats.h"
#include "skerry/ir/Interfaces.h"
#include "skerry/ir/Scalar.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "skerry/dialect/Ops.h.inc"
