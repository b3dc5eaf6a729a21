#include "skerry/codegen/Backend.h"

#include "skerry/codegen/Cancellable.h"
#include "skerry/codegen/Targets.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace skerry;

/// The loops arrive vectorized and unrolled, so little is left to do, and -O2
/// would take several times as long over it. Nothing here changes a rounding.
static constexpr llvm::StringLiteral passes =
    "always-inline,globaldce,"
    "function(sroa,early-cse<memssa>,simplifycfg,"
    "instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm,simple-loop-"
    "unswitch<nontrivial>),"
    "early-cse,simplifycfg,adce)";

Backend::Backend(const Target &target) {
  initializeTargets();
  llvm::Triple triple(target.triple);
  std::string error;
  const llvm::Target *architecture =
      llvm::TargetRegistry::lookupTarget(triple, error);
  assert(architecture && "LLVM has each of Skerry's architectures");
  // By default, a multiplication and an addition are fused only if told to.
  llvm::TargetOptions options;
  options.MCOptions.AsmVerbose = true;
  machine.reset(architecture->createTargetMachine(
      triple, target.baseCpu, target.features, options, llvm::Reloc::PIC_));
}

Backend::~Backend() = default;

void Backend::optimize(llvm::Module &module) const {
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());

  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(
      [](llvm::StringRef, llvm::Any unit) {
        auto *function = llvm::any_cast<const llvm::Function *>(&unit);
        return passCheckpoint() && (!function || !(*function)->hasOptNone());
      });
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(machine.get(), llvm::PipelineTuningOptions(),
                            /*PGOOpt=*/std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);

  llvm::ModulePassManager manager;
  llvm::cantFail(builder.parsePassPipeline(manager, passes));
  manager.run(module, modules);
}

std::string Backend::emit(llvm::Module &module,
                          llvm::CodeGenFileType type) const {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream os(bytes);
  CodegenCheckpoints checkpoints(module);
  llvm::legacy::PassManager manager;
  machine->addPassesToEmitFile(manager, os, /*DwoOut=*/nullptr, type);
  manager.run(module);
  return std::string(bytes);
}
