#pragma once

// What several passes ask of kernels, and do to them.

#include "skerry/dialect/internal/Buffers.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OperationSupport.h"
#include "llvm/ADT/SetVector.h"

namespace skerry {

using BufferSet = llvm::SmallSetVector<mlir::Value, 8>;

using skc::getAccessed;
using skc::getIndices;
using skc::getWritten;

/// The buffers that `root` and the ops in it load from, and write to.
BufferSet getReads(mlir::Operation *root);
BufferSet getWrites(mlir::Operation *root);

/// `values`, and all that the ops in `scope` work them out from.
llvm::SetVector<mlir::Value> getSlice(mlir::ValueRange values,
                                      mlir::Operation *scope);

/// What `combiner` gives for no values at all.
Scalar getIdentity(skc::Combiner combiner, mlir::Type element);

/// How many ops `root` holds.
int64_t getSize(mlir::Operation *root);

/// Whether `function` is one block, whose buffers have not been planned.
/// Fusion and planning leave any other as it is.
bool isUnplanned(mlir::func::FuncOp function);

/// Compares ops without regions by what they compute.
struct SameComputation : llvm::DenseMapInfo<mlir::Operation *> {
  static unsigned getHashValue(const mlir::Operation *op);
  static bool isEqual(const mlir::Operation *a, const mlir::Operation *b);
};

/// Replaces each load by what was just stored there, computes nothing twice,
/// and drops what is unused.
void simplifyKernel(skc::KernelOp kernel);
/// Removes the writes in `root` to buffers that nobody reads, and all in it
/// that fed them.
void removeDeadWrites(mlir::Operation *root);

/// Moves the contents of `from` to a new loop that has `types` and `combiners`
/// as further results, and erases it. The caller extends the yield.
skc::LoopOp addResults(skc::LoopOp from, mlir::TypeRange types,
                       mlir::ArrayAttr combiners);

/// "FILE:LINE:COLUMN" of the op that a location came from, or nothing.
std::string describeLocation(mlir::Location loc);

} // namespace skerry
