// Gives up each buffer, pattern and map as soon as its block is done with it.

#include "skerry/passes/Kernels.h"
#include "skerry/passes/Passes.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "skerry-plan-buffers"

namespace skerry {
#define GEN_PASS_DEF_PLANBUFFERS
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

namespace {
class Planner {
public:
  explicit Planner(Block &block) : block(block) {}
  void run();

private:
  void findLastUses();
  void reuseInputs(skc::KernelOp kernel);
  void release();

  Block &block;
  /// For all that the block must release, the op after which it can: null for
  /// an argument that it never uses.
  llvm::MapVector<Value, Operation *> lastUses;
  /// What another op takes over instead.
  DenseSet<Value> taken;
};
} // namespace

/// A block releases the patterns that are carried into it, wherever they came
/// from, so each is given a reference of its own.
static void retainCarriedPatterns(Operation *op) {
  OpBuilder b(op);
  for (OpOperand &operand : op->getOpOperands())
    if (isa<skc::PatternType>(operand.get().getType()) &&
        skc::handsOver(operand))
      operand.set(skc::RetainOp::create(b, op->getLoc(), operand.get()));
}

void Planner::findLastUses() {
  for (Value argument : block.getArguments())
    if (skc::isOwned(argument))
      lastUses[argument] = nullptr;
  for (Operation &op : block) {
    op.walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (auto *use = lastUses.find(skc::getViewed(operand));
            use != lastUses.end())
          use->second = &op;
    });
    for (OpOperand &use : op.getOpOperands())
      if (skc::handsOver(use) || isa<skc::PackOp>(op))
        taken.insert(skc::getViewed(use.get()));
    for (Value result : op.getResults())
      if (skc::isOwned(result))
        lastUses[result] = &op;
  }
}

/// What a scatter changes in a donated buffer can be put back if the call
/// fails.
static bool mayOverwrite(Operation *write, Value buffer) {
  if (!skc::stemsFromDonation(buffer))
    return true;
  auto scatter = dyn_cast<skc::ScatterOp>(write);
  skc::LoadOp base = scatter ? skc::getCopiedBase(scatter) : nullptr;
  return base && skc::getViewed(base.getBuffer()) == buffer;
}

void Planner::reuseInputs(skc::KernelOp kernel) {
  BufferSet outputs = getWrites(kernel);
  // The loads of each buffer whose life ends here.
  llvm::MapVector<Value, SmallVector<skc::LoadOp>> dying;
  SmallVector<Operation *> writes;
  kernel.walk([&](Operation *op) {
    if (Value output = getWritten(op);
        output && output.getDefiningOp<skc::AllocOp>())
      writes.push_back(op);
    auto load = dyn_cast<skc::LoadOp>(op);
    Value input = load ? skc::getViewed(load.getBuffer()) : Value();
    if (input && lastUses.lookup(input) == kernel && skc::isExclusive(input) &&
        !outputs.contains(input))
      dying[input].push_back(load);
  });

  for (Operation *write : writes) {
    auto alloc = getWritten(write).getDefiningOp<skc::AllocOp>();
    auto *input = llvm::find_if(dying, [&](const auto &candidate) {
      const auto &[buffer, loads] = candidate;
      return !taken.contains(buffer) && mayOverwrite(write, buffer) &&
             getElementTypeOrSelf(buffer) == getElementTypeOrSelf(alloc) &&
             llvm::all_of(loads, [&](skc::LoadOp load) {
               return skc::readsJustBefore(load, write);
             });
    });
    if (input == dying.end())
      continue;
    LDBG() << "the buffer of " << describeLocation(alloc.getLoc())
           << " takes the place of an input";
    OpBuilder b(kernel);
    Value reuse = skc::ReuseOp::create(b, alloc.getLoc(), alloc.getType(),
                                       input->second.front().getBuffer(),
                                       alloc.getExtents());
    taken.insert(input->first);
    if (!taken.insert(alloc).second)
      taken.insert(reuse);
    lastUses.insert({reuse, lastUses.lookup(alloc)});
    alloc.replaceAllUsesWith(reuse);
  }
}

void Planner::release() {
  // The end of the call releases whatever is left, soon enough if nothing more
  // is allocated until then.
  DenseSet<Operation *> ending;
  if (isa<func::FuncOp>(block.getParentOp()))
    for (Operation &op : llvm::reverse(block)) {
      ending.insert(&op);
      if (skc::isControlFlow(&op) ||
          llvm::any_of(op.getResults(), skc::isOwned))
        break;
    }

  OpBuilder b = OpBuilder::atBlockBegin(&block);
  for (auto [value, last] : llvm::reverse(lastUses)) {
    if (taken.contains(value) || ending.contains(last))
      continue;
    assert(last != block.getTerminator() && "a terminator takes what it uses");
    if (last)
      b.setInsertionPointAfter(last);
    else
      b.setInsertionPointToStart(&block);
    skc::ReleaseOp::create(b, value.getLoc(), value);
  }
}

void Planner::run() {
  for (Operation &op : block) {
    retainCarriedPatterns(&op);
    if (skc::isControlFlow(&op))
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          Planner(nested).run();
  }
  findLastUses();
  for (skc::KernelOp kernel : block.getOps<skc::KernelOp>())
    reuseInputs(kernel);
  release();
  for (auto alloc : llvm::make_early_inc_range(block.getOps<skc::AllocOp>()))
    if (alloc.use_empty())
      alloc.erase();
}

namespace {
struct PlanBuffersPass : skerry::impl::PlanBuffersBase<PlanBuffersPass> {
  void runOnOperation() override {
    for (auto function : getOwnFunctions(getOperation()))
      if (isUnplanned(function))
        Planner(function.front()).run();
  }
};
} // namespace
