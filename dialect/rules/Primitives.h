#pragma once

// The primitives in the language of the rules. dialect/primitive/Ops.td says
// what each asks of its operands.

#include "skerry/dialect/rules/Expr.h"

namespace skerry {

using Axes = llvm::ArrayRef<int64_t>;
using Exprs = llvm::SmallVector<Expr>;

Expr constant(CheckBuilder &b, mlir::Type element, Scalar number);
Expr full(CheckBuilder &b, mlir::ValueRange shape, mlir::Type element,
          Scalar number);
Expr iota(CheckBuilder &b, mlir::Value count, mlir::Value period = {});
Expr fromNumber(CheckBuilder &b, mlir::Value number);
mlir::Value toNumber(Expr x);

/// The elementwise `op` again, on operands of rank 0 or of one shape.
Expr applyFormula(mlir::Operation *op, llvm::ArrayRef<Expr> operands);

Expr broadcast(Expr x, Axes map, mlir::ValueRange shape);
Expr transpose(Expr x, Axes perm);
/// `format` is for a sparse x.
Expr reshape(Expr x, mlir::ValueRange shape, Format format = {});

/// The cells `start + i * step` along each axis, for each i in `shape`.
struct Window {
  /// The first cells of each axis.
  Window(CheckBuilder &b, mlir::ValueRange shape);
  Window(mlir::ValueRange starts, mlir::ValueRange steps,
         mlir::ValueRange shape)
      : starts(starts), steps(steps), shape(shape) {}

  Values starts, steps, shape;
};
Expr crop(Expr x, const Window &window);
/// Of the window, only the starts and the steps matter.
Expr pad(Expr x, const Window &window, mlir::ValueRange shape,
         Scalar border = 0);
/// x padded with zeros to the shape, the format and the pattern of `like`.
Expr padLike(Expr x, const Window &window, Expr like);

Expr reduce(Expr x, Axes map, skc::Combiner combiner = skc::Combiner::Sum,
            Format format = {});

/// `factors` may be null.
Expr scan(Expr x, mlir::Value factors, int64_t axis);

/// An operand of a contraction. Its labels may be any numbers.
struct Labelled {
  Expr tensor;
  AxisMap labels;
};
/// The axes of the result have the `labels`. Without `like`, that of two sparse
/// operands is on the pattern that `multiply` gives.
Expr contract(const Labelled &a, const Labelled &b, Axes labels,
              mlir::Value like = {});
Expr multiply(const Labelled &a, const Labelled &b, Axes labels,
              mlir::Value like = {});
/// The labels are those of all axes but the first.
Expr contractRows(const Labelled &a, const Labelled &b, Axes labels,
                  Expr pairs);
Expr solve(Expr a, Expr b, skc::Structure structure, bool adjoint);

/// The cells that index tensors of one shape address.
struct Cells {
  Values indices;
  AxisMap axes;
  bool guarded = false;
};
/// Those of a gather or a scatter.
template <typename OpT>
Cells getCells(OpT op) {
  return {op.getIndices(), AxisMap(op.getAxes()), op.getGuarded()};
}
/// Whether they are one block, so that no write can repeat another.
inline bool isSingle(const Cells &cells) {
  return getTensorType(cells.indices.front()).getRank() == 0;
}
Expr gather(Expr x, const Cells &cells);
Expr scatter(Expr x, Expr updates, const Cells &cells,
             std::optional<skc::Combiner> combiner);

Expr getValues(Expr x);
Expr getCoordinates(Expr x, int64_t axis);
Expr withValues(Expr like, Expr values);
/// By default the result is COO.
Expr withBlocks(Expr like, Expr blocks, Format format = {});
/// x in the format, which may be dense.
Expr convert(Expr x, Format format);
Expr merge(Expr a, Expr b, bool intersect = false);
Expr assemble(Expr blocks, mlir::Value indices, mlir::ValueRange shape,
              Format format);
Expr lookUp(Expr x, mlir::Value indices);
/// The coordinates of the true cells of a dense mask, along each axis.
Exprs findTrue(Expr mask);
/// x repeated by the axis map, in the format of `like` and on its pattern.
Expr spread(Expr x, Axes map, Expr like);
/// Likewise for an x that has the shape of `like`.
Expr sample(Expr x, Expr like);

//===----------------------------------------------------------------------===//
// What several rules are made of
//===----------------------------------------------------------------------===//

/// A value of type `index` as an i64.
Index fromIndexType(CheckBuilder &b, mlir::Value value);

/// How `type` broadcasts to `rank` axes: by the types, and not by the data.
AxisMap getBroadcastMap(mlir::RankedTensorType type, int64_t rank);
/// Checks that dense tensors broadcast together, and gives their joint shape.
Values broadcastShapes(llvm::ArrayRef<Expr> tensors);
/// x broadcast to that shape.
Expr stretch(Expr x, mlir::ValueRange shape);

/// `length` cells of x along `axis`, from `start` on.
Expr cropAlong(Expr x, int64_t axis, Index::Operand start, mlir::Value length,
               int64_t step = 1);
/// x among zeros, from `start` on along an `axis` that gets the extent
/// `length`.
Expr padAlong(Expr x, int64_t axis, Index::Operand start, mlir::Value length);

/// How the result of a reduction runs along its operand.
AxisMap getKeptAxes(Axes reduced, int64_t rank, bool keepDim);
/// Unsigned integers as signed ones in the same order, and any others as they
/// are. The combiners know only those.
Expr toSignedOrder(Expr x);
/// The inverse, which gives the type `element`.
Expr fromSignedOrder(Expr x, mlir::Type element);

/// x, which has as many cells as `like`, in its shape and on its pattern.
Expr reshapeLike(Expr x, Expr like);

/// For each cell along the indexed axes of x, the row-major number of the last
/// write to it, or -1.
Expr findLastWrites(Expr x, const Cells &cells);
/// Whether `op` is the scatter that does so.
bool isLastWrites(mlir::Operation *op);
/// `kept` in the cells that no write went to, and `written` in the others.
Expr selectUnwritten(Expr lastWrites, Axes axes, Expr kept, Expr written);
/// A gather of `g` that has `shape`, but is 0 for all writes but the last.
Expr gatherLastWrites(Expr g, Expr lastWrites, Axes axes,
                      mlir::ValueRange shape);

} // namespace skerry
