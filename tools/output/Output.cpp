#include "skerry/tools/output/Output.h"

#include "skerry/tools/output/Replacements.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace skerry;
using namespace skerry::cli;
using llvm::StringRef;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

std::string cli::getSuffix(StringRef output) {
  StringRef name = path::filename(output);
  for (StringRef suffix;
       (suffix = path::extension(name)).size() > 1 && llvm::isDigit(suffix[1]);)
    name = name.drop_back(suffix.size());
  return path::extension(name).lower();
}

Status cli::writeFiles(llvm::ArrayRef<OutputFile> files, StringRef source) {
  for (const OutputFile &file : files)
    if (fs::equivalent(file.path, source))
      return refuse("{0}: writing it would replace the program", file.path);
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
