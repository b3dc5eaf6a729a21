// Takes a function's tensors apart, op by op.

#include "skerry/passes/Passes.h"
#include "skerry/passes/split/Rules.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace skerry {
#define GEN_PASS_DEF_SPLITSPARSE
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

void Splitter::set(Value tensor, Parts parts) {
  RankedTensorType type = getTensorType(tensor);
  for (auto [axis, written] : llvm::enumerate(type.getShape()))
    if (!ShapedType::isDynamic(written))
      requireEqual(parts.shape[axis], index(written),
                   "the extent of axis " + Twine(axis) +
                       " and the one in the "
                       "result type");
  tensors[tensor] =
      parts.pattern ? convert(*this, parts, Format::of(type)) : parts;
}

Values Splitter::getShape(RankedTensorType type, ValueRange dynamic) {
  Values shape;
  auto next = dynamic.begin();
  for (int64_t written : type.getShape()) {
    Index extent = ShapedType::isDynamic(written) ? index(extents.at(*next++))
                                                  : index(written);
    require(extent >= 0, "the extent {} is negative", {extent});
    shape.push_back(extent);
  }
  return shape;
}

//===----------------------------------------------------------------------===//
// Arguments, results and upstream's ops
//===----------------------------------------------------------------------===//

static Parts unpack(Splitter &b, Value argument) {
  RankedTensorType type = getTensorType(argument);
  Parts parts;
  for (auto [axis, written] : llvm::enumerate(type.getShape()))
    parts.shape.push_back(
        ShapedType::isDynamic(written)
            ? Value(b.pure<skc::ExtentOfOp>(b.getI64Type(), argument, axis))
            : b.index(written));
  if (Format format = Format::of(type); format.index) {
    parts.pattern = b.pure<skc::PatternOfOp>(getPatternType(format), argument);
    parts.sparseRank = type.getRank() - format.denseDims;
  }
  Values extents = getValueExtents(b, parts);
  return parts.withValues(b.pure<skc::ValuesOfOp>(
      b.getBufferType(type.getElementType(), extents.size()), argument,
      extents));
}

static void packResults(Splitter &b, func::ReturnOp op) {
  // No result may share memory with an argument, a constant or another result.
  DenseSet<Value> returned;
  SmallVector<Parts> results;
  for (Value operand : op.getOperands()) {
    Parts &parts = results.emplace_back(b.get(operand));
    Value memory = skc::getViewed(parts.values);
    if (!memory.getDefiningOp<skc::AllocOp>() ||
        !returned.insert(memory).second)
      parts.values = copyBuffer(b, parts.values);
  }
  for (auto [operand, parts] : llvm::zip(op->getOpOperands(), results))
    operand.set(skc::PackOp::create(b, operand.get().getType(), parts.values,
                                    parts.pattern, parts.shape));
}

static LogicalResult splitConstant(Splitter &b, arith::ConstantOp op) {
  if (op.getType().isIndex()) {
    b.setExtent(op, b.index(cast<IntegerAttr>(op.getValue()).getInt()));
    return success();
  }
  auto value = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!value || !isDense(op.getType()) || !isSupportedTensor(op.getType()))
    return op.emitOpError("must be an index or a dense tensor that Skerry "
                          "supports, but is ")
           << op.getType();

  RankedTensorType type = getTensorType(op);
  Values shape = b.getShape(type, {});
  AxisMap map = llvm::to_vector(llvm::seq(type.getRank()));
  if (value.isSplat()) {
    value = value.resizeSplat(type.clone(ArrayRef<int64_t>()));
    map.clear();
  }
  Value literal =
      b.pure<skc::LiteralOp>(b.getBufferType(type.getElementType(), map.size()),
                             value, Indices(shape).take_front(map.size()));
  b.set(op, Parts::dense(spreadBuffer(b, literal, map, shape)));
  return success();
}

static LogicalResult splitDim(Splitter &b, tensor::DimOp op) {
  Values shape = b.get(op.getSource()).shape;
  int64_t axis = op.getConstantIndex().value_or(-1);
  if (axis < 0 || axis >= std::ssize(shape))
    return op.emitOpError("needs a constant axis below the rank, ")
           << shape.size();
  b.setExtent(op, shape[axis]);
  return success();
}

