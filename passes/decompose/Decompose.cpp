#include "skerry/passes/decompose/Decompose.h"

#include "skerry/passes/Passes.h"
#include "skerry/passes/differentiate/Expr.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace skerry {
#define GEN_PASS_DEF_DECOMPOSE
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

namespace {
struct DecomposeComposite : OpInterfaceRewritePattern<CompositeOpInterface> {
  DecomposeComposite(MLIRContext *context, bool (*filter)(Operation *))
      : OpInterfaceRewritePattern(context), filter(filter) {}

  LogicalResult matchAndRewrite(CompositeOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (!filter(op))
      return failure();
    SmallVector<Value> results = op.decompose(rewriter);
    if (results.empty())
      return failure();
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    for (auto [result, type] : llvm::zip(results, op->getResultTypes()))
      result = Expr(b, result).fit(type);
    rewriter.replaceOp(op, results);
    return success();
  }

  bool (*filter)(Operation *);
};

struct DecomposePass : skerry::impl::DecomposeBase<DecomposePass> {
  void runOnOperation() override {
    decomposeAndSimplify(getOperation(), [](Operation *) { return true; });
  }
};
} // namespace

void skerry::decomposeAndSimplify(Operation *root,
                                  bool (*filter)(Operation *)) {
  MLIRContext *context = root->getContext();
  RewritePatternSet patterns(context);
  patterns.add<DecomposeComposite>(context, filter);
  // An op that is left over gets its error when it is lowered.
  (void)applyPatternsGreedily(
      root, std::move(patterns),
      GreedyRewriteConfig().setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));

  IRRewriter rewriter(context);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
}
