#include "skerry/codegen/PerfMap.h"

#include "llvm/Support/FormatVariadic.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

static Error listFunctions(jitlink::LinkGraph &graph) {
  std::string path = formatv("/tmp/perf-{0}.map", getpid()), lines;
  // Anyone may write in that folder, so a link or another user's file is left.
  int file =
      open(path.c_str(),
           O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
           0600);
  if (file < 0)
    return Error::success();
  for (jitlink::Symbol *symbol : graph.defined_symbols())
    if (symbol->isCallable() && symbol->hasName())
      lines += formatv("{0:x-} {1:x-} {2}\n", symbol->getAddress().getValue(),
                       symbol->getSize(), *symbol->getName());
  struct stat status = {};
  if (fstat(file, &status) == 0 && status.st_uid == geteuid() &&
      status.st_nlink == 1)
    std::ignore = write(file, lines.data(), lines.size());
  close(file);
  return Error::success();
}

namespace {
class PerfMap : public orc::ObjectLinkingLayer::Plugin {
  void modifyPassConfig(orc::MaterializationResponsibility &,
                        jitlink::LinkGraph &,
                        jitlink::PassConfiguration &passes) override {
    // A kernel that is called only from its own section would lose its name.
    passes.PrePrunePasses.emplace_back(jitlink::markAllSymbolsLive);
    passes.PostFixupPasses.emplace_back(listFunctions);
  }
  Error notifyFailed(orc::MaterializationResponsibility &) override {
    return Error::success();
  }
  Error notifyRemovingResources(orc::JITDylib &, orc::ResourceKey) override {
    return Error::success();
  }
  void notifyTransferringResources(orc::JITDylib &, orc::ResourceKey,
                                   orc::ResourceKey) override {}
};
} // namespace

void skerry::addPerfMap(orc::ObjectLinkingLayer &linker) {
  // perf sets the first for the command that it starts.
  if (std::getenv("PERF_BUILDID_DIR") || std::getenv("SKERRY_PERF_MAP"))
    linker.addPlugin(std::make_shared<PerfMap>());
}
