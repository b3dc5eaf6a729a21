// Loops and their reductions.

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

Values Emitter::forFullVectors(Interval &range, int64_t lanes,
                               ValueRange carried, Step body) {
  llvm::SaveAndRestore restoreWidth(width, lanes);
  Interval full = range;
  range.begin = full.end =
      b.index(range.begin) + ((b.index(range.end) - range.begin) & -lanes);
  return forEach(full, lanes, carried, body);
}

Values Emitter::forMaskedVectors(Interval range, int64_t lanes,
                                 ValueRange carried, Step body) {
  llvm::SaveAndRestore restoreWidth(width, lanes);
  return forEach(range, lanes, carried, [&](Index i, ValueRange values) {
    Value left = arith::TruncIOp::create(b, b.getI32Type(),
                                         (b.index(range.end) - i).min(lanes));
    llvm::SaveAndRestore<Value> restoreMask(
        mask, b.index(getLaneNumbers(b.getI32Type())) < widen(Lanes{left}));
    llvm::SaveAndRestore<Value> restoreFull(maskIsFull,
                                            b.index(range.end) - i >= lanes);
    return body(i, values);
  });
}

void Emitter::forVectors(Interval range, skc::LanesAttr shape,
                         function_ref<void(Lanes)> body) {
  if (!shape)
    return forEach(range, 1, [&](Index i) { body({i}); });
  auto step = [&](Index i, ValueRange) {
    body(count(i));
    return Values();
  };
  if (shape.getMain())
    forFullVectors(range, shape.getMain(), {}, step);
  forMaskedVectors(range, shape.getTail(), {}, step);
}

skc::LanesAttr emit::getTailOnly(skc::LanesAttr shape) {
  return shape ? skc::LanesAttr::get(shape.getContext(), 0, shape.getTail())
               : shape;
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static TypedAttr getIdentityAttr(Builder &b, Combiner combiner, Type type) {
  if (combiner != Combiner::Max && combiner != Combiner::Min)
    return b.getZeroAttr(type);
  bool least = combiner == Combiner::Max;
  if (auto real = dyn_cast<FloatType>(type))
    return b.getFloatAttr(type,
                          APFloat::getInf(real.getFloatSemantics(), least));
  unsigned bits = type.getIntOrFloatBitWidth();
  return b.getIntegerAttr(type, least ? APInt::getSignedMinValue(bits)
                                      : APInt::getSignedMaxValue(bits));
}

Value Emitter::getIdentity(Combiner combiner, Type type) {
  return widen(
      Lanes{arith::ConstantOp::create(b, getIdentityAttr(b, combiner, type))});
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
    return combiner == Combiner::Max ? max(y, x) : min(y, x);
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

Values Emitter::runVectors(skc::LoopOp loop, Interval range) {
  skc::LanesAttr shape = loop.getLanesAttr();
  auto step = [&](Index i, ValueRange totals) {
    return iterate(loop, count(i), totals);
  };
  Values totals;
  int64_t lanes = shape.getMain() ? shape.getMain() : shape.getTail();
  auto foldTo = [&](int64_t fewer) {
    for (; lanes > fewer; lanes /= 2)
      for (auto [n, total] : llvm::enumerate(totals)) {
        auto half = [&, all = total](int64_t first) -> Value {
          return vector::ShuffleOp::create(
              b, all, all,
              llvm::to_vector(llvm::seq(first, first + lanes / 2)));
        };
        total = combine(loop.getCombiner(n), half(0), half(lanes / 2));
      }
  };
  {
    llvm::SaveAndRestore restoreWidth(width, lanes);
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
    rest.end = range.end;
  }
  foldTo(shape.getTail());
  if (before.begin) {
    // A loop over the two ends emits the body once.
    totals = forEach({b.index(0), b.index(2)}, 1, totals,
                     [&](Index end, ValueRange carried) {
                       Index first = end.equals(0);
                       return forMaskedVectors(
                           {first.select(before.begin, rest.begin),
                            first.select(before.end, rest.end)},
                           shape.getTail(), carried, step);
                     });
  } else {
    totals = forMaskedVectors(rest, shape.getTail(), totals, step);
  }
  foldTo(1);
  for (Value &total : totals)
    total = vector::ExtractOp::create(b, total, 0);
  return totals;
}

Interval Emitter::getRange(skc::LoopOp loop) {
  if (auto found = ranges.find(loop); found != ranges.end())
    return found->second;
  if (!loop.isRagged())
    return {b.index(0), getUniform(loop.getExtent())};
  auto getOffset = [&](Value row) -> Value {
    Value offset = read(getUniform(loop.getOffsets()),
                        getElementTypeOrSelf(loop.getOffsets()), {row})[0];
    return offset.getType().isInteger(64)
               ? offset
               : arith::ExtSIOp::create(b, b.getI64Type(), offset);
  };
  Index row = getUniform(loop.getRow());
  return {getOffset(row), getOffset(row + 1)};
}

Values Emitter::runLoop(skc::LoopOp loop, Interval range,
                        function_ref<Values()> inner) {
  assert(!(width && loop.getLanes()) && "two loops cannot both have the lanes");
  llvm::SaveAndRestore restoreSubstitute(substitute, inner);
  auto run = [&](Interval part, ValueRange before) {
    if (loop.getLanes())
      return combine(loop, before, runVectors(loop, part));
    return forEach(part, 1, before, [&](Index i, ValueRange totals) {
      return iterate(loop, {i}, totals);
    });
  };
  std::optional<uint64_t> step = loop.getRun();
  if (!step)
    return run(range, getIdentities(loop));
  if (!loop.getMostlyShort())
    return combineParts(loop, range, *step, run);
  auto runOnce = [&](OpBuilder &, Location) {
    scf::YieldOp::create(b, loop.getLanes() ? runVectors(loop, range)
                                            : run(range, getIdentities(loop)));
  };
  auto runOften = [&](OpBuilder &, Location) {
    scf::YieldOp::create(b, combineParts(loop, range, *step, run));
  };
  return Values(scf::IfOp::create(b, b.index(range.end) - range.begin <= *step,
                                  runOnce, runOften)
                    .getResults());
}

void Emitter::emitLoop(skc::LoopOp loop) {
  if (substitute)
    bind(loop.getResults(), substitute());
  else if (loop.getTiles())
    emitTiles(*this, loop);
  else if (loop.getSweep())
    bind(loop.getResults(), emitSweep(*this, loop));
  else if (loop.getTranspose())
    emitTransposing(loop);
  else
    bind(loop.getResults(), runLoop(loop, getRange(loop)));
}
