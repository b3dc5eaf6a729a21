// Loops and their reductions.

#include "skerry/ir/Real.h"
#include "skerry/passes/lower/Emitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::lower;

using skc::Combiner;

//===----------------------------------------------------------------------===//
// Plain loops
//===----------------------------------------------------------------------===//

bool lower::isOutside(Value value, skc::LoopOp loop) {
  return !loop.getRegion().isAncestor(value.getParentRegion());
}

skc::LoopOp lower::getOnlyLoop(skc::LoopOp parent) {
  auto loops = parent.getOps<skc::LoopOp>();
  return llvm::hasSingleElement(loops) ? *loops.begin() : nullptr;
}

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

Values Emitter::forVectors(Interval range, VectorShape shape,
                           ValueRange carried, Step body) {
  Values values(carried);
  if (shape.main)
    values = forFullVectors(range, shape.main, values, body);
  return forMaskedVectors(range, shape.tail, values, body);
}

void Emitter::forVectors(Interval range, VectorShape shape,
                         function_ref<void(Lanes)> body) {
  forVectors(range, shape, {}, [&](Index i, ValueRange) {
    body(count(i));
    return Values();
  });
}

/// Whether `loop` runs over one small block of a longer axis.
static bool isOverBlock(skc::LoopOp loop) {
  auto length = loop.getExtent().getDefiningOp<arith::MinSIOp>();
  return length && length->getParentOfType<skc::KernelOp>();
}

