#include "skerry/tools/skerry/Dispatch.h"

#include "skerry/tools/skerry/Commands.h"

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

#include <csignal>

using namespace skerry;
using namespace skerry::cli;

static Status dispatch(const Invocation &invocation) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(invocation.program);
  if (!file)
    return refuse("{0}: cannot read the program: {1}", invocation.compiler.name,
                  file.getError().message());
  llvm::StringRef program = (*file)->getBuffer();
  switch (invocation.command) {
  case Command::Run:
    return run(invocation, program);
  case Command::Bench:
    return bench(invocation, program);
  case Command::CheckGrad:
    return checkGrad(invocation, program);
  case Command::Compile:
    return compile(invocation, program);
  case Command::Explain:
    return explain(invocation, program);
  }
  llvm_unreachable("unknown command");
}

static Status flushOutput() {
  llvm::outs().flush();
  std::error_code code = llvm::outs().error();
  llvm::outs().clear_error();
  return code ? refuse("cannot write to standard output: {0}", code.message())
              : Status();
}

static int report(const Status &status) {
  if (status.ok())
    return 0;
  // The compiler's diagnostics already say where, and that they are errors.
  if (status.code() != SKERRY_INVALID_PROGRAM)
    llvm::WithColor::error(llvm::errs(), "skerry");
  llvm::errs() << status.message() << "\n";
  return 1;
}

int cli::runCommand(int argc, char **argv) try {
  llvm::InitLLVM init(argc, argv);
  llvm::setBugReportMsg("Skerry crashed, which is a bug in Skerry.\n");
  // A want of memory, or a limit on a file's size, is an error and no crash.
  std::set_new_handler(nullptr);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    std::_Exit(report({SKERRY_OUT_OF_MEMORY, "out of memory"}));
  });
  std::signal(SIGXFSZ, SIG_IGN);

  Status status = dispatch(parseCommandLine(argc, argv));
  Status flushed = flushOutput();
  return report(status.ok() ? flushed : status);
} catch (const std::bad_alloc &) {
  return report({SKERRY_OUT_OF_MEMORY, "out of memory"});
}
