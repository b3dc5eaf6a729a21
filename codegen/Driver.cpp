#include "skerry/codegen/Driver.h"

#include "skerry/codegen/Backend.h"
#include "skerry/codegen/Cancellable.h"
#include "skerry/codegen/EntryFunctions.h"
#include "skerry/codegen/Image.h"
#include "skerry/codegen/Objects.h"
#include "skerry/codegen/Pipeline.h"
#include "skerry/codegen/Source.h"
#include "skerry/codegen/Standalone.h"
#include "skerry/codegen/Targets.h"
#include "skerry/passes/Explain.h"
#include "skerry/passes/Passes.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

#include <list>

using namespace mlir;
using namespace skerry;

namespace {

/// One program on its way down. Nothing is shared with another compilation, so
/// its memory all goes with it.
class Compilation {
public:
  Compilation(StringRef program, const DriverOptions &options)
      : options(options), context(MLIRContext::Threading::DISABLED),
        source(context, program, options) {
    DialectRegistry registry;
    registerCompiler(registry);
    context.appendDialectRegistry(registry);
    addCheckpoints(context);
    if (options.useMlirFlags)
      applyDefaultTimingManagerCLOptions(timer);
    timing = timer.getRootScope();
  }

  /// Parses the program and runs the pipeline up to and with `last`.
  LogicalResult lowerTo(Stage last) {
    module = timed("Parse", [&] { return source.parse(); });
    if (!module || failed(checkEncodings()) || failed(verify(*module)) ||
        failed(chooseEntries(*module, options)) ||
        failed(runTo(Stage::ConvertSparseEncodings)))
      return failure();
    if (options.profile)
      (*module)->setAttr(profileAttrName, UnitAttr::get(&context));
    FailureOr<std::vector<Signature>> found = prepareEntries(*module, options);
    if (failed(found))
      return failure();
    entries = std::move(*found);
    return runTo(last);
  }

  /// Likewise to LLVM IR, where entries have their entry symbols. It is
  /// optimized if there is a `backend`, and null on failure.
  std::unique_ptr<llvm::Module> lowerToLLVM(const Backend *backend) {
    if (failed(lowerTo(Stage::PlanBuffers)))
      return nullptr;
    renameEntries(*module, entries);
    if (failed(runTo(Stage::ConvertToLLVM)))
      return nullptr;
    std::unique_ptr<llvm::Module> code = timed("Translate to LLVM IR", [&] {
      return translateModuleToLLVMIR(*module, llvmContext, "skerry");
    });
    if (code && backend)
      timed("Optimize LLVM IR", [&] { backend->optimize(*code); });
    return passCheckpoint() ? std::move(code) : nullptr;
  }

  std::string emit(const Backend &backend, llvm::Module &code,
                   llvm::CodeGenFileType type) {
    return timed("Generate machine code",
                 [&] { return backend.emit(code, type); });
  }

  ModuleOp getModule() const { return *module; }
  ArrayRef<Signature> getEntries() const { return entries; }
  Status refuse() const { return source.refuse(); }

private:
  template <typename Step>
  std::invoke_result_t<Step> timed(const char *name, Step step) {
    TimingScope scope = timing.nest(name);
    return step();
  }

  /// An op on an encoding that Skerry lacks is invalid, but the conversion
  /// explains better why.
  LogicalResult checkEncodings() {
    if (!context.getLoadedDialect("sparse_tensor"))
      return success();
    {
      ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
      if (succeeded(verify(*module)))
        return success();
    }
    OwningOpRef<ModuleOp> copy = module->clone();
    PassManager manager(&context);
    manager.enableVerifier(false);
    manager.addPass(createConvertSparseEncodings());
    return manager.run(*copy);
  }

  LogicalResult runTo(Stage last) {
    PassManager &manager = managers.emplace_back(&context);
    manager.enableVerifier(options.verifyEach);
    if (options.useMlirFlags) {
      if (failed(applyPassManagerCLOptions(manager)))
        return failure();
      manager.enableTiming(timing);
    }
    llvm::cantFail(buildPipeline(
        manager, {next, last, options.fuse, options.cpu, options.debugNans}));
    next = Stage{llvm::to_underlying(last) + 1};
    return success(succeeded(manager.run(*module)) && passCheckpoint());
  }

