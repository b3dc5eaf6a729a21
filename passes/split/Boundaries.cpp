// How tensors enter and leave a function, a loop or a branch. Across the last
// two, a tensor goes as its dynamic extents, its pattern and its values, or if
// it has rank 0 as the numbers that it holds.

#include "skerry/dialect/internal/Buffers.h"
#include "skerry/passes/split/Splitter.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

/// A tensor of `type` that has no values yet. `take` gives its dynamic extents
/// by axis, and then with no axis its pattern.
static SplitTensor describe(Splitter &b, RankedTensorType type,
                            function_ref<Value(std::optional<int64_t>)> take) {
  SplitTensor x;
  for (auto [axis, written] : llvm::enumerate(type.getShape()))
    x.shape.push_back(ShapedType::isDynamic(written) ? take(axis)
                                                     : b.index(written));
  if (isSparse(type)) {
    x.pattern = take(std::nullopt);
    x.sparseRank = type.getRank() - Format::of(type).denseDims;
  }
  return x;
}

static MemRefType getValuesType(RankedTensorType type) {
  return Splitter::getBufferType(type.getElementType(),
                                 isSparse(type) ? 1 + Format::of(type).denseDims
                                                : type.getRank());
}

/// `values`, or a copy of them unless this block owns their memory and has not
/// `given` it away yet.
static Value own(Splitter &b, Value values, DenseSet<Value> &given) {
  Value memory = skc::getUnreshaped(values);
  if (auto carried = memory.getDefiningOp<skc::ViewOp>())
    memory = carried.getSource();
  bool isOwned =
      memory.getParentBlock() == b.getInsertionBlock() &&
      !isa_and_present<skc::LiteralOp, skc::ValuesOfOp>(memory.getDefiningOp());
  return isOwned && given.insert(memory).second ? values
                                                : copyBuffer(b, values);
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

void split::takeArgument(Splitter &b, BlockArgument argument) {
  RankedTensorType type = getTensorType(argument);
  SplitTensor x = describe(b, type, [&](std::optional<int64_t> axis) -> Value {
    if (axis)
      return b.pure<skc::ExtentOfOp>(b.getI64Type(), argument, *axis);
    return b.pure<skc::PatternOfOp>(getPatternType(Format::of(type)), argument);
  });
  auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  if (!x.pattern &&
      function.getArgAttr(argument.getArgNumber(), donatedAttrName))
    return b.set(argument, x.withValues(skc::DonationOp::create(
                               b, getValuesType(type), argument, x.shape)));
  b.set(argument, x.withValues(b.pure<skc::ValuesOfOp>(
                      getValuesType(type), argument, getValueExtents(b, x))));
}

void split::giveResults(Splitter &b, func::ReturnOp op) {
  // No result may share memory with an argument, a constant or another result.
  DenseSet<Value> given;
  Values results;
  for (Value operand : op.getOperands())
    results.push_back(own(b, b.get(operand).values, given));
  for (auto [operand, result] : llvm::zip(op.getOperands(), results)) {
    SplitTensor x = b.get(operand);
    result =
        skc::PackOp::create(b, operand.getType(), result, x.pattern, x.shape);
  }
  func::ReturnOp::create(b, results);
}

//===----------------------------------------------------------------------===//
// Loops and branches
//===----------------------------------------------------------------------===//

static bool isScalar(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() == 0;
}

static Values getDynamicExtents(Value tensor, const SplitTensor &x) {
  Values extents;
  for (auto [written, extent] :
       llvm::zip(getTensorType(tensor).getShape(), x.shape))
    if (ShapedType::isDynamic(written))
      extents.push_back(extent);
  return extents;
}

/// What carries `values`. Their memory is handed over, so without a record of
/// what has been `given`, that of copies.
static Values handOver(Splitter &b, ValueRange values, DenseSet<Value> *given) {
  Values carried;
  for (Value value : values) {
    if (!isa<RankedTensorType>(value.getType())) {
      carried.push_back(b.getNumber(value));
      continue;
    }
    SplitTensor x = b.get(value);
    if (isScalar(value.getType())) {
      llvm::append_range(carried, b.load(x.values, {}).getParts());
      continue;
    }
    carried.append(getDynamicExtents(value, x));
    if (x.pattern)
      carried.push_back(x.pattern);
    carried.push_back(given ? own(b, x.values, *given)
                            : copyBuffer(b, x.values));
  }
  return carried;
}

static ValueRange take(ValueRange &from, size_t count) {
  return std::exchange(from, from.drop_front(count)).take_front(count);
}

/// The inverse, which takes from the front of `carried`.
static void receive(Splitter &b, ValueRange values, ValueRange &carried) {
  for (Value value : values) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type) {
      b.setNumber(value, take(carried, 1)[0]);
    } else if (isScalar(type)) {
      Type element = type.getElementType();
      Element number(b, element,
                     take(carried, Element::getPartTypes(element).size()));
      b.set(value, SplitTensor::dense(b.generate(
                       element, {}, [&](Indices) { return number; })));
    } else {
      SplitTensor x =
          describe(b, type, [&](auto) { return take(carried, 1)[0]; });
      Values extents = getValueExtents(b, x);
      b.set(value, x.withValues(viewBuffer(b, take(carried, 1)[0], extents)));
    }
  }
}

