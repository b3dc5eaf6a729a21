#pragma once

#include "skerry/ir/Real.h"
#include "skerry/ir/Target.h"

#include <memory>
#include <vector>

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace skerry::test {

/// One target for each kind of code that this machine can run, weakest first.
const std::vector<Target> &runnableTargets();

mlir::MLIRContext &context();

/// A formula, expanded and compiled into a loop over arrays.
class Kernel {
public:
  using Formula =
      llvm::function_ref<llvm::SmallVector<Real>(llvm::ArrayRef<Real>)>;

  /// Lengths must be multiples of this.
  static constexpr size_t maxLanes = 32;

  /// The formula gets vectors of `lanes` elements, or scalars for 0.
  Kernel(const Target &target, llvm::ArrayRef<mlir::Type> inputs,
         Formula formula, int64_t lanes = 16);
  ~Kernel();

  /// `arrays` are the inputs and then the outputs.
  void run(size_t length, llvm::ArrayRef<const void *> arrays) const;

  /// The module as `expandMath` left it.
  const std::string &getExpanded() const { return expanded; }

private:
  std::string expanded;
  std::unique_ptr<mlir::ExecutionEngine> engine;
  void (*entry)(size_t, const void *const *) = nullptr;
};

} // namespace skerry::test
