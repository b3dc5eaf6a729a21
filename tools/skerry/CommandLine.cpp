#include "skerry/tools/skerry/CommandLine.h"

#include "skerry/codegen/Pipeline.h"
#include "skerry/codegen/Targets.h"
#include "skerry/tools/mlir/DebugOnly.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/WithColor.h"

using namespace skerry;
using namespace skerry::cli;
namespace cl = llvm::cl;
using llvm::StringRef;

namespace {

constexpr const char *overview =
    R"(Skerry compiles sparse and dense tensor programs, and their gradients, for CPUs.

Usage:
  skerry run PROGRAM [INPUT...]         run it, and print or save the results
  skerry bench PROGRAM [INPUT...]       time its compilation and its calls
  skerry check-grad PROGRAM [INPUT...]  compare gradients with finite differences
  skerry compile PROGRAM                write a library, or any stage's code
  skerry explain PROGRAM                show its kernels and buffers
  skerry COMMAND --help                 list a command's options
  skerry --version

PROGRAM is MLIR text or bytecode, or - for standard input. Each INPUT is a .npy,
.npz or .mtx file, and they go to the function's arguments in order. MLIR's
flags, such as --mlir-print-ir-after-all and --mlir-timing, work too.

Example:
  skerry run examples/chain.mlir examples/matrix.mtx --grad=0 -o out
)";

/// A count of 1 or more.
struct CountParser : cl::parser<int> {
  using parser::parser;
  bool parse(cl::Option &option, StringRef, StringRef text, int &count) {
    if (!text.getAsInteger(10, count) && count > 0)
      return false;
    return option.error("expected a count of 1 or more, but got '" + text +
                        "'");
  }
};
using CountOption = cl::opt<int, /*ExternalStorage=*/false, CountParser>;

/// Every option belongs to subcommands, apart from LLVM's hundreds.
struct Options {
  cl::SubCommand run{"run", "Run a program on .npy, .npz or .mtx files"};
  cl::SubCommand bench{"bench", "Time a program's compilation and its calls"};
  cl::SubCommand checkGrad{
      "check-grad", "Compare gradients with finite differences, both in f64"};
  cl::SubCommand compile{"compile", "Write a library, or any stage's code"};
  cl::SubCommand explain{
      "explain", "Show the kernels, their source lines and their buffers"};
  cl::SubCommandGroup all{&run, &bench, &checkGrad, &compile, &explain};
  cl::SubCommandGroup calling{&run, &bench, &checkGrad};
  cl::SubCommandGroup saving{&run, &bench};

  cl::opt<std::string> program{cl::Positional, cl::Required, cl::sub(all),
                               cl::desc("PROGRAM")};
  cl::list<std::string> inputs{cl::Positional, cl::sub(calling),
                               cl::desc("[INPUT...]")};
  cl::opt<std::string> entry{
      "entry", cl::sub(all), cl::value_desc("NAME"),
      cl::desc("The function (default: the only public one, or main)")};
  cl::list<int> gradient{
      "grad", cl::sub(all), cl::CommaSeparated, cl::value_desc("0,2"),
      cl::desc("The arguments to differentiate by, counted from 0")};
  cl::opt<std::string> cpu{
      "cpu", cl::sub(all), cl::value_desc("NAME"), cl::init("native"),
      cl::desc("The CPU to compile for, such as haswell (default: native)")};
  cl::opt<bool> noFuse{"no-fuse", cl::sub(all),
                       cl::desc("Give each op its own kernel")};
  cl::opt<bool> debugNans{"debug-nans", cl::sub(all),
                          cl::desc("Fail at the op that makes a result's NaN")};
  cl::opt<bool> verifyEach{
      "verify-each", cl::sub(all),
      cl::desc("Verify the IR after every stage, to find a compiler bug")};
  CountOption threads{
      "threads", cl::sub(calling), cl::value_desc("N"),
      cl::desc("How many threads (default: one per usable CPU)")};

  cl::opt<std::string> folder{
      "o", cl::sub(saving), cl::value_desc("DIR"),
      cl::desc("Save the results as DIR/result0.npy, DIR/result1.npz, ...")};
  cl::opt<SparseFile> sparseFile{
      "sparse-format", cl::sub(saving), cl::init(SparseFile::Npz),
      cl::desc("How to save sparse matrices"),
      cl::values(clEnumValN(SparseFile::Npz, "npz", "As SciPy does (default)"),
                 clEnumValN(SparseFile::MatrixMarket, "mtx", "Matrix Market"))};

