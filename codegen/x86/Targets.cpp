// The x86-64 CPUs, and how to tell which of their extensions a machine has.

#include "skerry/codegen/Targets.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

// Older versions of this header are written for C alone.
#ifndef _Bool
#define _Bool bool
#endif
#include <sys/platform/x86.h>

using namespace skerry;
using llvm::StringRef;

namespace {
/// An extension of the instruction set that generated code may use.
struct CpuFeature {
  /// LLVM's name.
  llvm::StringLiteral name;
  /// glibc's, from <sys/platform/x86.h>.
  unsigned index;
};
} // namespace

static constexpr llvm::StringLiteral baselineCpu = "x86-64";

// The newest first, so that a message names the feature that says the most.
static constexpr CpuFeature knownFeatures[] = {
    {"avx512f", x86_cpu_AVX512F},
    {"avx512vl", x86_cpu_AVX512VL},
    {"avx512bw", x86_cpu_AVX512BW},
    {"avx512dq", x86_cpu_AVX512DQ},
    {"avx512cd", x86_cpu_AVX512CD},
    {"avx512vbmi", x86_cpu_AVX512_VBMI},
    {"avx512vbmi2", x86_cpu_AVX512_VBMI2},
    {"avx512bf16", x86_cpu_AVX512_BF16},
    {"avx2", x86_cpu_AVX2},
    {"fma", x86_cpu_FMA},
    {"bmi", x86_cpu_BMI1},
    {"bmi2", x86_cpu_BMI2},
    {"lzcnt", x86_cpu_LZCNT},
    {"movbe", x86_cpu_MOVBE},
    {"f16c", x86_cpu_F16C},
    {"avx", x86_cpu_AVX},
    {"popcnt", x86_cpu_POPCNT},
    {"sse4.2", x86_cpu_SSE4_2},
    {"sse4.1", x86_cpu_SSE4_1},
    {"ssse3", x86_cpu_SSSE3},
    {"sse3", x86_cpu_SSE3}};

static Target makeTarget(StringRef cpu,
                         llvm::function_ref<bool(CpuFeature)> has) {
  llvm::StringMap<bool> enabled;
  for (CpuFeature feature : knownFeatures)
    enabled[feature.name] = has(feature);
  // The first AVX-512 CPUs cannot mask short vectors, or bytes.
  if (!enabled["avx512vl"] || !enabled["avx512bw"] || !enabled["avx512dq"])
    enabled["avx512f"] = false;
  for (CpuFeature feature : knownFeatures)
    if (!enabled[feature.name])
      llvm::X86::updateImpliedFeatures(feature.name, false, enabled);

  Target target{cpu.str(), "+sse2"};
  target.triple = "x86_64-unknown-linux-gnu";
  target.baseCpu = baselineCpu;
  target.baseFeatures = target.features;
  // As in Clang: the baseline's own tuning is for CPUs long gone.
  target.tuneCpu = cpu == baselineCpu ? "generic" : cpu;
  for (CpuFeature feature : llvm::reverse(knownFeatures))
    target.features +=
        ((enabled[feature.name] ? ",+" : ",-") + feature.name).str();
  target.streamingFence = "llvm.x86.sse.sfence";
  if (enabled["avx512f"]) {
    target.vectorBits = 512;
    target.vectorRegisters = 32;
  } else if (enabled["avx2"]) {
    target.vectorBits = 256;
  }
  // AMD's gathers are microcoded, as are its masked stores before AVX-512. A
  // level of the architecture may stand for such a CPU.
  bool isIntel = !cpu.starts_with("znver") && !cpu.starts_with("bdver") &&
                 !cpu.starts_with(baselineCpu);
  target.fastGathers = enabled["avx512f"] && isIntel;
  target.fastMaskedStores = enabled["avx512f"] || (enabled["avx2"] && isIntel);
  // A core of AMD's sees only its own chiplet's cache. Zen 5 gains by writing
  // past it that early, whereas Zen 3 takes up to twice as long.
  if (cpu == "znver5")
    target.uncachedBytes = 40 << 20;
  if (enabled["avx512bf16"])
    target.pairProducts = "llvm.x86.avx512bf16.dpbf16ps.512";
  return target;
}

static bool hostHas(CpuFeature feature) {
  return x86_cpu_active(feature.index);
}

Result<Target> skerry::getTarget(StringRef cpu) {
  if (cpu == "native") {
    static const Target host = [] {
      StringRef name = llvm::sys::getHostCPUName();
      bool known = llvm::X86::parseArchX86(name, /*Only64Bit=*/true) !=
                   llvm::X86::CK_None;
      return makeTarget(known ? name : StringRef(baselineCpu), hostHas);
    }();
    return host;
  }
  llvm::SmallVector<StringRef> names;
  llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
  if (!llvm::is_contained(names, cpu))
    return Status(SKERRY_INVALID_INPUT,
                  llvm::formatv("unknown CPU '{0}'; the CPUs are native, {1}",
                                cpu, llvm::join(names, ", ")));
  llvm::SmallVector<StringRef> features;
  llvm::X86::getFeaturesForCPU(cpu, features);
  llvm::StringMap<bool> implied;
  for (StringRef feature : features) {
    implied[feature] = true;
    llvm::X86::updateImpliedFeatures(feature, true, implied);
  }
  return makeTarget(
      cpu, [&](CpuFeature feature) { return implied.lookup(feature.name); });
}

/// What `target` needs beyond the baseline, the newest first.
static llvm::SmallVector<CpuFeature> getFeatures(const Target &target) {
  auto names = llvm::split(target.features, ',');
  return llvm::to_vector(
      llvm::make_filter_range(knownFeatures, [&](CpuFeature feature) {
        return llvm::is_contained(names, ("+" + feature.name).str());
      }));
}

static std::string describeMissingFeature(const Target &target,
                                          CpuFeature feature) {
  return llvm::formatv(
      "this CPU cannot run code compiled for {0}: it lacks {1}", target.cpu,
      feature.name);
}

Status skerry::checkHostCanRun(const Target &target) {
  for (CpuFeature feature : getFeatures(target))
    if (!hostHas(feature))
      return {SKERRY_UNSUPPORTED, describeMissingFeature(target, feature)};
  return {};
}

void skerry::emitCpuCheck(
    llvm::IRBuilderBase &b, const Target &target,
    llvm::function_ref<void(llvm::Value *, const std::string &)> require) {
  // This is x86_cpu_active, which is inline. A leaf has four words of features
  // that are present, and then four that can be used.
  llvm::Module *module = b.GetInsertBlock()->getModule();
  llvm::DenseMap<unsigned, llvm::Value *> leaves;
  for (CpuFeature feature : getFeatures(target)) {
    unsigned word = feature.index / 32;
    llvm::Value *&leaf = leaves[word / 4];
    if (!leaf)
      leaf = b.CreateCall(
          module->getOrInsertFunction("__x86_get_cpuid_feature_leaf",
                                      b.getPtrTy(), b.getInt32Ty()),
          b.getInt32(word / 4));
    llvm::Value *bits =
        b.CreateLoad(b.getInt32Ty(),
                     b.CreateConstGEP1_32(b.getInt32Ty(), leaf, 4 + word % 4));
    require(
        b.CreateIsNotNull(b.CreateAnd(bits, uint64_t{1} << feature.index % 32)),
        describeMissingFeature(target, feature));
  }
}
