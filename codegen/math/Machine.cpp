#include "skerry/codegen/math/Machine.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace skerry {
namespace {

/// 1 for a scalar.
int64_t lanesOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

/// `count` lanes of x from `first` on. They wrap around, so that padding never
/// holds a value that would take a library's slow path.
Real takeLanes(Real x, int64_t first, int64_t count) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  Value value = x;
  if (!isa<VectorType>(x.getType()))
    return {b, vector::BroadcastOp::create(
                   b, VectorType::get(count, x.getType()), value)};
  if (count == lanesOf(x.getType()))
    return x;
  SmallVector<int64_t> mask;
  for (int64_t lane : llvm::seq(first, first + count))
    mask.push_back(lane % lanesOf(x.getType()));
  return {b, vector::ShuffleOp::create(b, value, value, mask)};
}

Real call(LLVM::LLVMFuncOp callee, ArrayRef<Real> operands) {
  ImplicitLocOpBuilder &b = operands.front().getBuilder();
  auto values = llvm::to_vector_of<Value>(operands);
  return {b, LLVM::CallOp::create(b, callee, values).getResult()};
}

} // namespace

Real Machine::atWidth(int64_t width, ArrayRef<Real> operands, Formula formula) {
  ImplicitLocOpBuilder &b = operands.front().getBuilder();
  Type type = operands.front().getType();
  int64_t lanes = lanesOf(type);
  auto part = [&](int64_t first, int64_t count) {
    return llvm::map_to_vector(
        operands, [&](Real x) { return takeLanes(x, first, count); });
  };
  if (lanes > width) {
    Value low = atWidth(width, part(0, lanes / 2), formula);
    Value high = atWidth(width, part(lanes / 2, lanes / 2), formula);
    return {b, vector::ShuffleOp::create(b, low, high,
                                         llvm::to_vector(llvm::seq(lanes)))};
  }
  Real result = formula(part(0, width));
  if (isa<VectorType>(type))
    return takeLanes(result, 0, lanes);
  return {b, vector::ExtractOp::create(b, result, 0)};
}

LLVM::LLVMFuncOp Machine::declare(const Twine &name, Type type,
                                  unsigned arity) {
  Builder b(type.getContext());
  StringAttr symbol = b.getStringAttr(name);
  if (auto known = symbols.lookup<LLVM::LLVMFuncOp>(symbol))
    return known;
  OpBuilder detached(type.getContext());
  auto function = LLVM::LLVMFuncOp::create(
      detached, b.getUnknownLoc(), symbol,
      LLVM::LLVMFunctionType::get(type, SmallVector<Type>(arity, type)));
  // Nothing reads errno, so calls may be merged, hoisted and dropped.
  function.setMemoryEffectsAttr(b.getAttr<LLVM::MemoryEffectsAttr>(
      SmallVector<LLVM::ModRefInfo>(6, LLVM::ModRefInfo::NoModRef)));
  function.setNoUnwind(true);
  function.setWillReturn(true);
  symbols.insert(function);
  return function;
}

Real Machine::callLibrary(StringRef name, ArrayRef<Real> operands) {
  // Variants round differently, so even a scalar goes to the widest.
  FloatType element = operands.front().getElementType();
  int64_t width = libmvecBits / element.getWidth();
  std::string symbol = getVariantName(name, element, operands.size());
  Real result = atWidth(width, operands, [&](ArrayRef<Real> native) {
    return call(declare(symbol, native.front().getType(), native.size()),
                native);
  });
  // These can round to just past 1, which `asin` would turn into NaN.
  return name == "sin" || name == "cos" ? clamp(result, -1, 1) : result;
}

Real Machine::callLibraryWhere(Condition rare, StringRef name, Real x,
                               Real usual) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  Value any = rare;
  if (isa<VectorType>(rare.getType()))
    any = vector::ReductionOp::create(b, vector::CombiningKind::OR, any);
  auto branch = scf::IfOp::create(b, x.getType(), any, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  // Marked cold, the call keeps the spills that it needs off the usual path.
  LLVM::LLVMFuncOp callee = define("rare." + name, x, [&](ArrayRef<Real> y) {
    return callLibrary(name, y);
  });
  callee.setPassthroughAttr(b.getStrArrayAttr({"cold"}));
  scf::YieldOp::create(b, Value(select(rare, call(callee, x), usual)));
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, Value(usual));
  return {b, branch.getResult(0)};
}

LLVM::LLVMFuncOp Machine::define(const Twine &name, ArrayRef<Real> operands,
                                 Formula formula) {
  Real first = operands.front();
  std::string symbol =
      llvm::formatv("skerry.{0}.{1}", name.str(), first.getType());
  LLVM::LLVMFuncOp function = declare(symbol, first.getType(), operands.size());
  if (function.isExternal()) {
    function.setLinkage(LLVM::Linkage::Internal);
    function.setNoInline(true);
    ImplicitLocOpBuilder b(function.getLoc(), function.getContext());
    b.setInsertionPointToStart(function.addEntryBlock(b));
    auto arguments = llvm::map_to_vector(function.getArguments(),
                                         [&](Value x) { return Real(b, x); });
    LLVM::ReturnOp::create(b, Value(formula(arguments)));
  }
  return function;
}

Real Machine::callOutlined(const Twine &name, ArrayRef<Real> operands,
                           Formula formula) {
  return call(define(name, operands, formula), operands);
}

} // namespace skerry
