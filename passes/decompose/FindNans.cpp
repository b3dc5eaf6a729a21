// Each tensor gets a number, its *blame*: 0 if it holds no NaN, and otherwise
// that of the first operand which does, or else that of its own op. So a NaN
// that is selected away, as decompositions make some, is never reported.

#include "skerry/dialect/internal/ControlFlow.h"
#include "skerry/dialect/rules/Primitives.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/decompose/Decompose.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace skerry {
#define GEN_PASS_DEF_FINDNANS
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

namespace {
/// Copies a function's ops, and adds those that work out the blame.
class Blamer {
public:
  explicit Blamer(func::FuncOp function)
      : b(function.getLoc(), function.getContext()) {}
  void run(Block &body);

private:
  Index getFirst(ValueRange blames);
  /// That of the first of the original `values` that has one.
  Index find(ValueRange values);
  /// `copy` stands for `original`, and takes `blame` if it holds a NaN.
  void define(Value original, Value copy, function_ref<Value()> blame);
  Index addSuspect(const Twine &message);
  /// Gives the copies of what the block yields, and then their blame.
  Values visit(Block &block);
  void visitLoop(skc::RepeatOp op);

  CheckBuilder b;
  IRMapping copies;
  DenseMap<Value, Value> blames;
  SmallVector<std::pair<Location, std::string>> suspects;
};
} // namespace

Index Blamer::getFirst(ValueRange candidates) {
  Index first = b.index(0);
  for (Value blame : llvm::reverse(candidates))
    if (blame)
      first = (b.index(blame) > 0).select(blame, first);
  return first;
}

Index Blamer::find(ValueRange values) {
  return getFirst(
      llvm::map_to_vector(values, [&](Value x) { return blames.lookup(x); }));
}

Index Blamer::addSuspect(const Twine &message) {
  suspects.emplace_back(b.getLoc(), message.str());
  return b.index(std::ssize(suspects));
}

void Blamer::define(Value original, Value copy, function_ref<Value()> blame) {
  copies.map(original, copy);
  if (skc::isTape(copy)) {
    blames[original] = blame();
    return;
  }
  if (!isInexact(copy.getType()))
    return;
  Expr x = isa<RankedTensorType>(copy.getType()) ? Expr(b, copy)
                                                 : fromNumber(b, copy);
  x = x.isSparse() ? getValues(x) : x;
  Value hasNan = toNumber(reduce(x.apply<IsNanOp>(), {}));
  blames[original] = b.index(hasNan).select(blame(), 0);
}

void Blamer::visitLoop(skc::RepeatOp op) {
  skc::Repetition loop = skc::Repetition::of(op);
  for (Value &x : llvm::concat<Value>(MutableArrayRef(loop.count), loop.inits,
                                      loop.inputs))
    x = copies.lookup(x);
  loop.inits.push_back(find(op->getOperands()));
  size_t count = op.getNumCarried();
  skc::RepeatOp copy = skc::repeat(b, loop, [&](skc::Trip trip) {
    Value earlier = trip.carried.back();
    for (auto [original, x] :
         llvm::zip(op.getBody()->getArguments(), trip.getArguments(1)))
      define(original, x, [&] { return earlier; });
    Values given = visit(*op.getBody());
    skc::Next next = skc::Next::of(op, given);
    next.carried.push_back(getFirst({given.back(), earlier}));
    return next;
  });
  Values results = copy.getResults();
  results.erase(results.begin() + count);
  for (auto [original, x] : llvm::zip(op.getResults(), results))
    define(original, x, [&] { return copy.getResult(count); });
}

Values Blamer::visit(Block &block) {
  for (Operation &op :
       llvm::make_range(block.begin(), block.getTerminator()->getIterator())) {
    b.setLoc(op.getLoc());
    if (auto loop = dyn_cast<skc::RepeatOp>(op)) {
      visitLoop(loop);
    } else if (skc::isControlFlow(&op)) {
      Values results = skc::branch(
          b, copies.lookupOrNull(skc::getCondition(&op)),
          [&](size_t side) { return visit(op.getRegion(side).front()); });
      for (auto [original, x] : llvm::zip(op.getResults(), results))
        define(original, x, [&] { return results.back(); });
    } else {
      for (auto [original, x] :
           llvm::zip(op.getResults(), b.clone(op, copies)->getResults()))
        define(original, x, [&] {
          return getFirst({find(op.getOperands()),
                           addSuspect("this makes a NaN, and is the first to "
                                      "on the way to a result")});
        });
    }
  }
  ValueRange yielded = block.getTerminator()->getOperands();
  return join(
      llvm::map_to_vector(yielded, [&](Value x) { return copies.lookup(x); }),
      Value(find(yielded)));
}

void Blamer::run(Block &body) {
  Block *copy =
      b.createBlock(&body, body.getArgumentTypes(),
                    SmallVector<Location>(body.getNumArguments(), b.getLoc()));
  for (auto [original, x] :
       llvm::zip(body.getArguments(), copy->getArguments()))
    define(original, x, [&] {
      return addSuspect("input " + Twine(x.getArgNumber()) +
                        " holds a NaN, which reaches a result");
    });
  Values results = visit(body);
  Index blame = b.index(results.pop_back_val());
  for (auto [number, suspect] : llvm::enumerate(suspects)) {
    b.setLoc(suspect.first);
    b.require((blame <= number) | (blame > number + 1), suspect.second);
  }
  func::ReturnOp::create(b, body.back().getLoc(), results);
  body.dropAllReferences();
  body.erase();
}

namespace {
struct FindNansPass : skerry::impl::FindNansBase<FindNansPass> {
  void runOnOperation() override {
    for (func::FuncOp function : getOwnFunctions(getOperation())) {
      if (skp::isSplit(function))
        continue;
      // A branch with no results may have no second region.
      function.walk([](scf::IfOp branch) {
        if (branch.getElseRegion().empty()) {
          OpBuilder builder(branch);
          builder.createBlock(&branch.getElseRegion());
          scf::YieldOp::create(builder, branch.getLoc());
        }
      });
      Blamer(function).run(function.front());
      decompose(function, [](Operation *) { return true; });
    }
  }
};
} // namespace