/// Fusion may remove a buffer, and with it the allocation that would have
/// refused an absurd size. Loops over that would overflow, or never end.
static void limitGrowth(Splitter &b, Operation *op) {
  constexpr int64_t maxElements = int64_t(1) << 44;
  for (Value result : op->getResults()) {
    if (!isDense(result.getType()) || isa<ValuesOp, skc::LookupOp>(op))
      continue;
    Values shape = b.get(result).shape;
    if (llvm::any_of(op->getOperands(), [&](Value operand) {
          return isDense(operand.getType()) &&
                 b.get(operand).shape.size() == shape.size() &&
                 std::is_permutation(shape.begin(), shape.end(),
                                     b.get(operand).shape.begin());
        }))
      continue;
    Index count = b.multiply(shape);
    b.require(
        count <= maxElements,
        "the result is too large: it has {} elements, and the limit is 2^44",
        {count});
  }
}

static LogicalResult splitOp(Splitter &b, Operation *op, const Rules &rules) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return splitConstant(b, constant);
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return splitDim(b, dim);
  if (auto elementwise = dyn_cast<ElementwiseOpInterface>(op)) {
    b.set(op->getResult(0), splitElementwise(b, elementwise));
    return success();
  }

  auto matmul = dyn_cast<MatmulOp>(op);
  Rules::Rule rule = rules.find(op);
  if (rule && !(matmul && isSparse(matmul.getB().getType()))) {
    rule(b, op);
    return success();
  }
  if (isa<CompositeOpInterface, GradOp, func::CallOp>(op))
    return op->emitOpError("must go through skerry-differentiate and "
                           "skerry-decompose first");
  return op->emitOpError("is not an op that Skerry can compile");
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// Lets the older of two extents that must be equal stand for both, so that
/// loops over them can be seen to match.
static void unifyExtents(Block &body) {
  for (auto check : llvm::to_vector(body.getOps<skc::RequireEqualOp>())) {
    Value older = check.getLhs(), newer = check.getRhs();
    if (older == newer) {
      check.erase();
      continue;
    }
    if (newer.getDefiningOp()->isBeforeInBlock(older.getDefiningOp()))
      std::swap(older, newer);
    if (getConstantIntValue(newer))
      continue;
    check->moveAfter(newer.getDefiningOp());
    newer.replaceAllUsesExcept(older, check);
  }
}

static LogicalResult checkSignature(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc())
           << "@" << function.getName() << " must have a body of one block";
  for (ArrayRef<Type> types :
       {function.getArgumentTypes(), function.getResultTypes()})
    for (Type type : types)
      if (!isSupportedTensor(type))
        return emitError(function.getLoc())
               << "@" << function.getName() << " has the type " << type
               << ", but Skerry needs tensors of its element types and "
                  "formats, "
                  "of rank "
               << SKERRY_MAX_RANK << " at most";
  return success();
}

static LogicalResult splitFunction(func::FuncOp function, const Rules &rules) {
  if (failed(checkSignature(function)))
    return failure();
  Block &body = function.front();
  // It is split already, or was written that way.
  if (!body.getOps<skc::PackOp>().empty())
    return success();
  SmallVector<Operation *> ops =
      llvm::to_vector(llvm::make_pointer_range(body));
  Splitter b(body);
  for (BlockArgument argument : body.getArguments())
    b.set(argument, unpack(b, argument));
  for (Operation *op : ops) {
    b.startOp(op);
    if (auto terminator = dyn_cast<func::ReturnOp>(op))
      packResults(b, terminator);
    else if (failed(splitOp(b, op, rules)))
      return failure();
    limitGrowth(b, op);
  }
  for (Operation *op : llvm::reverse(ArrayRef(ops).drop_back()))
    op->erase();

  unifyExtents(body);
  removeDeadWrites(function);
  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  return success();
}

namespace {
struct SplitSparsePass : skerry::impl::SplitSparseBase<SplitSparsePass> {
  void runOnOperation() override {
    Rules rules;
    for (auto add : {addConstructionRules, addShapeRules, addWindowRules,
                     addSumRules, addIndexRules, addProductRules})
      add(rules);
    for (Operation &op : getOperation().getOps()) {
      auto function = dyn_cast<func::FuncOp>(op);
      if (!function)
        op.emitOpError("is not an op that Skerry can compile");
      if (!function || failed(splitFunction(function, rules)))
        return signalPassFailure();
    }
  }
};
} // namespace
