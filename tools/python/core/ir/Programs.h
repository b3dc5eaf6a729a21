// A traced program as a module, and as the bytecode that outlives its context.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace skerry::python {

/// A context never frees a type or an attribute, so each trace has its own.
std::unique_ptr<mlir::MLIRContext> createContext();

std::string writeProgram(mlir::ModuleOp module);
/// Takes what `writeProgram` gave.
mlir::OwningOpRef<mlir::ModuleOp> readProgram(llvm::StringRef bytecode,
                                              mlir::MLIRContext &context);

/// The traced function comes first. Each of the others follows its callees.
inline mlir::func::FuncOp getMain(mlir::ModuleOp module) {
  return *module.getOps<mlir::func::FuncOp>().begin();
}

} // namespace skerry::python
