// Loops and their reductions.

#include "skerry/ir/Element.h"
#include "skerry/ir/Real.h"
#include "skerry/passes/emit/Emitter.h"
#include "skerry/passes/emit/Panels.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

using skc::Combiner;

//===----------------------------------------------------------------------===//
// Plain loops
//===----------------------------------------------------------------------===//

Values Emitter::forEach(Interval range, int64_t step, ValueRange carried,
                        Step body) {
  auto loop = scf::ForOp::create(
      b, range.begin, range.end, b.index(step), carried,
      [&](OpBuilder &, Location, Value i, ValueRange values) {
        scf::YieldOp::create(b, body(b.index(i), values));
      });
  return Values(loop.getResults());
}

void Emitter::forEach(Interval range, int64_t step,
                      function_ref<void(Index)> body) {
  forEach(range, step, {}, [&](Index i, ValueRange) {
    body(i);
    return Values();
  });
}

void Emitter::emitIf(Value condition, function_ref<void()> then,
                     function_ref<void()> otherwise) {
  auto branch = scf::IfOp::create(b, condition, bool(otherwise));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  then();
  if (!otherwise)
    return;
  b.setInsertionPointToStart(branch.elseBlock());
  otherwise();
}

Values Emitter::choose(Value condition, function_ref<Values()> then,
                       function_ref<Values()> otherwise) {
  auto yield = [&](function_ref<Values()> branch) {
    return
        [=, this](OpBuilder &, Location) { scf::YieldOp::create(b, branch()); };
  };
  return Values(scf::IfOp::create(b, condition, yield(then), yield(otherwise))
                    .getResults());
}

Values Emitter::forFullVectors(Interval &range, int64_t lanes,
                               ValueRange carried, Step body) {
  llvm::SaveAndRestore restoreWidth(width, lanes);
  Interval full = range;
  range.begin = full.end =
      b.index(range.begin) + ((b.index(range.end) - range.begin) & -lanes);
  return forEach(full, lanes, carried, body);
}

Values Emitter::forMaskedVectors(Interval range, skc::LanesAttr shape,
                                 ValueRange carried, Step body) {
  int64_t lanes = shape.getTail();
  if (lanes == 1)
    return forFullVectors(range, 1, carried, body);
  llvm::SaveAndRestore restoreWidth(width, lanes);
  return forEach(range, lanes, carried, [&](Index i, ValueRange values) {
    return underMask({(b.index(range.end) - i).min(lanes), shape.getPieces()},
                     [&] { return body(i, values); });
  });
}

Values Emitter::underMask(Tail lanes, function_ref<Values()> body) {
  Value count = arith::TruncIOp::create(b, b.getI32Type(), lanes.count);
  llvm::SaveAndRestore<Value> restoreMask(
      mask, b.index(getLaneNumbers(b.getI32Type())) < widen(Lanes{count}));
  llvm::SaveAndRestore restoreTail(tail, lanes);
  return body();
}

void Emitter::forVectors(Interval range, skc::LanesAttr shape,
                         function_ref<void(Lanes)> body) {
  if (!shape)
    return forEach(range, 1, [&](Index i) { body({i}); });
  auto step = [&](Index i, ValueRange) {
    body(count(i));
    return Values();
  };
  for (int64_t lanes : {shape.getMain(), shape.getMiddle()})
    if (lanes)
      forFullVectors(range, lanes, {}, step);
  forMaskedVectors(range, shape, {}, step);
}

skc::LanesAttr emit::getMasked(MLIRContext *context, int64_t lanes) {
  return skc::LanesAttr::get(context, 0, 0, lanes, /*pieces=*/false);
}

