// Locks that a forked child finds unlocked, over consistent data.
#pragma once

#include <cstdint>
#include <mutex>

namespace skerry::runtime {

/// Guards `object` with one of a fixed set of mutexes, which fork takes all of.
/// Objects share them, so a holder must not lock again, allocate, release an
/// Object or call the host.
[[nodiscard]] std::lock_guard<std::mutex> lockObject(const void *object);

/// How many forks lie between the process that loaded the library and this one.
int64_t forkDepth();

} // namespace skerry::runtime
