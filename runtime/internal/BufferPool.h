// Aligned memory from the system, of which the large pieces are reused.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace skerry::runtime {

struct Region {
  /// Aligned to 64 bytes; null if there was no memory.
  void *data = nullptr;
  /// The bytes that may be used from `data`.
  int64_t capacity = 0;
  /// What the system returned.
  void *base = nullptr;
};

class BufferPool {
public:
  /// Keeps at most `limit` bytes.
  explicit BufferPool(int64_t limit) : limit(limit) {}
  BufferPool(const BufferPool &) = delete;
  ~BufferPool() { drain(); }

  Region allocate(int64_t bytes) noexcept;
  void deallocate(Region region) noexcept;
  /// Returns all that it keeps to the system.
  void drain() noexcept;
  int64_t pooledBytes() const { return pooled.load(std::memory_order_relaxed); }

private:
  Region reuse(int64_t bytes);
  Region remove(int position);

  const int64_t limit;
  /// The longest unused comes first.
  std::array<Region, 128> kept;
  int keptCount = 0;
  std::atomic<int64_t> pooled = 0;
  /// The capacity in use, of the regions large enough to keep, and its peak.
  int64_t lent = 0, mostLent = 0;
};

} // namespace skerry::runtime
