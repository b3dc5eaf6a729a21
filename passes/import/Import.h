#pragma once

// How upstream's ops become Skerry's. By then every float is a tensor of rank 0
// or more, and a tensor of `index` is one of `i64`.

#include "skerry/dialect/rules/Arithmetic.h"

namespace skerry::import {

/// Emits before one op, and reports at it.
class Importer : public CheckBuilder {
public:
  explicit Importer(mlir::Operation *op)
      : CheckBuilder(getNamedLocation(op), op) {}

  /// A tensor as it is, or a number as one of rank 0.
  Expr asTensor(mlir::Value value);
  /// A number, or a constant, as an `i64`.
  Index asIndex(mlir::OpFoldResult number);
  Values asIndices(llvm::ArrayRef<mlir::OpFoldResult> numbers);
  /// The null tensor, after an error.
  Expr refuse(mlir::Operation *op,
              const llvm::Twine &why = "is not an op that Skerry can compile");
  /// `shape`, with a check that no extent is negative.
  Values checkExtents(Values shape);
};

// Types.cpp
/// Changes the types in `function` to those that Skerry's ops take.
void convertTypes(mlir::func::FuncOp function);

// Constants.cpp
Expr importConstant(Importer &b, mlir::arith::ConstantOp op);

// Cells.cpp
/// An elementwise op of `arith` or `math`, on any operands.
Expr importElementwise(Importer &b, mlir::Operation *op);
/// An op of `linalg`, or a `tensor.generate`. None after an error.
Exprs importNest(Importer &b, mlir::Operation *op);

// Tensors.cpp
/// An op of `tensor` or `sparse_tensor`.
Expr importTensorOp(Importer &b, mlir::Operation *op);
/// Zeros, of which a sparse tensor stores none.
Expr makeZeros(Importer &b, mlir::ValueRange shape, mlir::Type element,
               Format format);

} // namespace skerry::import
