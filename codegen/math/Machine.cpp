#include "skerry/codegen/math/Machine.h"

#include "skerry/codegen/math/PortableMath.h"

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
  FloatType element = operands.front().getElementType();
  if (target.libraryPrefix.empty() ||
      (element.isF64() && hasFma() && !hasExponentOps() &&
       outrunsLibrary(name))) {
    Type f64 = Float64Type::get(element.getContext());
    auto wide =
        llvm::map_to_vector(operands, [&](Real x) { return x.to(f64); });
    // Two registers at a time hide some of the latency.
    int64_t least = target.vectorBits / 64;
    return atWidth(
               std::clamp(lanesOf(wide.front().getType()), least, 2 * least),
               wide,
               [&](ArrayRef<Real> part) {
                 return callOutlined(name, part, [&](ArrayRef<Real> x) {
                   return findPortableFunction(name)(*this, x);
                 });
               })
        .to(element);
  }
  // Variants round differently, so even a scalar goes to the widest.
  int64_t width = target.vectorBits / element.getWidth();
  std::string symbol = llvm::formatv("{0}{1}{2}_{3}{4}", target.libraryPrefix,
                                     width, std::string(operands.size(), 'v'),
                                     name, element.isF32() ? "f" : "");
  Real result = atWidth(width, operands, [&](ArrayRef<Real> native) {
    return call(declare(symbol, native.front().getType(), native.size()),
                native);
  });
  // These can round to just past 1, which `asin` would turn into NaN.
  return name == "sin" || name == "cos" ? clamp(result, -1, 1) : result;
}

Real Machine::callLibraryWhere(Condition rare, StringRef name, Real x,
                               Real usual) {
  return callWhere(rare, "rare." + name, x, usual,
                   [&](ArrayRef<Real> y) { return callLibrary(name, y); });
}

Real Machine::callScalarWhere(Condition rare, StringRef name,
                              ArrayRef<Real> operands, Real usual) {
  auto onOneLane = [&](ArrayRef<Real> lane) {
    ImplicitLocOpBuilder &b = lane.front().getBuilder();
    auto scalars = llvm::map_to_vector(lane, [&](Real x) {
      return Real(b, vector::ExtractOp::create(b, x, 0));
    });
    return takeLanes(call(declare(name, b.getF64Type(), lane.size()), scalars),
                     0, 1);
  };
  return callWhere(rare, "scalar." + name, operands, usual,
                   [&](ArrayRef<Real> x) { return atWidth(1, x, onOneLane); });
}

Real Machine::callWhere(Condition rare, const Twine &name,
                        ArrayRef<Real> operands, Real usual, Formula formula) {
  ImplicitLocOpBuilder &b = usual.getBuilder();
  Value any = rare;
  if (isa<VectorType>(rare.getType()))
    any = vector::ReductionOp::create(b, vector::CombiningKind::OR, any);
  auto branch =
      scf::IfOp::create(b, usual.getType(), any, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  // Marked cold, the call keeps the spills that it needs off the usual path.
  LLVM::LLVMFuncOp callee = define(name, operands, formula);
  callee.setPassthroughAttr(b.getStrArrayAttr({"cold"}));
  scf::YieldOp::create(b, Value(select(rare, call(callee, operands), usual)));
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