  const DriverOptions &options;
  /// Prints its report as it goes, if it is enabled.
  DefaultTimingManager timer;
  TimingScope timing;
  MLIRContext context;
  /// All are kept, because a timer knows its pass by the address.
  std::list<PassManager> managers;
  llvm::LLVMContext llvmContext;
  Source source;
  OwningOpRef<ModuleOp> module;
  std::vector<Signature> entries;
  Stage next = Stage::ConvertSparseEncodings;
};

Result<std::string> makeText(StringRef program, const DriverOptions &options,
                             TextForm form) {
  Result<Target> target = getTarget(options.cpu);
  if (!target.ok())
    return target.takeStatus();
  Compilation compilation(program, options);
  std::string text;
  llvm::raw_string_ostream os(text);

  if (form == TextForm::LLVM || form == TextForm::Assembly) {
    Backend backend(*target);
    std::unique_ptr<llvm::Module> code = compilation.lowerToLLVM(&backend);
    if (!code)
      return compilation.refuse();
    if (form == TextForm::Assembly)
      return compilation.emit(backend, *code,
                              llvm::CodeGenFileType::AssemblyFile);
    os << *code;
    return text;
  }

  if (failed(compilation.lowerTo(form == TextForm::Grad ? Stage::Differentiate
                                 : form == TextForm::Loops
                                     ? Stage::LowerToLoops
                                     : Stage::PlanBuffers)))
    return compilation.refuse();
  if (form == TextForm::Explanation)
    explainAsText(compilation.getModule(), os);
  else if (form == TextForm::Graph)
    explainAsDot(compilation.getModule(), os);
  else
    compilation.getModule().print(os);
  return text;
}

Result<Function> makeFunction(StringRef program, const DriverOptions &options) {
  Result<Target> target = getTarget(options.cpu);
  if (!target.ok())
    return target.takeStatus();
  if (Status status = checkHostCanRun(*target); !status.ok())
    return status;
  Compilation compilation(program, options);
  std::unique_ptr<llvm::Module> code = compilation.lowerToLLVM(nullptr);
  if (!code)
    return compilation.refuse();
  Result<std::vector<std::string>> objects = makeObjects(*code, *target);
  if (!objects.ok())
    return objects.takeStatus();
  if (!passCheckpoint())
    return compilation.refuse();
  return Function::load(encodeImage({*target,
                                     compilation.getEntries().front(),
                                     getEntrySymbol(0),
                                     {objects->begin(), objects->end()}}));
}

Result<Library> makeLibrary(StringRef program, const DriverOptions &options,
                            StringRef name) {
  Result<Target> target = getTarget(options.cpu);
  if (!target.ok())
    return target.takeStatus();
  Compilation compilation(program, options);
  Backend backend(*target);
  std::unique_ptr<llvm::Module> code = compilation.lowerToLLVM(&backend);
  if (!code)
    return compilation.refuse();

  std::vector<Export> exports;
  for (auto [position, entry] : llvm::enumerate(compilation.getEntries()))
    exports.push_back({entry, code->getFunction(getEntrySymbol(position))});
  Result<std::string> header = exportFunctions(*code, *target, name, exports);
  if (!header.ok())
    return header.takeStatus();
  return Library{
      compilation.emit(backend, *code, llvm::CodeGenFileType::ObjectFile),
      std::move(*header)};
}

/// A SkerryDiagnostic that owns its strings.
struct SavedDiagnostic {
  SkerrySeverity severity;
  std::string file;
  int64_t line, column;
  std::string message;
};

/// Calls `make(program, options, extras...)` cancellably, on copies. The host
/// gets the diagnostics afterwards, on its own thread.
template <typename T, typename Make, typename... Extras>
Result<T> runOnCopies(Make make, StringRef program, DriverOptions options,
                      Extras... extras) {
  struct Outcome {
    Result<T> result = Status(SKERRY_OUT_OF_MEMORY, "out of memory");
    std::vector<SavedDiagnostic> diagnostics;
  };
  auto outcome = std::make_shared<Outcome>();
  auto diagnose =
      std::exchange(options.diagnose, [outcome](const SkerryDiagnostic &d) {
        outcome->diagnostics.push_back(
            {d.severity, d.file, d.line, d.column, d.message});
      });
  auto work = [=, text = program.str()] {
    try {
      outcome->result = make(text, options, extras...);
    } catch (const std::bad_alloc &) {
      // The outcome says so already.
    }
  };
  if (!runCancellably({std::move(work)}))
    return Status(SKERRY_CANCELLED, "cancelled");
  if (diagnose)
    for (const SavedDiagnostic &d : outcome->diagnostics)
      diagnose(
          {d.severity, d.file.c_str(), d.line, d.column, d.message.c_str()});
  return std::move(outcome->result);
}

} // namespace

Result<std::string> skerry::compileToText(StringRef program,
                                          const DriverOptions &options,
                                          TextForm form) {
  return runOnCopies<std::string>(makeText, program, options, form);
}

Result<Function> skerry::compileFunction(StringRef program,
                                         const DriverOptions &options) {
  return runOnCopies<Function>(makeFunction, program, options);
}

Result<Library> skerry::compileLibrary(StringRef program,
                                       const DriverOptions &options,
                                       StringRef name) {
  return runOnCopies<Library>(makeLibrary, program, options, name.str());
}
