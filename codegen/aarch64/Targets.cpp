// The AArch64 CPUs. Code uses only NEON, which all of them have, and is tuned
// for the one that is named.

#include "skerry/codegen/Architecture.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

using namespace skerry;
using llvm::StringRef;

static constexpr llvm::StringLiteral baselineCpu = "aarch64",
                                     triple = "aarch64-unknown-linux-gnu";

static void listCpus(llvm::SmallVectorImpl<StringRef> &names) {
  names.push_back(baselineCpu);
  llvm::AArch64::fillValidCPUArchList(names);
  // It does not say of which architecture.
  llvm::erase(names, "generic");
}

static Target describe(StringRef cpu) {
  Target target{cpu.str(), "+neon"};
  target.triple = triple;
  target.baseCpu = "generic";
  target.baseFeatures = target.features;
  target.tuneCpu = cpu == baselineCpu ? "generic" : cpu;
  target.vectorRegisters = 32;
  target.hasFma = target.hasF16Conversions = true;
  return target;
}

static void initialize() {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

const Architecture skerry::aarch64 = {triple,   baselineCpu, listCpus,
                                      describe, describe,    initialize};
