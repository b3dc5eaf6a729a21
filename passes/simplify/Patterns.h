#pragma once

// The families of rewrite patterns, and what they share.

#include "skerry/dialect/rules/Primitives.h"

#include "mlir/IR/PatternMatch.h"

namespace skerry {

void addAccumulationPatterns(mlir::RewritePatternSet &patterns);
void addBroadcastPatterns(mlir::RewritePatternSet &patterns);
void addSamplingPatterns(mlir::RewritePatternSet &patterns);
void addSparseProductPatterns(mlir::RewritePatternSet &patterns);
void addTransposePatterns(mlir::RewritePatternSet &patterns);

/// The shape of x, in values that are still there once x has been replaced.
Values getTracedShape(Expr x);

/// Replaces each user of `op` by `compute(map, like)`, if they all are samples
/// that read each cell once at most.
mlir::LogicalResult
computeAtSamples(mlir::Operation *op, mlir::PatternRewriter &rewriter,
                 llvm::function_ref<Expr(Axes map, Expr like)> compute);

/// Whether `op` gives every cell in which its two sparse operands meet.
bool isWholeProduct(skp::ContractOp op);

/// Makes a pattern of a function that applies to elementwise primitives: to
/// those of one kind, or by default to all.
template <auto Rewrite, typename OpT = ElementwiseOpInterface>
struct ElementwisePattern
    : mlir::OpInterfaceRewritePattern<ElementwiseOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  mlir::LogicalResult
  matchAndRewrite(ElementwiseOpInterface op,
                  mlir::PatternRewriter &rewriter) const override {
    auto wanted = dyn_cast<OpT>(op.getOperation());
    if (!wanted || !skp::isElementwisePrimitive(op))
      return mlir::failure();
    return Rewrite(wanted, rewriter);
  }
};

} // namespace skerry
