#include "skerry/dialect/internal/ControlFlow.h"

#include "skerry/dialect/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/OwningOpRef.h"

using namespace mlir;
using namespace skerry;

using skc::RepeatOp;

bool skc::isControlFlow(Operation *op) {
  return isa_and_present<RepeatOp, scf::IfOp, scf::ExecuteRegionOp>(op);
}

bool skc::isControlOrEnd(Operation *op) {
  return isControlFlow(op->hasTrait<OpTrait::IsTerminator>() ? op->getParentOp()
                                                             : op);
}

Values skc::getReceivers(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned position = use.getOperandNumber();
  if (auto loop = dyn_cast<RepeatOp>(op)) {
    if (position == 0)
      return {};
    Values receivers = {loop.getBody()->getArgument(position)};
    if (position <= loop.getNumCarried())
      receivers.push_back(loop.getResult(position - 1));
    return receivers;
  }
  if (isControlFlow(op) || !isControlOrEnd(op))
    return {};
  Values receivers = {op->getParentOp()->getResult(position)};
  if (auto loop = dyn_cast<RepeatOp>(op->getParentOp());
      loop && position < loop.getNumCarried())
    receivers.push_back(loop.getCarried()[position]);
  return receivers;
}

SmallVector<OpOperand *> skc::getSenders(Value value) {
  auto result = dyn_cast<OpResult>(value);
  Operation *op =
      result ? result.getOwner() : value.getParentBlock()->getParentOp();
  if (!isControlFlow(op))
    return {};
  auto loop = dyn_cast<RepeatOp>(op);
  if (loop && value == loop.getIndex())
    return {};
  unsigned position = result ? result.getResultNumber()
                             : cast<BlockArgument>(value).getArgNumber() - 1;
  bool isCarried = loop && position < loop.getNumCarried();
  SmallVector<OpOperand *> senders;
  if (isCarried || !result)
    senders.push_back(&op->getOpOperand(position + 1));
  if (isCarried || result)
    for (Region &region : op->getRegions())
      senders.push_back(&region.front().back().getOpOperand(position));
  return senders;
}

skc::Next skc::Next::of(RepeatOp op, ValueRange values) {
  Next next = {values.take_front(op.getNumCarried())};
  for (auto [element, output] :
       llvm::zip(values.drop_front(op.getNumCarried()), op.getOutputs()))
    next.addOutput(element, isTape(output));
  return next;
}

Type skc::getTripType(Type sequence) {
  if (auto tape = dyn_cast<TapeType>(sequence))
    return tape.getElement();
  auto rows = dyn_cast<ShapedType>(sequence);
  if (!rows || !rows.hasRank() || rows.getRank() == 0 || isSparse(rows))
    return {};
  return rows.clone(rows.getShape().drop_front());
}

LogicalResult RepeatOp::verifyRegions() {
  Type i64 = getCount().getType();
  SmallVector<Type> arguments = {i64}, given(getInits().getTypes());
  arguments.append(given);
  for (Type input : getInputs().getTypes())
    arguments.push_back(getTripType(input));
  if (!llvm::equal(getBody()->getArgumentTypes(), arguments))
    return emitOpError("needs a body that takes an i64, what is carried and an "
                       "element of each input");
  if (!llvm::equal(getResults().take_front(given.size()).getTypes(), given))
    return emitOpError("needs a result for each carried value");
  for (Type output : getOutputs().getTypes())
    given.push_back(getTripType(output));
  if (!isa<NextOp>(getBody()->back()) ||
      !llvm::equal(getNext().getTypes(), given))
    return emitOpError("needs a body that gives what is carried and an element "
                       "of each output");
  if (getConditional() &&
      (getReversed() || getInits().empty() || !given.front().isInteger(1) ||
       !llvm::all_of(getOutputs().getTypes(), llvm::IsaPred<TapeType>)))
    return emitOpError("needs to carry an i1, go forward and write only tapes, "
                       "as it is conditional");
  return success();
}

