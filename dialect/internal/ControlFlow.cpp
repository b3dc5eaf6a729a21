#include "skerry/dialect/internal/ControlFlow.h"

#include "skerry/dialect/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace skerry;

using skc::RepeatOp;

bool skc::isControlFlow(Operation *op) {
  return isa_and_present<RepeatOp, scf::IfOp, scf::ExecuteRegionOp>(op);
}

bool skc::isControlOrEnd(Operation *op) {
  return isControlFlow(
      op->hasTrait<OpTrait::IsTerminator>() ? op->getParentOp() : op);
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

RepeatOp skc::repeat(CheckBuilder &b, const Repetition &loop,
                     function_ref<Next(Trip)> body) {
  Value count =
      loop.count ? loop.count : b.index(std::numeric_limits<int64_t>::max());
  SmallVector<Type> results(ValueRange(loop.inits).getTypes());
  Region region;
  fillRegion(b, region, [&] {
    Block &block = region.front();
    Value index = block.addArgument(b.getI64Type(), b.getLoc());
    for (Type type : results)
      block.addArgument(type, b.getLoc());
    for (Value input : loop.inputs)
      block.addArgument(getTripType(input.getType()), b.getLoc());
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
    return Values();
  });
  auto op = RepeatOp::create(b, results, count, loop.inits, loop.inputs,
                             loop.conditional, loop.reversed);
  op.getRegion().takeBody(region);
  return op;
}

Values skc::fillRegion(OpBuilder &b, Region &region,
                       function_ref<Values()> fill) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(&region.emplaceBlock());
  return fill();
}

Operation *skc::branch(CheckBuilder &b, Value condition,
                       MutableArrayRef<Region> regions,
                       ArrayRef<Values> results) {
  SmallVector<Type> types(ValueRange(results.front()).getTypes());
  Operation *op =
      condition ? scf::IfOp::create(b, types, condition, /*addThenBlock=*/false,
                                    /*addElseBlock=*/false)
                : scf::ExecuteRegionOp::create(b, types).getOperation();
  OpBuilder::InsertionGuard guard(b);
  for (auto [own, region, values] :
       llvm::zip_equal(op->getRegions(), regions, results)) {
    own.takeBody(region);
    b.setInsertionPointToEnd(&own.front());
    scf::YieldOp::create(b, fit(b, values, types));
  }
  return op;
}

Values skc::branch(CheckBuilder &b, Value condition,
                   ArrayRef<function_ref<Values()>> fills) {
  Region regions[2];
  SmallVector<Values> results;
  for (auto [region, fill] : llvm::zip(regions, fills))
    results.push_back(fillRegion(b, region, fill));
  return branch(b, condition, MutableArrayRef(regions, fills.size()), results)
      ->getResults();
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
