#include "skerry/passes/CleanUp.h"

#include "skerry/dialect/internal/Ops.h"
#include "skerry/passes/DeadCode.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace skerry;

static bool isPassedCheck(Operation *op) {
  if (auto equal = dyn_cast<skc::RequireEqualOp>(op))
    return equal.getLhs() == equal.getRhs();
  auto check = dyn_cast<skc::RequireOp>(op);
  return check && matchPattern(check.getCondition(), m_One());
}

void skerry::cleanUp(Operation *root, const FrozenRewritePatternSet &patterns,
                     RewriterBase::Listener *listener) {
  // Every rewrite keeps the meaning, so it is no failure if some are left.
  (void)applyPatternsGreedily(
      root, patterns,
      GreedyRewriteConfig().setListener(listener).setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
  root->walk([&](Operation *op) {
    if (isPassedCheck(op))
      op->erase();
  });
  removeDeadCode(root);
}
