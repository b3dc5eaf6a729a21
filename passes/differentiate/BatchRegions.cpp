// Loops and branches. If the members differ in whether a region runs, one for
// which it does stands in for the others. So none of them meets a check or an
// endless loop that it would not have met alone, and no shape depends on the
// values.

#include "skerry/passes/differentiate/Batch.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace skerry;

using skc::Next;
using skc::RepeatOp;
using skc::Trip;

/// Each of `values`, with an axis for the members if its receiver is mapped.
static Values getFor(Batch &batch, ValueRange values, ValueRange receivers) {
  Values all;
  for (auto [x, receiver] : llvm::zip_equal(values, receivers))
    all.push_back(batch.isMapped(receiver) ? batch.getMapped(x) : batch.get(x));
  return all;
}

static Expr takeMembers(Expr all, Expr members) {
  if (!all.isSparse())
    return gather(all, {{members}, {0}});
  Expr stored = getValues(all);
  return withBlocks(all, gather(stored, {{members}, {stored.getRank() - 1}}));
}

/// Each member's own number if its flag is set, or else the first such.
static Expr findStandIns(Expr flags) {
  Expr numbers = iota(flags.getBuilder(), flags.getExtent(0));
  Expr last = fromNumber(flags.getBuilder(), flags.getExtent(0) - 1);
  return select(flags, numbers,
                reduce(select(flags, numbers, last), {}, skc::Combiner::Min));
}

static Expr selectMembers(Expr flags, Expr x, Expr y) {
  return select(broadcast(flags, {0}, x.getShape()), x, y);
}

/// The batch of some `members`, for the regions of `op`.
static Batch getSubset(Batch &batch, Operation *op, Expr members) {
  Batch subset = batch;
  for (Value x : getCaptured(op, batch.mapped))
    subset.values.map(x, takeMembers(batch.get(x), members));
  return subset;
}

static Value isAny(Expr flags) { return toNumber(reduce(flags, {})); }

