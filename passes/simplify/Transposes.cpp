// Folds transposes into the primitives that take axes in any order.

#include "skerry/passes/simplify/Patterns.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;

static skp::TransposeOp getDenseTranspose(Value x) {
  return isDense(x.getType()) ? x.getDefiningOp<skp::TransposeOp>() : nullptr;
}

/// A contraction of a transpose has other labels, and so has its pattern.
template <typename OpT>
static LogicalResult contractInPlace(OpT op, PatternRewriter &rewriter) {
  auto getTranspose = [&](Value x) {
    return op.getLike() && !llvm::all_of(op->getOperandTypes(), isSparse)
               ? getDenseTranspose(x)
               : x.getDefiningOp<skp::TransposeOp>();
  };
  if (!getTranspose(op.getA()) && !getTranspose(op.getB()))
    return rewriter.notifyMatchFailure(op, "no operand is a transpose");
  auto untranspose = [&](OpOperand &x, Axes labels) {
    skp::TransposeOp inner = getTranspose(x.get());
    if (!inner)
      return AxisMap(labels);
    x.set(inner.getX());
    return composeMaps(invertPermutationVector(inner.getPerm()), labels);
  };
  rewriter.modifyOpInPlace(op, [&] {
    op.setALabels(untranspose(op.getAMutable(), op.getALabels()));
    op.setBLabels(untranspose(op.getBMutable(), op.getBLabels()));
  });
  return success();
}

/// So has a transpose of a contraction.
static LogicalResult transposeContraction(skp::TransposeOp op,
                                          PatternRewriter &rewriter) {
  auto inner = op.getX().getDefiningOp<skp::ContractOp>();
  if (!inner || (inner.getLike() && !isWholeProduct(inner)) ||
      !inner->hasOneUse())
    return rewriter.notifyMatchFailure(op, "x is no contraction of its own");
  CheckBuilder b(inner.getLoc(), rewriter);
  Expr product =
      contract({{b, inner.getA()}, AxisMap(inner.getALabels())},
               {{b, inner.getB()}, AxisMap(inner.getBLabels())}, op.getPerm());
  rewriter.replaceOp(op, Value(convert(product, Format::of(op.getType()))));
  return success();
}

namespace {
/// What some cells of `transpose(x, perm)` are in x itself.
struct Untransposed {
  Untransposed(const Cells &given, Axes perm);

  Cells cells;
  /// Takes what is gathered from x to what would be from its transpose.
  AxisMap selectionPerm;
};
} // namespace

Untransposed::Untransposed(const Cells &given, Axes perm) {
  cells.guarded = given.guarded;
  for (auto [axis, moved] : llvm::enumerate(invertPermutationVector(perm))) {
    if (const int64_t *found = llvm::find(given.axes, moved);
        found != given.axes.end()) {
      cells.axes.push_back(axis);
      cells.indices.push_back(given.indices[found - given.axes.begin()]);
    }
  }
  int64_t rank = std::ssize(perm);
  int64_t indexRank = getTensorType(given.indices.front()).getRank();
  AxisMap blocks = skp::getBlockMap(rank, cells.axes, indexRank);
  for (auto [axis, source] : llvm::enumerate(perm)) {
    if (int64_t(axis) == given.axes.front())
      llvm::append_range(
          selectionPerm,
          llvm::seq(cells.axes.front(), cells.axes.front() + indexRank));
    if (blocks[source] != unitAxis)
      selectionPerm.push_back(blocks[source]);
  }
}

/// A gather from a transpose is one along other axes, so `x[:, i]` reads a
/// column and not the matrix.
static LogicalResult gatherInPlace(skp::GatherOp op,
                                   PatternRewriter &rewriter) {
  skp::TransposeOp inner = getDenseTranspose(op.getX());
  if (!inner)
    return rewriter.notifyMatchFailure(op, "x is no transpose");
  // Many rows, each read down a column of x, are better copied once.
  if (getTensorType(op.getIndices().front()).getRank() > 0 &&
      inner.getPerm().back() != inner.getType().getRank() - 1 &&
      !llvm::all_of(op->getUsers(), llvm::IsaPred<skp::TransposeOp>))
    return rewriter.notifyMatchFailure(op, "it would read across rows");
  CheckBuilder b(op.getLoc(), rewriter);
  Untransposed own(getCells(op), inner.getPerm());
  rewriter.replaceOp(op, Value(transpose(gather({b, inner.getX()}, own.cells),
                                         own.selectionPerm)));
  return success();
}

/// Likewise for its gradient, a transposed scatter of one block into a
/// constant.
static LogicalResult scatterInPlace(skp::TransposeOp op,
                                    PatternRewriter &rewriter) {
  auto inner = op.getX().getDefiningOp<skp::ScatterOp>();
  std::optional<Scalar> base =
      inner ? skp::getSplat(inner.getX()) : std::nullopt;
  if (!base || !inner->hasOneUse() ||
      getTensorType(inner.getIndices().front()).getRank() > 0)
    return rewriter.notifyMatchFailure(op,
                                       "x is no constant but for one block");
  CheckBuilder b(inner.getLoc(), rewriter);
  Untransposed own(getCells(inner), invertPermutationVector(op.getPerm()));
  Expr updates = transpose({b, inner.getUpdates()},
                           invertPermutationVector(own.selectionPerm));
  rewriter.replaceOp(op,
                     Value(scatter(full(b, getTracedShape({b, op}),
                                        updates.getElementType(), *base),
                                   updates, own.cells, inner.getCombiner())));
  return success();
}

void skerry::addTransposePatterns(RewritePatternSet &patterns) {
  patterns.add(contractInPlace<skp::ContractOp>);
  patterns.add(contractInPlace<skp::MultiplyOp>).add(transposeContraction);
  patterns.add(gatherInPlace).add(scatterInPlace);
}
