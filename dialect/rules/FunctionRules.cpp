// The ops that run functions in a loop or a branch, and custom gradients.

#include "skerry/dialect/internal/ControlFlow.h"
#include "skerry/dialect/rules/Functions.h"
#include "skerry/dialect/rules/Rules.h"

using namespace mlir;
using namespace skerry;

using skc::Next;
using skc::Trip;

/// The next state, whose parts are checked to have the shapes of the
/// `first`. Those are then known before the loop.
static Values keepShapes(CheckBuilder &b, ValueRange next, ValueRange first) {
  Values state;
  for (auto [value, initial] : llvm::zip(next, first)) {
    b.requireShape(Expr(b, value).getShape(), Expr(b, initial).getShape());
    state.push_back(value);
  }
  return state;
}

namespace {
class Scanner {
public:
  Scanner(CheckBuilder &b, ScanOp op) : b(b), op(op), functions(op) {}

  /// The last state, and then the stacked results.
  Values run(Index length, ValueRange state, ValueRange rows);
  Values runInSegments(Index length, ValueRange state, ValueRange rows);

private:
  Values loop(Index length, ValueRange state, ValueRange rows,
              function_ref<Values(Trip)> step);

  CheckBuilder &b;
  ScanOp op;
  Functions functions;
};
} // namespace

Values Scanner::loop(Index length, ValueRange state, ValueRange rows,
                     function_ref<Values(Trip)> step) {
  auto body = [&](Trip trip) {
    Values results = step(trip);
    Next next = {keepShapes(b, results, state)};
    for (Value row : llvm::drop_begin(results, state.size()))
      next.addOutput(row, /*onTape=*/false);
    return next;
  };
  return skc::repeat(b, {length, state, rows, false, op.getReverse()}, body)
      .getResults();
}

Values Scanner::run(Index length, ValueRange state, ValueRange rows) {
  return loop(length, state, rows, [&](Trip trip) {
    Values results = functions.call(
        b, op.getCalleeAttr(),
        join(join(trip.carried, trip.elements),
             op.getInputs().drop_front(state.size() + rows.size())));
    // With no trip, the stated extents are all that there is.
    for (auto [row, type] : llvm::drop_begin(
             llvm::zip(results, op.getResultTypes()), state.size()))
      row = Expr(b, row).fit(skc::getTripType(type));
    return results;
  });
}

// A gradient keeps the state of each trip, and runs the trip again from it. So
// a loop of loops keeps only the states between its segments, and those in one.
Values Scanner::runInSegments(Index length, ValueRange state, ValueRange rows) {
  Index segments = length.min(*op.getCheckpoints()).max(1);
  Index size = (length / segments + (length % segments).min(1)).max(1);
  // The last segment may be shorter, but is empty only if all are.
  Index whole = (length - 1).max(0) / size, bulk = whole * size;
  Index rest = length - bulk;
  bool reverse = op.getReverse();
  Values early, late;
  for (Value value : rows) {
    Expr x(b, value);
    early.push_back(reshape(
        cropAlong(x, 0, reverse ? rest : b.index(0), bulk),
        join({whole, size}, ArrayRef<Value>(x.getShape()).drop_front())));
    late.push_back(cropAlong(x, 0, reverse ? b.index(0) : bulk, rest));
  }
  Values first = loop(whole, state, early, [&](Trip trip) {
    return run(size, trip.carried, trip.elements);
  });
  Values results = run(rest, ValueRange(first).take_front(state.size()), late);
  for (auto [result, stacked] :
       llvm::drop_begin(llvm::zip(results, first), state.size())) {
    Expr last(b, result);
    Values shape = last.getShape();
    shape.front() = bulk;
    b.requireEqual(b.multiply(last.wrap(stacked).getShape()), b.multiply(shape),
                   "the sizes of the stacked results");
    Values parts = {reshape(last.wrap(stacked), shape), last};
    if (reverse)
      std::swap(parts[0], parts[1]);
    result = ConcatenateOp::create(b, parts, 0);
  }
  return results;
}

