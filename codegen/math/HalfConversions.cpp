#include "skerry/codegen/math/HalfConversions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace skerry {
namespace {

/// How many more bits of fraction f32 has.
constexpr int f16Shift = 13, bf16Shift = 16;
/// The difference between the exponent biases of f32 and f16, in f32's bits.
constexpr int64_t f16Rebias = (127 - 15) << 23;
constexpr int64_t halfSign = 0x8000, f16Infinity = 0x7c00, f16Nan = 0x7e00;
constexpr int64_t f32Infinity = 0x7f800000, f32Quiet = 0x00400000;
constexpr double f16SmallestNormal = 0x1p-14;

/// n / 2^count, to nearest and ties to even.
Bits shiftRounding(Bits n, int count) {
  return (n + ((1 << (count - 1)) - 1) + ((n >> count) & 1)) >> count;
}

/// An f64 as an f32 that is cut toward zero and made odd if inexact. Rounding
/// that further gives the same as rounding the f64.
Real roundToOdd(Real x) {
  Real nearest = x.to(x.getBuilder().getF32Type());
  Real back = nearest.to(x.getElementType());
  Bits bits = toBits(nearest);
  bits = selectBits(abs(back) > abs(x), bits - 1, bits);
  return fromBits(selectBits(back != x, bits | 1, bits));
}

Bits bf16Bits(Real x) {
  Bits bits = toBits(x);
  return selectBits(isNan(x), (bits | f32Quiet) >> bf16Shift,
                    shiftRounding(bits, bf16Shift));
}

Bits f16Bits(Real x) {
  Real size = abs(x);
  Bits normal = shiftRounding(toBits(size) - f16Rebias, f16Shift);
  // An f32 near 1/2 has the spacing of f16's denormals.
  Bits denormal = toBits(size + 0.5) - toBits(x.constant(0.5));
  Bits bits = selectBits(size < f16SmallestNormal, denormal, normal);
  bits = selectBits(size >= 0x1p16, f16Infinity, bits);
  return selectBits(isNan(x), f16Nan, bits) | ((toBits(x) >> 16) & halfSign);
}

bool computesWithBF16(Operation *op) {
  auto isBF16 = [](Type type) { return getElementTypeOrSelf(type).isBF16(); };
  return (llvm::any_of(op->getOperandTypes(), isBF16) ||
          llvm::any_of(op->getResultTypes(), isBF16)) &&
         op->hasTrait<OpTrait::Elementwise>() &&
         !isa<arith::BitcastOp, arith::SelectOp>(op);
}

/// The bits of a bf16 constant, as one of `i16`.
TypedAttr constantBits(TypedAttr value, Type i16) {
  if (auto scalar = dyn_cast<FloatAttr>(value))
    return IntegerAttr::get(i16, scalar.getValue().bitcastToAPInt());
  return cast<DenseElementsAttr>(value).bitcast(i16);
}

} // namespace

Real extendHalf(const Machine &machine, Real x) {
  if (x.getElementType().isBF16())
    return fromBits(toBits(x).to(32) << bf16Shift);
  if (machine.hasF16Conversions())
    return x.to(x.getBuilder().getF32Type());
  Bits bits = toBits(x).to(32), size = bits & (halfSign - 1);
  Bits wide = (size << f16Shift) + f16Rebias;
  wide = selectBits(size < f16Infinity, wide, wide | f32Infinity);
  Real denormal = toReal(size) * 0x1p-24;
  return copySign(
      select(denormal < f16SmallestNormal, denormal, fromBits(wide)),
      fromBits(bits << 16));
}

Real roundToHalf(const Machine &machine, Real x, FloatType half) {
  if (x.getElementType().isF64())
    x = roundToOdd(x);
  if (half.isF16() && machine.hasF16Conversions())
    return x.to(half);
  // An instruction for bf16 would be no use: it flushes denormals.
  Value bits = (half.isF16() ? f16Bits(x) : bf16Bits(x)).to(16);
  auto vector = dyn_cast<VectorType>(x.getType());
  Type type = vector ? Type(vector.clone(half)) : half;
  return {x.getBuilder(), arith::BitcastOp::create(x.getBuilder(), type, bits)};
}

LogicalResult carryBF16AsBits(ModuleOp module) {
  WalkResult checked = module.walk([](Operation *op) -> WalkResult {
    if (computesWithBF16(op))
      return op->emitOpError("computes in bf16, which must be extended first");
    return WalkResult::advance();
  });
  if (checked.wasInterrupted())
    return failure();

  Type i16 = IntegerType::get(module.getContext(), 16);
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](BFloat16Type) { return i16; });
  module.walk([&](Operation *op) {
    // This gives an intrinsic the type that it asks for.
    if (isa<LLVM::BitcastOp>(op))
      return;
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      function.setType(replacer.replace(function.getFunctionType()));
    auto constant = dyn_cast<arith::ConstantOp>(op);
    if (constant && getElementTypeOrSelf(constant.getType()).isBF16())
      constant.setValueAttr(constantBits(constant.getValue(), i16));
    replacer.replaceElementsIn(op, /*replaceAttrs=*/false,
                               /*replaceLocs=*/false, /*replaceTypes=*/true);
  });
  return success();
}

} // namespace skerry
