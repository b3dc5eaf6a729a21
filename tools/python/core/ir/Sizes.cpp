#include "skerry/tools/python/core/ir/Sizes.h"

#include "skerry/ir/TensorTypes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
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

FailureOr<SmallVector<Sizes::Shape>> Sizes::infer(Operation *op) {
  using Shapes = SmallVector<Shape>;
  if (auto constant = dyn_cast<arith::ConstantIndexOp>(op))
    return Shapes{{constant.value()}};
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return Shapes{{get(dim.getSource())[get(dim.getIndex()).front()]}};
  if (isNamed(op, "grad"))
    return inferGradient(op);
  if (std::optional<OperandRange> extents = getExtentOperands(op)) {
    Shape shape(getTensorType(op->getResult(0)).getShape());
    auto next = extents->begin();
    for (int64_t &extent : shape)
      if (ShapedType::isDynamic(extent))
        extent = get(*next++).front();
    return Shapes{shape};
  }

  Block sized;
  for (Value operand : op->getOperands())
    sized.addArgument(getTensorType(operand).clone(get(operand)), op->getLoc());
  FailureOr<SmallVector<Type>> types = inferTypes(op, sized.getArguments());
  if (failed(types))
    return failure();
  Shapes results;
  for (Type type : *types)
    results.emplace_back(cast<RankedTensorType>(type).getShape());
  if (isNamed(op, "values"))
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
