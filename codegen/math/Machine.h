#pragma once

#include "skerry/ir/Real.h"
#include "skerry/ir/Target.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace skerry {

/// What a target offers beyond portable ops: its math library and special
/// instructions, here usable on a scalar or on a vector of any length.
class Machine {
public:
  Machine(mlir::ModuleOp module, const Target &target)
      : symbols(module), target(target) {}

  bool hasFma() const { return target.hasFma; }
  bool hasF16Conversions() const { return target.hasF16Conversions; }
  /// Whether `scale`, `exponent`, `mantissa` and `lookUp` may be used.
  bool hasExponentOps() const { return target.hasExponentOps; }

  /// Calls the C function whose name for f64 is `name`: libmvec's form of it,
  /// or without that Skerry's portable one.
  Real callLibrary(llvm::StringRef name, llvm::ArrayRef<Real> operands);
  /// `usual`, but the library's `name`(x) in the lanes that are `rare`. The
  /// call is made only if there is such a lane.
  Real callLibraryWhere(Condition rare, llvm::StringRef name, Real x,
                        Real usual);
  /// Likewise for libm's own function on f64, which takes a lane at a time.
  Real callScalarWhere(Condition rare, llvm::StringRef name,
                       llvm::ArrayRef<Real> operands, Real usual);

  using Formula = llvm::function_ref<Real(llvm::ArrayRef<Real>)>;
  /// Calls a private function that holds `formula`, and defines it if this is
  /// the first use of `name` with the operands' type.
  Real callOutlined(const llvm::Twine &name, llvm::ArrayRef<Real> operands,
                    Formula formula);

  /// Applies `formula`, which needs vectors of `width` lanes, to any operands.
  static Real atWidth(int64_t width, llvm::ArrayRef<Real> operands,
                      Formula formula);

  // Single instructions on f32, which the architecture's folder defines.

  /// x·2^n, rounded once.
  Real scale(Real x, Real n) const;
  /// floor(log2 |x|): −∞ at 0, and ∞ at ∞.
  Real exponent(Real x) const;
  /// x scaled by a power of two into [3/4, 3/2): 1 at 0 and ∞, NaN below 0.
  Real mantissa(Real x) const;
  /// The entry at the low five bits of `index`, which only carries them.
  Real lookUp(const float (&table)[32], Real index) const;

private:
  Real callWhere(Condition rare, const llvm::Twine &name,
                 llvm::ArrayRef<Real> operands, Real usual, Formula formula);
  /// A function without side effects, from `arity` values of `type` to one.
  mlir::LLVM::LLVMFuncOp declare(const llvm::Twine &name, mlir::Type type,
                                 unsigned arity);
  mlir::LLVM::LLVMFuncOp define(const llvm::Twine &name,
                                llvm::ArrayRef<Real> operands, Formula formula);

  mlir::SymbolTable symbols;
  const Target &target;
};

} // namespace skerry