static Expr swapFirstAxes(Expr x) {
  AxisMap perm = getIdentityMap(x.getRank());
  std::swap(perm[0], perm[1]);
  return transpose(x, perm);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

namespace {
class LoopBatcher {
public:
  LoopBatcher(Batch &batch, RepeatOp op) : batch(batch), b(batch.b), op(op) {}

  LogicalResult emitInStep();
  /// For members that make different numbers of trips. The loop that reads a
  /// tape has the same stand-ins for each element as the one that wrote it.
  LogicalResult emitRagged();

private:
  skc::Repetition describe();
  Next emitTrip(Batch &members, Trip trip);
  void takeResults(ValueRange results);

  Batch &batch;
  CheckBuilder &b;
  RepeatOp op;
  bool hasFailed = false;
};
} // namespace

skc::Repetition LoopBatcher::describe() {
  skc::Repetition loop = skc::Repetition::of(op);
  loop.count = batch.get(loop.count);
  loop.inits = getFor(batch, op.getInits(), op.getCarried());
  for (Value &input : loop.inputs)
    input = batch.isMapped(input) && !skc::isTape(input)
                ? swapFirstAxes(batch.get(input))
                : batch.get(input);
  return loop;
}

Next LoopBatcher::emitTrip(Batch &members, Trip trip) {
  members.values.map(op.getBody()->getArguments(), trip.getArguments());
  hasFailed = failed(members.visit(*op.getBody()));
  if (hasFailed)
    return {trip.carried};
  return Next::of(op, getFor(members, op.getNext(), op.getResults()));
}

void LoopBatcher::takeResults(ValueRange results) {
  batch.values.map(op.getResults(), results);
  for (Value output : op.getOutputs()) {
    if (skc::isTape(output) || !batch.isMapped(output))
      continue;
    // With no trip, the rows would have no extents.
    Expr rows = batch.get(output);
    Values shape = rows.getShape();
    shape[1] = batch.size;
    for (auto [extent, stated] :
         llvm::zip(llvm::drop_begin(shape, 2),
                   getTensorType(output).getShape().drop_front()))
      extent = ShapedType::isDynamic(stated) ? extent : b.index(stated);
    batch.values.map(output, swapFirstAxes(reshape(rows, shape)));
  }
}

LogicalResult LoopBatcher::emitInStep() {
  RepeatOp loop = skc::repeat(b, describe(),
                              [&](Trip trip) { return emitTrip(batch, trip); });
  if (!hasFailed)
    takeResults(loop.getResults());
  return failure(hasFailed);
}

LogicalResult LoopBatcher::emitRagged() {
  if (llvm::any_of(op.getInits().getTypes(), isSparse))
    return Batch::refuse(op,
                         "the trips of a loop that carries a sparse tensor");
  if (!llvm::all_of(join(op.getInputs(), op.getOutputs()), skc::isTape))
    return Batch::refuse(op, "the length of a scan");

  skc::Repetition loop = describe();
  Expr counts = batch.getMapped(op.getCount());
  if (batch.isMapped(op.getCount()))
    loop.count =
        b.index(toNumber(reduce(counts, {}, skc::Combiner::Max))).max(0);
  auto findRunning = [&](Index index, ValueRange state) {
    Expr early = compare(fromNumber(b, index), "lt", counts);
    return loop.conditional ? early.apply<BitwiseAndOp>(state.front()) : early;
  };
  if (loop.conditional)
    loop.inits.insert(loop.inits.begin(),
                      isAny(findRunning(b.index(0), loop.inits)));

  auto body = [&](Trip trip) -> Next {
    ValueRange state = trip.carried.drop_front(loop.conditional);
    Expr running = findRunning(trip.index, state),
         members = findStandIns(running);
    Batch subset = getSubset(batch, op, members);
    Values own = llvm::map_to_vector(
        state, [&](Value x) -> Value { return takeMembers({b, x}, members); });
    Next next = emitTrip(subset, {trip.index, own, trip.elements});
    for (auto [after, before, all] : llvm::zip(next.carried, own, state)) {
      b.requireShape(Expr(b, after).getShape(), Expr(b, before).getShape());
      after = selectMembers(running, {b, after}, {b, all});
    }
    if (loop.conditional)
      next.carried.insert(next.carried.begin(),
                          isAny(findRunning(trip.index + 1, next.carried)));
    return next;
  };
  ValueRange results = skc::repeat(b, loop, body).getResults();
  if (!hasFailed)
    takeResults(results.drop_front(loop.conditional));
  return failure(hasFailed);
}

LogicalResult skerry::batchLoop(Batch &batch, RepeatOp op) {
  LoopBatcher batcher(batch, op);
  bool isRagged = batch.isMapped(op.getCount()) ||
                  (op.getConditional() && batch.isMapped(op.getResult(0)));
  return isRagged ? batcher.emitRagged() : batcher.emitInStep();
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

static FailureOr<Values> emitRegion(Batch &batch, Region &region) {
  if (region.empty())
    return Values();
  if (failed(batch.visit(region.front())))
    return failure();
  return getFor(batch, region.front().back().getOperands(),
                region.getParentOp()->getResults());
}

/// On a branch whose second region only gives empty tensors that nothing reads.
constexpr StringLiteral guardAttrName = "skc.guard";

/// The results of a region for the members with `flags`, or empty ones if there
/// are none.
static FailureOr<Values> emitForSome(Batch &batch, Region &source, Expr flags) {
  CheckBuilder &b = batch.b;
  FailureOr<Values> own;
  Values results = skc::branch(b, isAny(flags), [&](size_t side) {
    if (side == 0) {
      Batch subset =
          getSubset(batch, source.getParentOp(), findStandIns(flags));
      own = emitRegion(subset, source);
      return own.value_or(Values());
    }
    return llvm::map_to_vector(own.value_or(Values()), [&](Value x) -> Value {
      RankedTensorType type = getTensorType(x);
      return full(b, Values(type.getRank(), b.index(0)), type.getElementType(),
                  0);
    });
  });
  if (!results.empty())
    results.front().getDefiningOp()->setAttr(guardAttrName, b.getUnitAttr());
  return failed(own) ? own : results;
}

static LogicalResult emitRagged(Batch &batch, scf::IfOp op) {
  CheckBuilder &b = batch.b;
  if (llvm::any_of(op.getResultTypes(), isSparse))
    return Batch::refuse(op, "the branch that gives a sparse tensor");
  Expr holds = batch.get(op.getCondition()), fails = isZero(holds);
  FailureOr<Values> first = emitForSome(batch, op.getThenRegion(), holds),
                    second;
  if (failed(first) ||
      failed(second = emitForSome(batch, op.getElseRegion(), fails)))
    return failure();

  Index lacksOne = (b.index(isAny(holds)) & isAny(fails)).select(0, 1) > 0;
  for (auto [result, x, y] : llvm::zip(op.getResults(), *first, *second)) {
    Expr parts[] = {{b, x}, {b, y}};
    auto stated = dyn_cast<RankedTensorType>(result.getType());
    Values shape = {batch.size};
    for (int64_t axis = 1; axis < parts[0].getRank(); ++axis) {
      Index one = parts[0].getExtent(axis), other = parts[1].getExtent(axis);
      if (!op->hasAttr(guardAttrName))
        b.require(lacksOne | one.equals(other),
                  "the branches give the extents {} and {} in one batch",
                  {one, other});
      shape.push_back(stated.isDynamicDim(axis - 1)
                          ? one.max(other)
                          : b.index(stated.getDimSize(axis - 1)));
    }
    for (Expr &part : parts)
      part = pad(part, Window(b, part.getShape()), shape);
    batch.values.map(result, selectMembers(holds, parts[0], parts[1]));
  }
  return success();
}

LogicalResult skerry::batchBranch(Batch &batch, Operation *op) {
  auto choice = dyn_cast<scf::IfOp>(op);
  if (choice && batch.isMapped(choice.getCondition()))
    return emitRagged(batch, choice);
  skc::Branch branch(batch.b, batch.values.lookupOrNull(skc::getCondition(op)));
  SmallVector<Values> given;
  for (auto [side, source] : llvm::enumerate(op->getRegions())) {
    auto inside = branch.enter(side);
    FailureOr<Values> results = emitRegion(batch, source);
    if (failed(results))
      return failure();
    given.push_back(*results);
  }
  batch.values.map(op->getResults(), branch.finish(given));
  return success();
}
