// Moves out of a loop the kernels, pattern ops and checks that are the same in
// each trip. They must not run if the loop does not, so a loop of one trip at
// most is put around both.

#include "skerry/passes/Kernels.h"
#include "skerry/passes/cost/Fusion.h"
#include "skerry/passes/split/Invariants.h"

using namespace mlir;
using namespace skerry;

using skc::RepeatOp;

namespace {
class Hoister {
public:
  explicit Hoister(RepeatOp loop) : loop(loop), body(*loop.getBody()) {}
  void run();

private:
  /// The ops of the body that `op` needs to have run.
  SmallVector<Operation *> getNeeds(Operation *op) const;
  bool isInvariant(Operation *op) const;
  void hoist(Operation *op);
  /// Puts the loop into one that runs only if it does.
  void guard();

  RepeatOp loop;
  Block &body;
  DenseMap<Value, Operation *> writers;
  DenseSet<Operation *> invariant, chosen;
};
} // namespace

SmallVector<Operation *> Hoister::getNeeds(Operation *op) const {
  SmallVector<Operation *> needs;
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands()) {
      if (operand.getParentBlock() != &body)
        continue;
      needs.push_back(operand.getDefiningOp());
      if (Operation *writer = writers.lookup(operand); writer && writer != op)
        needs.push_back(writer);
    }
  });
  return needs;
}

bool Hoister::isInvariant(Operation *op) const {
  // What is handed over must be made anew for each trip.
  auto isHandedOver = [](auto &self, Value buffer) -> bool {
    return llvm::any_of(buffer.getUses(), [&](OpOperand &use) {
      Operation *user = use.getOwner();
      return skc::handsOver(use) ||
             (isa<skc::ViewOp>(user) && self(self, user->getResult(0)));
    });
  };
  return !skc::isControlOrEnd(op) &&
         !(isa<skc::AllocOp, skc::EmptyOp>(op) &&
           isHandedOver(isHandedOver, op->getResult(0))) &&
         llvm::all_of(getNeeds(op), [&](Operation *need) {
           return invariant.contains(need);
         });
}

void Hoister::hoist(Operation *first) {
  for (SmallVector<Operation *> pending = {first}; !pending.empty();)
    if (Operation *op = pending.pop_back_val(); chosen.insert(op).second)
      pending.append(getNeeds(op));
}

void Hoister::guard() {
  CheckBuilder b(loop.getLoc(), loop);
  Index runs = b.index(loop.getCount()) > 0;
  if (loop.getConditional())
    runs = runs & loop.getInits().front();
  if (matchPattern(Value(runs), m_One()))
    return;
  skc::Repetition once = {runs.select(1, 0), loop.getInits()};
  for (Type output : loop.getOutputs().getTypes())
    once.inits.push_back(skc::EmptyOp::create(b, output));
  RepeatOp outer = skc::repeat(b, once, [&](skc::Trip trip) -> skc::Next {
    loop.getInitsMutable().assign(
        trip.carried.take_front(loop.getNumCarried()));
    return {loop.getResults()};
  });
  Operation *end = &outer.getBody()->back();
  loop->moveBefore(end);
  for (auto [own, result] : llvm::zip(loop.getResults(), outer.getResults()))
    own.replaceAllUsesExcept(result, end);
}

void Hoister::run() {
  for (auto kernel : body.getOps<skc::KernelOp>())
    for (Value buffer : getWrites(kernel))
      writers[buffer] = kernel;
  HoistingCost cost;
  bool gains = false;
  for (Operation &op : body) {
    if (!isInvariant(&op))
      continue;
    invariant.insert(&op);
    auto kernel = dyn_cast<skc::KernelOp>(op);
    if (isa<skc::AllocOp, skc::ViewOp, skc::LiteralOp>(op) ||
        (kernel && !cost.shouldHoist(kernel)))
      continue;
    hoist(&op);
    gains = gains || llvm::any_of(op.getResults(), skc::isOwned) || kernel;
  }
  if (!gains)
    return;
  guard();
  for (Operation &op : llvm::make_early_inc_range(body))
    if (chosen.contains(&op))
      op.moveBefore(loop);
}

void split::hoistInvariants(func::FuncOp function) {
  SmallVector<RepeatOp> loops;
  function.walk([&](RepeatOp loop) { loops.push_back(loop); });
  for (RepeatOp loop : loops)
    Hoister(loop).run();
}
