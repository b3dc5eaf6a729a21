#include "skerry/codegen/Libraries.h"

#include "skerry/runtime/Runtime.h"

#include <dlfcn.h>
#include <filesystem>

std::string skerry::findRuntime() {
  Dl_info loaded;
  dladdr(reinterpret_cast<void *>(skerryRuntimeVersion), &loaded);
  std::error_code unused;
  return std::filesystem::weakly_canonical(loaded.dli_fname, unused);
}

std::string skerry::findSolvers() {
  return std::filesystem::path(findRuntime())
      .replace_filename("libSkerrySolvers.so.1");
}
