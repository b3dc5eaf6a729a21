#pragma once

#include <cstdint>
#include <string>

namespace skerry {

/// All that the compiler knows of a CPU. codegen/Targets.h makes these.
struct Target {
  /// LLVM's name for it.
  std::string cpu;
  /// LLVM's feature string.
  std::string features;
  unsigned vectorBits = 128;
  unsigned vectorRegisters = 16;
  /// Whether these beat doing the same with a few scalar instructions.
  bool fastGathers = false, fastMaskedStores = false;
  bool hasFma = false, hasF16Conversions = false;
  /// Whether it has instructions that scale a float, and take one apart.
  bool hasExponentOps = false;
  /// How the names of libmvec's functions for its vectors start. Empty if that
  /// library cannot be relied on, and then it must have FMA.
  std::string libraryPrefix = {};
  /// The LLVM intrinsic that adds the products of pairs of bf16 to a register
  /// of f32. Empty if there is none.
  std::string pairProducts = {};

  int64_t lineBytes = 64;
  /// About what a core has to itself.
  int64_t ownCacheBytes = 1 << 20;
  /// More than any cache holds.
  int64_t uncachedBytes = 128 << 20;
  /// The LLVM intrinsic that orders stores which bypass the caches. Empty if
  /// there are no such stores.
  std::string streamingFence = {};

  std::string triple = {};
  /// Code is generated for this CPU plus `features`, and only tuned for
  /// `tuneCpu`. So it holds no instruction that was not checked for.
  std::string baseCpu = {}, tuneCpu = {};
  /// The features that every CPU of the architecture has.
  std::string baseFeatures = {};
};

} // namespace skerry
