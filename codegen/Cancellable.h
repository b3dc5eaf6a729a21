// One pass of MLIR or LLVM may take seconds, and cannot be stopped midway. So a
// compilation has a thread of its own, which its caller can leave. Internal.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/IR/OptBisect.h"

#include <functional>

namespace llvm {
class Module;
} // namespace llvm

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace skerry {

/// Runs each of the `works` on another thread, under a ForkGuard, and waits. If
/// the caller is cancelled first, so are they, and this returns false at once.
/// They must therefore own all that they use. They must not throw.
bool runCancellably(llvm::ArrayRef<std::function<void()>> works);

/// For such work, between its steps: lets a fork pass, and says whether to go
/// on.
bool passCheckpoint();

/// Puts a checkpoint before each of the context's passes. Once cancelled, they
/// are skipped, which the pass manager does not count as a failure.
void addCheckpoints(mlir::MLIRContext &context);

/// Likewise for the code generation of `module`, while it lives.
class CodegenCheckpoints : llvm::OptPassGate {
public:
  explicit CodegenCheckpoints(llvm::Module &module);
  ~CodegenCheckpoints() override;

private:
  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef, llvm::StringRef) const override;

  llvm::Module &module;
  llvm::OptPassGate &original;
};

} // namespace skerry
