#include "skerry/tools/python/core/ir/Sizes.h"

#include "skerry/ir/Callees.h"
#include "skerry/ir/Interfaces.h"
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

/// Runs the analysis on a callee's body, for the sizes in its arguments' types.
class Sizes::SizedCallees final : public Callees {
public:
  SizedCallees(Operation *op, SymbolTableCollection &symbols)
      : Callees(op, symbols) {}

  FailureOr<Types> call(FlatSymbolRefAttr name, ValueRange arguments) override {
    if (failed(Callees::call(name, arguments)))
      return failure();
    Block &body = cast<func::FuncOp>(lookUp(name)).front();
    Sizes inner;
    for (auto [parameter, argument] : llvm::zip(body.getArguments(), arguments))
      inner.addParameter(parameter, getTensorType(argument).getShape(),
                         entries.lookup_or(argument, ShapedType::kDynamic));
    for (Operation &nested : body.without_terminator())
      if (failed(inner.visit(&nested)))
        return failure();
    return llvm::map_to_vector(body.back().getOperands(), [&](Value x) -> Type {
      return getTensorType(x).clone(inner.get(x));
    });
  }

  DenseMap<Value, int64_t> entries;
};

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
  // A constant of `arith` is all static, and so comes here too.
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
  SymbolTableCollection symbols;
  SizedCallees callees(op, symbols);
  auto caller = dyn_cast<CallerOpInterface>(op);
  for (auto [operand, standIn] : llvm::zip(op->getOperands(), operands))
    if (caller && entries.contains(operand))
      callees.entries[standIn] = entries.at(operand);
  FailureOr<Types> types = caller ? caller.inferResults(operands, callees)
                                  : inferTypes(op, operands);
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

bool Sizes::mustBeStatic(Value value, size_t axis) const {
  // Only a static 1 broadcasts, and only its type says what a loop of no trips
  // would have stacked.
  Operation *op = value.getDefiningOp();
  int64_t size = get(value)[axis];
  return size == 1 || (op && isNamed(op, "scan") && axis > 0 &&
                       get(value).front() == 0 && ShapedType::isStatic(size));
}

bool Sizes::fitsType(Value value) const {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return !type || llvm::all_of(llvm::seq(type.getRank()), [&](int64_t axis) {
    int64_t size = get(value)[axis];
    return type.isDynamicDim(axis)
               ? !mustBeStatic(value, axis)
               : size == type.getDimSize(axis) || ShapedType::isDynamic(size);
  });
}

LogicalResult Sizes::check(Block &body) {
  auto fits = [&](Value value) { return fitsType(value); };
  return success(llvm::all_of(body.getArguments(), fits) &&
                 llvm::all_of(body.without_terminator(), [&](Operation &op) {
                   return succeeded(visit(&op)) &&
                          llvm::all_of(op.getResults(), fits);
                 }));
}
