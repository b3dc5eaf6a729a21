// LLVM and MLIR take locks and initialize statics, and a child forked in the
// midst of that would wait for a thread that it does not have. Internal.
#pragma once

namespace skerry {

/// While any thread has one, a fork waits. They nest, and do not exclude each
/// other. A holder must not call the host, which may be waiting to fork.
class ForkGuard {
public:
  ForkGuard();
  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;
  ~ForkGuard();

  /// Lets a waiting fork pass. The thread must be using only its own data.
  static void yield();
};

} // namespace skerry
