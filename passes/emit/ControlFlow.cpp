#include "skerry/passes/emit/ControlFlow.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

using Predicate = arith::CmpIPredicate;

namespace {
struct ControlFlowEmitter {
  LogicalResult emit(scf::ForOp op);
  LogicalResult emit(scf::WhileOp op);
  LogicalResult emit(scf::IfOp op);

  /// A new block, whose arguments stand for `sources`.
  Block *addBlock(ValueRange sources);
  /// Emits the ops of `source`, starting in `block`.
  LogicalResult emitBody(Block &source, Block *block, bool isTrip);
  Values get(ValueRange sources) {
    return llvm::map_to_vector(
        sources, [&](Value source) -> Value { return e.getUniform(source); });
  }

  RuntimeCalls &runtime;
  Emitter &e;
  IndexBuilder &b;
  function_ref<LogicalResult(Operation *)> emitOp;
  /// Where the op's results are, and the code after it goes.
  Block *end = nullptr;
};
} // namespace

Block *ControlFlowEmitter::addBlock(ValueRange sources) {
  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&b.getBlock()->getParent()->back());
  for (Value source : sources)
    block->addArgument(isa<MemRefType, skc::PatternType>(source.getType())
                           ? getPointerType(b)
                           : source.getType(),
                       source.getLoc());
  e.bind(sources, block->getArguments());
  return block;
}

LogicalResult ControlFlowEmitter::emitBody(Block &source, Block *block,
                                           bool isTrip) {
  b.setInsertionPointToEnd(block);
  if (isTrip)
    runtime.callChecked(SKERRY_RUNTIME(skerryFramePoll), {});
  for (Operation &op : source.without_terminator())
    if (failed(emitOp(&op)))
      return failure();
  b.setLoc(source.getTerminator()->getLoc());
  return success();
}

LogicalResult ControlFlowEmitter::emit(scf::ForOp op) {
  Values entry = get(op.getLowerBound());
  Value limit = e.getUniform(op.getUpperBound());
  Value step = e.getUniform(op.getStep());
  auto isBelow = [&](Value x, Value y) {
    return b.fold<arith::CmpIOp>(
        op.getUnsignedCmp() ? Predicate::ult : Predicate::slt, x, y);
  };
  Value moves = isBelow(
      arith::ConstantOp::create(b, b.getZeroAttr(step.getType())), step);
  if (!matchPattern(moves, m_One()))
    runtime.require(moves, "scf.for: a loop needs a positive step, but has {}",
                    step.getType().isInteger(64)
                        ? step
                        : arith::ExtSIOp::create(b, b.getI64Type(), step));

  Block *body = addBlock(op.getBody()->getArguments());
  Values carried = get(op.getInitArgs());
  Value runs = isBelow(entry.front(), limit);
  llvm::append_range(entry, carried);
  cf::CondBranchOp::create(b, runs, body, entry, end, carried);
  if (failed(emitBody(*op.getBody(), body, /*isTrip=*/true)))
    return failure();

  // The index itself could overflow on its way past the limit.
  Index index = b.index(body->getArgument(0));
  Values next = {index + step};
  carried = get(op.getYieldedValues());
  llvm::append_range(next, carried);
  cf::CondBranchOp::create(b, b.index(step).within(b.index(limit) - index),
                           body, next, end, carried);
  return success();
}

LogicalResult ControlFlowEmitter::emit(scf::WhileOp op) {
  Block *before = addBlock(op.getBeforeArguments());
  Block *after = addBlock(op.getAfterArguments());
  cf::BranchOp::create(b, before, get(op.getInits()));
  if (failed(emitBody(*op.getBeforeBody(), before, /*isTrip=*/true)))
    return failure();
  scf::ConditionOp condition = op.getConditionOp();
  Values carried = get(condition.getArgs());
  cf::CondBranchOp::create(b, e.getUniform(condition.getCondition()), after,
                           carried, end, carried);
  if (failed(emitBody(*op.getAfterBody(), after, /*isTrip=*/false)))
    return failure();
  cf::BranchOp::create(b, before, get(op.getYieldOp().getResults()));
  return success();
}

LogicalResult ControlFlowEmitter::emit(scf::IfOp op) {
  Block *branches[] = {addBlock({}), op.elseBlock() ? addBlock({}) : end};
  cf::CondBranchOp::create(b, e.getUniform(op.getCondition()), branches[0],
                           branches[1]);
  for (auto [region, branch] : llvm::zip(op->getRegions(), branches))
    for (Block &source : region) {
      if (failed(emitBody(source, branch, /*isTrip=*/false)))
        return failure();
      cf::BranchOp::create(b, end, get(source.getTerminator()->getOperands()));
    }
  return success();
}

LogicalResult
emit::emitControlFlow(Operation *op, RuntimeCalls &runtime, Emitter &e,
                      function_ref<LogicalResult(Operation *)> emitOp) {
  ControlFlowEmitter emitter = {runtime, e, e.getBuilder(), emitOp};
  emitter.end = emitter.addBlock(op->getResults());
  LogicalResult result = llvm::TypeSwitch<Operation *, LogicalResult>(op)
                             .Case<scf::ForOp, scf::WhileOp, scf::IfOp>(
                                 [&](auto op) { return emitter.emit(op); });
  e.getBuilder().setInsertionPointToEnd(emitter.end);
  return result;
}
