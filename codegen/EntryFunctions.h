// Which of a module's functions are compiled, and in what form. Internal.
#pragma once

#include "skerry/codegen/Driver.h"

#include "mlir/IR/BuiltinOps.h"

namespace skerry {

/// Leaves public only the functions that the options ask for, and drops what
/// those do not reach.
mlir::LogicalResult chooseEntries(mlir::ModuleOp module,
                                  const DriverOptions &options);

/// Widens and differentiates the public functions as `options` say. Returns
/// their signatures, in the module's order.
mlir::FailureOr<std::vector<Signature>>
prepareEntries(mlir::ModuleOp module, const DriverOptions &options);

/// The name of an entry in machine code. A user's own might be libm's too.
std::string getEntrySymbol(size_t position);

/// Gives the public functions those names. Nothing may call them.
void renameEntries(mlir::ModuleOp module, llvm::ArrayRef<Signature> entries);

} // namespace skerry
