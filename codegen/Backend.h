// From LLVM IR to machine code. Internal.
#pragma once

#include "skerry/ir/Target.h"

#include "llvm/Support/CodeGen.h"

#include <memory>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace skerry {

class Backend {
public:
  explicit Backend(const Target &target);
  ~Backend();

  /// Gives `module` the target's layout, and optimizes it.
  void optimize(llvm::Module &module) const;
  /// An optimized module as assembly, or as a position-independent ELF object.
  std::string emit(llvm::Module &module, llvm::CodeGenFileType type) const;

private:
  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace skerry
