// A program's text, and what the compiler has to say about it. Internal.
#pragma once

#include "skerry/codegen/Function.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace skerry {

/// Takes the context's diagnostics while it lives. Unlike MLIR's handlers, it
/// never opens a file that a location names.
class Source {
public:
  /// Keeps a reference to `options`.
  Source(mlir::MLIRContext &context, llvm::StringRef program,
         const CompileOptions &options);

  /// Parses the program, but does not verify it. Null on failure.
  mlir::OwningOpRef<mlir::ModuleOp> parse();

  /// The refusal of the program, with every diagnostic so far.
  Status refuse() const;

private:
  mlir::LogicalResult checkText(llvm::StringRef text);
  void report(const mlir::Diagnostic &diagnostic);

  mlir::MLIRContext &context;
  const CompileOptions &options;
  llvm::SourceMgr buffers;
  std::string messages;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace skerry
