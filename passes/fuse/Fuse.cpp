// Decides which kernels become one, and orders the function around them.

#include "skerry/passes/fuse/Fuse.h"

#include "skerry/passes/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace skerry {
#define GEN_PASS_DEF_FUSE
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

namespace {
/// Puts each kernel, in program order, into a group that is already there or
/// else into a new one. Time is counted in groups: something is "ready" at n if
/// only the first n of them must have run before it.
class Grouping {
public:
  void add(Operation *op);
  /// Moves every op to its time, before `end`.
  void reorder(Operation *end);

private:
  struct Group {
    skc::KernelOp kernel;
    /// The arrays that it streams through.
    BufferSet inputs;
    int64_t size = 0;
  };

  void addKernel(skc::KernelOp kernel);
  LogicalResult merge(Group &group, skc::KernelOp kernel);

  /// How far back a kernel looks for one that reads the same memory.
  static constexpr size_t lookBack = 32;
  /// More than this gains no speed, and takes long to compile.
  static constexpr int64_t maxSize = 512;

  SmallVector<Group> groups;
  /// The other ops, by when they are ready.
  SmallVector<SmallVector<Operation *>> others = {{}};
  /// When a value is there, and when a buffer has been written.
  DenseMap<Value, size_t> defined, written;
  /// When the last check has passed. It may guard anything after it.
  size_t checked = 0;
};
} // namespace

static BufferSet getInputs(skc::KernelOp kernel) {
  BufferSet inputs = getReads(kernel);
  inputs.remove_if([](Value buffer) {
    return cast<MemRefType>(buffer.getType()).getRank() == 0;
  });
  kernel.walk([&](skc::LoopOp loop) {
    if (loop.isRagged())
      inputs.insert(loop.getOffsets());
  });
  return inputs;
}

static skc::LoopOp getLoop(skc::KernelOp kernel) {
  auto loops = kernel.getOps<skc::LoopOp>();
  return loops.empty() ? nullptr : *loops.begin();
}

void Grouping::add(Operation *op) {
  if (auto kernel = dyn_cast<skc::KernelOp>(op))
    return addKernel(kernel);
  size_t ready = checked;
  for (Value operand : op->getOperands())
    ready = std::max({ready, defined.lookup(operand), written.lookup(operand)});
  for (Value result : op->getResults())
    defined[result] = ready;
  if (isa<skc::RequireOp, skc::RequireEqualOp>(op))
    checked = ready;
  others[ready].push_back(op);
}

LogicalResult Grouping::merge(Group &group, skc::KernelOp kernel) {
  skc::LoopOp first = getLoop(group.kernel), second = getLoop(kernel);
  if (!kernel.getOps<skc::ScatterOp>().empty() || (second && !first) ||
      !group.kernel.getOps<skc::ScatterOp>().empty() ||
      group.size + getSize(kernel) > maxSize)
    return failure();

  auto &into = group.kernel.getBody()->getOperations();
  auto &from = kernel.getBody()->getOperations();
  Operation *start = &from.front();
  into.splice(into.end(), from);
  if (second && failed(mergeLoops(first, second))) {
    from.splice(from.end(), into, start->getIterator(), into.end());
    return failure();
  }
  group.kernel->setLoc(FusedLoc::get(kernel.getContext(),
                                     {group.kernel.getLoc(), kernel.getLoc()}));
  kernel.erase();
  simplifyKernel(group.kernel);
  return success();
}

void Grouping::addKernel(skc::KernelOp kernel) {
  size_t ready = checked, fed = 0;
  kernel.walk([&](Operation *op) {
    for (Value operand : op->getOperands()) {
      ready = std::max(ready, defined.lookup(operand));
      fed = std::max(fed, written.lookup(operand));
    }
  });
  BufferSet inputs = getInputs(kernel), writes = getWrites(kernel);

  // Best is to join the last group that feeds it, and next one that reads the
  // same memory.
  size_t chosen = groups.size();
  if (fed > ready && succeeded(merge(groups[fed - 1], kernel)))
    chosen = fed - 1;
  size_t oldest =
      std::max({ready, fed, std::max(groups.size(), lookBack) - lookBack});
  for (size_t i = oldest; i < chosen; ++i)
    if (llvm::any_of(
            inputs,
            [&](Value input) { return groups[i].inputs.contains(input); }) &&
        succeeded(merge(groups[i], kernel)))
      chosen = i;
  if (chosen == groups.size()) {
    groups.push_back({kernel, {}});
    others.emplace_back();
  }

  Group &group = groups[chosen];
  group.inputs.insert_range(inputs);
  group.size = getSize(group.kernel);
  for (Value buffer : writes)
    written[buffer] = chosen + 1;
}

void Grouping::reorder(Operation *end) {
  for (auto [time, ops] : llvm::enumerate(others)) {
    for (Operation *op : ops)
      op->moveBefore(end);
    if (time < groups.size())
      groups[time].kernel->moveBefore(end);
  }
}

namespace {
struct FusePass : skerry::impl::FuseBase<FusePass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      inlineProducers(function);
      removeDeadWrites(function);

      Grouping grouping;
      Block &body = function.front();
      for (Operation &op :
           llvm::make_early_inc_range(body.without_terminator()))
        grouping.add(&op);
      grouping.reorder(body.getTerminator());
      removeDeadWrites(function);
      demoteToScratch(function);
    }
  }
};
} // namespace
