#include "skerry/tools/output/Library.h"

#include "skerry/codegen/Libraries.h"
#include "skerry/codegen/Targets.h"
#include "skerry/tools/output/Temporary.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace skerry;
using namespace skerry::cli;
using llvm::StringRef;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

/// Whether `path` is a terminal, a pipe or the like.
static bool isDevice(StringRef path) {
  bool other = false;
  return !fs::is_other(path, other) && other;
}

/// Runs the C compiler `name`. No shell reads the arguments.
static Status link(StringRef name, StringRef output, StringRef soname,
                   llvm::ArrayRef<StringRef> rest) {
  llvm::ErrorOr<std::string> linker = llvm::sys::findProgramByName(name);
  if (!linker)
    return refuse("linking needs a C compiler called {0} on the PATH; install "
                  "one, or write an object",
                  name);
  // Unlike -Wl, -Xlinker splits at no comma.
  std::string own = ("--soname=" + soname).str();
  llvm::SmallVector<StringRef> arguments = {*linker, "-shared",  "-o",
                                            output,  "-Xlinker", own};
  llvm::append_range(arguments, rest);
  return llvm::sys::ExecuteAndWait(*linker, arguments)
             ? refuse("{0} failed to link {1}", *linker, soname)
             : Status();
}

static Result<std::string> linkSharedLibrary(StringRef object, StringRef soname,
                                             const Target &target) {
  std::string runtime = findRuntime(), solvers = findSolvers();
  llvm::SmallString<128> folder;
  path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  Temporary input(folder), output(folder),
      standIns[] = {Temporary(folder), Temporary(folder)};
  Status status = writeFiles({{input.name, object}});
  if (status.ok() && isForHostsArchitecture(target)) {
    std::string search =
        ("--rpath=$ORIGIN:" + path::parent_path(runtime)).str();
    status = link("cc", output.name, soname,
                  {input.name, runtime, "-lm", "-Xlinker", "--as-needed",
                   solvers, "-Xlinker", search, "-Xlinker", "--no-undefined"});
  } else if (status.ok()) {
    // Skerry's own libraries are for this machine, so empty ones lend their
    // names.
    std::string compiler =
        (StringRef(target.triple).split('-').first + "-linux-gnu-gcc").str();
    llvm::SmallVector<StringRef> rest = {input.name, "-lm",
                                         "-Xlinker", "--rpath=$ORIGIN",
                                         "-Xlinker", "--no-as-needed"};
    for (auto [library, standIn] :
         llvm::zip(std::array{runtime, solvers}, standIns))
      if (status.ok() &&
          (library == runtime || object.contains(solverPrefix))) {
        status = link(compiler, standIn.name, path::filename(library),
                      {"-xc", "/dev/null"});
        rest.push_back(standIn.name);
      }
    if (status.ok())
      status = link(compiler, output.name, soname, rest);
  }
  if (!status.ok())
    return status;
  auto library = llvm::MemoryBuffer::getFile(output.name);
  if (!library)
    return refuse("{0}: {1}", output.name, library.getError().message());
  return (*library)->getBuffer().str();
}

Status cli::writeLibrary(StringRef program, const DriverOptions &options,
                         StringRef output, bool shared, StringRef source) {
  // Up to the first dot, so that model.so.1 has model.h too.
  StringRef name = path::filename(output).split('.').first;
  llvm::SmallString<128> header = path::parent_path(output);
  path::append(header, name + ".h");
  if (output == "-" || name.empty() || isDevice(output) ||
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

  Result<Library> library = compileLibrary(program, options, name);
  if (!library.ok())
    return library.takeStatus();
  Result<std::string> code = library->object;
  if (shared)
    code = linkSharedLibrary(library->object, path::filename(output),
                             *getTarget(options.cpu));
  if (!code.ok())
    return code.takeStatus();
  return writeFiles({{header, library->header}, {output, *code}}, source);
}
