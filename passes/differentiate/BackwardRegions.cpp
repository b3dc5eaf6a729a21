// The gradients of loops and branches. Each runs its forward ops again, and
// then sweeps over them. So a branch keeps nothing for its gradient, and a loop
// only the state that each trip began with and its dearest results, on tapes.
// Whichever of those the sweep does not read is dead code.

#include "skerry/dialect/rules/Primitives.h"
#include "skerry/passes/differentiate/Sweep.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace skerry;

using skc::Next;
using skc::RepeatOp;
using skc::Trip;

/// `g` as values that can cross into or out of a region, with zeros for none,
/// and with a mask just if that is wanted.
static Values spellOut(Gradient g, Expr primal, bool masked) {
  Values parts = {g.value ? g.value : primal.fill(0)};
  if (masked) {
    Expr mask = primal.castTo(primal.getBuilder().getI1Type());
    parts.push_back(g.live ? primal.wrap(g.live).fit(mask.getType())
                           : mask.fill(g.value ? 1 : 0));
  }
  return parts;
}

/// The inverse, which takes them from the front of `parts`.
static Gradient take(ValueRange &parts, bool masked) {
  Gradient g = {parts[0], masked ? parts[1] : Value()};
  parts = parts.drop_front(1 + masked);
  return g;
}

// The gradient of a captured tensor is always on that tensor's pattern. Only
// its values cross, so that this stays known.

static Values getStored(CheckBuilder &b, Values parts) {
  for (Value &part : parts)
    if (isSparse(part.getType()))
      part = Expr(b, part).apply<ValuesOp>();
  return parts;
}

static Gradient putStored(Expr primal, Gradient g) {
  for (Value *part : {&g.value, &g.live})
    if (*part && primal.isSparse())
      *part = primal.apply<WithValuesOp>(*part);
  return g;
}