static Values fit(CheckBuilder &b, ValueRange values, TypeRange types) {
  Values fitted;
  for (auto [value, type] : llvm::zip_equal(values, types))
    fitted.push_back(value.getType() == type ? value
                                             : CastOp::create(b, type, value));
  return fitted;
}

/// An op that holds regions while they are filled, so that they have a place in
/// the program.
static Operation *createDraft(CheckBuilder &b, size_t regions) {
  OperationState state(b.getLoc(), scf::ExecuteRegionOp::getOperationName());
  while (state.regions.size() < regions)
    state.addRegion()->emplaceBlock();
  return b.OpBuilder::create(state);
}

RepeatOp skc::repeat(CheckBuilder &b, const Repetition &loop,
                     function_ref<Next(Trip)> body) {
  Value count =
      loop.count ? loop.count : b.index(std::numeric_limits<int64_t>::max());
  OwningOpRef<Operation *> draft = createDraft(b, 1);
  Block &block = draft.get()->getRegion(0).front();
  SmallVector<Type> results(ValueRange(loop.inits).getTypes());
  Value index = block.addArgument(b.getI64Type(), b.getLoc());
  for (Type type : results)
    block.addArgument(type, b.getLoc());
  for (Value input : loop.inputs)
    block.addArgument(getTripType(input.getType()), b.getLoc());

  OpBuilder::InsertPoint after = b.saveInsertionPoint();
  b.setInsertionPointToEnd(&block);
  ValueRange rest = block.getArguments().drop_front();
  Next next = body({b.index(index), rest.take_front(results.size()),
                    rest.drop_front(results.size())});
  Values given = fit(b, next.carried, results);
  for (auto [element, onTape] : next.outputs) {
    given.push_back(element);
    if (onTape) {
      results.push_back(TapeType::get(b.getContext(), element.getType()));
      continue;
    }
    auto row = cast<ShapedType>(element.getType());
    SmallVector<int64_t> shape = {ShapedType::kDynamic};
    llvm::append_range(shape, row.getShape());
    results.push_back(row.clone(shape));
  }
  NextOp::create(b, given);

  b.restoreInsertionPoint(after);
  auto op = RepeatOp::create(b, results, count, loop.inits, loop.inputs,
                             loop.conditional, loop.reversed);
  op.getRegion().takeBody(*block.getParent());
  return op;
}

skc::Branch::Branch(CheckBuilder &b, Value condition)
    : b(b), condition(condition), draft(createDraft(b, condition ? 2 : 1)) {}

OpBuilder::InsertionGuard skc::Branch::enter(size_t region) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(&draft->getRegion(region).front());
  return guard;
}

Values skc::Branch::finish(ArrayRef<Values> results) {
  SmallVector<Type> types(ValueRange(results.front()).getTypes());
  Operation *op =
      condition ? scf::IfOp::create(b, types, condition, /*addThenBlock=*/false,
                                    /*addElseBlock=*/false)
                : scf::ExecuteRegionOp::create(b, types).getOperation();
  for (auto [number, region] : llvm::enumerate(op->getRegions())) {
    auto inside = enter(number);
    scf::YieldOp::create(b, fit(b, results[number], types));
    region.takeBody(draft->getRegion(number));
  }
  return op->getResults();
}

Values skc::branch(CheckBuilder &b, Value condition,
                   function_ref<Values(size_t)> fill) {
  Branch branch(b, condition);
  SmallVector<Values> results;
  while (results.size() < (condition ? 2 : 1)) {
    auto inside = branch.enter(results.size());
    results.push_back(fill(results.size()));
  }
  return branch.finish(results);
}

Value skc::getCondition(Operation *branch) {
  return isa<scf::IfOp>(branch) ? branch->getOperand(0) : Value();
}

Values skc::cloneBody(OpBuilder &b, Block &block, ValueRange arguments,
                      IRMapping &copies) {
  copies.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    b.clone(op, copies);
  return llvm::map_to_vector(block.back().getOperands(), [&](Value value) {
    return copies.lookupOrDefault(value);
  });
}
