#include "skerry/codegen/math/ExpandMath.h"

#include "skerry/codegen/math/HalfConversions.h"
#include "skerry/codegen/math/InlineMath.h"
#include "skerry/codegen/math/Machine.h"
#include "skerry/passes/cost/Budgets.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace skerry {
namespace {

bool isCFunction(Operation *op) {
  using namespace math;
  return isa<AcosOp, AcoshOp, AsinOp, AsinhOp, AtanOp, Atan2Op, AtanhOp, CbrtOp,
             CosOp, CoshOp, ErfOp, ErfcOp, ExpOp, Exp2Op, ExpM1Op, LogOp,
             Log10Op, Log1pOp, Log2Op, PowFOp, SinOp, SinhOp, TanOp, TanhOp>(
      op);
}

StringRef cName(Operation *op) {
  return isa<math::PowFOp>(op) ? "pow" : op->getName().stripDialect();
}

Type resultElement(Operation *op) {
  return getElementTypeOrSelf(op->getResult(0));
}

InlineFunction inlineFunctionFor(const Machine &machine, Operation *op) {
  return resultElement(op).isF32() ? findInlineFunction(machine, cName(op))
                                   : nullptr;
}

/// Replaces `op` by what `formula` makes of its operands.
void replace(Operation *op, Machine::Formula formula) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto operands = llvm::map_to_vector(op->getOperands(),
                                      [&](Value x) { return Real(b, x); });
  op->getResult(0).replaceAllUsesWith(formula(operands));
  op->erase();
}

LogicalResult checkType(Operation *op) {
  Type type = op->getResult(0).getType();
  auto vector = dyn_cast<VectorType>(type);
  bool fits = vector ? vector.getRank() == 1 && !vector.isScalable() &&
                           llvm::isPowerOf2_64(vector.getNumElements())
                     : isa<FloatType>(type);
  if (fits && isa<Float32Type, Float64Type>(resultElement(op)))
    return success();
  return op->emitOpError("needs f32 or f64, as a scalar or a 1-D vector whose "
                         "length is a power of two, but has ")
         << type;
}

void expandFunction(Machine &machine, Operation *op, bool outline) {
  InlineFunction function = inlineFunctionFor(machine, op);
  replace(op, [&](ArrayRef<Real> operands) {
    if (!function)
      return machine.callLibrary(cName(op), operands);
    if (!outline)
      return function(machine, operands);
    return machine.callOutlined(cName(op), operands, [&](ArrayRef<Real> x) {
      return function(machine, x);
    });
  });
}

void expandConversion(const Machine &machine, Operation *op) {
  auto to = cast<FloatType>(resultElement(op));
  if (isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(op->getOperand(0))))
    replace(op,
            [&](ArrayRef<Real> x) { return extendHalf(machine, x[0]).to(to); });
  else if (isa<Float16Type, BFloat16Type>(to))
    replace(op,
            [&](ArrayRef<Real> x) { return roundToHalf(machine, x[0], to); });
}

/// Settles how a `mulAdd` rounds, which leaves LLVM no choice in it.
void resolveMulAdd(const Machine &machine, math::FmaOp op) {
  if (!bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::contract))
    return;
  if (machine.hasFma())
    op.setFastmath(arith::FastMathFlags::none);
  else
    replace(op, [](ArrayRef<Real> x) { return x[0] * x[1] + x[2]; });
}

} // namespace

LogicalResult expandMath(ModuleOp module, const Target &target) {
  SmallVector<Operation *> functions, conversions;
  module.walk([&](Operation *op) {
    if (isCFunction(op))
      functions.push_back(op);
    else if (isa<arith::ExtFOp, arith::TruncFOp>(op))
      conversions.push_back(op);
  });
  for (Operation *op : functions)
    if (failed(checkType(op)))
      return failure();

  Machine machine(module, target);
  int64_t inlinable = llvm::count_if(
      functions, [&](Operation *op) { return inlineFunctionFor(machine, op); });
  for (Operation *op : functions)
    expandFunction(machine, op, /*outline=*/inlinable > maxInlineFunctions);
  for (Operation *op : conversions)
    expandConversion(machine, op);
  module.walk([&](math::FmaOp op) { resolveMulAdd(machine, op); });
  return carryBF16AsBits(module);
}

} // namespace skerry
