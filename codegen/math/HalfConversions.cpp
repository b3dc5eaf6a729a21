#include "skerry/codegen/math/HalfConversions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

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
  // AVX-512's instruction for bf16 is no use: it flushes denormals.
  Value bits = (half.isF16() ? f16Bits(x) : bf16Bits(x)).to(16);
  auto vector = dyn_cast<VectorType>(x.getType());
  Type type = vector ? Type(vector.clone(half)) : half;
  return {x.getBuilder(), arith::BitcastOp::create(x.getBuilder(), type, bits)};
}

} // namespace skerry
