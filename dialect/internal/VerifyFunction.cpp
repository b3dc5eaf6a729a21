#include "skerry/dialect/internal/VerifyFunction.h"

#include "skerry/dialect/internal/Buffers.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::skc;

namespace {
/// Follows each buffer, pattern and map through its life, in program order.
class Lives {
public:
  explicit Lives(Operation *function) : planned(isPlanned(function)) {}

  LogicalResult visit(Block &block);

private:
  /// The ops that have done something to a value so far.
  struct Life {
    Operation *writer = nullptr, *reader = nullptr;
    /// The one that it was promised to, and the one after which it is gone.
    Operation *heir = nullptr, *end = nullptr;
  };

  LogicalResult visit(Operation *op);
  LogicalResult visitKernel(KernelOp kernel);
  LogicalResult carry(Operation *op, Value value);

  LogicalResult requireAlive(Operation *op, Value value);
  LogicalResult read(Operation *op, Value value);
  LogicalResult claim(Operation *op, Value value);

  /// Unlike `getViewed`, this ends on a cycle, which is found only later.
  Value getRoot(Value value) const { return roots.lookup_or(value, value); }
  Life &getLife(Value value) { return lives[getRoot(value)]; }

  bool planned;
  DenseMap<Value, Value> roots;
  DenseMap<Value, Life> lives;
};
} // namespace

static LogicalResult refuse(Operation *op, const Twine &message,
                            Operation *other, const Twine &note) {
  InFlightDiagnostic error = op->emitOpError(message);
  error.attachNote(other->getLoc()) << note;
  return error;
}

LogicalResult Lives::requireAlive(Operation *op, Value value) {
  Life &life = getLife(value);
  if (life.end)
    return refuse(op, "uses a value whose life has ended", life.end,
                  "it ended here");
  if (!life.writer && isa_and_present<AllocOp, ReuseOp, ScratchOp>(
                          getRoot(value).getDefiningOp()))
    return op->emitOpError("uses a buffer before it is written");
  return success();
}

LogicalResult Lives::read(Operation *op, Value value) {
  if (!isResource(value.getType()))
    return success();
  if (isa<MemRefType>(value.getType()) && isCarried(value))
    return op->emitOpError("needs a view of a carried buffer");
  getLife(value).reader = op;
  return requireAlive(op, value);
}

LogicalResult Lives::claim(Operation *op, Value value) {
  Value root = getRoot(value);
  bool isShared = isa<MemRefType>(root.getType()) && !isExclusive(root);
  // A pattern's arrays are shared, so they can only be released.
  if (!isOwned(root) || root.getParentBlock() != op->getBlock() ||
      (isShared && !isa<ReleaseOp>(op)))
    return op->emitOpError("takes a value that its block does not own");
  if (Operation *heir = std::exchange(getLife(value).heir, op))
    return refuse(op, "takes a value that is already taken", heir,
                  "it was taken here");
  return requireAlive(op, value);
}

LogicalResult Lives::carry(Operation *op, Value value) {
  if (isa<MapType, FactorsType>(value.getType()))
    return op->emitOpError("cannot carry a map or factors");
  bool isBuffer = isa<MemRefType>(value.getType());
  // Until planning, nothing is released, so a pattern can be shared.
  if (!isResource(value.getType()) ||
      (!planned && isa<PatternType>(value.getType())))
    return success();
  if (failed(claim(op, value)))
    return failure();
  Life &life = getLife(value);
  life.end = op;
  if (isBuffer && life.reader && isControlFlow(op))
    return refuse(op, "takes a buffer that has another use", life.reader,
                  "it is used here");
  return success();
}

/// Whether `load` reads only what `write` wrote in the same iteration of each
/// loop that holds both.
static bool readsOwnIteration(LoadOp load, Operation *write) {
  for (auto loop = write->getParentOfType<LoopOp>();
       loop && loop.getBody() != getWritten(write).getParentBlock();
       loop = loop->getParentOfType<LoopOp>())
    if (loop->isAncestor(load) && !isUnit(loop.getExtent()) &&
        llvm::none_of(getPrivateAxes(load, loop), [&](PrivateAxis axis) {
          return llvm::is_contained(getPrivateAxes(write, loop), axis);
        }))
      return false;
  return true;
}

