// The x86-64 CPUs, and how to tell which of their extensions a machine has.

#include "skerry/codegen/Architecture.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/X86TargetParser.h"

#ifdef __x86_64__
// Older versions of this header are written for C alone.
#ifndef _Bool
#define _Bool bool
#endif
#include <sys/platform/x86.h>
#endif

using namespace skerry;
using llvm::StringRef;

namespace {
/// An extension of the instruction set that generated code may use.
struct CpuFeature {
  /// LLVM's name.
  llvm::StringLiteral name;
  /// Where glibc has it, as in <sys/platform/x86.h>, which other hosts lack.
  unsigned leaf, word, bit;
};
} // namespace

static constexpr llvm::StringLiteral baselineCpu = "x86-64",
                                     triple = "x86_64-unknown-linux-gnu";

// The newest first, so that a message names the feature that says the most.
static constexpr CpuFeature knownFeatures[] = {
    {"avx512f", 1, 1, 16},    {"avx512vl", 1, 1, 31},  {"avx512bw", 1, 1, 30},
    {"avx512dq", 1, 1, 17},   {"avx512cd", 1, 1, 28},  {"avx512vbmi", 1, 2, 1},
    {"avx512vbmi2", 1, 2, 6}, {"avx512bf16", 6, 0, 5}, {"avx2", 1, 1, 5},
    {"fma", 0, 2, 12},        {"bmi", 1, 1, 3},        {"bmi2", 1, 1, 8},
    {"lzcnt", 2, 2, 5},       {"movbe", 0, 2, 22},     {"f16c", 0, 2, 29},
    {"avx", 0, 2, 28},        {"popcnt", 0, 2, 23},    {"sse4.2", 0, 2, 20},
    {"sse4.1", 0, 2, 19},     {"ssse3", 0, 2, 9},      {"sse3", 0, 2, 0}};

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
  target.triple = triple;
  target.baseCpu = baselineCpu;
  target.baseFeatures = target.features;
  // As in Clang: the baseline's own tuning is for CPUs long gone.
  target.tuneCpu = cpu == baselineCpu ? "generic" : cpu;
  for (CpuFeature feature : llvm::reverse(knownFeatures))
    target.features +=
        ((enabled[feature.name] ? ",+" : ",-") + feature.name).str();
  target.streamingFence = "llvm.x86.sse.sfence";
  target.hasFma = enabled["fma"];
  target.hasF16Conversions = enabled["f16c"];
  target.hasExponentOps = enabled["avx512f"];
  target.libraryPrefix = enabled["avx512f"] ? "_ZGVeN"
                         : enabled["avx2"]  ? "_ZGVdN"
                                            : "_ZGVbN";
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
#ifdef __x86_64__
  return x86_cpu_active(128 * feature.leaf + 32 * feature.word + feature.bit);
#else
  return false;
#endif
}

static void listCpus(llvm::SmallVectorImpl<StringRef> &names) {
  llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
}

static Target describeHost(StringRef cpu) { return makeTarget(cpu, hostHas); }

static Target describe(StringRef cpu) {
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

static Status checkFeatures(const Target &target) {
  for (CpuFeature feature : getFeatures(target))
    if (!hostHas(feature))
      return {SKERRY_UNSUPPORTED, describeMissingFeature(target, feature)};
  return {};
}

static void emitFeatureCheck(
    llvm::IRBuilderBase &b, const Target &target,
    llvm::function_ref<void(llvm::Value *, const std::string &)> require) {
  // This is x86_cpu_active, which is inline. A leaf has four words of features
  // that are present, and then four that can be used.
  llvm::Module *module = b.GetInsertBlock()->getModule();
  llvm::DenseMap<unsigned, llvm::Value *> leaves;
  for (CpuFeature feature : getFeatures(target)) {
    llvm::Value *&leaf = leaves[feature.leaf];
    if (!leaf)
      leaf = b.CreateCall(
          module->getOrInsertFunction("__x86_get_cpuid_feature_leaf",
                                      b.getPtrTy(), b.getInt32Ty()),
          b.getInt32(feature.leaf));
    llvm::Value *bits =
        b.CreateLoad(b.getInt32Ty(), b.CreateConstGEP1_32(b.getInt32Ty(), leaf,
                                                          4 + feature.word));
    require(b.CreateIsNotNull(b.CreateAnd(bits, uint64_t{1} << feature.bit)),
            describeMissingFeature(target, feature));
  }
}

static void initialize() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
}

const Architecture skerry::x86 = {triple,        baselineCpu,     listCpus,
                                  describe,      describeHost,    initialize,
                                  checkFeatures, emitFeatureCheck};
