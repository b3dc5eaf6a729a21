#pragma once

// Complex functions on pairs of f32 or f64 values.
//
// Each emits branch-free elementwise `arith` and `math` ops, is within 8 eps by
// norm over the whole finite range, and has C's branch cuts and signed zeros.

#include "mlir/IR/Builders.h"
#include "mlir/IR/Value.h"

namespace skerry {

struct ComplexValue {
  mlir::Value re, im;
};

ComplexValue complexMul(mlir::ImplicitLocOpBuilder &b, ComplexValue z,
                        ComplexValue w);
/// z / w, which overflows or underflows only where the quotient does.
ComplexValue complexDiv(mlir::ImplicitLocOpBuilder &b, ComplexValue z,
                        ComplexValue w);
mlir::Value complexAbs(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
/// z / |z|, and 0 at 0.
ComplexValue complexSign(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexSqrt(mlir::ImplicitLocOpBuilder &b, ComplexValue z);

ComplexValue complexExp(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexExpm1(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexLog(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexLog1p(mlir::ImplicitLocOpBuilder &b, ComplexValue z);

ComplexValue complexSin(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexCos(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexTan(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexAsin(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexAtan(mlir::ImplicitLocOpBuilder &b, ComplexValue z);

ComplexValue complexSinh(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexCosh(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexTanh(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexAsinh(mlir::ImplicitLocOpBuilder &b, ComplexValue z);
ComplexValue complexAtanh(mlir::ImplicitLocOpBuilder &b, ComplexValue z);

} // namespace skerry
