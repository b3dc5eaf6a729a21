#pragma once

#include <string>

namespace skerry {

/// What the compiler needs to know of a CPU.
struct Target {
  /// LLVM's name for it, such as "haswell".
  std::string cpu = "x86-64";
  /// LLVM's feature string, such as "+avx2,+fma".
  std::string features;
  unsigned vectorBits = 128;
  unsigned vectorRegisters = 16;
};

} // namespace skerry