void split::lowerBranch(Splitter &b, Operation *op) {
  Value condition = skc::getCondition(op);
  Values all = skc::branch(
      b, condition ? b.getNumber(condition) : condition, [&](size_t side) {
        Values parts;
        for (Block &source : op->getRegion(side))
          b.emitInto(*b.getInsertionBlock(), [&] {
            b.splitBlock(source);
            DenseSet<Value> given;
            parts = handOver(b, source.back().getOperands(), &given);
          });
        b.setLoc(op->getLoc());
        return parts;
      });
  ValueRange carried = all;
  receive(b, op->getResults(), carried);
}

namespace {
/// The lowered loop also carries the extents of the rows that it stacks.
class LoopSplitter {
public:
  LoopSplitter(Splitter &b, skc::RepeatOp op) : b(b), op(op) {}
  void run();

private:
  void readInputs(Index index, ValueRange elements, DenseSet<Value> &given);
  skc::Next emitTrip(skc::Trip trip);

  Splitter &b;
  skc::RepeatOp op;
  /// How many lowered outputs each has.
  SmallVector<size_t> widths;
};
} // namespace

void LoopSplitter::readInputs(Index index, ValueRange elements,
                              DenseSet<Value> &given) {
  // What a tape holds is not the trip's to give.
  given.insert_range(elements);
  for (auto [input, element] : llvm::zip(op.getInputs(), op.getElements())) {
    if (skc::isTape(input)) {
      receive(b, element, elements);
      continue;
    }
    SplitTensor rows = b.get(input);
    b.set(element, SplitTensor::dense(b.generate(
                       getElementType(rows.values),
                       Indices(rows.shape).drop_front(), [&](Indices at) {
                         return b.load(rows.values, join(Value(index), at));
                       })));
  }
}

skc::Next LoopSplitter::emitTrip(skc::Trip trip) {
  DenseSet<Value> given;
  b.setNumber(op.getIndex(), trip.index);
  receive(b, op.getCarried(), trip.carried);
  readInputs(trip.index, trip.elements, given);
  b.splitBlock(*op.getBody());

  skc::Next next = {
      handOver(b, op.getNext().take_front(op.getNumCarried()), &given)};
  for (OpResult output : op.getOutputs()) {
    Value element = op.getNext()[output.getResultNumber()];
    if (skc::isTape(output)) {
      Values parts = handOver(b, element, &given);
      widths.push_back(parts.size());
      for (Value part : parts)
        next.addOutput(part, /*onTape=*/true);
      continue;
    }
    SplitTensor row = b.get(element);
    for (Value extent : getDynamicExtents(element, row)) {
      Index first = op.getReversed() ? b.index(b.getNumber(op.getCount())) - 1
                                     : b.index(0);
      Value before = take(trip.carried, 1)[0];
      b.require(trip.index.equals(first) | b.index(before).equals(extent),
                "a stacked result has the extent {} in one trip, and {} in "
                "another",
                {before, extent});
      next.carried.push_back(extent);
    }
    widths.push_back(1);
    next.addOutput(own(b, row.values, given), /*onTape=*/false);
  }
  return next;
}

void LoopSplitter::run() {
  skc::Repetition loop = {b.getNumber(op.getCount()),
                          handOver(b, op.getInits(), nullptr),
                          {},
                          op.getConditional(),
                          op.getReversed()};
  for (Value output : op.getOutputs())
    if (!skc::isTape(output))
      loop.inits.append(cast<ShapedType>(skc::getTripType(output.getType()))
                            .getNumDynamicDims(),
                        b.index(0));
  for (Value input : op.getInputs())
    if (skc::isTape(input))
      loop.inputs.append(b.getTapes(input));
  skc::RepeatOp lowered = skc::repeat(b, loop, [&](skc::Trip trip) {
    skc::Next next;
    b.emitInto(*b.getInsertionBlock(), [&] { next = emitTrip(trip); });
    b.setLoc(op.getLoc());
    return next;
  });

  ValueRange carried = lowered.getResults(), outputs = lowered.getOutputs();
  receive(b, op.getResults().take_front(op.getNumCarried()), carried);
  for (auto [output, width] : llvm::zip(op.getOutputs(), widths)) {
    ValueRange parts = take(outputs, width);
    if (skc::isTape(output)) {
      b.getTapes(output) = parts;
      continue;
    }
    SplitTensor row =
        describe(b, cast<RankedTensorType>(skc::getTripType(output.getType())),
                 [&](auto) { return take(carried, 1)[0]; });
    b.set(output, SplitTensor::dense(
                      viewBuffer(b, parts[0], join(loop.count, row.shape))));
  }
}

void split::lowerLoop(Splitter &b, skc::RepeatOp op) {
  LoopSplitter(b, op).run();
}
