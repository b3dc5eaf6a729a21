// What x86-64 CPUs offer the math functions: AVX-512's instructions.

#include "skerry/codegen/math/Machine.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace skerry {
namespace {

constexpr int64_t avx512Lanes = 16;

/// An AVX-512 instruction on all lanes, in the current rounding mode.
Real avx512(StringRef name, ArrayRef<Real> operands,
            std::optional<int> immediate = std::nullopt) {
  return Machine::atWidth(
      avx512Lanes, operands, [&](ArrayRef<Real> native) -> Real {
        ImplicitLocOpBuilder &b = native.front().getBuilder();
        constexpr int currentRounding = 4;
        auto arguments = llvm::to_vector_of<Value>(native);
        if (immediate)
          arguments.push_back(arith::ConstantIntOp::create(b, *immediate, 32));
        arguments.append(
            {native.front().constant(0),
             arith::ConstantIntOp::create(b, -1, avx512Lanes),
             arith::ConstantIntOp::create(b, currentRounding, 32)});
        auto intrinsic =
            b.getStringAttr("llvm.x86.avx512.mask." + name + ".ps.512");
        return {b, LLVM::CallIntrinsicOp::create(b, native.front().getType(),
                                                 intrinsic, arguments)
                       .getResult(0)};
      });
}

} // namespace

Real Machine::scale(Real x, Real n) const { return avx512("scalef", {x, n}); }

Real Machine::exponent(Real x) const { return avx512("getexp", x); }

Real Machine::mantissa(Real x) const {
  constexpr int aroundOne = 0b0011, positiveOrNan = 0b1100;
  return avx512("getmant", x, aroundOne | positiveOrNan);
}

Real Machine::lookUp(const float (&table)[32], Real index) const {
  return atWidth(avx512Lanes, index, [&](ArrayRef<Real> native) -> Real {
    ImplicitLocOpBuilder &b = index.getBuilder();
    auto type = cast<VectorType>(native.front().getType());
    auto half = [&](int64_t first) -> Value {
      return arith::ConstantOp::create(
          b, DenseElementsAttr::get(type,
                                    ArrayRef(table).slice(first, avx512Lanes)));
    };
    SmallVector<Value> arguments{half(0), toBits(native.front()),
                                 half(avx512Lanes)};
    auto intrinsic = b.getStringAttr("llvm.x86.avx512.vpermi2var.ps.512");
    return {b, LLVM::CallIntrinsicOp::create(b, type, intrinsic, arguments)
                   .getResult(0)};
  });
}

} // namespace skerry
