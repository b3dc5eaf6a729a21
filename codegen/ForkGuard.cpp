#include "skerry/codegen/ForkGuard.h"

#include <pthread.h>

using namespace skerry;

/// Guards read and a fork writes. It goes first, or it could wait for ever.
static pthread_rwlock_t gate =
    PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static thread_local int depth = 0;

/// Handlers prepare in reverse, so this waits before the runtime's takes the
/// locks that a guarded thread may need.
[[gnu::constructor]] static void watchForks() {
  pthread_atfork(
      [] { pthread_rwlock_wrlock(&gate); },
      [] { pthread_rwlock_unlock(&gate); },
      // Unlocking would hand it to threads that the child does not have.
      [] { gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; });
}

ForkGuard::ForkGuard() {
  if (depth++ == 0)
    pthread_rwlock_rdlock(&gate);
}

ForkGuard::~ForkGuard() {
  if (--depth == 0)
    pthread_rwlock_unlock(&gate);
}

void ForkGuard::yield() {
  if (depth == 0)
    return;
  pthread_rwlock_unlock(&gate);
  pthread_rwlock_rdlock(&gate);
}
