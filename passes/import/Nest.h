#pragma once

// Evaluates a formula for one cell, as tensor ops. Each value in it
// becomes a tensor over just the loops that it depends on. A sum
// of products becomes `einsum`, so that no product is formed before it is
// summed.
//
// An absent cell is a 0. A tensor stays sparse for as long as that gives zeros.

#include "skerry/passes/import/Import.h"

namespace skerry::import {

/// A label is the number of a loop.
class Nest {
public:
  explicit Nest(Importer &b) : b(b) {}

  /// Requires `loop` to have this extent, if it has one already.
  void setExtent(int64_t loop, mlir::Value extent);
  /// What an operand has for each iteration.
  Labelled read(Expr x, mlir::AffineMap map);
  void bind(mlir::Value argument, const Labelled &x) {
    known.try_emplace(argument, x);
  }
  Labelled getPositions(int64_t loop) {
    return {iota(b, extents.at(loop)), {loop}};
  }

  Labelled apply(mlir::Operation *op, llvm::ArrayRef<Labelled> operands);
  /// The result that has the loops `kept`, and starts as `out`.
  Labelled finish(mlir::Value yielded, mlir::Value out, Axes kept, Axes summed);
  /// x with just these axes, in any format.
  Expr spreadTo(const Labelled &x, Axes labels);

  bool hasFailed = false;

private:
  Labelled evaluate(mlir::Value value);
  Labelled evaluate(mlir::AffineExpr index);
  Labelled evaluateOp(mlir::Operation *op);
  Labelled fail(mlir::Operation *op, const llvm::Twine &why);
  /// A formula of dense tensors, on all cells.
  Labelled onAll(llvm::ArrayRef<Labelled> operands,
                 llvm::function_ref<Expr(llvm::ArrayRef<Expr>)> formula);
  /// Likewise at the entries of `cells`.
  Labelled onEntries(const Labelled &cells, llvm::ArrayRef<Labelled> operands,
                     llvm::function_ref<Expr(llvm::ArrayRef<Expr>)> formula);
  /// Likewise, on the union of the operands' patterns if it maps zeros to 0.
  Labelled onUnion(llvm::ArrayRef<Labelled> operands,
                   llvm::function_ref<Expr(llvm::ArrayRef<Expr>)> formula);
  Labelled multiply(llvm::ArrayRef<Labelled> factors);
  void listFactors(mlir::Value product,
                   llvm::SmallVectorImpl<Labelled> &factors);
  /// The sum of `term` over the loops `summed`, but for `out`.
  std::optional<Labelled> addUp(mlir::Value term, mlir::Value out, Axes kept,
                                Axes summed);
  Labelled combine(mlir::Operation *op, mlir::Value out, Axes kept,
                   Axes summed);
  Values getShape(Axes labels) {
    return llvm::map_to_vector(labels,
                               [&](int64_t loop) { return extents.at(loop); });
  }

  Importer &b;
  llvm::DenseMap<int64_t, mlir::Value> extents;
  llvm::DenseMap<mlir::Value, Labelled> known;
};

/// Whether `x` is known to hold only zeros.
bool isZeros(mlir::Value x);

} // namespace skerry::import
