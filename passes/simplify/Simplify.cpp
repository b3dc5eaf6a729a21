#include "skerry/passes/simplify/Simplify.h"

#include "skerry/passes/CleanUp.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/simplify/Patterns.h"

#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "skerry-simplify"

namespace skerry {
#define GEN_PASS_DEF_SIMPLIFY
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

Values skerry::getTracedShape(Expr x) {
  CheckBuilder &b = x.getBuilder();
  return llvm::map_to_vector(llvm::seq(x.getRank()), [&](int64_t axis) {
    return b.fold<skp::ExtentOp>(Value(x), b.getI64IntegerAttr(axis));
  });
}

namespace {
struct Logger : RewriterBase::Listener {
  void notifyOperationModified(Operation *op) override {
    LDBG() << "changed " << op->getName() << " at " << op->getLoc();
  }
  void notifyOperationErased(Operation *op) override {
    LDBG() << "removed " << op->getName() << " at " << op->getLoc();
  }
};
} // namespace

void skerry::simplify(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  addAccumulationPatterns(patterns);
  addBroadcastPatterns(patterns);
  addSamplingPatterns(patterns);
  addSparseProductPatterns(patterns);
  addTransposePatterns(patterns);
  Logger logger;
  cleanUp(root, std::move(patterns), &logger);
}

namespace {
struct SimplifyPass : skerry::impl::SimplifyBase<SimplifyPass> {
  void runOnOperation() override {
    for (auto function : getOwnFunctions(getOperation())) {
      if (skp::isSplit(function))
        continue;
      // The patterns rely on the checks that decomposition has left.
      if (failed(skp::verifyOnlyPrimitives(function)))
        return signalPassFailure();
      simplify(function);
    }
  }
};
} // namespace
