// A caller reserves idle workers one by one and never waits for a busy or a
// slow one, so concurrent and nested callers need no queue and no lock.
#include "skerry/runtime/internal/Workers.h"

#include "skerry/runtime/internal/Allowance.h"
#include "skerry/runtime/internal/Cancellation.h"
#include "skerry/runtime/internal/Cpu.h"
#include "skerry/runtime/internal/Lock.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <csignal>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace skerry::runtime {
namespace {

/// Spans the gap between two kernels or calls, and is about what it costs to
/// fall asleep and be woken.
constexpr std::chrono::microseconds spinTime(100);

/// A worker moves itself from Offered to Running to Finished. The caller that
/// reserved it makes every other move.
enum State : uint32_t { Idle, Reserved, Offered, Running, Finished };

struct alignas(64) Worker {
  bool advance(State from, State to) {
    return state.load(std::memory_order_relaxed) == from &&
           state.compare_exchange_strong(from, to);
  }

  /// This and waitFor each write one word and then read the other, so all four
  /// accesses must be sequentially consistent, or a wake-up could be lost.
  void announce(State next) {
    state = next;
    if (sleepers > 0)
      syscall(SYS_futex, &state, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  bool spinUntil(State wanted) const {
    using Clock = std::chrono::steady_clock;
    Clock::time_point deadline;
    for (int round = 0;; ++round) {
      for (int i = 0; i < 64; ++i) {
        if (state.load(std::memory_order_acquire) == wanted)
          return true;
        relax();
      }
      if (round == 0)
        deadline = Clock::now() + spinTime;
      else if (Clock::now() > deadline)
        return false;
    }
  }

  /// False if it slept, and the state may be another. Callers then spin again:
  /// an offer that was missed has a successor.
  bool waitFor(State wanted, const timespec *timeout = nullptr) {
    if (spinUntil(wanted))
      return true;
    ++sleepers;
    if (State seen = state; seen != wanted)
      syscall(SYS_futex, &state, FUTEX_WAIT_PRIVATE, seen, timeout);
    --sleepers;
    return false;
  }

  std::atomic<State> state = Idle;
  std::atomic<int> sleepers = 0;
  SkerryTask run = nullptr;
  void *argument = nullptr;
  int64_t task = 0;
  /// The worker that the same caller reserved before this one.
  Worker *previous = nullptr;
};

Worker workers[SKERRY_MAX_THREADS - 1];
std::atomic<int64_t> workerCount = 0;
std::atomic<bool> isStarting = false;
/// Concurrent callers may between them start a worker for each other CPU.
std::atomic<int64_t> sharedWorkerLimit = 0;

void *serve(void *argument) {
  pthread_setname_np(pthread_self(), "skerry");
  Worker &worker = *static_cast<Worker *>(argument);
  while (true) {
    if (!worker.waitFor(Offered) || !worker.advance(Offered, Running))
      continue;
    worker.run(worker.argument, worker.task);
    worker.announce(Finished);
  }
}

bool startThread(Worker &worker) {
  cpu_set_t cpus;
  try {
    cpus = allowedCpus();
    sharedWorkerLimit = allowedThreads() - 1;
  } catch (const std::bad_alloc &) {
    return false;
  }
  // The host's signals go to its own threads, but a fault must reach a handler.
  sigset_t blocked, original;
  sigfillset(&blocked);
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF})
    sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &original);
  pthread_t thread;
  bool started = pthread_create(&thread, nullptr, serve, &worker) == 0;
  pthread_sigmask(SIG_SETMASK, &original, nullptr);
  if (!started)
    return false;
  // It has inherited the CPUs of its creator, which may be bound to one.
  pthread_setaffinity_np(thread, sizeof cpus, &cpus);
  pthread_detach(thread);
  return true;
}

/// Whether worker `number` exists, after starting it if it is the next one.
bool ensureWorker(int64_t number) {
  if (number < workerCount.load(std::memory_order_acquire))
    return true;
  if (isStarting.exchange(true))
    return false;
  if (number == workerCount) {
    workers[number].state = Idle;
    workers[number].sleepers = 0;
    if (startThread(workers[number]))
      ++workerCount;
  }
  isStarting = false;
  return number < workerCount;
}

[[gnu::constructor]] void initialize() {
  // A child has none of the threads, and starts its own when it needs them.
  pthread_atfork(nullptr, nullptr, [] {
    workerCount = 0;
    isStarting = false;
  });
}

} // namespace

void runWithWorkers(int64_t tasks, SkerryTask run, void *argument) noexcept {
  // Going in order gives a lone caller the same worker for the same task.
  int64_t limit =
      std::max({tasks - 1, sharedWorkerLimit.load(), workerCount.load()});
  Worker *last = nullptr;
  for (int64_t number = 0, task = 1;
       task < tasks && number < limit && ensureWorker(number); ++number) {
    Worker &worker = workers[number];
    if (!worker.advance(Idle, Reserved))
      continue;
    worker.run = run;
    worker.argument = argument;
    worker.task = task++;
    worker.previous = last;
    last = &worker;
    worker.announce(Offered);
  }

  int64_t forks = forkDepth();
  run(argument, 0);

  // If a poll forks, the child has no workers to wait for.
  constexpr timespec timeout{0, std::chrono::nanoseconds(pollPeriod).count()};
  while (last && forkDepth() == forks) {
    Worker &worker = *last;
    Worker *previous = worker.previous;
    if (worker.advance(Offered, Idle)) {
      last = previous;
    } else if (worker.waitFor(Finished, &timeout)) {
      worker.state.store(Idle, std::memory_order_release);
      last = previous;
    } else {
      skerryIsCancelled();
    }
  }
}

} // namespace skerry::runtime
