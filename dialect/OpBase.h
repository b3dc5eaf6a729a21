#pragma once

// Internal. What all tensor ops share: their syntax and their traits.

#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"

namespace skerry {

/// The syntax `(%x, name = value) : type`.
mlir::ParseResult parseCall(mlir::OpAsmParser &parser,
                            mlir::OperationState &state);
void printCall(mlir::OpAsmPrinter &printer, mlir::Operation *op,
               llvm::ArrayRef<llvm::StringRef> argumentNames);

mlir::LogicalResult verifyStrictAttributes(mlir::Operation *op);
mlir::LogicalResult verifyFitsInference(mlir::Operation *op);
mlir::LogicalResult verifyCaller(mlir::Operation *op,
                                 mlir::SymbolTableCollection &symbols);

namespace trait {

/// An attribute with no dialect prefix must be one of the op's own, and a
/// scalar must fit the integer tensor that it applies to.
template <typename OpT>
struct StrictAttributes : mlir::OpTrait::TraitBase<OpT, StrictAttributes> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyStrictAttributes(op);
  }
};

/// Checks the result types before InferTypeOpInterface does, so that a mistake
/// gets one message, which names the cause.
template <typename OpT>
struct FitsInference : mlir::OpTrait::TraitBase<OpT, FitsInference> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return verifyFitsInference(op);
  }
};

} // namespace trait
} // namespace skerry
