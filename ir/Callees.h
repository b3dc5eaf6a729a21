#pragma once

// Internal. The functions that an op names, while its result types are found.

#include "mlir/IR/Block.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/SymbolTable.h"

namespace skerry {

using Types = llvm::SmallVector<mlir::Type>;

class Callees {
public:
  Callees(mlir::Operation *op, mlir::SymbolTableCollection &symbols)
      : op(op), symbols(symbols) {}
  virtual ~Callees() = default;

  /// Null, after an error, if there is no such function.
  mlir::FunctionType getType(mlir::FlatSymbolRefAttr name);
  /// Checks a call, and gives the result types that the function states.
  virtual mlir::FailureOr<Types> call(mlir::FlatSymbolRefAttr name,
                                      mlir::ValueRange arguments);
  /// An argument that is no operand of the op.
  mlir::Value make(mlir::Type type) {
    return made.addArgument(type, op->getLoc());
  }
  /// Checks that `given` can be `wanted`, as the `noun`s of the op.
  mlir::LogicalResult check(llvm::StringRef noun, mlir::TypeRange given,
                            mlir::TypeRange wanted);

protected:
  mlir::Operation *lookUp(mlir::FlatSymbolRefAttr name) {
    return symbols.lookupNearestSymbolFrom(op, name);
  }

private:
  mlir::Operation *op;
  mlir::SymbolTableCollection &symbols;
  mlir::Block made;
};

/// The type of a batch of `extent` tensors of the type `member`.
mlir::RankedTensorType getBatchType(mlir::Type member, int64_t extent);

} // namespace skerry
