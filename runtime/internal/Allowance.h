// The CPUs and the memory that the process is allowed.
#pragma once

#include <cstdint>
#include <sched.h>

namespace skerry::runtime {

/// Where the process may run. A user's choice, such as by taskset, counts;
/// OpenMP's binding of a thread to one of those CPUs does not.
cpu_set_t allowedCpus();

/// How many threads can run at once on those CPUs, within the container's
/// quota: from 1 to SKERRY_MAX_THREADS.
int64_t allowedThreads();

/// RAM and swap, within the container's limits. More can never be filled.
int64_t allowedMemoryBytes();

} // namespace skerry::runtime
