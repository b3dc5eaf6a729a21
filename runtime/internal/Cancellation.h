// How work learns that its host has cancelled it.
#pragma once

#include "skerry/runtime/Runtime.h"

#include <chrono>

namespace skerry::runtime {

/// The time between two calls of a host's poll.
inline constexpr std::chrono::milliseconds pollPeriod(50);

/// What a thread was watching when a piece of work began. The threads that help
/// with the work ask the same object.
class CancellationWatch {
public:
  /// Takes what the calling thread watches.
  CancellationWatch();

  /// On the watching thread, it polls first if that is due.
  bool isCancelled() const { return cancellation && ask(); }
  /// Throws SKERRY_CANCELLED if so.
  void check() const {
    if (isCancelled())
      failAsCancelled();
  }

private:
  bool ask() const;
  [[noreturn]] static void failAsCancelled();

  SkerryCancellation *cancellation;
};

} // namespace skerry::runtime