static Values decomposeScan(CheckBuilder &b, ScanOp op) {
  Index length = fromIndexType(b, op.getLength());
  b.require(length >= 0, "the length {} is negative", {length});
  ValueRange state = op.getInputs().take_front(op.getCarried());
  ValueRange rows = op.getInputs().slice(op.getCarried(), op.getScanned());
  for (Value x : rows)
    b.requireEqual(length, Expr(b, x).getExtent(0),
                   "the length and the number of rows");
  Scanner scanner(b, op);
  return op.getCheckpoints() ? scanner.runInSegments(length, state, rows)
                             : scanner.run(length, state, rows);
}

static Values decomposeWhile(CheckBuilder &b, WhileLoopOp op) {
  Functions functions(op);
  ValueRange first = op.getInputs().take_front(op.getCarried());
  auto call = [&](FlatSymbolRefAttr name, ValueRange state) {
    return functions.call(b, name,
                          join(state, op.getInputs().drop_front(first.size())));
  };
  auto withCondition = [&](ValueRange state) {
    return join(toNumber({b, call(op.getConditionAttr(), state).front()}),
                state);
  };
  auto body = [&](Trip trip) -> Next {
    return {withCondition(keepShapes(
        b, call(op.getCalleeAttr(), trip.carried.drop_front()), first))};
  };
  return skc::repeat(b, {{}, withCondition(first), {}, /*conditional=*/true},
                     body)
      .getResults()
      .drop_front();
}

static Values decomposeCond(CondOp op, Expr predicate) {
  CheckBuilder &b = predicate.getBuilder();
  Functions functions(op);
  return skc::branch(b, toNumber(predicate), [&](size_t side) {
    Values results =
        functions.call(b, side == 0 ? op.getOnTrueAttr() : op.getOnFalseAttr(),
                       op.getInputs());
    for (auto [result, type] : llvm::zip(results, op.getResultTypes()))
      result = Expr(b, result).fit(type);
    return results;
  });
}

namespace {
/// It has any number of results, which a lambda's parameters cannot.
struct CustomGradient
    : GradMakerOpInterface::ExternalModel<CustomGradient, CustomVjpOp> {
  static Values makeGrad(Operation *custom, OpBuilder &builder,
                         ArrayRef<Value> resultGrads) {
    auto op = cast<CustomVjpOp>(custom);
    CheckBuilder b(op.getLoc(), builder);
    Values seeds, operands(op.getOperands()), gradients(operands.size());
    for (auto [result, g] : llvm::zip(op.getResults(), resultGrads))
      if (isInexact(result.getType()))
        seeds.push_back(g ? g : Expr(b, result).fill(0));

    // The call takes its types from the function when it is inlined.
    SmallVector<Type> types =
        llvm::map_to_vector(op.getWrt(), [&](int64_t position) {
          return operands[position].getType();
        });
    auto call =
        func::CallOp::create(b, op.getBackwardAttr(), types,
                             join(join(op.getResults(), seeds), operands));
    for (auto [position, g] : llvm::zip(op.getWrt(), call.getResults()))
      gradients[position] = Expr(b, g).sampleAt(operands[position]);

    AxisMap others = findInexact(operands);
    llvm::erase_if(others,
                   [&](int64_t position) { return gradients[position]; });
    for (int64_t position : others)
      gradients[position] = pullBack(b, op.getCalleeAttr(), op.getResultTypes(),
                                     operands, position, seeds)
                                .front();
    return gradients;
  }
};
} // namespace

void skerry::addFunctionRules(Rules &rules) {
  rules.composite(
      [](ScanOp op, Expr any) { return decomposeScan(any.getBuilder(), op); });
  rules.composite([](WhileLoopOp op, Expr any) {
    return decomposeWhile(any.getBuilder(), op);
  });
  rules.composite(
      [](CondOp op, Expr predicate) { return decomposeCond(op, predicate); });
  // Nothing outside a region can use what it computes on the way.
  rules.composite([](CheckpointOp op, Expr any) {
    CheckBuilder &b = any.getBuilder();
    return skc::branch(b, {}, [&](size_t) {
      return Functions(op).call(b, op.getCalleeAttr(), op.getInputs());
    });
  });
  CustomVjpOp::attachInterface<CustomGradient>(rules.getContext());

  rules.composite([](AfterOp, Expr x) { return x; });
  rules.linear([](AfterOp, Expr g) { return g; });
}
