#include "skerry/tools/python/core/Team.h"

#include "skerry/tools/python/core/Errors.h"

#include "llvm/ADT/ScopeExit.h"

#include <atomic>
#include <bit>
#include <utility>

using namespace skerry;
using namespace skerry::python;

namespace {
/// `GOMP_parallel`, which the runtimes of GCC, LLVM and Intel all have.
using Parallel = void (*)(void (*body)(void *), void *state, unsigned threads,
                          unsigned flags);

struct Work {
  int64_t tasks;
  SkerryTask run;
  void *argument;
  std::atomic<int64_t> next = 0;
};
} // namespace

static thread_local const Context *current = nullptr;

const Context &python::getContext() {
  static const Context usual;
  return current ? *current : usual;
}

static void runOnTeam(void *parallel, int64_t tasks, SkerryTask run,
                      void *argument) {
  Work work = {tasks, run, argument};
  auto body = [](void *state) {
    auto *work = static_cast<Work *>(state);
    for (int64_t task = work->next++; task < work->tasks; task = work->next++)
      work->run(work->argument, task);
  };
  // A team of another size than the usual would end some of its threads.
  reinterpret_cast<Parallel>(parallel)(body, &work, /*threads=*/0, /*flags=*/0);
}

void python::defineTeam(nb::module_ &module) {
  nb::class_<Context>(module, "Team")
      .def(nb::new_([](uintptr_t parallel) {
        SkerryContextOptions options = {};
        options.parallelFor = runOnTeam;
        options.parallelForState = std::bit_cast<void *>(parallel);
        return take(Context::create(options));
      }))
      .def("call", [](const Context &team, int64_t threads, nb::handle function,
                      const nb::args &args) {
        check(team.setThreads(std::min<int64_t>(threads, SKERRY_MAX_THREADS)));
        llvm::scope_exit restore(
            [outer = std::exchange(current, &team)] { current = outer; });
        return function(*args);
      });
}
