#include "skerry/passes/Kernels.h"
#include "skerry/passes/Passes.h"

namespace skerry {
#define GEN_PASS_DEF_PLANBUFFERS
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

/// Whether `value` is memory that the call holds on to.
static bool isHeld(Value value) {
  Operation *op = value.getDefiningOp();
  return op &&
         isa<MemRefType, skc::PatternType, skc::MapType>(value.getType()) &&
         !isa<skc::ValuesOfOp, skc::PatternOfOp, skc::LiteralOp, skc::ViewOp,
              skc::ScratchOp>(op);
}

static void sinkToFirstUse(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    if (llvm::none_of(op.getResults(), isHeld) &&
        !isa<skc::ViewOp, skc::PackOp>(op))
      continue;
    Operation *first = body.getTerminator();
    for (Operation *user : op.getUsers())
      if (Operation *holder = body.findAncestorOpInBlock(*user);
          holder->isBeforeInBlock(first))
        first = holder;
    op.moveBefore(first);
  }
}

/// Whether the kernel around `store` reads `input` only just before, and only
/// at the place that is stored to.
static bool canOverwrite(skc::StoreOp store, Value input) {
  Value output = store.getBuffer();
  if (!input.getDefiningOp<skc::AllocOp>() || input == output ||
      input.getType() != output.getType() ||
      !llvm::equal(skc::getExtents(input), skc::getExtents(output)))
    return false;
  WalkResult result =
      store->getParentOfType<skc::KernelOp>().walk([&](Operation *op) {
        auto load = dyn_cast<skc::LoadOp>(op);
        bool fine = getWritten(op) != input &&
                    (!load || skc::getViewed(load.getBuffer()) != input ||
                     (load.getBuffer() == input &&
                      load->getBlock() == store->getBlock() &&
                      load->isBeforeInBlock(store) &&
                      llvm::equal(load.getIndices(), store.getIndices())));
        return fine ? WalkResult::advance() : WalkResult::interrupt();
      });
  return !result.wasInterrupted();
}

/// The op of the function's body that last uses each held value, or its views.
using LastUses = llvm::MapVector<Value, Operation *>;

static LastUses findLastUses(Block &body) {
  LastUses lastUses;
  for (Operation &op : body)
    op.walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (Value memory = skc::getViewed(operand); isHeld(memory))
          lastUses[memory] = &op;
    });
  return lastUses;
}

static void reuseInputs(skc::KernelOp kernel, LastUses &lastUses) {
  BufferSet reads = getReads(kernel);
  kernel.walk([&](skc::StoreOp store) {
    auto output = store.getBuffer().getDefiningOp<skc::AllocOp>();
    const auto *input = llvm::find_if(reads, [&](Value buffer) {
      return output && lastUses.lookup(buffer) == kernel &&
             canOverwrite(store, buffer);
    });
    if (input == reads.end())
      return;
    lastUses[*input] = std::exchange(lastUses[output], nullptr);
    output.replaceAllUsesWith(*input);
    output.erase();
  });
}

static void planBuffers(Block &body) {
  auto kernels = llvm::to_vector(body.getOps<skc::KernelOp>());
  if (kernels.empty())
    return;
  sinkToFirstUse(body);
  LastUses lastUses = findLastUses(body);
  for (skc::KernelOp kernel : kernels)
    reuseInputs(kernel, lastUses);

  // The end of the call releases whatever is left.
  SmallVector<std::pair<Value, Operation *>> releases;
  for (auto [value, last] : lastUses)
    if (last && last->isBeforeInBlock(kernels.back()))
      releases.emplace_back(value, last);
  OpBuilder b(body.getParentOp());
  for (auto [value, last] : releases) {
    b.setInsertionPointAfter(last);
    skc::ReleaseOp::create(b, value.getLoc(), value);
  }
}

namespace {
struct PlanBuffersPass : skerry::impl::PlanBuffersBase<PlanBuffersPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal())
        planBuffers(function.front());
  }
};
} // namespace