skc::LanesAttr emit::getTailOnly(skc::LanesAttr shape) {
  return shape ? skc::LanesAttr::get(shape.getContext(), 0, 0, shape.getTail(),
                                     shape.getPieces())
               : shape;
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

Value Emitter::getIdentity(Combiner combiner, Type type) {
  Scalar identity = skerry::getIdentity(combiner, type);
  return widen(Lanes{Element::constant(b, type, identity).getParts().front()});
}

Values Emitter::getIdentities(skc::LoopOp loop) {
  return llvm::map_to_vector(loop.getResults(), [&](OpResult result) {
    return getIdentity(loop.getCombiner(result.getResultNumber()),
                       result.getType());
  });
}

Value Emitter::combine(Combiner combiner, Value total, Value term) {
  Type type = getElementTypeOrSelf(total);
  if (isa<IntegerType>(type)) {
    Index x = b.index(total);
    return combiner == Combiner::Max   ? x.max(term)
           : combiner == Combiner::Min ? x.min(term)
           : type.isInteger(1)         ? x | term
                                       : x + term;
  }
  Real x(b, total), y(b, term);
  if (combiner == Combiner::Max || combiner == Combiner::Min)
    return select(isNan(y), y,
                  combiner == Combiner::Max ? max(y, x) : min(y, x));
  return x + y;
}

Values Emitter::combine(skc::LoopOp loop, ValueRange totals, ValueRange terms) {
  Values results;
  for (auto [n, total, term] : llvm::enumerate(totals, terms))
    results.push_back(combine(loop.getCombiner(n), total, term));
  return results;
}

Values Emitter::accumulate(skc::LoopOp loop, ValueRange totals,
                           ValueRange terms) {
  Values results;
  for (auto [n, total, term] : llvm::enumerate(totals, terms)) {
    auto product = term.getDefiningOp<arith::MulFOp>();
    if (product && loop.getCombiner(n) == Combiner::Sum)
      results.push_back(mulAdd(Real(b, product.getLhs()),
                               Real(b, product.getRhs()), Real(b, total)));
    else
      results.push_back(combine(loop.getCombiner(n), total, term));
  }
  return results;
}

void Emitter::carry(Value &high, Value &low) {
  Real before(b, high), term(b, low);
  Real sum = before + term, rest = term - (sum - before);
  high = sum;
  // Otherwise an infinite sum would turn into NaN.
  low = select(abs(rest) < std::numeric_limits<double>::infinity(), rest, 0);
}

Values Emitter::combineParts(skc::LoopOp loop, Interval range, int64_t step,
                             function_ref<Values(Interval, ValueRange)> part) {
  // The loop carries a position, the totals, and the high part of each sum. It
  // compensates only between steps, so a short sum pays next to nothing.
  SmallVector<unsigned> sums;
  for (OpResult result : loop.getResults())
    if (skc::isFloatSum(result))
      sums.push_back(result.getResultNumber());
  size_t count = loop.getNumResults();
  Values start = {range.begin};
  llvm::append_range(start, getIdentities(loop));
  for (unsigned n : sums)
    start.push_back(Value(start[1 + n]));

  auto addPart = [&](OpBuilder &, Location, ValueRange carried) {
    Index next = (b.index(carried[0]) + step).min(range.end);
    Values state = {next};
    llvm::append_range(state,
                       part({carried[0], next}, carried.slice(1, count)));
    llvm::append_range(state, carried.drop_front(1 + count));
    scf::ConditionOp::create(b, next < range.end, state);
  };
  auto compensate = [&](OpBuilder &, Location, ValueRange carried) {
    Values state(carried);
    for (auto [high, n] : llvm::enumerate(sums))
      carry(state[1 + count + high], state[1 + n]);
    scf::YieldOp::create(b, state);
  };
  ValueRange end = scf::WhileOp::create(b, ValueRange(start).getTypes(), start,
                                        addPart, compensate)
                       .getResults();
  Values totals(end.slice(1, count));
  for (auto [high, n] : llvm::enumerate(sums))
    totals[n] = combine(Combiner::Sum, end[1 + count + high], totals[n]);
  return totals;
}

Values Emitter::iterate(skc::LoopOp loop, Lanes index, ValueRange totals) {
  bind(loop.getIndex(), index);
  Values results = accumulate(loop, totals, emitBlock(*loop.getBody()));
  if (mask && index.stride)
    for (auto [result, total] : llvm::zip(results, totals))
      result = b.index(mask).select(result, total);
  return results;
}

/// Whether `test` is that an index which moves by 1 is within an extent.
static bool isBorderTest(arith::CmpIOp test, skc::LoopOp loop,
                         const LaneAnalysis &lanes) {
  std::optional<int64_t> step = lanes.get(test.getLhs()).step;
  return test.getPredicate() == arith::CmpIPredicate::ult &&
         (step == 1 || step == -1) && lanes.isSteady(test.getLhs()) &&
         loop.isOutside(test.getRhs());
}

Interval Emitter::getInterior(skc::LoopOp loop, const LaneAnalysis &lanes,
                              Interval range) {
  Index length = b.index(range.end) - range.begin;
  Index from = b.index(0), to = length;
  for (Operation *test : certain) {
    Value index = test->getOperand(0);
    Index first =
        b.index(evaluate(index, {{loop.getIndex(), {range.begin}}}, loop)
                    .front()
                    .value);
    Index extent = getUniform(test->getOperand(1));
    Index start =
        lanes.get(index).step == 1 ? b.index(0) - first : first - extent + 1;
    from = from.max(start);
    to = to.min(start + extent);
  }
  // Whole vectors are skipped, so that stores stay aligned.
  from = from.roundUp(loop.getLanesAttr().getTail()).min(length);
  return {from + range.begin, to.max(from) + range.begin};
}

void Emitter::fold(skc::LoopOp loop, Values &totals, int64_t lanes) {
  for (auto [n, total] : llvm::enumerate(totals)) {
    while (cast<VectorType>(total.getType()).getNumElements() >
           std::max<int64_t>(lanes, 1))
      total =
          combine(loop.getCombiner(n), getHalf(total, 0), getHalf(total, 1));
    if (lanes == 0)
      total = vector::ExtractOp::create(b, total, 0);
  }
}

Values Emitter::runVectors(skc::LoopOp loop, skc::LanesAttr shape,
                           Interval range) {
  auto step = [&](Index i, ValueRange totals) {
    return iterate(loop, count(i), totals);
  };
  Values totals;
  {
    llvm::SaveAndRestore restoreWidth(width, shape.getMain() ? shape.getMain()
                                                             : shape.getTail());
    totals = getIdentities(loop);
  }
  Interval rest = range, before = {};
  if (shape.getMain()) {
    // Where no pad's border is near, its tests need not be made.
    llvm::SaveAndRestore restoreCertain(certain);
    LaneAnalysis analysis(loop);
    if (loop.isLeaf())
      for (auto test : loop.getOps<arith::CmpIOp>())
        if (isBorderTest(test, loop, analysis))
          certain.insert(test);
    if (!certain.empty()) {
      rest = getInterior(loop, analysis, range);
      before = {range.begin, rest.begin};
    }
    totals = forFullVectors(rest, shape.getMain(), totals, step);
    if (shape.getMiddle()) {
      fold(loop, totals, shape.getMiddle());
      totals = forFullVectors(rest, shape.getMiddle(), totals, step);
    }
    rest.end = range.end;
  }
  fold(loop, totals, shape.getTail());
  if (before.begin) {
    // A loop over the two ends emits the body once.
    totals = forEach({b.index(0), b.index(2)}, 1, totals,
                     [&](Index end, ValueRange carried) {
                       Index first = end.equals(0);
                       return forMaskedVectors(
                           {first.select(before.begin, rest.begin),
                            first.select(before.end, rest.end)},
                           shape, carried, step);
                     });
  } else {
    totals = forMaskedVectors(rest, shape, totals, step);
  }
  fold(loop, totals, 0);
  return totals;
}

Interval Emitter::getRange(skc::LoopOp loop) {
  if (auto found = ranges.find(loop); found != ranges.end())
    return found->second;
  if (!loop.isRagged())
    return {b.index(0), getUniform(loop.getExtent())};
  Index row = getUniform(loop.getRow());
  return {readIndex(loop.getOffsets(), row),
          readIndex(loop.getOffsets(), row + 1)};
}

Values Emitter::runLoop(skc::LoopOp loop, Interval range,
                        function_ref<Values()> inner) {
  assert(!(width && loop.getLanes()) && "two loops cannot both have the lanes");
  llvm::SaveAndRestore restoreSubstitute(substitute, inner);
  auto run = [&](Interval part, ValueRange before) {
    if (loop.getLanes())
      return combine(loop, before, runVectors(loop, loop.getLanesAttr(), part));
    return forEach(part, 1, before, [&](Index i, ValueRange totals) {
      return iterate(loop, {i}, totals);
    });
  };
  std::optional<uint64_t> step = loop.getRun();
  if (!step)
    return run(range, getIdentities(loop));
  if (!loop.getMostlyShort())
    return combineParts(loop, range, *step, run);
  // The short copy neither prefetches, nor has its picks mind the row's end.
  Index isShort = b.index(range.end) - range.begin <= *step;
  skc::LanesAttr shape = loop.getLanesAttr();
  for (skc::LoadOp load : loop.getOps<skc::LoadOp>()) {
    if (load.getPrefetch() && !load.getPrefetchAttr().getOuter())
      isShort = getPrefetchCondition(load).select(b.index(0) < 0, isShort);
    if (load.getPicks() && load.getPicksAttr().getOverrun()) {
      shape = getTailOnly(shape);
      isShort = isShort & (b.index(range.end) <=
                           getUniform(loop.getExtent()) - shape.getTail());
    }
  }
  return choose(
      isShort,
      [&] {
        llvm::SaveAndRestore restoreShort(shortLoop, loop);
        return shape ? runVectors(loop, shape, range)
                     : run(range, getIdentities(loop));
      },
      [&] { return combineParts(loop, range, *step, run); });
}

void Emitter::emitLoop(skc::LoopOp loop) {
  if (substitute)
    bind(loop.getResults(), substitute());
  else if (loop.getRows())
    bind(loop.getResults(), runRows(loop));
  else if (loop.isRagged() && rowPlan)
    bind(loop.getResults(), runEntries(loop));
  else if (loop.getTiles())
    emitTiles(*this, loop);
  else if (loop.getSweep())
    bind(loop.getResults(), emitSweep(*this, loop));
  else if (loop.getTranspose())
    emitTransposing(loop);
  else
    bind(loop.getResults(), runLoop(loop, getRange(loop)));
}
