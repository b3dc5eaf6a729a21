// The extents that a traced program's values have in one call.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace skerry::python {

/// A program's types leave most extents dynamic, so that one compilation serves
/// every size. This analysis runs the dialect's inference on a call's real
/// extents. One that depends on the data stays dynamic.
class Sizes {
public:
  /// `nnz` is that of a sparse parameter.
  void addParameter(mlir::Value parameter, llvm::ArrayRef<int64_t> shape,
                    int64_t nnz);
  /// Finds the results' extents. Fails, with a diagnostic, if those of the
  /// operands do not go together.
  mlir::LogicalResult visit(mlir::Operation *op);
  /// Visits a body whose parameters are known, and fails unless it is typed as
  /// a trace of this call would be.
  mlir::LogicalResult check(mlir::Block &body);

  /// An `index` value has one extent, which is itself.
  llvm::ArrayRef<int64_t> get(mlir::Value value) const {
    return shapes.at(value);
  }

  /// Whether a trace must compile this extent in.
  bool mustBeStatic(mlir::Value value, size_t axis) const;

private:
  class SizedCallees;
  using Shape = llvm::SmallVector<int64_t, 4>;

  /// The number that `op` gives, or kDynamic.
  int64_t evaluate(mlir::Operation *op) const;
  mlir::FailureOr<llvm::SmallVector<Shape>> infer(mlir::Operation *op);
  bool fitsType(mlir::Value value) const;

  llvm::DenseMap<mlir::Value, Shape> shapes;
  llvm::DenseMap<mlir::Value, int64_t> entries;
};

/// The result types that `op` would have on `operands`. If the op infers
/// nothing, because it only converts, that is its operand's type.
mlir::FailureOr<llvm::SmallVector<mlir::Type>>
inferTypes(mlir::Operation *op, mlir::ValueRange operands);

/// The operands that give the dynamic extents of the result, if `op` has a
/// shape of its own.
std::optional<mlir::OperandRange> getExtentOperands(mlir::Operation *op);

} // namespace skerry::python
