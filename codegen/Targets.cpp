#include "skerry/codegen/Architecture.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <mutex>

using namespace skerry;
using llvm::StringRef;

static constexpr const Architecture *architectures[] = {&x86, &aarch64};

static const Architecture &getArchitecture(StringRef triple) {
  return **llvm::find_if(architectures, [&](const Architecture *each) {
    return llvm::Triple(each->triple).getArch() ==
           llvm::Triple(triple).getArch();
  });
}

static const Architecture &getHost() {
  static const Architecture &host =
      getArchitecture(llvm::sys::getProcessTriple());
  return host;
}

static llvm::SmallVector<StringRef> listCpus(const Architecture &architecture) {
  llvm::SmallVector<StringRef> names;
  architecture.listCpus(names);
  return names;
}

Result<Target> skerry::getTarget(StringRef cpu) {
  if (cpu == "native") {
    static const Target host = [] {
      StringRef name = llvm::sys::getHostCPUName();
      return getHost().describeHost(
          llvm::is_contained(listCpus(getHost()), name)
              ? name
              : StringRef(getHost().baselineCpu));
    }();
    return host;
  }
  llvm::SmallVector<StringRef> names;
  for (const Architecture *each : architectures) {
    names.append(listCpus(*each));
    if (llvm::is_contained(names, cpu))
      return each->describe(cpu);
  }
  return Status(SKERRY_INVALID_INPUT,
                llvm::formatv("unknown CPU '{0}'; the CPUs are native, {1}",
                              cpu, llvm::join(names, ", ")));
}

void skerry::initializeTargets() {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    for (const Architecture *each : architectures)
      each->initialize();
  });
}

bool skerry::isForHostsArchitecture(const Target &target) {
  return target.triple == getHost().triple;
}

Status skerry::checkHostCanRun(const Target &target) {
  if (!isForHostsArchitecture(target))
    return {SKERRY_UNSUPPORTED,
            llvm::formatv("this CPU cannot run code compiled for {0}: it is of "
                          "another architecture",
                          target.cpu)};
  return getHost().checkFeatures ? getHost().checkFeatures(target) : Status();
}

void skerry::emitCpuCheck(
    llvm::IRBuilderBase &b, const Target &target,
    llvm::function_ref<void(llvm::Value *, const std::string &)> require) {
  if (auto emit = getArchitecture(target.triple).emitFeatureCheck)
    emit(b, target, require);
}
