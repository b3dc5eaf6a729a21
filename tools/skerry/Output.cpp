#include "skerry/tools/skerry/Output.h"

#include "skerry/codegen/Libraries.h"
#include "skerry/tools/formats/Replacements.h"
#include "skerry/tools/skerry/Commands.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace skerry;
using namespace skerry::cli;
using llvm::StringRef;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

bool cli::isDevice(StringRef path) {
  bool other = false;
  return !fs::is_other(path, other) && other;
}

Status cli::writeFiles(llvm::ArrayRef<OutputFile> files) {
  Replacements replacements;
  for (const OutputFile &file : files)
    if (llvm::Error error =
            replacements.add(file.path, [&](llvm::raw_fd_ostream &os) {
              os << file.contents;
              return llvm::Error::success();
            }))
      return toStatus(std::move(error));
  return toStatus(replacements.commit());
}

Result<std::string> cli::linkSharedLibrary(StringRef object, StringRef soname) {
  llvm::ErrorOr<std::string> linker = llvm::sys::findProgramByName("cc");
  if (!linker)
    return refuse("linking needs a C compiler called cc on the PATH; install "
                  "one, or use --emit=object");
  std::string runtime = findRuntime(), solvers = findSolvers();
  llvm::SmallString<128> folder;
  path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  Temporary input(folder), output(folder);
  if (Status status = writeFiles({{input.name, object}}); !status.ok())
    return status;

  // No shell reads these, and unlike -Wl, -Xlinker splits at no comma.
  std::string name = ("--soname=" + soname).str();
  std::string search = ("--rpath=$ORIGIN:" + path::parent_path(runtime)).str();
  if (llvm::sys::ExecuteAndWait(*linker, {*linker, "-shared", "-o", output.name,
                                          input.name, runtime, "-lm", "-Xlinker", "--as-needed", solvers,
                                          "-Xlinker", name, "-Xlinker", search,
                                          "-Xlinker", "--no-undefined"}))
    return refuse("{0} failed to link {1}", *linker, soname);
  auto library = llvm::MemoryBuffer::getFile(output.name);
  if (!library)
    return refuse("{0}: {1}", output.name, library.getError().message());
  return (*library)->getBuffer().str();
}
