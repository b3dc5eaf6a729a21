// Skerry as a lowering back end in another MLIR compiler.
#pragma once

#include "llvm/Support/Error.h"

#include <string>

namespace mlir {
class DialectRegistry;
class OpPassManager;
} // namespace mlir

namespace skerry {

/// The pipeline's stages, in order. The IR after the first two and after the
/// last is stable; between the others it may change in any release.
enum class Stage {
  /// It also turns upstream's ops into Skerry's.
  ConvertSparseEncodings,
  Differentiate,
  Decompose,
  SplitSparse,
  Fuse,
  PlanBuffers,
  LowerToLoops,
  ExpandMath,
  ConvertToLLVM
};

struct PipelineOptions {
  Stage first = Stage::ConvertSparseEncodings;
  Stage last = Stage::ConvertToLLVM;
  /// Otherwise each op gets its own kernel.
  bool fuse = true;
  /// LLVM's name of a CPU, or "native".
  std::string cpu = "native";
  /// A call fails if a result holds a NaN, and names the op that made it.
  bool debugNans = false;
};

/// Adds the stages to a pass manager on modules. After the last, each public
/// function is an `llvm.func` of its name, to be called as a SkerryEntryPoint.
/// Fails, and adds nothing, if the CPU is unknown.
llvm::Error buildPipeline(mlir::OpPassManager &manager,
                          const PipelineOptions &options = {});

/// Registers every dialect that the pipeline reads or writes, the gradient
/// rules, and the translation to LLVM IR.
void registerCompiler(mlir::DialectRegistry &registry);

/// Registers each stage, and `skerry-pipeline`, for textual pipelines.
void registerPipeline();

} // namespace skerry
