// A scatter does as much work on many threads as on few. Work is counted as the
// misses of a small cache of pages, so no clock is involved.

#include "skerry/codegen/Function.h"

#include <gtest/gtest.h>

#include <array>
#include <csignal>
#include <sys/mman.h>
#include <unistd.h>

using namespace skerry;

namespace {

/// Memory of which only the pages that were fetched last can be accessed. Any
/// other access faults, and is counted. It is for one thread.
class PageCounter {
public:
  PageCounter() {
    instance = this;
    struct sigaction action = {};
    action.sa_sigaction = [](int, siginfo_t *info, void *) {
      instance->fetch(static_cast<char *>(info->si_addr));
    };
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &previous);
  }
  PageCounter(const PageCounter &) = delete;
  ~PageCounter() {
    sigaction(SIGSEGV, &previous, nullptr);
    munmap(arena, arenaBytes);
  }

  /// Its tasks run one after another.
  Context makeContext(int64_t threads) {
    SkerryContextOptions options = {};
    options.threads = threads;
    options.allocate = [](void *, size_t bytes, size_t) -> void * {
      size_t page = instance->pageBytes, start = instance->used;
      instance->used += (bytes + page - 1) / page * page;
      return instance->used <= arenaBytes ? instance->arena + start : nullptr;
    };
    options.deallocate = [](void *, void *, size_t) {};
    options.parallelFor = [](void *, int64_t tasks, SkerryTask run,
                             void *argument) {
      for (int64_t task = 0; task < tasks; ++task)
        run(argument, task);
    };
    return *Context::create(options);
  }

  int64_t misses = 0;

private:
  void fetch(char *address) {
    if (address < arena || address >= arena + arenaBytes)
      std::abort();
    char *&oldest = cached[misses++ % cached.size()];
    if (oldest)
      mprotect(oldest, pageBytes, PROT_NONE);
    oldest = arena + (address - arena) / pageBytes * pageBytes;
    mprotect(oldest, pageBytes, PROT_READ | PROT_WRITE);
  }

  static constexpr size_t arenaBytes = size_t{1} << 30;
  static inline PageCounter *instance;
  const size_t pageBytes = sysconf(_SC_PAGESIZE);
  char *arena = static_cast<char *>(
      mmap(nullptr, arenaBytes, PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  size_t used = 0;
  std::array<char *, 256> cached = {};
  struct sigaction previous = {};
};

constexpr int64_t writes = 1 << 19;

/// The misses of one `index_put` into so many `cells`.
int64_t countWork(const Function &function, int64_t cells, int64_t threads) {
  PageCounter counter;
  Context context = counter.makeContext(threads);
  std::vector<float> values(std::max(cells, writes), 1);
  // Two slow walks over all the cells, in opposite directions.
  std::vector<int64_t> targets(writes);
  for (int64_t i = 0; i < writes; ++i)
    targets[i] = (i % 2 ? i : writes - 1 - i) * cells / writes;
  auto make = [&](int64_t element, int64_t size, const void *data) {
    return *Tensor::create({}, element, {&size, 1}, data, SKERRY_COPY_VALUES,
                           context);
  };
  std::vector<Tensor> arguments = {make(SKERRY_F32, cells, values.data()),
                                   make(SKERRY_F32, writes, values.data()),
                                   make(SKERRY_I64, writes, targets.data())};
  int64_t before = counter.misses;
  EXPECT_TRUE(function.call(arguments, context).ok());
  return counter.misses - before;
}

class ScatterWork : public testing::TestWithParam<std::string> {};

TEST_P(ScatterWork, DoesNotGrowWithTheThreads) {
  Result<Function> function = Function::compile(R"(
    !V = tensor<?xf32>
    func.func @main(%x: !V, %v: !V, %i: tensor<?xi64>) -> !V {
      %y = skerry.index_put(%x, %v, %i, accumulate = )" +
                                                GetParam() + R"()
          : (!V, !V, tensor<?xi64>) -> !V
      return %y : !V
    })");
  ASSERT_TRUE(function.ok()) << function.status().message();
  for (int64_t cells : {1000, 1 << 20}) {
    int64_t few = countWork(*function, cells, 2);
    // It cannot do with less than reading the targets and the values.
    EXPECT_GE(few, writes * 12 / sysconf(_SC_PAGESIZE));
    for (int64_t threads : {16, 64})
      EXPECT_LE(countWork(*function, cells, threads), few + few / 20)
          << cells << " cells, " << threads << " threads";
  }
}

INSTANTIATE_TEST_SUITE_P(, ScatterWork, testing::Values("false", "true"));

} // namespace
