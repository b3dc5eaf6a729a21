#include "skerry/tools/skerry/Output.h"

#include "skerry/tools/formats/Temporary.h"
#include "skerry/tools/skerry/Commands.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <deque>
#include <dlfcn.h>

using namespace skerry;
using namespace skerry::cli;
using llvm::StringRef;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace {

std::error_code write(StringRef file, StringRef contents,
                      fs::CreationDisposition disposition) {
  std::error_code code;
  llvm::raw_fd_ostream os(file, code, disposition);
  if (code)
    return code;
  os << contents;
  os.close();
  code = os.error();
  os.clear_error();
  return code;
}

Status cannotWrite(StringRef file, std::error_code code) {
  return refuse("{0}: cannot write it: {1}", file, code.message());
}

} // namespace

bool cli::isDevice(StringRef path) {
  bool other = false;
  return !fs::is_other(path, other) && other;
}

Status cli::writeFiles(llvm::ArrayRef<OutputFile> files) {
  std::deque<std::pair<Temporary, llvm::SmallString<128>>> pending;
  for (const OutputFile &file : files) {
    // Writing to a folder fails, and so before anything has been replaced.
    if (isDevice(file.path) || fs::is_directory(file.path)) {
      if (auto code = write(file.path, file.contents, fs::CD_OpenExisting))
        return cannotWrite(file.path, code);
      continue;
    }
    // Replace what a link leads to, and not the link.
    llvm::SmallString<128> final;
    if (fs::real_path(file.path, final))
      final = file.path;
    Temporary &temporary =
        pending.emplace_back(path::parent_path(final), final).first;
    if (auto code = write(temporary.name, file.contents, fs::CD_CreateNew))
      return cannotWrite(file.path, code);
  }
  for (const auto &[temporary, final] : pending)
    if (std::error_code code = fs::rename(temporary.name, final))
      return cannotWrite(final, code);
  return {};
}

Result<std::string> cli::linkSharedLibrary(StringRef object, StringRef soname) {
  llvm::ErrorOr<std::string> linker = llvm::sys::findProgramByName("cc");
  if (!linker)
    return refuse("linking needs a C compiler called cc on the PATH; install "
                  "one, or use --emit=object");
  Dl_info loaded;
  dladdr(reinterpret_cast<void *>(skerryRuntimeVersion), &loaded);
  llvm::SmallString<128> runtime, folder;
  if (std::error_code code = fs::real_path(loaded.dli_fname, runtime))
    return refuse("{0}: {1}", loaded.dli_fname, code.message());

  path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  Temporary input(folder), output(folder);
  if (std::error_code code = write(input.name, object, fs::CD_CreateNew))
    return cannotWrite(input.name, code);

  // No shell reads these, and unlike -Wl, -Xlinker splits at no comma.
  std::string name = ("--soname=" + soname).str();
  std::string search = ("--rpath=$ORIGIN:" + path::parent_path(runtime)).str();
  if (llvm::sys::ExecuteAndWait(*linker, {*linker, "-shared", "-o", output.name,
                                          input.name, runtime, "-lm",
                                          "-Xlinker", name, "-Xlinker", search,
                                          "-Xlinker", "--no-undefined"}))
    return refuse("{0} failed to link {1}", *linker, soname);
  auto library = llvm::MemoryBuffer::getFile(output.name);
  if (!library)
    return refuse("{0}: {1}", output.name, library.getError().message());
  return (*library)->getBuffer().str();
}
