#include "skerry/codegen/Pipeline.h"

#include "skerry/codegen/Passes.h"
#include "skerry/codegen/Targets.h"
#include "skerry/passes/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace skerry;

static void addStage(OpPassManager &manager, Stage stage,
                     const PipelineOptions &options) {
  const std::string &cpu = options.cpu;
  switch (stage) {
  case Stage::ConvertSparseEncodings:
    manager.addPass(createClaim());
    manager.addPass(createConvertSparseEncodings());
    return manager.addPass(createImport());
  case Stage::Differentiate:
    return manager.addPass(createDifferentiate());
  case Stage::Decompose:
    manager.addPass(createDecompose());
    manager.addPass(createSimplify());
    if (options.debugNans)
      manager.addPass(createFindNans());
    return;
  case Stage::SplitSparse:
    return manager.addPass(createSplitSparse());
  case Stage::Fuse:
    return manager.addPass(createFuse());
  case Stage::PlanBuffers:
    manager.addPass(createSchedule({cpu}));
    return manager.addPass(createPlanBuffers());
  case Stage::LowerToLoops:
    return manager.addPass(createLowerToLoops());
  case Stage::ExpandMath:
    return manager.addPass(createExpandMathPass({cpu}));
  case Stage::ConvertToLLVM:
    return manager.addPass(createConvertToLLVM({cpu}));
  }
  llvm_unreachable("unknown stage");
}

llvm::Error skerry::buildPipeline(OpPassManager &manager,
                                  const PipelineOptions &options) {
  Result<Target> target = getTarget(options.cpu);
  if (!target.ok())
    return llvm::createStringError(target.status().message());
  if (options.last < options.first)
    return llvm::createStringError("the last stage comes before the first");
  for (Stage stage :
       llvm::enum_seq_inclusive(options.first, options.last,
                                llvm::force_iteration_on_noniterable_enum))
    if (stage != Stage::Fuse || options.fuse)
      addStage(manager, stage, options);
  return llvm::Error::success();
}

void skerry::registerCompiler(DialectRegistry &registry) {
  registerDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

namespace {

llvm::cl::ValuesClass getStageNames() {
  return llvm::cl::values(
      clEnumValN(Stage::ConvertSparseEncodings, "convert-sparse-encodings", ""),
      clEnumValN(Stage::Differentiate, "differentiate", ""),
      clEnumValN(Stage::Decompose, "decompose", ""),
      clEnumValN(Stage::SplitSparse, "split-sparse", ""),
      clEnumValN(Stage::Fuse, "fuse", ""),
      clEnumValN(Stage::PlanBuffers, "plan-buffers", ""),
      clEnumValN(Stage::LowerToLoops, "lower-to-loops", ""),
      clEnumValN(Stage::ExpandMath, "expand-math", ""),
      clEnumValN(Stage::ConvertToLLVM, "convert-to-llvm", ""));
}

/// PipelineOptions, as a textual pipeline spells them.
struct TextualOptions : PassPipelineOptions<TextualOptions> {
  const PipelineOptions defaults;
  Option<Stage> first{*this, "first", llvm::cl::desc("The first stage to run"),
                      llvm::cl::init(defaults.first), getStageNames()};
  Option<Stage> last{*this, "last", llvm::cl::desc("The last stage to run"),
                     llvm::cl::init(defaults.last), getStageNames()};
  Option<bool> fuse{*this, "fuse", llvm::cl::desc("Fuse ops into kernels"),
                    llvm::cl::init(defaults.fuse)};
  Option<std::string> cpu{*this, "cpu",
                          llvm::cl::desc("The CPU to compile for"),
                          llvm::cl::init(defaults.cpu)};
  Option<bool> debugNans{*this, "debug-nans",
                         llvm::cl::desc("Fail at the op that makes a NaN"),
                         llvm::cl::init(defaults.debugNans)};
};

} // namespace

void skerry::registerPipeline() {
  registerSkerryPasses();
  registerCodegenPasses();
  // PassPipelineRegistration has no way to refuse a CPU.
  registerPassPipeline(
      "skerry-pipeline", "Lower Skerry's ops to the LLVM dialect",
      [](OpPassManager &manager, StringRef text,
         function_ref<LogicalResult(const Twine &)> report) {
        TextualOptions options;
        if (failed(options.parseFromString(text)))
          return failure();
        if (llvm::Error error = buildPipeline(
                manager, {options.first, options.last, options.fuse,
                          options.cpu, options.debugNans}))
          return report(llvm::toString(std::move(error)));
        return success();
      },
      [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
        describe(TextualOptions());
      });
}
