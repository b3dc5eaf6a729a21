// The times of a profiled call's steps.
#include "skerry/runtime/internal/Frame.h"

#include <utility>

namespace {
struct Watch {
  SkerryProfiler *profiler = nullptr;
  /// As the current step began. Steps do not nest.
  std::chrono::steady_clock::time_point start;
  int64_t heldBytes = 0;
};
} // namespace

static thread_local Watch watch;

SkerryProfiler *skerryWatchSteps(SkerryProfiler *profiler) {
  return std::exchange(watch.profiler, profiler);
}

void skerryFrameBeginStep(SkerryFrame *frame) {
  watch.heldBytes = frame->context ? frame->context->currentBytes.load() : 0;
  watch.start = std::chrono::steady_clock::now();
}

void skerryFrameEndStep(SkerryFrame *frame, const char *name, const char *lines,
                        int64_t bytes) {
  std::chrono::nanoseconds time =
      std::chrono::steady_clock::now() - watch.start;
  if (!watch.profiler || frame->hasFailed())
    return;
  int64_t taken =
      std::max<int64_t>(frame->context->currentBytes - watch.heldBytes, 0);
  SkerryStep step = {name, lines, time.count(), bytes < 0 ? taken : bytes};
  watch.profiler->record(watch.profiler->state, &step);
}