VectorShape Emitter::chooseShape(Operation *body) const {
  int64_t bits = 32, accumulators = 0;
  bool blocks = false;
  body->walk([&](Operation *op) {
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<Float64Type>))
      bits = 64;
    if (auto inner = dyn_cast<skc::LoopOp>(op); inner && op != body) {
      accumulators = std::max<int64_t>(accumulators, op->getNumResults());
      blocks = blocks || isOverBlock(inner);
    }
  });
  int64_t lanes = tuning.vectorBits / bits, cost = getCost(body);
  // The few rows of a block stream best when they advance a line at a time.
  if (blocks)
    return {lanes, lanes};
  // Half of the registers hold sums, while the loops inside run.
  if (accumulators > 0) {
    int64_t vectors = llvm::bit_floor<uint64_t>(
        std::max<int64_t>(tuning.vectorRegisters / 2 / accumulators, 1));
    return {std::min(lanes * vectors, cost > 100 ? 2 * lanes : 2048 / bits),
            lanes};
  }
  // Rows are mostly short, and their lengths hard to predict.
  auto loop = dyn_cast<skc::LoopOp>(body);
  if (loop && loop.isRagged())
    return {0, cost <= 16 ? 2 * lanes : lanes};
  if (tuning.compact || cost > 300)
    return {0, lanes};
  return {lanes * (cost <= 24 ? 4 : cost <= 120 ? 2 : 1), lanes};
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static TypedAttr getIdentity(Builder &b, Combiner combiner, Type type) {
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

Values Emitter::getIdentities(skc::LoopOp loop) {
  return llvm::map_to_vector(loop.getResults(), [&](OpResult result) {
    return widen(Lanes{arith::ConstantOp::create(
        b, getIdentity(b, loop.getCombiner(result.getResultNumber()),
                       result.getType()))});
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
  auto product = term.getDefiningOp<arith::MulFOp>();
  if (combiner == Combiner::Add && product)
    return mulAdd(Real(b, product.getLhs()), Real(b, product.getRhs()), x);
  return x + y;
}

static bool isCompensated(skc::LoopOp loop, OpResult result) {
  return loop.getCombiner(result.getResultNumber()) == Combiner::Sum &&
         isa<FloatType>(result.getType());
}

Values Emitter::combineParts(skc::LoopOp loop, Interval range, int64_t step,
                             function_ref<Values(Interval)> part) {
  // After the totals comes what each sum has lost to rounding, as in Kahan's
  // method.
  Values carried = getIdentities(loop);
  size_t count = carried.size();
  for (OpResult result : loop.getResults())
    if (isCompensated(loop, result))
      carried.push_back(Value(carried[result.getResultNumber()]));

  carried = forEach(range, step, carried, [&](Index i, ValueRange before) {
    Values terms = part({i, (i + step).min(range.end)}), after(before);
    Value *excess = after.begin() + count;
    for (auto [n, result] : llvm::enumerate(loop.getResults())) {
      if (!isCompensated(loop, result)) {
        after[n] = combine(loop.getCombiner(n), before[n], terms[n]);
        continue;
      }
      Real total(b, before[n]), term = Real(b, terms[n]) - Real(b, *excess);
      Real sum = total + term, error = (sum - total) - term;
      after[n] = sum;
      // Otherwise an infinite sum would turn into NaN.
      *excess++ = select(abs(error) < std::numeric_limits<double>::infinity(),
                         error, 0);
    }
    return after;
  });
  carried.truncate(count);
  return carried;
}

Values Emitter::iterate(skc::LoopOp loop, Lanes index, ValueRange totals) {
  bind(loop.getIndex(), index);
  Values terms = emitBlock(*loop.getBody());
  for (auto [n, term] : llvm::enumerate(terms)) {
    term = combine(loop.getCombiner(n), totals[n], term);
    if (mask && index.stride)
      term = b.index(mask).select(term, totals[n]);
  }
  return terms;
}

/// What `index` adds in each iteration of `loop`, if it is a sum or difference.
static std::optional<int64_t> getSlope(Value index, skc::LoopOp loop) {
  if (index == loop.getIndex())
    return 1;
  if (isOutside(index, loop))
    return 0;
  Operation *op = index.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return std::nullopt;
  std::optional<int64_t> x = getSlope(op->getOperand(0), loop);
  std::optional<int64_t> y = x ? getSlope(op->getOperand(1), loop) : x;
  if (!y)
    return std::nullopt;
  return isa<arith::AddIOp>(op) ? *x + *y : *x - *y;
}

/// The tests in `loop` that an index which moves by 1 is within an extent.
static SmallVector<Operation *> findBorderTests(skc::LoopOp loop) {
  SmallVector<Operation *> tests;
  for (auto test : loop.getOps<arith::CmpIOp>())
    if (test.getPredicate() == arith::CmpIPredicate::ult &&
        test.getLhs().getType().isInteger(64) &&
        std::abs(getSlope(test.getLhs(), loop).value_or(0)) == 1 &&
        isOutside(test.getRhs(), loop))
      tests.push_back(test);
  return tests;
}

Interval Emitter::getInterior(skc::LoopOp loop, Interval range, int64_t lanes) {
  Index length = b.index(range.end) - range.begin;
  Index from = b.index(0), to = length;
  for (Operation *test : certain) {
    Value index = test->getOperand(0);
    Index first =
        b.index(evaluate(index, {{loop.getIndex(), {range.begin}}}, loop)
                    .front()
                    .value);
    Index extent = getScalar(test->getOperand(1));
    Index start =
        getSlope(index, loop) == 1 ? b.index(0) - first : first - extent + 1;
    from = from.max(start);
    to = to.min(start + extent);
  }
  // Whole vectors are skipped, so that stores stay aligned.
  from = from.roundUp(lanes).min(length);
  return {from + range.begin, to.max(from) + range.begin};
}

Values Emitter::runVectors(skc::LoopOp loop, Interval range,
                           VectorShape shape) {
  auto step = [&](Index i, ValueRange totals) {
    return iterate(loop, count(i), totals);
  };
  Values totals;
  int64_t lanes = shape.main ? shape.main : shape.tail;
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
  if (shape.main) {
    // Where no pad's border is near, its tests need not be made.
    llvm::SaveAndRestore restoreCertain(certain, findBorderTests(loop));
    if (!certain.empty()) {
      rest = getInterior(loop, range, shape.tail);
      before = {range.begin, rest.begin};
    }
    totals = forFullVectors(rest, shape.main, totals, step);
    rest.end = range.end;
  }
  foldTo(shape.tail);
  if (before.begin) {
    // A loop over the two ends emits the body once.
    totals = forEach({b.index(0), b.index(2)}, 1, totals,
                     [&](Index end, ValueRange carried) {
                       Index first = end.equals(0);
                       return forMaskedVectors(
                           {first.select(before.begin, rest.begin),
                            first.select(before.end, rest.end)},
                           shape.tail, carried, step);
                     });
  } else {
    totals = forMaskedVectors(rest, shape.tail, totals, step);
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
    return {b.index(0), getScalar(loop.getExtent())};
  auto getOffset = [&](Value row) -> Value {
    Value offset = read(getScalar(loop.getOffsets()),
                        getElementTypeOrSelf(loop.getOffsets()), {row})[0];
    return offset.getType().isInteger(64)
               ? offset
               : arith::ExtSIOp::create(b, b.getI64Type(), offset);
  };
  Index row = getScalar(loop.getRow());
  return {getOffset(row), getOffset(row + 1)};
}

void Emitter::emitLoop(skc::LoopOp loop) {
  if (isTiledProduct(loop))
    return emitTiles(*this, loop);
  if (skc::LoopOp inner = width ? nullptr : getTransposingLoop(loop))
    return emitTransposing(loop, inner);

  bool vectorized =
      !width && (loop.isLeaf() || loop.getSchedule() == skc::Schedule::Vector);
  VectorShape shape = vectorized ? chooseShape(loop) : VectorShape{0, 1};
  auto run = [&](Interval range) {
    if (vectorized)
      return runVectors(loop, range, shape);
    return forEach(
        range, 1, getIdentities(loop),
        [&](Index i, ValueRange totals) { return iterate(loop, {i}, totals); });
  };
  auto runOnce = [&](Interval range) {
    bind(loop.getIndex(), {range.begin});
    return emitBlock(*loop.getBody());
  };

  // A lane adds this many terms in order. The error bound of a whole sum is
  // then about 18 eps, and 2 more for each loop around it.
  constexpr int64_t termsInOrder = 32;
  Interval range = getRange(loop);
  Values results;
  if (llvm::none_of(loop.getResults(), [&](OpResult result) {
        return isCompensated(loop, result);
      }))
    results = run(range);
  else if (vectorized || loop.isLeaf())
    results = combineParts(
        loop, range, termsInOrder * std::max(shape.main, shape.tail), run);
  else
    results = combineParts(loop, range, 1, runOnce);
  bind(loop.getResults(), results);
}
