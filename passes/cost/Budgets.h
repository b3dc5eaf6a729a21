#pragma once

// Past these sizes, a program gives up some speed to compile quickly.

#include <cstdint>

namespace skerry {

/// A function with more ops than this gets each loop body only once.
inline constexpr int64_t maxUnrolledOps = 1500;
/// An entry point only calls, and optimizing one with more kernels than this
/// takes quadratic time.
inline constexpr int64_t maxOptimizedKernels = 32;
/// A module with more uses of inline math functions than this calls one copy of
/// each instead, as LLVM's time grows faster than the code's length.
inline constexpr int64_t maxInlineFunctions = 256;
/// Less code than this is not worth a thread of its own to compile. Code that
/// is not optimized counts for so many times less.
inline constexpr int64_t leastInstructionsPerThread = 1000,
                         unoptimizedSpeedup = 2;

} // namespace skerry
