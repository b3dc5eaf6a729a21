// Allocators for contexts under test. Each must outlive its context, and all
// that is made with it.
#pragma once

#include "skerry/runtime/Runtime.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace skerry::testing {

namespace detail {
/// `options`, with `allocator`'s two methods as its callbacks.
template <typename Allocator>
SkerryContextOptions withAllocator(SkerryContextOptions options,
                                   Allocator *allocator) {
  options.size = sizeof options;
  options.allocate = [](void *state, size_t bytes, size_t alignment) {
    return static_cast<Allocator *>(state)->allocate(bytes, alignment);
  };
  options.deallocate = [](void *state, void *data, size_t bytes) {
    static_cast<Allocator *>(state)->deallocate(data, bytes);
  };
  options.allocatorState = allocator;
  return options;
}

/// Fills new memory, so that reading it before writing it gives a wrong result.
inline constexpr int poison = 0xA5;
} // namespace detail

/// Counts what is live, and fails one allocation if asked to.
class CountingAllocator {
public:
  SkerryContextOptions options(SkerryContextOptions base = {}) {
    return detail::withAllocator(base, this);
  }

  /// Lets `count` more allocations succeed, and fails only the one after them.
  void failAfter(int64_t count) {
    failed = false;
    untilFailure = count;
  }
  void neverFail() { untilFailure = -1; }
  /// Whether the failure that was last asked for has happened.
  bool hasFailed() const { return failed; }

  int64_t liveBuffers() const { return buffers; }
  int64_t liveBytes() const { return bytesInUse; }
  /// All that succeeded, freed or not.
  int64_t allocations() const { return total; }

  void *allocate(size_t bytes, size_t alignment) {
    if (untilFailure-- == 0) {
      failed = true;
      return nullptr;
    }
    void *data = std::aligned_alloc(alignment, bytes);
    if (!data)
      return nullptr;
    ++total;
    ++buffers;
    bytesInUse += static_cast<int64_t>(bytes);
    return std::memset(data, detail::poison, bytes);
  }

  void deallocate(void *data, size_t bytes) {
    --buffers;
    bytesInUse -= static_cast<int64_t>(bytes);
    std::free(data);
  }

private:
  std::atomic<int64_t> untilFailure = -1;
  std::atomic<bool> failed = false;
  std::atomic<int64_t> buffers = 0, bytesInUse = 0, total = 0;
};

/// Makes the byte directly after, or before, each buffer fault.
class GuardPageAllocator {
public:
  enum Side { After, Before };
  explicit GuardPageAllocator(Side side) : side(side) {}

  SkerryContextOptions options(SkerryContextOptions base = {}) {
    return detail::withAllocator(base, this);
  }

  /// The runtime's alignment divides the size, so either edge keeps it.
  void *allocate(size_t bytes, size_t alignment = 1) {
    size_t usable = wholePages(bytes);
    void *mapping = mmap(nullptr, usable + 2 * pageBytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
      return nullptr;
    char *first = static_cast<char *>(mapping) + pageBytes;
    if (mprotect(first, usable, PROT_READ | PROT_WRITE) != 0) {
      munmap(mapping, usable + 2 * pageBytes);
      return nullptr;
    }
    return std::memset(first + padding(bytes), detail::poison, bytes);
  }

  void deallocate(void *data, size_t bytes) {
    munmap(static_cast<char *>(data) - padding(bytes) - pageBytes,
           wholePages(bytes) + 2 * pageBytes);
  }

private:
  size_t wholePages(size_t bytes) const {
    return (bytes + pageBytes - 1) / pageBytes * pageBytes;
  }
  /// From the first usable page to the buffer.
  size_t padding(size_t bytes) const {
    return side == After ? wholePages(bytes) - bytes : 0;
  }

  const Side side;
  const size_t pageBytes = sysconf(_SC_PAGESIZE);
};

} // namespace skerry::testing
