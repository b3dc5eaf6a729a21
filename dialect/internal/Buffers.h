#pragma once

// Internal. Who owns a buffer, and which part of it an access touches. The
// verifier checks by these, and the passes decide by them.

#include "skerry/dialect/internal/ControlFlow.h"

namespace skerry::skc {

/// Whether it is the type of something that a frame holds.
bool isResource(mlir::Type type);
/// Whether `value` is such a thing, and its block must give it up.
bool isOwned(mlir::Value value);
/// Whether it is such a buffer, and not an array that a pattern shares.
bool isExclusive(mlir::Value value);
/// Whether it is an argument or a result of a loop or a branch.
bool isCarried(mlir::Value value);
/// Whether the use gives its value up to a loop or a branch.
bool handsOver(mlir::OpOperand &use);
/// Whether the buffers of `function` have been planned.
bool isPlanned(mlir::Operation *function);

/// The first buffer with extents of its own that `buffer` is a view of. What a
/// loop or a branch carries has none but those of its first view.
mlir::Value getUnreshaped(mlir::Value buffer);

bool isUnit(mlir::Value extent);
bool isSameExtent(mlir::Value a, mlir::Value b);
/// Whether two lists of extents differ at most in axes of extent 1.
bool isSameLayout(mlir::ValueRange a, mlir::ValueRange b);
/// Whether two lists of extents are seen to have the same product.
bool isSameCount(mlir::ValueRange a, mlir::ValueRange b);

/// The loop whose index `value` is, or null.
LoopOp getLoopOf(mlir::Value value);
/// The buffer that an op in a kernel writes; null for any other op.
mlir::Value getWritten(mlir::Operation *op);
/// The buffer of a load or a store.
mlir::Value getAccessed(mlir::Operation *access);
/// The indices of a load or a store.
mlir::MutableOperandRange getIndices(mlir::Operation *access);
/// The loop that runs along an axis of a load or a store, or null. In scratch,
/// a ragged loop's index may count from the start of its segment.
LoopOp getLoopAlong(mlir::Operation *access, unsigned axis);

/// Extents and indices along those axes of a buffer that have more than one.
struct Place {
  Place(mlir::Value buffer, mlir::ValueRange all);
  /// That of a load or a store.
  explicit Place(mlir::Operation *access)
      : Place(getAccessed(access), mlir::OperandRange(getIndices(access))) {}

  llvm::SmallVector<mlir::Value> extents, indices;
};

/// An axis along which each iteration of a loop accesses a part of its own: one
/// index, or, if there are offsets, one segment.
using PrivateAxis = std::pair<unsigned, mlir::Value>;
/// Those axes for a load or a store in `loop`. If `rows` are given, the loop is
/// taken as if it had been split by those offsets.
llvm::SmallVector<PrivateAxis, 2>
getPrivateAxes(mlir::Operation *access, LoopOp loop, mlir::Value rows = {});

/// Whether `load` reads only the place that `write` is about to fill, so that
/// their buffers could be the same memory.
bool readsJustBefore(LoadOp load, mlir::Operation *write);
/// Whether the rows already hold what `init` gives, so they need no filling.
bool isInPlace(ScatterOp scatter);
/// The load of what a scatter starts from, if it starts from a plain copy.
LoadOp getCopiedBase(ScatterOp scatter);
/// Whether `buffer` is a donation, or what scatters have made of one.
bool stemsFromDonation(mlir::Value buffer);
/// Whether scatters should update it in place: it stems from a donation, or
/// from a buffer that each trip of a loop scatters into.
bool isTable(mlir::Value buffer);

} // namespace skerry::skc