/// The values in and around `op` that its results' gradients reach.
static FailureOr<ValueSet> findReached(Sweep &sweep, Operation *op) {
  Values results = llvm::filter_to_vector(
      Values(op->getResults()), [&](Value x) { return sweep.get(x).value; });
  ValueSet needed = findNeeded(*op->getBlock(), results, sweep.getActive());
  WalkResult found = op->walk([&](skp::FromNumberOp number) -> WalkResult {
    return needed.contains(number) ? refuseNumber(number) : success();
  });
  if (found.wasInterrupted())
    return failure();
  return needed;
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

LogicalResult skerry::pullBackBranch(Sweep &outer, Operation *op) {
  CheckBuilder &b = outer.getBuilder();
  FailureOr<ValueSet> needed = findReached(outer, op);
  if (failed(needed))
    return failure();
  Values captured = getCaptured(op, *needed);

  skc::Branch branch(b, skc::getCondition(op));
  SmallVector<Gradients> gradients;
  for (auto [side, source] : llvm::enumerate(op->getRegions())) {
    auto inside = branch.enter(side);
    IRMapping copies;
    Values results = skc::cloneBody(b, source.front(), {}, copies);
    Sweep sweep(b, captured);
    for (auto [result, own] : llvm::zip(op->getResults(), results))
      sweep.seed(own, outer.get(result));
    if (failed(sweep.run()))
      return failure();
    gradients.push_back(
        llvm::map_to_vector(captured, [&](Value x) { return sweep.get(x); }));
  }

  // As behind a select, what only the other branch reads is dead.
  auto isMasked = [&](size_t position) {
    return llvm::any_of(gradients, [&](const Gradients &own) {
      return !own[position].value || own[position].live;
    });
  };
  SmallVector<Values> results;
  for (auto [side, own] : llvm::enumerate(gradients)) {
    auto inside = branch.enter(side);
    Values &parts = results.emplace_back();
    for (auto [position, x, g] : llvm::enumerate(captured, own))
      parts.append(getStored(b, spellOut(g, {b, x}, isMasked(position))));
  }
  Values all = branch.finish(results);
  ValueRange parts = all;
  for (auto [position, x] : llvm::enumerate(captured))
    outer.accumulate(x, putStored({b, x}, take(parts, isMasked(position))));
  return success();
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

namespace {
/// The backward loop carries the gradients of what the forward one carried and
/// captured. It reads those of the outputs, and writes those of the inputs.
class LoopGradient {
public:
  LoopGradient(Sweep &outer, RepeatOp op, const ValueSet &needed);
  LogicalResult emit();

private:
  bool needsMasks(const ValueSet &needed) const;
  /// Replaces the forward loop by one that also counts its trips, and writes
  /// what is `kept` to tapes.
  void record();
  Next emitTrip(Trip trip);

  Sweep &outer;
  CheckBuilder &b;
  RepeatOp op, recorder;
  /// The positions that have gradients, among the carried values and inputs.
  SmallVector<size_t> carried, inputs;
  Values captured;
  bool masked;
  /// Values of the body that a backward trip reads, and does not compute.
  Values kept;

  skc::Repetition backward;
  bool hasFailed = false;
};
} // namespace

/// Whether keeping a result is much cheaper than computing it again: a
/// solution, a product, or one block of a tensor that would otherwise be kept
/// whole.
static bool isWorthKeeping(Operation &op, Region &body) {
  ValueRange indices;
  if (auto index = dyn_cast<IndexOp>(op))
    indices = index.getIndices();
  if (auto gather = dyn_cast<skp::GatherOp>(op))
    indices = gather.getIndices();
  if (indices.empty())
    return isa<CustomVjpOp>(op) || (isa<MatmulOp, skp::ContractOp>(op) &&
                                    isDense(op.getResult(0).getType()));
  return op.getOperand(0).getParentRegion() == &body &&
         llvm::all_of(indices,
                      [](Value x) { return getTensorType(x).getRank() == 0; });
}

LoopGradient::LoopGradient(Sweep &outer, RepeatOp op, const ValueSet &needed)
    : outer(outer), b(outer.getBuilder()), op(op),
      captured(getCaptured(op, needed)), kept(op.getCarried()) {
  for (auto [position, x] : llvm::enumerate(op.getCarried()))
    if (needed.contains(x) || outer.get(op.getResult(position)).value)
      carried.push_back(position);
  for (auto [position, x] : llvm::enumerate(op.getElements()))
    if (needed.contains(x))
      inputs.push_back(position);
  masked = needsMasks(needed);
  for (Operation &nested : *op.getBody())
    if (isWorthKeeping(nested, op.getRegion()))
      llvm::append_range(kept, nested.getResults());
}

bool LoopGradient::needsMasks(const ValueSet &needed) const {
  RepeatOp loop = op;
  auto isMasked = [&](Value x) { return outer.get(x).live; };
  // What no later trip reads counts only in the last one.
  auto isOverwritten = [&](size_t position) {
    return !needed.contains(loop.getCarried()[position]);
  };
  WalkResult choice = loop.walk([&](Operation *nested) {
    return WalkResult(failure(isa<SelectOp, scf::IfOp>(nested) &&
                              llvm::any_of(nested->getResults(), [&](Value x) {
                                return needed.contains(x);
                              })));
  });
  return choice.wasInterrupted() || llvm::any_of(loop.getResults(), isMasked) ||
         llvm::any_of(loop.getInputs(), isMasked) ||
         llvm::any_of(carried, isOverwritten);
}

void LoopGradient::record() {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(op);
  skc::Repetition forward = skc::Repetition::of(op);
  forward.inits.push_back(b.index(0));
  size_t count = op.getNumCarried();
  recorder = skc::repeat(b, forward, [&](Trip trip) {
    IRMapping copies;
    Next next = Next::of(
        op, skc::cloneBody(b, *op.getBody(), trip.getArguments(1), copies));
    next.carried.push_back(trip.index + 1);
    for (Value x : kept)
      next.addOutput(copies.lookup(x), /*onTape=*/true);
    return next;
  });
  backward.count =
      op.getConditional() ? recorder.getResult(count) : op.getCount();
  backward.reversed = !op.getReversed();
}

Next LoopGradient::emitTrip(Trip trip) {
  ValueRange elements = trip.elements, totals = trip.carried;
  auto takeElements = [&](size_t count) {
    return std::exchange(elements, elements.drop_front(count))
        .take_front(count);
  };
  ValueRange saved = takeElements(kept.size());
  ValueRange state = saved.take_front(op.getNumCarried());
  ValueRange rows = takeElements(op.getInputs().size());
  IRMapping copies;
  Values given = skc::cloneBody(
      b, *op.getBody(), join(join(Value(trip.index), state), rows), copies);

  Values sources = captured;
  for (size_t position : carried)
    sources.push_back(state[position]);
  for (size_t position : inputs)
    sources.push_back(rows[position]);
  Sweep sweep(b, sources);
  for (Value x : captured)
    sweep.accumulate(x, putStored({b, x}, take(totals, masked)));
  for (size_t position : carried)
    sweep.seed(given[position], take(totals, masked));
  auto seedFrom = [&](Value sequence, Value element) {
    if (Gradient g = outer.get(sequence); g.value)
      sweep.seed(element, take(elements, g.live != nullptr));
  };
  for (auto [output, element] :
       llvm::zip(op.getOutputs(), llvm::drop_begin(given, state.size())))
    seedFrom(output, element);
  for (size_t position : inputs)
    if (Value input = op.getInputs()[position]; skc::isTape(input))
      seedFrom(input, rows[position]);
  hasFailed = failed(sweep.run());

  Next next;
  auto getParts = [&](Value x) {
    return spellOut(sweep.get(x), {b, x}, masked);
  };
  for (Value x : captured)
    next.carried.append(getStored(b, getParts(x)));
  for (size_t position : carried)
    next.carried.append(getParts(state[position]));
  for (size_t position : inputs)
    for (Value part : getParts(rows[position]))
      next.addOutput(part, skc::isTape(op.getInputs()[position]));
  for (auto [x, element] :
       llvm::drop_begin(llvm::zip(kept, saved), state.size()))
    copies.lookup(x).replaceAllUsesWith(element);
  return next;
}

LogicalResult LoopGradient::emit() {
  record();
  backward.inputs =
      join(recorder.getResults().take_back(kept.size()), op.getInputs());
  auto readGradient = [&](Value sequence) {
    Gradient g = outer.get(sequence);
    for (Value part : {g.value, g.live})
      if (part)
        backward.inputs.push_back(part);
  };
  llvm::for_each(op.getOutputs(), readGradient);
  for (size_t position : inputs)
    if (skc::isTape(op.getInputs()[position]))
      readGradient(op.getInputs()[position]);
  for (Value x : captured)
    backward.inits.append(getStored(b, spellOut({}, {b, x}, masked)));
  for (size_t position : carried)
    backward.inits.append(spellOut(outer.get(op.getResult(position)),
                                   {b, recorder.getResult(position)}, masked));

  ValueRange parts = skc::repeat(b, backward, [&](Trip trip) {
                       return emitTrip(trip);
                     }).getResults();
  for (Value x : captured)
    outer.accumulate(x, putStored({b, x}, take(parts, masked)));
  for (size_t position : carried)
    outer.seed(op.getInits()[position], take(parts, masked));
  for (size_t position : inputs) {
    Value input = op.getInputs()[position];
    Gradient g = take(parts, masked);
    if (skc::isTape(input)) {
      outer.set(input, g);
      continue;
    }
    // With no trip, the rows would have no extents.
    for (Value *part : {&g.value, &g.live})
      if (*part)
        *part = reshapeLike({b, *part}, {b, input});
    outer.accumulate(input, g);
  }

  Values results(recorder.getResults().drop_back(kept.size()));
  results.erase(results.begin() + op.getNumCarried());
  outer.replace(op, results);
  return failure(hasFailed);
}

LogicalResult skerry::pullBackLoop(Sweep &sweep, RepeatOp op) {
  FailureOr<ValueSet> needed = findReached(sweep, op);
  return failed(needed) ? failure() : LoopGradient(sweep, op, *needed).emit();
}
