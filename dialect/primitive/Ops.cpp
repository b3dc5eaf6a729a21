// The dialect, what TableGen writes of its ops, and where their extents and
// patterns come from.

#include "skerry/dialect/primitive/Ops.h"

#include "skerry/ir/Interfaces.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::skp;

static ExtentSource getValuesExtent(Value sparse, int64_t axis) {
  if (axis == 0)
    return {sparse};
  RankedTensorType type = getTensorType(sparse);
  return {sparse, type.getRank() - Format::of(type).denseDims + axis - 1};
}

static ExtentSource getBlockedExtent(WithBlocksOp op, int64_t axis) {
  int64_t own = axis - op.getType().getRank() + op.getX().getType().getRank();
  return own < 1 ? ExtentSource{op.getLike(), axis}
                 : ExtentSource{op.getX(), own};
}

template <typename OpT>
static ExtentSource getContractedExtent(OpT op, int64_t axis) {
  if (op.getLike())
    return {op.getLike(), axis};
  bool inA = llvm::is_contained(op.getALabels(), axis);
  ArrayRef<int64_t> labels = inA ? op.getALabels() : op.getBLabels();
  return {inA ? op.getA() : op.getB(),
          llvm::find(labels, axis) - labels.begin()};
}

static ExtentSource getRowsExtent(ContractRowsOp op, int64_t axis) {
  if (axis == 0)
    return {op.getPairs(), 0};
  bool inA = llvm::is_contained(op.getALabels(), axis);
  ArrayRef<int64_t> labels = inA ? op.getALabels() : op.getBLabels();
  return {inA ? op.getA() : op.getB(),
          llvm::find(labels, axis) - labels.begin() + 1};
}

static ExtentSource getGatheredExtent(GatherOp op, int64_t axis) {
  Value index = op.getIndices().front();
  AxisMap map = getBlockMap(op.getX().getType().getRank(), op.getAxes(),
                            getTensorType(index).getRank());
  if (const int64_t *own = llvm::find(map, axis); own != map.end())
    return {op.getX(), own - map.begin()};
  return {index, axis - op.getAxes().front()};
}

#include "skerry/dialect/primitive/Dialect.cpp.inc"
#include "skerry/dialect/primitive/Interfaces.cpp.inc"
#define GET_OP_CLASSES
#include "skerry/dialect/primitive/Ops.cpp.inc"

void SkpDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "skerry/dialect/primitive/Ops.cpp.inc"
      >();
}

Operation *SkpDialect::materializeConstant(OpBuilder &b, Attribute value,
                                           Type type, Location loc) {
  return arith::ConstantOp::materialize(b, value, type, loc);
}

bool skerry::isIdentityMap(ArrayRef<int64_t> map, int64_t rank) {
  return llvm::equal(map, llvm::seq(rank));
}

AxisMap skerry::composeMaps(ArrayRef<int64_t> inner, ArrayRef<int64_t> outer) {
  return llvm::map_to_vector(inner, [&](int64_t axis) {
    return axis == unitAxis ? axis : outer[axis];
  });
}

int64_t skerry::locate(ArrayRef<int64_t> labels, int64_t label) {
  return llvm::find(labels, label) - labels.begin();
}

AxisMap skerry::locate(ArrayRef<int64_t> labels, ArrayRef<int64_t> wanted) {
  return llvm::map_to_vector(
      wanted, [&](int64_t label) { return locate(labels, label); });
}

AxisMap skerry::filter(ArrayRef<int64_t> labels, ArrayRef<int64_t> others,
                       bool has) {
  return llvm::filter_to_vector(labels, [&](int64_t label) {
    return llvm::is_contained(others, label) == has;
  });
}

bool skp::isTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor &&
         (tensor.getEncoding()
              ? isSupportedTensor(type)
              : getRuntimeElement(tensor.getElementType()).has_value());
}

RankedTensorType skp::getDynamicType(int64_t rank, Type element,
                                     Attribute encoding) {
  return RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                               element, encoding);
}

RankedTensorType skp::getDynamicType(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return getDynamicType(type.getRank(), type.getElementType(),
                        type.getEncoding());
}

bool skp::isElementwisePrimitive(Operation *op) {
  if (!isa<ElementwiseOpInterface>(op))
    return false;
  RankedTensorType result = getTensorType(op->getResult(0));
  return result == getDynamicType(result.getRank(), result.getElementType()) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           RankedTensorType type = getTensorType(operand);
           return type.getRank() == 0 ||
                  type == result.clone(type.getElementType());
         });
}

/// A tensor that has the entries of `sparse`, perhaps in other places.
static Value getEntrySource(Value sparse) {
  if (Value source = getPatternSource(sparse); source != sparse)
    return source;
  if (auto blocked = sparse.getDefiningOp<WithBlocksOp>())
    return blocked.getLike();
  Operation *op = sparse.getDefiningOp();
  return isa_and_present<FitOp, ReshapeOp, TransposeOp>(op) ? op->getOperand(0)
                                                            : Value();
}

std::optional<ExtentSource> skp::traceExtent(ExtentSource extent) {
  auto [tensor, axis] = extent;
  if (!tensor || !isa<RankedTensorType>(tensor.getType()))
    return std::nullopt;
  if (!axis) {
    Value source = getEntrySource(tensor);
    return source ? std::optional(ExtentSource{source}) : std::nullopt;
  }
  Operation *op = tensor.getDefiningOp();
  if (!op || !getTensorType(tensor).isDynamicDim(*axis))
    return std::nullopt;
  if (auto primitive = dyn_cast<PrimitiveOpInterface>(op))
    return primitive.getExtentSource(*axis);
  if (isElementwisePrimitive(op))
    for (Value operand : op->getOperands())
      if (getTensorType(operand).getRank() > 0)
        return ExtentSource{operand, axis};
  return std::nullopt;
}

ExtentSource skp::traceExtentFully(ExtentSource extent) {
  while (std::optional<ExtentSource> next = traceExtent(extent))
    extent = *next;
  return extent;
}

Value skp::getPatternSource(Value sparse) {
  while (Operation *op = sparse.getDefiningOp()) {
    Value like = llvm::TypeSwitch<Operation *, Value>(op)
                     .Case<WithValuesOp, SampleOp, ContractOp, PadOp>(
                         [](auto op) { return op.getLike(); })
                     .Default(Value());
    if (!like)
      break;
    sparse = like;
  }
  return sparse;
}

AxisMap skp::getBlockMap(int64_t rank, ArrayRef<int64_t> axes,
                         int64_t indexRank) {
  AxisMap map;
  int64_t next = 0;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (axis == axes.front())
      next += indexRank;
    map.push_back(llvm::is_contained(axes, axis) ? unitAxis : next++);
  }
  return map;
}

std::optional<Scalar> skp::getSplat(Value tensor) {
  if (auto broadcast = tensor.getDefiningOp<BroadcastOp>())
    tensor = broadcast.getX();
  auto constant = tensor.getDefiningOp<ConstantOp>();
  return constant ? std::optional(constant.getValue()) : std::nullopt;
}
