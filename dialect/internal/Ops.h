#pragma once

// Internal. The `skc` dialect, which programs are lowered through.

#include "skerry/dialect/OpBase.h"
#include "skerry/ir/Scalar.h"
#include "skerry/ir/TensorTypes.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "skerry/dialect/internal/Dialect.h.inc"
#include "skerry/dialect/internal/Enums.h.inc"
#include "skerry/dialect/internal/Interfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "skerry/dialect/internal/Attrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "skerry/dialect/internal/Types.h.inc"
#define GET_OP_CLASSES
#include "skerry/dialect/internal/Ops.h.inc"

namespace skerry::skc {

/// The extents of a buffer. None for an array of a pattern or a map, which has
/// rank 1 and so needs none to be addressed.
mlir::ValueRange getExtents(mlir::Value buffer);
/// The buffer that a chain of views starts at.
mlir::Value getViewed(mlir::Value buffer);
/// The length of the longest segment of `offsets`.
mlir::Value getLongest(mlir::Value offsets);
/// The format of a pattern, or of the one that a map derives.
Format getFormat(mlir::Value patternOrMap);

/// Makes a loop whose body has an index and nothing else yet. It is ragged if
/// there are `offsets`.
LoopOp createLoop(mlir::OpBuilder &b, mlir::Location loc, mlir::Value extent,
                  mlir::Value offsets, mlir::Value row,
                  mlir::TypeRange types = {},
                  llvm::ArrayRef<Combiner> combiners = {});

/// Whether a loop's result is a sum that rounds.
bool isFloatSum(mlir::OpResult result);
/// The loops in `kept`, a sweep or the columns of tiles, down to the one that
/// has panels.
llvm::SmallVector<LoopOp> getSummedLoops(LoopOp kept);

/// Marks a function whose entry point is not worth optimizing.
inline constexpr llvm::StringLiteral unoptimizedAttrName = "skc.unoptimized";

} // namespace skerry::skc
