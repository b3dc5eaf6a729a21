#pragma once

// Runs a function of primitives on a whole batch at once.
//
// A value that differs between the members is *mapped*, and has an axis for
// them: the first of a dense tensor, and the last of a sparse one, which is
// hybrid COO. A mapped number is a vector.

#include "skerry/dialect/rules/Functions.h"
#include "skerry/passes/differentiate/Activity.h"

#include "mlir/IR/IRMapping.h"

namespace skerry {

/// Emits the results of `op`, whose callee has no calls. What it emits may call
/// further `functions`.
mlir::FailureOr<Values> emitBatched(CheckBuilder &b, VmapOp op,
                                    Functions &functions);

class Batch {
public:
  Batch(CheckBuilder &b, Functions &functions, const ValueSet &mapped,
        mlir::Value size)
      : b(b), functions(functions), mapped(mapped), size(size) {}

  bool isMapped(mlir::Value x) const { return mapped.contains(x); }
  /// What has become of x.
  Expr get(mlir::Value x) const { return {b, values.lookup(x)}; }
  /// Likewise, but with an axis for the members even if x is not mapped.
  Expr getMapped(mlir::Value x);
  /// Likewise, with that axis last.
  Expr getMappedLast(mlir::Value x);
  /// A tensor with no such axis, on the pattern of the sparse x.
  Expr getPattern(mlir::Value x);
  /// Likewise, with one.
  Expr getMappedPattern(mlir::Value x);
  /// `member` with an axis for the members.
  Expr repeat(Expr member) const;
  /// The inverse of `getMappedLast`.
  static Expr fromLast(Expr x);

  mlir::LogicalResult visit(mlir::Block &block);
  /// An error that says what depends on the mapped values.
  static mlir::LogicalResult refuse(mlir::Operation *op, llvm::StringRef what);

  CheckBuilder &b;
  Functions &functions;
  const ValueSet &mapped;
  mlir::Value size;
  mlir::IRMapping values;
};

// BatchPrimitives.cpp
/// The result of a primitive that has a mapped operand.
mlir::FailureOr<mlir::Value> batchPrimitive(Batch &batch, mlir::Operation *op);

// BatchRegions.cpp
mlir::LogicalResult batchLoop(Batch &batch, skc::RepeatOp op);
mlir::LogicalResult batchBranch(Batch &batch, mlir::Operation *op);

} // namespace skerry
