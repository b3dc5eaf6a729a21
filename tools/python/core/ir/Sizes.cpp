#include "skerry/tools/python/core/ir/Sizes.h"

#include "skerry/ir/TensorTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::python;

static bool isNamed(Operation *op, StringRef name) {
  return op->getName().stripDialect() == name;
}

FailureOr<SmallVector<Type>> python::inferTypes(Operation *op,
                                                ValueRange operands) {
  auto inferring = dyn_cast<InferTypeOpInterface>(op);
  if (!inferring)
    return SmallVector<Type>{operands.front().getType()};
  SmallVector<Type> types;
  if (failed(inferring.inferReturnTypes(
          op->getContext(), op->getLoc(), operands, op->getAttrDictionary(),
          op->getPropertiesStorage(), op->getRegions(), types)))
    return failure();
  return types;
}

std::optional<OperandRange> python::getExtentOperands(Operation *op) {
  if (!isNamed(op, "constant") && !isNamed(op, "from_coo"))
    return std::nullopt;
  return op->getOperands().take_back(
      getTensorType(op->getResult(0)).getNumDynamicDims());
}

void Sizes::addParameter(Value parameter, ArrayRef<int64_t> shape,
                         int64_t nnz) {
  shapes[parameter] = Shape(shape);
  entries[parameter] = nnz;
}

FailureOr<SmallVector<Sizes::Shape>> Sizes::inferGradient(Operation *op) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      op, op->getAttrOfType<FlatSymbolRefAttr>("callee"));
  Block &body = callee.getBody().front();
  Sizes inner;
  for (auto [parameter, operand] :
       llvm::zip(body.getArguments(), op->getOperands()))
    inner.addParameter(parameter, get(operand),
                       entries.lookup_or(operand, ShapedType::kDynamic));
  for (Operation &nested : body.without_terminator())
    if (failed(inner.visit(&nested)))
      return failure();

  SmallVector<Shape> results;
  for (Value result : body.getTerminator()->getOperands())
    results.emplace_back(inner.get(result));
  for (int64_t position :
       op->getAttrOfType<DenseI64ArrayAttr>("wrt").asArrayRef())
    results.emplace_back(get(op->getOperand(position)));
  return results;
}

int64_t Sizes::evaluate(Operation *op) const {
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return get(dim.getSource())[get(dim.getIndex()).front()];
  if (isa<tensor::ExtractOp>(op))
    return ShapedType::kDynamic;
  SmallVector<Attribute> known;
  for (Value operand : op->getOperands()) {
    if (ShapedType::isDynamic(get(operand).front()))
      return ShapedType::kDynamic;
    known.push_back(IntegerAttr::get(operand.getType(), get(operand).front()));
  }
  // Folding may rewrite an op.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult> folded;
  if (failed(copy.get()->fold(known, folded)) || folded.empty())
    return ShapedType::kDynamic;
  if (auto same = dyn_cast<Value>(folded.front()))
    return get(same).front();
  return getConstantIntValue(folded.front()).value_or(ShapedType::kDynamic);
}

FailureOr<SmallVector<Sizes::Shape>> Sizes::infer(Operation *op) {
  using Shapes = SmallVector<Shape>;
  if (op->getNumResults() == 1 && !isa<TensorType>(op->getResult(0).getType()))
    return Shapes{{evaluate(op)}};
  if (isa<tensor::FromElementsOp>(op))
    return Shapes(1);
  if (isNamed(op, "grad"))
    return inferGradient(op);
  if (std::optional<OperandRange> extents = getExtentOperands(op)) {
    Shape shape(getTensorType(op->getResult(0)).getShape());
    auto next = extents->begin();
    for (int64_t &extent : shape)
      if (ShapedType::isDynamic(extent))
        extent = get(*next++).front();
    if (llvm::any_of(shape, [](int64_t extent) {
          return extent < 0 && ShapedType::isStatic(extent);
        }))
      return op->emitOpError("has a negative extent");
    return Shapes{shape};
  }

  Block sized;
  OpBuilder b(op->getContext());
  b.setInsertionPointToEnd(&sized);
  auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) -> Value {
        if (auto type = dyn_cast<RankedTensorType>(operand.getType()))
          return sized.addArgument(type.clone(get(operand)), op->getLoc());
        if (ShapedType::isDynamic(get(operand).front()))
          return operand;
        return arith::ConstantIndexOp::create(b, op->getLoc(),
                                              get(operand).front());
      });
  FailureOr<SmallVector<Type>> types = inferTypes(op, operands);
  if (failed(types))
    return failure();
  Shapes results;
  for (Type type : *types)
    results.emplace_back(cast<RankedTensorType>(type).getShape());
  if (isNamed(op, "values") || isNamed(op, "coordinates"))
    results[0][0] = entries.lookup_or(op->getOperand(0), ShapedType::kDynamic);
  return results;
}

LogicalResult Sizes::visit(Operation *op) {
  FailureOr<SmallVector<Shape>> results = infer(op);
  if (failed(results))
    return failure();
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), *results))
    shapes[result] = std::move(shape);
  return success();
}

/// Only a static 1 broadcasts, so a trace never leaves a 1 dynamic.
bool Sizes::fitsType(Value value) const {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  auto fits = [](int64_t written, int64_t size) {
    return ShapedType::isDynamic(written)
               ? size != 1
               : size == written || ShapedType::isDynamic(size);
  };
  return !type || llvm::all_of_zip(type.getShape(), get(value), fits);
}

LogicalResult Sizes::check(Block &body) {
  auto fits = [&](Value value) { return fitsType(value); };
  return success(llvm::all_of(body.getArguments(), fits) &&
                 llvm::all_of(body.without_terminator(), [&](Operation &op) {
                   return succeeded(visit(&op)) &&
                          llvm::all_of(op.getResults(), fits);
                 }));
}
