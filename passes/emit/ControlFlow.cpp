#include "skerry/passes/emit/ControlFlow.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

namespace {
struct ControlFlowEmitter {
  LogicalResult emitLoop(skc::RepeatOp op);
  LogicalResult emitBranch(Operation *op);

  Type getLoweredType(Type type) {
    return skc::isResource(type) ? getPointerType(b) : type;
  }
  /// A new block, whose arguments stand for `sources`.
  Block *addBlock(ValueRange sources);
  LogicalResult emitBody(Block &source);
  Values get(ValueRange sources) {
    return llvm::map_to_vector(
        sources, [&](Value source) -> Value { return e.getUniform(source); });
  }
  Value readTape(Value tape, Value position, Type type);
  /// Gives the sequence afterwards.
  Value write(skc::RepeatOp op, Value output, Value sequence, Value element);

  RuntimeCalls &runtime;
  Emitter &e;
  IndexBuilder &b;
  function_ref<LogicalResult(Operation *)> emitOp;
  /// Where the op's results are, and the code after it goes.
  Block *end = nullptr;
};
} // namespace

Value emit::emitEmpty(RuntimeCalls &runtime, IndexBuilder &b, Type sequence) {
  return isa<skc::TapeType>(sequence)
             ? runtime.callAt(SKERRY_RUNTIME(skerryFrameTape), {})
             : runtime.allocate(1, Value(b.index(0)));
}

Block *ControlFlowEmitter::addBlock(ValueRange sources) {
  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&b.getBlock()->getParent()->back());
  for (Value source : sources)
    block->addArgument(getLoweredType(source.getType()), source.getLoc());
  e.bind(sources, block->getArguments());
  return block;
}

LogicalResult ControlFlowEmitter::emitBody(Block &source) {
  for (Operation &op : source.without_terminator())
    if (failed(emitOp(&op)))
      return failure();
  b.setLoc(source.getTerminator()->getLoc());
  return success();
}

Value ControlFlowEmitter::readTape(Value tape, Value position, Type type) {
  Value word = runtime.getSymbols().call(b, SKERRY_RUNTIME(skerryTapeRead),
                                         {tape, position});
  if (skc::isResource(type))
    return LLVM::IntToPtrOp::create(b, getPointerType(b), word);
  if (unsigned width = type.getIntOrFloatBitWidth(); width < 64)
    word = arith::TruncIOp::create(b, b.getIntegerType(width), word);
  return b.createOrFold<arith::BitcastOp>(type, word);
}

Value ControlFlowEmitter::write(skc::RepeatOp op, Value output, Value sequence,
                                Value element) {
  Value position = e.getUniform(op.getIndex()), word = e.getUniform(element);
  if (!skc::isTape(output))
    return runtime.callAt(SKERRY_RUNTIME(skerryFrameStack),
                          {sequence, e.getUniform(op.getCount()), position,
                           word, e.getBytes(element)});
  if (skc::isResource(element.getType()))
    return runtime.callAt(SKERRY_RUNTIME(skerryFrameTapeHeld),
                          {sequence, position, word});
  unsigned width = word.getType().getIntOrFloatBitWidth();
  word = b.createOrFold<arith::BitcastOp>(b.getIntegerType(width), word);
  if (width < 64)
    word = arith::ExtUIOp::create(b, b.getI64Type(), word);
  return runtime.callAt(SKERRY_RUNTIME(skerryFrameTapeNumber),
                        {sequence, position, word});
}

LogicalResult ControlFlowEmitter::emitLoop(skc::RepeatOp op) {
  Index count = e.getUniform(op.getCount());
  // Its arguments are the results so far, and then the trips that were made.
  Block *body = addBlock(join(op.getCarried(), op.getOutputs()));
  Index trips = b.index(body->addArgument(b.getI64Type(), op.getLoc()));
  auto goOn = [&](ValueRange results, Index made) {
    Index more = made < count;
    cf::CondBranchOp::create(b, op.getConditional() ? more & results[0] : more,
                             body, join(results, Value(made)), end, results);
  };
  Values results = get(op.getInits());
  for (Value output : op.getOutputs()) {
    results.push_back(emitEmpty(runtime, b, output.getType()));
    // Its last slot comes first, so that one too long for memory fails at once.
    if (skc::isTape(output) && !op.getConditional())
      runtime.callAt(
          SKERRY_RUNTIME(skerryFrameTapeNumber),
          {results.back(), (count > 0).select(count - 1, 0), b.index(0)});
  }
  goOn(results, b.index(0));

  b.setInsertionPointToEnd(body);
  runtime.callChecked(SKERRY_RUNTIME(skerryFramePoll), {});
  Value index = op.getReversed() ? count - 1 - trips : trips;
  e.bind(op.getIndex(), Lanes{index});
  for (auto [tape, element] : llvm::zip(op.getInputs(), op.getElements()))
    e.bind(element,
           Lanes{readTape(e.getUniform(tape), index, element.getType())});
  if (failed(emitBody(*op.getBody())))
    return failure();

  results = get(op.getNext().take_front(op.getNumCarried()));
  for (OpResult output : op.getOutputs())
    results.push_back(write(op, output, body->getArgument(results.size()),
                            op.getNext()[output.getResultNumber()]));
  goOn(results, trips + 1);
  e.bind(op.getResults(), end->getArguments());
  return success();
}

LogicalResult ControlFlowEmitter::emitBranch(Operation *op) {
  SmallVector<Block *, 2> branches;
  for (Region &region : op->getRegions())
    branches.push_back(region.empty() ? end : addBlock({}));
  if (isa<scf::IfOp>(op))
    cf::CondBranchOp::create(b, e.getUniform(op->getOperand(0)), branches[0],
                             branches[1]);
  else
    cf::BranchOp::create(b, branches[0]);
  for (auto [region, branch] : llvm::zip(op->getRegions(), branches))
    for (Block &source : region) {
      b.setInsertionPointToEnd(branch);
      if (failed(emitBody(source)))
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
  auto loop = dyn_cast<skc::RepeatOp>(op);
  LogicalResult result = loop ? emitter.emitLoop(loop) : emitter.emitBranch(op);
  e.getBuilder().setInsertionPointToEnd(emitter.end);
  return result;
}
