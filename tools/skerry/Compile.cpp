// `skerry compile` and `skerry explain`.
#include "skerry/tools/skerry/Commands.h"
#include "skerry/tools/skerry/Output.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace skerry;
using namespace skerry::cli;
using llvm::StringRef;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static bool isStandardOutput(StringRef output) {
  return output.empty() || output == "-";
}

/// In lower case, and without a version, as in model.so.1.2.
static std::string getSuffix(StringRef output) {
  StringRef name = path::filename(output);
  for (StringRef suffix;
       (suffix = path::extension(name)).size() > 1 && llvm::isDigit(suffix[1]);)
    name = name.drop_back(suffix.size());
  return path::extension(name).lower();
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

static Status save(const Invocation &invocation,
                   llvm::ArrayRef<OutputFile> files) {
  for (const OutputFile &file : files)
    if (fs::equivalent(file.path, invocation.program))
      return refuse("{0}: writing it would replace the program", file.path);
  return writeFiles(files);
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
    return save(invocation, {{invocation.output, *text}});
  llvm::outs() << *text;
  return {};
}

static Status emitLibrary(const Invocation &invocation, StringRef program,
                          bool shared) {
  StringRef output = invocation.output;
  // Up to the first dot, so that model.so.1 has model.h too.
  StringRef name = path::filename(output).split('.').first;
  llvm::SmallString<128> header = path::parent_path(output);
  path::append(header, name + ".h");
  if (isStandardOutput(output) || name.empty() || isDevice(output) ||
      path::filename(output) == path::filename(header))
    return refuse("machine code needs a file with room for a header beside it, "
                  "as in -o model.{0}",
                  shared ? "so" : "o");
  if (auto earlier = llvm::MemoryBuffer::getFile(header);
      earlier ? !(*earlier)->getBuffer().starts_with(headerMark)
              : fs::is_regular_file(header))
    return refuse("{0}: the header would replace this file, which Skerry did "
                  "not generate",
                  header);

  Result<Library> library =
      compileLibrary(program, getOptions(invocation), name);
  if (!library.ok())
    return library.takeStatus();
  Result<std::string> code = library->object;
  if (shared)
    code = linkSharedLibrary(library->object, path::filename(output));
  if (!code.ok())
    return code.takeStatus();
  return save(invocation, {{header, library->header}, {output, *code}});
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
