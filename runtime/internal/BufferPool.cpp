#include "skerry/runtime/internal/BufferPool.h"

#include "skerry/runtime/internal/Lock.h"

#include <algorithm>
#include <new>
#include <sys/mman.h>

namespace skerry::runtime {
namespace {

constexpr int64_t lineBytes = 64;
constexpr int64_t pageBytes = 4096;
constexpr int64_t hugePageBytes = 2 << 20;
/// Below this, malloc's own free lists keep memory warm.
constexpr int64_t smallestPooled = 16 << 10;
/// The pool may always grow to this, however little has been in use at once.
constexpr int64_t alwaysKept = 64 << 20;

int64_t roundUp(int64_t value, int64_t powerOfTwo) {
  return (value + powerOfTwo - 1) & -powerOfTwo;
}

char *alignUp(void *pointer, int64_t powerOfTwo) {
  return static_cast<char *>(pointer) +
         (-reinterpret_cast<uintptr_t>(pointer) & (powerOfTwo - 1));
}

/// Large regions start at different multiples of `step`, so that the streams of
/// one loop fall into different cache sets.
int64_t stagger(int64_t step) {
  static std::atomic<unsigned> turn = 0;
  return turn.fetch_add(1, std::memory_order_relaxed) % 16 * step;
}

Region allocateOnHeap(int64_t capacity, int64_t offset) {
  void *base = operator new(capacity + offset + lineBytes, std::nothrow);
  if (!base)
    return {};
  return {alignUp(base, lineBytes) + offset, capacity, base};
}

/// Maps whole huge pages where it can: they fault and translate much faster.
Region allocateMapped(int64_t capacity, int64_t offset) {
  int64_t length = roundUp(capacity + offset, pageBytes);
  void *mapping = mmap(nullptr, length + hugePageBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return {};
  char *base = alignUp(mapping, hugePageBytes);
  int64_t before = base - static_cast<char *>(mapping);
  if (before > 0)
    munmap(mapping, before);
  munmap(base + length, hugePageBytes - before);
  madvise(base, length, MADV_HUGEPAGE);
  return {base + offset, capacity, base};
}

Region allocateLarge(int64_t capacity) {
  if (capacity < hugePageBytes)
    return allocateOnHeap(capacity, stagger(4 * lineBytes));
  return allocateMapped(capacity, stagger(pageBytes + 4 * lineBytes));
}

void freeRegion(Region region) {
  if (region.capacity < hugePageBytes)
    return operator delete(region.base);
  int64_t offset =
      static_cast<char *>(region.data) - static_cast<char *>(region.base);
  munmap(region.base, offset + region.capacity);
}

} // namespace

Region BufferPool::remove(int position) {
  Region region = kept[position];
  std::shift_left(kept.begin() + position, kept.begin() + keptCount--, 1);
  pooled.store(pooledBytes() - region.capacity, std::memory_order_relaxed);
  return region;
}

/// The best fit that wastes at most a quarter; of equals, the warmest.
Region BufferPool::reuse(int64_t bytes) {
  auto lock = lockObject(this);
  int best = -1;
  int64_t leastWaste = bytes / 4 + 1;
  for (int i = keptCount - 1; i >= 0 && leastWaste > 0; --i) {
    int64_t waste = kept[i].capacity - bytes;
    if (waste >= 0 && waste < leastWaste) {
      best = i;
      leastWaste = waste;
    }
  }
  if (best < 0)
    return {};
  mostLent = std::max(mostLent, lent += kept[best].capacity);
  return remove(best);
}

Region BufferPool::allocate(int64_t bytes) noexcept {
  if (bytes < smallestPooled)
    return allocateOnHeap(bytes, 0);
  int64_t capacity = roundUp(bytes, pageBytes);
  Region region = reuse(capacity);
  if (region.data)
    return region;
  region = allocateLarge(capacity);
  if (!region.data) {
    drain();
    region = allocateLarge(capacity);
  }
  auto lock = lockObject(this);
  mostLent = std::max(mostLent, lent += region.capacity);
  return region;
}

void BufferPool::deallocate(Region region) noexcept {
  if (region.capacity < smallestPooled)
    return freeRegion(region);
  for (bool done = false; !done;) {
    Region evicted;
    {
      auto lock = lockObject(this);
      // Sizes that keep changing must not pile up far past what is ever used.
      int64_t bound = std::min(limit, std::max(alwaysKept, 2 * mostLent));
      int64_t total = pooledBytes() + region.capacity;
      if (total <= bound && keptCount < std::ssize(kept)) {
        lent -= region.capacity;
        kept[keptCount++] = region;
        pooled.store(total, std::memory_order_relaxed);
        return;
      }
      done = region.capacity > bound;
      if (done)
        lent -= region.capacity;
      evicted = done ? region : remove(0);
    }
    freeRegion(evicted);
  }
}

void BufferPool::drain() noexcept {
  while (true) {
    Region evicted;
    {
      auto lock = lockObject(this);
      if (keptCount == 0)
        return;
      evicted = remove(keptCount - 1);
    }
    freeRegion(evicted);
  }
}

} // namespace skerry::runtime
