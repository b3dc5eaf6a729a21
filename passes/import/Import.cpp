// Replaces each of upstream's ops, in order, so that its operands are Skerry's.

#include "skerry/passes/import/Import.h"

#include "skerry/dialect/internal/ControlFlow.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/decompose/Decompose.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace skerry {
#define GEN_PASS_DEF_IMPORT
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;
using import::Importer;

Expr Importer::asTensor(Value value) {
  if (isa<RankedTensorType>(value.getType()))
    return {*this, value};
  return fromNumber(*this, value);
}

Index Importer::asIndex(OpFoldResult number) {
  std::optional<int64_t> known = getConstantIntValue(number);
  return known ? index(*known) : fromIndexType(*this, cast<Value>(number));
}

Values Importer::asIndices(ArrayRef<OpFoldResult> numbers) {
  return llvm::map_to_vector(
      numbers, [&](OpFoldResult x) -> Value { return asIndex(x); });
}

Values Importer::checkExtents(Values shape) {
  for (Value extent : shape)
    require(index(extent) >= 0, "an extent is negative: {}", extent);
  return shape;
}

Expr Importer::refuse(Operation *op, const Twine &why) {
  // A note would print the op, which is not valid under its new types.
  mlir::emitError(op->getLoc()) << "'" << op->getName() << "' op " << why;
  return {*this, {}};
}

static bool isUpstream(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  // Lowering takes these as they are.
  if (auto literal = dyn_cast<arith::ConstantOp>(op))
    return !literal.getType().isIntOrIndex() &&
           (literal.getValue().getType() != literal.getType() ||
            isSparse(literal.getType()) ||
            !isa<DenseElementsAttr>(literal.getValue()) ||
            cast<DenseElementsAttr>(literal.getValue()).isSplat());
  if (isa<skp::FromNumberOp, skp::ToNumberOp>(op))
    return isa<RankedTensorType>(op->getOperand(0).getType()) ==
           isa<RankedTensorType>(op->getResult(0).getType());
  if (isa<tensor::DimOp>(op) || skp::isArithmetic(op))
    return false;
  return llvm::is_contained(
      {"arith", "linalg", "math", "sparse_tensor", "tensor"}, dialect);
}

static Exprs emitResults(Importer &b, Operation *op) {
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes())))
    if (!isSupportedTensor(type) && !skp::isNumber(type)) {
      mlir::emitError(op->getLoc())
          << "'" << op->getName() << "' op has the type " << type
          << ", which Skerry lacks";
      return {};
    }
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "linalg" || isa<tensor::GenerateOp>(op))
    return import::importNest(b, op);
  auto literal = dyn_cast<arith::ConstantOp>(op);
  Expr result = dialect == "skp"              ? b.asTensor(op->getOperand(0))
                : dialect.ends_with("tensor") ? import::importTensorOp(b, op)
                : literal                  ? import::importConstant(b, literal)
                : op->getNumResults() == 1 ? import::importElementwise(b, op)
                                           : b.refuse(op);
  return result ? Exprs{result} : Exprs();
}

static Value conform(Importer &b, Expr x, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return type.isIndex() ? arith::IndexCastOp::create(b, type, toNumber(x))
                          : toNumber(x);
  Format format = Format::of(tensor);
  x = x.castTo(tensor.getElementType());
  // Every cell is stored, so that one which happens to be 0 has a gradient too.
  if (format.kind != SKERRY_DENSE && !x.isSparse())
    return sample(x, {b, ToSparseOp::create(
                             b, tensor.clone(b.getI1Type()),
                             Value(full(b, x.getShape(), b.getI1Type(), 1)))});
  return convert(x, format);
}

static LogicalResult importBlock(Block &block, bool &hasChanged) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (skc::isControlFlow(&op) || isa<scf::ForOp, scf::WhileOp>(op))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          if (failed(importBlock(inner, hasChanged)))
            return failure();
    if (!isUpstream(&op))
      continue;
    Importer b(&op);
    Exprs results = emitResults(b, &op);
    if (results.empty())
      return failure();
    for (auto [old, x] : llvm::zip_equal(op.getResults(), results)) {
      Value value = conform(b, x, old.getType());
      if (value.getType() != old.getType())
        value = skp::FitOp::create(b, old.getType(), value);
      old.replaceAllUsesWith(value);
    }
    op.erase();
    hasChanged = true;
  }
  return success();
}

/// A call from outside passes only tensors.
static void takeNumbersAsTensors(func::FuncOp function, SymbolTable &symbols) {
  auto isNumber = [](Type type) {
    return type.isIntOrIndex() && skp::isNumber(type);
  };
  if (!function.isPublic() ||
      (llvm::none_of(function.getArgumentTypes(), isNumber) &&
       llvm::none_of(function.getResultTypes(), isNumber)))
    return;
  auto box = [&](Type type) -> Type {
    return isNumber(type) ? RankedTensorType::get({}, getStoredType(type))
                          : type;
  };
  func::FuncOp outer = function.cloneWithoutRegions();
  outer.setType(outer.getFunctionType().clone(
      llvm::map_to_vector(function.getArgumentTypes(), box),
      llvm::map_to_vector(function.getResultTypes(), box)));
  (void)symbols.renameToUnique(function, {&symbols});
  function.setPrivate();
  symbols.insert(outer, function->getIterator());

  Importer b(outer);
  b.setInsertionPointToStart(outer.addEntryBlock());
  Values operands(outer.getArguments());
  for (auto [x, type] : llvm::zip(operands, function.getArgumentTypes()))
    x = isNumber(type) ? conform(b, {b, x}, type) : x;
  Values results = func::CallOp::create(b, function, operands).getResults();
  for (Value &x : results)
    x = isNumber(x.getType()) ? b.asTensor(x) : x;
  func::ReturnOp::create(b, results);
}

namespace {
struct ImportPass : skerry::impl::ImportBase<ImportPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp function : getOwnFunctions(getOperation())) {
      if (function.isExternal() || skp::isSplit(function))
        continue;
      import::convertTypes(function);
      bool hasChanged = false;
      for (Block &block : function)
        if (failed(importBlock(block, hasChanged)))
          return signalPassFailure();
      // This gives the new primitives their plain types.
      if (hasChanged)
        decompose(function, [](Operation *) { return false; });
      takeNumbersAsTensors(function, symbols);
    }
  }
};
} // namespace
