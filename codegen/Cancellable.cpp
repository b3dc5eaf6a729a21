#include "skerry/codegen/Cancellable.h"

#include "skerry/codegen/ForkGuard.h"
#include "skerry/runtime/Handles.h"

#include "mlir/IR/Action.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/Pass/Pass.h"
#include "llvm/IR/Module.h"

#include <atomic>
#include <pthread.h>
#include <thread>
#include <unistd.h>

using namespace skerry;
using namespace std::chrono_literals;

namespace {

/// Parsers and passes recurse, and a host's own threads may have small stacks.
constexpr size_t stackBytes = 32 << 20;

/// How many threads are still winding down after their callers have left.
std::atomic<int> abandoned = 0;

[[gnu::constructor]] void watchForks() {
  pthread_atfork(nullptr, nullptr, [] { abandoned = 0; });
}

void waitForAbandoned() {
  while (abandoned > 0)
    std::this_thread::sleep_for(1ms);
}

struct Job {
  std::function<void()> work;
  SkerryCancellation cancellation = {};
  /// Set by whichever of the two threads is done with it first. The other one
  /// deletes it.
  std::atomic<bool> isLeft = false;
};

void *serve(void *argument) {
  auto *job = static_cast<Job *>(argument);
  ForkGuard guard;
  {
    CancellationScope scope(job->cancellation);
    std::exchange(job->work, nullptr)();
  }
  if (job->isLeft.exchange(true)) {
    delete job;
    --abandoned;
  }
  return nullptr;
}

bool start(pthread_t &thread, Job &job) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  int error = pthread_create(&thread, &attributes, serve, &job);
  pthread_attr_destroy(&attributes);
  return error == 0;
}

bool joinSoon(pthread_t thread) {
  auto time = (std::chrono::system_clock::now() + 10ms).time_since_epoch();
  timespec deadline{time / 1s, time % 1s / 1ns};
  return pthread_timedjoin_np(thread, nullptr, &deadline) == 0;
}

void abandon(pthread_t thread, std::unique_ptr<Job> job) {
  skerryCancel(&job->cancellation);
  ForkGuard guard;
  pthread_detach(thread);
  ++abandoned;
  // Anew each time, to run before the destructors of all LLVM's statics so far.
  std::atexit(waitForAbandoned);
  if (job->isLeft.exchange(true))
    --abandoned;
  else
    job.release();
}

} // namespace

bool skerry::runCancellably(llvm::ArrayRef<std::function<void()>> works) {
  if (skerryIsCancelled())
    return false;
  std::vector<std::pair<pthread_t, std::unique_ptr<Job>>> running;
  running.reserve(works.size());
  for (const std::function<void()> &work : works) {
    auto job = std::make_unique<Job>(work);
    if (pthread_t thread; start(thread, *job))
      running.emplace_back(thread, std::move(job));
    else
      serve(job.get());
  }
  for (pid_t process = getpid(); !running.empty();) {
    if (joinSoon(running.back().first)) {
      running.pop_back();
    } else if (!passCheckpoint()) {
      // If a poll has forked, the child has no such threads.
      if (getpid() == process)
        for (auto &[thread, job] : running)
          abandon(thread, std::move(job));
      return false;
    }
  }
  return true;
}

bool skerry::passCheckpoint() {
  ForkGuard::yield();
  return !skerryIsCancelled();
}

void skerry::addCheckpoints(mlir::MLIRContext &context) {
  context.registerActionHandler(
      [depth = 0](llvm::function_ref<void()> run,
                  const mlir::tracing::Action &action) mutable {
        // A pass counts on the passes and patterns that it runs itself.
        if (!passCheckpoint() && depth == 0 &&
            llvm::isa<mlir::PassExecutionAction>(action))
          return;
        ++depth;
        run();
        --depth;
      });
}

CodegenCheckpoints::CodegenCheckpoints(llvm::Module &module)
    : module(module), original(module.getContext().getOptPassGate()) {
  module.getContext().setOptPassGate(*this);
}

CodegenCheckpoints::~CodegenCheckpoints() {
  module.getContext().setOptPassGate(original);
}

bool CodegenCheckpoints::shouldRunPass(llvm::StringRef, llvm::StringRef) const {
  if (passCheckpoint())
    return true;
  // Only optional passes ask. The others skip a function that is defined
  // elsewhere.
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      function.setLinkage(llvm::GlobalValue::AvailableExternallyLinkage);
  return false;
}