  cl::opt<bool> json{"json", cl::sub(bench), cl::desc("Print one JSON object")};
  cl::opt<bool> profile{
      "profile", cl::sub(bench),
      cl::desc("Give the time of each kernel and pattern op")};
  CountOption repeat{
      "repeat", cl::sub(bench), cl::value_desc("N"),
      cl::desc("How many warm calls (default: half a second of them)")};
  CountOption samples{
      "samples", cl::sub(checkGrad), cl::value_desc("N"), cl::init(100),
      cl::desc("How many values of each argument to check (default: 100)")};

  cl::opt<std::string> file{"o", cl::sub(compile), cl::sub(explain),
                            cl::value_desc("FILE"),
                            cl::desc("Where to write (default: the terminal)")};
  cl::opt<Emit> emit{
      "emit", cl::sub(compile),
      cl::desc("What to write (default: as FILE's suffix says, or asm)"),
      cl::values(
          clEnumValN(Emit::Grad, "grad", "MLIR, after differentiation"),
          clEnumValN(Emit::Fused, "fused", "MLIR, as kernels and buffers"),
          clEnumValN(Emit::Loops, "loops", "MLIR, as vector loops"),
          clEnumValN(Emit::LLVM, "llvm", "Optimized LLVM IR (.ll)"),
          clEnumValN(Emit::Assembly, "asm", "Assembly (.s)"),
          clEnumValN(Emit::Object, "object", "An object (.o) and a C header"),
          clEnumValN(Emit::Shared, "shared",
                     "A shared library (.so) and a C header"))};
  cl::opt<bool> dot{"dot", cl::sub(explain),
                    cl::desc("Write a graph for Graphviz")};
};

void printVersion(llvm::raw_ostream &os) {
  os << "Skerry " << skerryVersion() << " (MLIR " LLVM_VERSION_STRING
     << ", native CPU " << getTarget("native")->cpu << ")\n";
}

/// They are global options, which every subcommand takes but does not list.
void registerMlirFlags() {
  // Some of the flags name passes.
  registerPipeline();
  registerDebugOnlyOption();
  mlir::registerAsmPrinterCLOptions();
  mlir::registerMLIRContextCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
}

} // namespace

Invocation cli::parseCommandLine(int argc, char **argv) {
  Options options;
  const std::pair<cl::SubCommand *, Command> commands[] = {
      {&options.run, Command::Run},
      {&options.bench, Command::Bench},
      {&options.checkGrad, Command::CheckGrad},
      {&options.compile, Command::Compile},
      {&options.explain, Command::Explain}};
  StringRef first = argc > 1 ? argv[1] : "";
  const auto *chosen = llvm::find_if(commands, [&](auto command) {
    return command.first->getName() == first;
  });
  if (chosen == std::end(commands)) {
    if (first == "--version") {
      printVersion(llvm::outs());
      std::exit(0);
    }
    if (first == "--help" || first == "-h" || first == "help") {
      llvm::outs() << overview;
      std::exit(0);
    }
    if (!first.empty())
      llvm::WithColor::error(llvm::errs(), "skerry")
          << "expected a command, but got '" << first << "'\n\n";
    llvm::errs() << overview;
    std::exit(1);
  }
  for (cl::Option *option : llvm::make_second_range(chosen->first->OptionsMap))
    if (!llvm::is_contained(option->Categories, &cl::getGeneralCategory()))
      option->setHiddenFlag(cl::ReallyHidden);
  registerMlirFlags();
  cl::SetVersionPrinter(printVersion);
  cl::ParseCommandLineOptions(argc, argv);
  // As from an unset shell variable, which must not go unnoticed.
  for (cl::opt<std::string> *output : {&options.folder, &options.file})
    if (output->getNumOccurrences() && output->empty()) {
      output->error("expected a path, but it is empty");
      std::exit(1);
    }

  Invocation invocation{.command = chosen->second,
                        .compiler = {},
                        .program = options.program,
                        .inputs = options.inputs,
                        .output = options.folder.empty() ? options.file
                                                         : options.folder,
                        .threads = options.threads,
                        .repeat = options.repeat,
                        .samples = options.samples,
                        .sparseFile = options.sparseFile,
                        .emit = std::nullopt,
                        .json = options.json,
                        .dot = options.dot};
  if (options.emit.getNumOccurrences())
    invocation.emit = options.emit;
  DriverOptions &compiler = invocation.compiler;
  compiler.name = options.program == "-" ? "<stdin>" : invocation.program;
  compiler.entry = options.entry;
  compiler.cpu = options.cpu;
  compiler.gradient.assign(options.gradient.begin(), options.gradient.end());
  compiler.fuse = !options.noFuse;
  compiler.debugNans = options.debugNans;
  compiler.profile = options.profile;
  compiler.verifyEach = options.verifyEach;
  compiler.useMlirFlags = true;
  return invocation;
}
