// The process's worker threads, which all contexts share.
#pragma once

#include "skerry/runtime/Runtime.h"

namespace skerry::runtime {

/// Runs task 0 on the calling thread, and offers the others, up to `tasks`, to
/// idle workers. An offer not taken up by the time task 0 returns is withdrawn,
/// so that task must be able to do all the work. Waits for those that started,
/// and polls the thread's cancellation meanwhile.
void runWithWorkers(int64_t tasks, SkerryTask run, void *argument) noexcept;

} // namespace skerry::runtime