LogicalResult Lives::visitKernel(KernelOp kernel) {
  SmallVector<LoadOp> loads;
  // The writes that go over another buffer, by that buffer.
  DenseMap<Value, Operation *> overwrites;
  WalkResult result = kernel.walk([&](Operation *op) -> WalkResult {
    if (Value buffer = getWritten(op)) {
      if (Operation *first = std::exchange(getLife(buffer).writer, op))
        return refuse(op, "writes a buffer that has a writer already", first,
                      "it was written here");
      if (auto reuse = buffer.getDefiningOp<ReuseOp>())
        overwrites[getRoot(reuse.getSource())] = op;
      return success();
    }
    if (auto load = dyn_cast<LoadOp>(op))
      loads.push_back(load);
    return success(llvm::all_of(op->getOperands(), [&](Value operand) {
      return succeeded(read(op, operand));
    }));
  });
  if (result.wasInterrupted())
    return failure();

  for (LoadOp load : loads) {
    Operation *write = getLife(load.getBuffer()).writer;
    if (write && !readsOwnIteration(load, write))
      return refuse(load, "reads what another iteration writes", write,
                    "it is written here");
    write = overwrites.lookup(getRoot(load.getBuffer()));
    if (write && !readsJustBefore(load, write))
      return refuse(load, "may read an element that is overwritten", write,
                    "its memory is reused here");
  }
  for (auto [source, write] : overwrites)
    lives[source].end = write;
  return success();
}

/// The ops after the last kernel or pack are not verified yet, so this reads
/// only what every op has.
LogicalResult Lives::visit(Operation *op) {
  if (auto kernel = dyn_cast<KernelOp>(op))
    return visitKernel(kernel);
  if (isa<LoopOp, StoreOp, ScratchOp>(op))
    return op->emitOpError("must be in a kernel");
  if (!isControlFlow(op) && (op->getNumRegions() > 0 ||
                             (!isa_and_present<SkcDialect>(op->getDialect()) &&
                              llvm::any_of(op->getResults(), isOwned))))
    return op->emitOpError("cannot stand between kernels");

  for (OpOperand &use : op->getOpOperands()) {
    Value operand = use.get();
    bool isBuffer = isa<MemRefType>(operand.getType());
    LogicalResult result = success();
    if (handsOver(use)) {
      result = carry(op, operand);
    } else if (isa<ReleaseOp>(op)) {
      result = claim(op, operand);
      getLife(operand).end = op;
    } else if (isBuffer && isa<PackOp, ReuseOp>(op)) {
      result = claim(op, operand);
    } else if (isBuffer && isa<ViewOp>(op) && op->getNumResults() == 1) {
      result = requireAlive(op, operand);
      Value root = getRoot(operand);
      roots[op->getResult(0)] = root;
    } else {
      result = read(op, operand);
      // A result needs its pattern until the function returns.
      if (isa<PackOp>(op) && isa<PatternType>(operand.getType()))
        getLife(operand).heir = op;
    }
    if (failed(result))
      return failure();
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (failed(visit(block)))
        return failure();
  return success();
}

LogicalResult Lives::visit(Block &block) {
  return success(llvm::all_of(
      block, [&](Operation &op) { return succeeded(visit(&op)); }));
}

static bool holdsKernelOrPack(Operation &op) {
  return op
      .walk<WalkOrder::PreOrder>([](Operation *nested) {
        return isa<KernelOp, PackOp>(nested) ? WalkResult::interrupt()
                                             : WalkResult::advance();
      })
      .wasInterrupted();
}

LogicalResult skc::verifyFunctionIfLast(Operation *op) {
  for (Operation *parent; (parent = op->getParentOp()); op = parent) {
    Region *region = op->getParentRegion();
    if (!region->hasOneBlock())
      return parent->emitOpError("can hold kernels only in a single block");
    if (std::any_of(std::next(op->getIterator()), region->front().end(),
                    holdsKernelOrPack))
      return success();
    for (Region &later :
         parent->getRegions().drop_front(region->getRegionNumber() + 1))
      if (llvm::any_of(later.getOps(), holdsKernelOrPack))
        return success();
    if (isa<FunctionOpInterface>(parent))
      return Lives(parent).visit(region->front());
  }
  return success();
}
