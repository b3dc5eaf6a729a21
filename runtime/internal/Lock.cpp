#include "skerry/runtime/internal/Lock.h"

#include <pthread.h>

namespace skerry::runtime {
namespace {

constexpr int stripeBits = 4;
struct alignas(64) Stripe {
  std::mutex mutex;
};
Stripe stripes[1 << stripeBits];
/// Only a new child writes it, while it has a single thread.
int64_t forks = 0;

void lockAll() {
  for (Stripe &stripe : stripes)
    stripe.mutex.lock();
}

void unlockAll() {
  for (Stripe &stripe : stripes)
    stripe.mutex.unlock();
}

[[gnu::constructor]] void watchForks() {
  pthread_atfork(lockAll, unlockAll, [] {
    ++forks;
    unlockAll();
  });
}

} // namespace

std::lock_guard<std::mutex> lockObject(const void *object) {
  // Fibonacci hashing: the product's top bits depend on the whole address.
  uint64_t hash = reinterpret_cast<uintptr_t>(object) * 0x9E3779B97F4A7C15;
  return std::lock_guard(stripes[hash >> (64 - stripeBits)].mutex);
}

int64_t forkDepth() { return forks; }

} // namespace skerry::runtime
