#include "skerry/codegen/Driver.h"

#include "skerry/codegen/Backend.h"
#include "skerry/codegen/Entries.h"
#include "skerry/codegen/Image.h"
#include "skerry/codegen/Pipeline.h"
#include "skerry/codegen/Source.h"
#include "skerry/codegen/Standalone.h"
#include "skerry/codegen/Targets.h"
#include "skerry/passes/Explain.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace skerry;

namespace {

/// One program on its way down. Nothing is shared with another compilation and
/// no thread is started, so its memory all goes with it, and fork is safe.
class Compilation {
public:
  Compilation(StringRef program, const DriverOptions &options)
      : options(options), context(MLIRContext::Threading::DISABLED),
        source(context, program, options) {
    DialectRegistry registry;
    registerCompiler(registry);
    context.appendDialectRegistry(registry);
  }

  /// Parses the program and runs the pipeline up to and with `last`.
  LogicalResult lowerTo(Stage last) {
    module = source.parse();
    // The conversion comes first, as it explains best why an encoding is
    // refused.
    if (!module || failed(runTo(Stage::ConvertSparseEncodings)) ||
        failed(verify(*module)))
      return failure();
    FailureOr<std::vector<Signature>> found = prepareEntries(*module, options);
    if (failed(found))
      return failure();
    entries = std::move(*found);
    return runTo(last);
  }

  /// Likewise to optimized LLVM IR, where entries have their entry symbols.
  /// Null on failure.
  std::unique_ptr<llvm::Module> lowerToLLVM(const Backend &backend) {
    if (failed(lowerTo(Stage::PlanBuffers)))
      return nullptr;
    renameEntries(*module, entries);
    if (failed(runTo(Stage::ConvertToLLVM)))
      return nullptr;
    std::unique_ptr<llvm::Module> code =
        translateModuleToLLVMIR(*module, llvmContext, "skerry");
    if (code)
      backend.optimize(*code);
    return code;
  }

  ModuleOp getModule() const { return *module; }
  ArrayRef<Signature> getEntries() const { return entries; }
  Status refuse() const { return source.refuse(); }

private:
  LogicalResult runTo(Stage last) {
    PassManager manager(&context);
    manager.enableVerifier(options.verifyEach);
    llvm::cantFail(
        buildPipeline(manager, {next, last, options.fuse, options.cpu}));
    next = Stage{llvm::to_underlying(last) + 1};
    return manager.run(*module);
  }

  const DriverOptions &options;
  MLIRContext context;
  llvm::LLVMContext llvmContext;
  Source source;
  OwningOpRef<ModuleOp> module;
  std::vector<Signature> entries;
  Stage next = Stage::ConvertSparseEncodings;
};

} // namespace

Result<std::string> skerry::compileToText(StringRef program,
                                          const DriverOptions &options,
                                          TextForm form) {
  Result<Target> target = getTarget(options.cpu);
  if (!target.ok())
    return target.takeStatus();
  Compilation compilation(program, options);
  std::string text;
  llvm::raw_string_ostream os(text);

  if (form == TextForm::LLVM || form == TextForm::Assembly) {
    Backend backend(*target);
    std::unique_ptr<llvm::Module> code = compilation.lowerToLLVM(backend);
    if (!code)
      return compilation.refuse();
    if (form == TextForm::Assembly)
      return backend.emit(*code, llvm::CodeGenFileType::AssemblyFile);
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

Result<Function> skerry::compileFunction(StringRef program,
                                         const DriverOptions &options) {
  Result<Target> target = getTarget(options.cpu);
  if (!target.ok())
    return target.takeStatus();
  if (Status status = checkHostCanRun(*target); !status.ok())
    return status;
  Compilation compilation(program, options);
  Backend backend(*target);
  std::unique_ptr<llvm::Module> code = compilation.lowerToLLVM(backend);
  if (!code)
    return compilation.refuse();
  std::string object = backend.emit(*code, llvm::CodeGenFileType::ObjectFile);
  return Function::load(encodeImage(
      {*target, compilation.getEntries().front(), getEntrySymbol(0), object}));
}

Result<Library> skerry::compileLibrary(StringRef program,
                                       const DriverOptions &options,
                                       StringRef name) {
  Result<Target> target = getTarget(options.cpu);
  if (!target.ok())
    return target.takeStatus();
  Compilation compilation(program, options);
  Backend backend(*target);
  std::unique_ptr<llvm::Module> code = compilation.lowerToLLVM(backend);
  if (!code)
    return compilation.refuse();

  std::vector<Export> exports;
  for (auto [position, entry] : llvm::enumerate(compilation.getEntries()))
    exports.push_back({entry, code->getFunction(getEntrySymbol(position))});
  Result<std::string> header = exportFunctions(*code, *target, name, exports);
  if (!header.ok())
    return header.takeStatus();
  return Library{backend.emit(*code, llvm::CodeGenFileType::ObjectFile),
                 std::move(*header)};
}
