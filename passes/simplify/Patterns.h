#pragma once

// The families of rewrite patterns, and what they share.

#include "skerry/dialect/rules/Primitives.h"

#include "mlir/IR/PatternMatch.h"

namespace skerry {

void addAccumulationPatterns(mlir::RewritePatternSet &patterns);
void addBroadcastPatterns(mlir::RewritePatternSet &patterns);
void addSamplingPatterns(mlir::RewritePatternSet &patterns);
void addTransposePatterns(mlir::RewritePatternSet &patterns);

/// The shape of x, in values that are still there once x has been replaced.
Values getTracedShape(Expr x);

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
