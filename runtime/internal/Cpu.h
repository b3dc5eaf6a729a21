// All that the runtime knows of an architecture.
#pragma once

#include <cfenv>
#include <cstdint>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace skerry::runtime {

#ifdef __x86_64__
inline bool hasDefaultFloatEnvironment() {
  return (_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK;
}

/// For one turn of a loop that waits.
inline void relax() { _mm_pause(); }

template <typename Loop>
[[gnu::target("avx512f,avx512dq,avx512bw,avx512vl"), gnu::flatten]] auto
runWithAvx512(Loop loop) {
  return loop();
}

template <typename Loop>
[[gnu::target("avx2"), gnu::flatten]] auto runWithAvx2(Loop loop) {
  return loop();
}

/// Runs a copy of `loop` compiled for the widest vectors that this CPU has.
/// Capture by value, so that the compiler sees that no store changes a bound.
template <typename Loop>
auto vectorized(Loop loop) {
  if (__builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
    return runWithAvx512(loop);
  return __builtin_cpu_supports("avx2") ? runWithAvx2(loop) : loop();
}
#elif defined(__aarch64__)
inline bool hasDefaultFloatEnvironment() {
  uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control == 0;
}

// `yield` does nothing on a core that has one thread.
inline void relax() { asm volatile("isb"); }

template <typename Loop>
auto vectorized(Loop loop) {
  return loop();
}
#else
#error "Skerry runs on x86-64 and AArch64"
#endif

/// While it lives, its thread rounds to nearest, keeps denormals and does not
/// trap, so that a result is the same on whichever thread computes it.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() : isChanged(!hasDefaultFloatEnvironment()) {
    if (isChanged) {
      std::fegetenv(&original);
      std::fesetenv(FE_DFL_ENV);
    }
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
  ~DefaultFloatEnvironment() {
    if (isChanged)
      std::fesetenv(&original);
  }

private:
  bool isChanged;
  std::fenv_t original;
};

/// Starts to load the cache lines of `bytes` that lie `ahead` bytes past
/// `data`. They may be past the array's end.
inline void prefetch(const void *data, int64_t ahead, int64_t bytes = 1) {
  uintptr_t first = reinterpret_cast<uintptr_t>(data) + ahead;
  for (int64_t offset = 0; offset < bytes; offset += 64)
    __builtin_prefetch(reinterpret_cast<const void *>(first + offset));
}

} // namespace skerry::runtime
