// How tensors enter and leave a function, a loop or a branch. Across the last
// two, a tensor goes as its dynamic extents, its pattern and its values.

#include "skerry/dialect/internal/Buffers.h"
#include "skerry/passes/split/Splitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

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
      (isa_and_present<skc::AllocOp, skc::DonationOp>(memory.getDefiningOp()) ||
       !memory.getDefiningOp<skc::BufferOpInterface>());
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

static SmallVector<Type> getCarriedTypes(TypeRange types) {
  SmallVector<Type> carried;
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor) {
      carried.push_back(getNumberType(type));
      continue;
    }
    carried.append(tensor.getNumDynamicDims(),
                   IntegerType::get(type.getContext(), 64));
    if (isSparse(type))
      carried.push_back(getPatternType(Format::of(type)));
    carried.push_back(getValuesType(tensor));
  }
  return carried;
}

/// What carries the operands of `op`. Their memory is handed over, so a loop
/// starts from copies, which fusion mostly writes in the first place.
static Values handOver(Splitter &b, Operation *op) {
  DenseSet<Value> given;
  Values carried;
  for (Value operand : op->getOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.getType());
    if (!type) {
      carried.push_back(b.getNumber(operand));
      continue;
    }
    SplitTensor x = b.get(operand);
    for (auto [written, extent] : llvm::zip(type.getShape(), x.shape))
      if (ShapedType::isDynamic(written))
        carried.push_back(extent);
    if (x.pattern)
      carried.push_back(x.pattern);
    carried.push_back(op->getNumRegions() > 0 ? copyBuffer(b, x.values)
                                              : own(b, x.values, given));
  }
  return carried;
}

static void receive(Splitter &b, ValueRange values, ValueRange carried) {
  auto next = carried.begin();
  for (Value value : values) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type) {
      b.setNumber(value, *next++);
      continue;
    }
    SplitTensor x = describe(b, type, [&](auto) { return *next++; });
    Values extents = getValueExtents(b, x);
    b.set(value, x.withValues(viewBuffer(b, *next++, extents)));
  }
  assert(next == carried.end() && "more was carried than received");
}

void split::lowerControlFlow(Splitter &b, Operation *op) {
  OperationState state(op->getLoc(), op->getName(), handOver(b, op),
                       getCarriedTypes(op->getResultTypes()),
                       op->getAttrDictionary().getValue());
  for (size_t i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *lowered = b.OpBuilder::create(state);

  for (auto [source, region] :
       llvm::zip(op->getRegions(), lowered->getRegions())) {
    if (source.empty())
      continue;
    Block &block = region.emplaceBlock();
    for (Type type : getCarriedTypes(source.getArgumentTypes()))
      block.addArgument(type, op->getLoc());
    b.emitInto(block, [&] {
      receive(b, source.getArguments(), block.getArguments());
      b.splitBlock(source.front());
    });
  }
  b.setLoc(op->getLoc());
  receive(b, op->getResults(), lowered->getResults());
}
