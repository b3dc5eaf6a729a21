#include "skerry/passes/decompose/Loops.h"

#include "skerry/dialect/internal/ControlFlow.h"
#include "skerry/dialect/primitive/Ops.h"
#include "skerry/passes/Kernels.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace skerry;

using skc::Next;
using skc::Trip;

static Values run(CheckBuilder &b, Block &block, ValueRange arguments) {
  IRMapping copies;
  return skc::cloneBody(b, block, arguments, copies);
}

static ValueRange convertFor(CheckBuilder &b, scf::ForOp op) {
  Type own = op.getStep().getType(), i64 = b.getI64Type();
  auto widen = [&](Value x) {
    if (own.isIndex())
      return b.index(b.fold<arith::IndexCastOp>(i64, x));
    if (own == i64)
      return b.index(x);
    return b.index(op.getUnsignedCmp() ? b.fold<arith::ExtUIOp>(i64, x)
                                       : b.fold<arith::ExtSIOp>(i64, x));
  };
  auto isBelow = [&](Value x, Value y) {
    return b.index(op.getUnsignedCmp() ? b.index(x).within(y) : b.index(x) < y);
  };
  Index first = widen(op.getLowerBound()), limit = widen(op.getUpperBound()),
        step = widen(op.getStep());
  b.require(isBelow(b.index(0), step),
            "a loop needs a positive step, but has {}", {step});
  // The span may not fit a signed number, but is divided as an unsigned one.
  Index later = b.index(b.fold<arith::MinUIOp>(
      Value((limit - first - 1) / step),
      Value(b.index(std::numeric_limits<int64_t>::max() - 1))));
  Index count = isBelow(first, limit).select(later + 1, 0);

  auto body = [&](Trip trip) -> Next {
    Value index = trip.index * step + first;
    if (own != i64)
      index = own.isIndex() ? b.fold<arith::IndexCastOp>(own, index)
                            : b.fold<arith::TruncIOp>(own, index);
    return {run(b, *op.getBody(), join(index, trip.carried))};
  };
  return skc::repeat(b, {count, op.getInitArgs()}, body).getResults();
}

/// The test moves to the end of the trip, where it fuses with what it tests.
static ValueRange convertWhile(CheckBuilder &b, scf::WhileOp op) {
  auto body = [&](Trip trip) -> Next {
    return {run(b, *op.getBeforeBody(),
                run(b, *op.getAfterBody(), trip.carried.drop_front()))};
  };
  Values first = run(b, *op.getBeforeBody(), op.getInits());
  return skc::repeat(b, {{}, first, {}, /*conditional=*/true}, body)
      .getResults()
      .drop_front();
}

LogicalResult skerry::convertLoops(Operation *root) {
  // Each test is copied, and may hold loops whose tests have been.
  constexpr int64_t maxCopiedOps = 1'000'000;
  int64_t copied = 0;
  WalkResult result = root->walk([&](Operation *op) -> WalkResult {
    if (!isa<scf::ForOp, scf::WhileOp>(op))
      return success();
    if (failed(skp::verifyCarried(op)))
      return failure();
    auto loop = dyn_cast<scf::WhileOp>(op);
    if (loop)
      for (Operation &test : *loop.getBeforeBody())
        copied += getSize(&test);
    if (copied > maxCopiedOps)
      return op->emitOpError("makes the program too large: its conditions "
                             "take more than ")
             << maxCopiedOps << " ops";
    CheckBuilder b(getNamedLocation(op), op);
    op->replaceAllUsesWith(loop ? convertWhile(b, loop)
                                : convertFor(b, cast<scf::ForOp>(op)));
    op->erase();
    return success();
  });
  return failure(result.wasInterrupted());
}
