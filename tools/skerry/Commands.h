// The commands of `skerry`. Each gets the program's text.
#pragma once

#include "skerry/tools/output/Output.h"
#include "skerry/tools/skerry/CommandLine.h"

namespace skerry::cli {

Status run(const Invocation &invocation, llvm::StringRef program);
Status bench(const Invocation &invocation, llvm::StringRef program);
Status checkGrad(const Invocation &invocation, llvm::StringRef program);
Status compile(const Invocation &invocation, llvm::StringRef program);
Status explain(const Invocation &invocation, llvm::StringRef program);

/// A function, and all that calling it takes.
struct Call {
  Function function;
  Context context;
  std::vector<Tensor> arguments;

  Result<std::vector<Tensor>> operator()() const {
    return function.call(arguments, context);
  }
};

/// Reads the input files as the arguments of what was compiled, if anything.
Result<Call> prepareCall(const Invocation &invocation,
                         Result<Function> compiled);

} // namespace skerry::cli
