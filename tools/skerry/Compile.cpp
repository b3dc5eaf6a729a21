// `skerry compile` and `skerry explain`.
#include "skerry/tools/output/Library.h"
#include "skerry/tools/skerry/Commands.h"

#include "llvm/ADT/StringSwitch.h"

using namespace skerry;
using namespace skerry::cli;
using llvm::StringRef;

static bool isStandardOutput(StringRef output) {
  return output.empty() || output == "-";
}

/// Whether linkers and loaders, here or elsewhere, expect machine code in it.
static bool namesMachineCode(StringRef output) {
  return llvm::is_contained<StringRef>(
      {".so", ".o", ".a", ".dylib", ".dll", ".lib", ".obj", ".pyd"},
      getSuffix(output));
}

static DriverOptions getOptions(const Invocation &invocation) {
  DriverOptions options = invocation.compiler;
  options.allFunctions = true;
  return options;
}

static Status emitText(const Invocation &invocation, StringRef program,
                       TextForm form) {
  if (namesMachineCode(invocation.output))
    return refuse("{0}: this is a name for machine code, but would hold text; "
                  "compile writes a library to NAME.so, an object to NAME.o "
                  "and assembly to NAME.s",
                  invocation.output);
  Result<std::string> text =
      compileToText(program, getOptions(invocation), form);
  if (!text.ok())
    return text.takeStatus();
  if (!isStandardOutput(invocation.output))
    return writeFiles({{invocation.output, *text}}, invocation.program);
  llvm::outs() << *text;
  return {};
}

static Status emitLibrary(const Invocation &invocation, StringRef program,
                          bool shared) {
  return writeLibrary(program, getOptions(invocation), invocation.output,
                      shared, invocation.program);
}

Status cli::compile(const Invocation &invocation, StringRef program) {
  std::string suffix = getSuffix(invocation.output);
  Emit bySuffix = llvm::StringSwitch<Emit>(suffix)
                      .Case(".so", Emit::Shared)
                      .Case(".o", Emit::Object)
                      .Case(".ll", Emit::LLVM)
                      .Default(Emit::Assembly);
  switch (invocation.emit.value_or(bySuffix)) {
  case Emit::Grad:
    return emitText(invocation, program, TextForm::Grad);
  case Emit::Fused:
    return emitText(invocation, program, TextForm::Fused);
  case Emit::Loops:
    return emitText(invocation, program, TextForm::Loops);
  case Emit::LLVM:
    return emitText(invocation, program, TextForm::LLVM);
  case Emit::Assembly:
    return emitText(invocation, program, TextForm::Assembly);
  case Emit::Object:
    return emitLibrary(invocation, program, /*shared=*/false);
  case Emit::Shared:
    return emitLibrary(invocation, program, /*shared=*/true);
  }
  llvm_unreachable("unknown output");
}

Status cli::explain(const Invocation &invocation, StringRef program) {
  return emitText(invocation, program,
                  invocation.dot ? TextForm::Graph : TextForm::Explanation);
}
