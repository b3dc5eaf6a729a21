#include "skerry/runtime/internal/Cancellation.h"

#include "skerry/runtime/internal/Error.h"
#include "skerry/runtime/internal/Lock.h"

#include <ctime>

using namespace skerry::runtime;
using std::chrono::nanoseconds;

namespace {

struct Watched {
  SkerryCancellation *cancellation;
  /// Zero until the first question, so that watching reads no clock.
  nanoseconds nextPoll;
};
thread_local constinit Watched watched = {};

/// Good to a few milliseconds, and several times cheaper than steady_clock.
nanoseconds coarseTime() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

bool isRequested(SkerryCancellation &cancellation) {
  return std::atomic_ref(cancellation.requested).load() != 0;
}

void pollIfDue() {
  nanoseconds now = coarseTime();
  if (watched.nextPoll == nanoseconds::zero())
    watched.nextPoll = now + pollPeriod;
  if (now < watched.nextPoll)
    return;
  // What the poll itself asks of Skerry is not the work to be cancelled.
  SkerryCancellation *cancellation = skerryWatchCancellation(nullptr);
  int64_t forks = forkDepth();
  // A child has lost the threads that were helping, and what they were doing.
  if (cancellation->poll(cancellation->pollState) || forkDepth() != forks)
    skerryCancel(cancellation);
  watched = {cancellation, coarseTime() + pollPeriod};
}

} // namespace

CancellationWatch::CancellationWatch() : cancellation(watched.cancellation) {}

bool CancellationWatch::ask() const {
  if (cancellation->poll && cancellation == watched.cancellation &&
      !isRequested(*cancellation))
    pollIfDue();
  return isRequested(*cancellation);
}

void CancellationWatch::failAsCancelled() {
  fail(SKERRY_CANCELLED, "cancelled");
}

SkerryCancellation *skerryWatchCancellation(SkerryCancellation *cancellation) {
  return std::exchange(watched, {cancellation, {}}).cancellation;
}

void skerryCancel(SkerryCancellation *cancellation) {
  if (cancellation)
    std::atomic_ref(cancellation->requested).store(1);
}

int skerryIsCancelled() { return CancellationWatch().isCancelled(); }
