// Compiled functions in a host: its threads, its memory, and its failures.
#include "skerry/codegen/Function.h"

#include "skerry/test/support/Allocators.h"
#include "skerry/test/support/Expect.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <sys/wait.h>
#include <thread>

using namespace skerry;
using skerry::testing::CountingAllocator;
using skerry::testing::expect;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

namespace {

/// Each column's sum of squares, times `x`. It derives a pattern and holds
/// temporaries, and fails late if `x` does not fit.
constexpr const char *columnEnergy = R"(
!A = tensor<?x?xf32, #skerry.csr<i32>>
!v = tensor<?xf32>
func.func @main(%a: !A, %x: !v) -> !v {
  %t = skerry.transpose(%a, perm = [1, 0]) : !A
  %squares = skerry.square(%t) : !A
  %sums = skerry.reduce_sum(%squares, axes = [1]) : (!A) -> !v
  %y = skerry.mul(%sums, %x) : !v
  return %y : !v
})";

constexpr const char *negation = R"(
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = skerry.neg(%x) : tensor<?xf32>
  return %y : tensor<?xf32>
})";

const Function &getColumnEnergy() {
  static const Function function =
      expect(Function::compile(columnEnergy, {.gradient = {0}}));
  return function;
}

Tensor borrow(const std::vector<float> &values, const Context &context = {}) {
  int64_t shape[] = {std::ssize(values)};
  return expect(
      Tensor::create({}, SKERRY_F32, shape, values.data(), 0, context));
}

/// A matrix with one entry in each row and column, on the antidiagonal.
struct Problem {
  explicit Problem(int32_t size)
      : offsets(size + 1), columns(size), entries(size), x(size, 3) {
    std::iota(offsets.begin(), offsets.end(), 0);
    std::iota(columns.rbegin(), columns.rend(), 0);
    for (int32_t row = 0; row < size; ++row)
      entries[row] = static_cast<float>(row % 100);
  }

  std::vector<Tensor> makeArguments(const Context &context = {}) const {
    int64_t size = std::ssize(columns);
    Pattern pattern = expect(Pattern::create({SKERRY_CSR,
                                              SKERRY_I32,
                                              2,
                                              {size, size},
                                              size,
                                              offsets.data(),
                                              {nullptr, columns.data()}},
                                             context));
    return {expect(Tensor::create(pattern, SKERRY_F32, {}, entries.data(), 0,
                                  context)),
            borrow(x, context)};
  }

  bool isSolvedBy(const std::vector<Tensor> &results) const {
    for (size_t row = 0; row < entries.size(); ++row)
      if (results[0].values<float>()[columns[row]] !=
              3 * entries[row] * entries[row] ||
          results[1].values<float>()[row] != 6 * entries[row])
        return false;
    return true;
  }

  std::vector<int32_t> offsets, columns;
  std::vector<float> entries, x;
};

void onThreads(int count, const std::function<void(int)> &work) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < count; ++thread)
    threads.emplace_back(work, thread);
}

TEST(Function, ResultsOutliveItAndAliasNoArgument) {
  std::vector<float> x = {1, 2, 3};
  std::vector<Tensor> results =
      expect(expect(Function::compile("func.func @main(%x: tensor<3xf32>) -> "
                                      "tensor<3xf32> { return %x : "
                                      "tensor<3xf32> }"))
                 .call({borrow(x)}));
  x[0] = 9;
  EXPECT_THAT(results[0].values<float>(), ElementsAreArray({1, 2, 3}));
}

TEST(Function, UpdatesADonationInPlaceOrNotAtAll) {
  Function step = expect(Function::compile(R"(
    !v = tensor<?xf32>
    !i = tensor<?xi64>
    func.func @main(%table: !v {skerry.donated}, %values: !v) -> (!v, !v) {
      %rows = skerry.cast(%values) : (!v) -> !i
      %next = skerry.index_put(%table, %values, %rows, accumulate = true) : (!v, !v, !i) -> !v
      %links = skerry.index(%next, %rows) : (!v, !i) -> !v
      %far = skerry.cast(%links) : (!v) -> !i
      %found = skerry.index(%next, %far) : (!v, !i) -> !v
      return %next, %found : !v, !v
    })"));
  std::vector<float> table = {0, 0, 0, 0, 0}, values = {1, 3};
  Tensor next = expect(step.call({borrow(table), borrow(values)}))[0];
  EXPECT_EQ(next.data(), table.data());
  EXPECT_THAT(table, ElementsAreArray({0, 1, 0, 3, 0}));
  // This time the last index is out of range, which shows only after the write.
  EXPECT_THAT(step.call({next, borrow(values)}).status().message(),
              HasSubstr("out of range"));
  EXPECT_THAT(table, ElementsAreArray({0, 1, 0, 3, 0}));
}

TEST(Function, ReportsTheProgramsOwnLocations) {
  std::vector<std::string> seen;
  auto diagnose = [&](const SkerryDiagnostic &diagnostic) {
    seen.push_back(diagnostic.file + (":" + std::to_string(diagnostic.line)));
  };
  Result<Function> refused = Function::compile(
      R"(func.func @main(%x: tensor<4xi32>) {
        %y = skerry.sin(%x) : tensor<4xi32> loc("layer"("train.py":12:5))
        return
      })",
      {.diagnose = diagnose});
  EXPECT_EQ(refused.status().code(), SKERRY_INVALID_PROGRAM);
  EXPECT_THAT(refused.status().message(), HasSubstr("train.py:12:5: error: "));
  EXPECT_THAT(seen, ::testing::Contains("train.py:12"));
}

TEST(Function, IsCalledFromManyThreadsAtOnce) {
  // The callers race to derive the shared pattern's transpose, too.
  Problem problem(200'000);
  std::vector<Tensor> arguments = problem.makeArguments();
  onThreads(6, [&](int) {
    for (int round = 0; round < 10; ++round)
      EXPECT_TRUE(
          problem.isSolvedBy(expect(getColumnEnergy().call(arguments))));
  });
}

TEST(Function, IsCompiledOnManyThreadsAtOnce) {
  std::string images[4];
  onThreads(std::size(images), [&](int thread) {
    images[thread] =
        expect(Function::compile(columnEnergy, {.gradient = {0}})).image();
  });
  for (const std::string &image : images)
    EXPECT_TRUE(image == getColumnEnergy().image());
}

TEST(Function, IsCompiledAndCalledAfterFork) {
  Problem problem(200'000);
  EXPECT_TRUE(getColumnEnergy().call(problem.makeArguments()).ok());
  pid_t child = fork();
  if (child == 0) {
    Function again = expect(Function::compile(columnEnergy, {.gradient = {0}}));
    _exit(!problem.isSolvedBy(expect(again.call(problem.makeArguments()))));
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

/// It is first in its process to compile, so the forks meet LLVM's statics.
TEST(FunctionDeathTest, SurvivesAForkDuringAnotherThreadsFirstCompilation) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer's allocator does not survive a fork";
#endif
  auto work = [] {
    Problem problem(1000);
    Function function =
        expect(Function::compile(columnEnergy, {.gradient = {0}}));
    return problem.isSolvedBy(expect(function.call(problem.makeArguments())));
  };
  auto forkMeanwhile = [&] {
    // Children wait at the pipe, so that they do not slow the forks.
    int gate[2], failures = pipe(gate) != 0;
    std::atomic<bool> isDone = false;
    std::jthread first([&] {
      work();
      isDone = true;
    });
    for (int forks = 0; !isDone && forks < 24; ++forks) {
      if (fork() == 0) {
        close(gate[1]);
        alarm(120);
        _exit(read(gate[0], gate, 1) != 0 || !work());
      }
      usleep(150 * forks);
    }
    close(gate[1]);
    for (int status; wait(&status) > 0;)
      failures += status != 0;
    return failures;
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(forkMeanwhile()), ::testing::ExitedWithCode(0), "");
}

/// Each step is a kernel or two.
std::string repeatProduct(int steps) {
  std::string text = "!m = tensor<?x?xf32>\nfunc.func @main(%x0: !m) -> !m {\n";
  for (int step = 0; step < steps; ++step) {
    std::string x = "%x" + std::to_string(step);
    text += "%x" + std::to_string(step + 1) + " = skerry.matmul(" + x + ", " +
            x + ") : !m\n";
  }
  return text + "return %x" + std::to_string(steps) + " : !m\n}";
}

/// Asks to cancel at its first poll.
SkerryCancellation cancelAtFirstPoll() {
  return {0, [](void *) { return 1; }, nullptr};
}

int64_t countThreads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                       {});
}

TEST(Cancellation, EndsACallAndLeaksNothing) {
  Function function = expect(Function::compile(repeatProduct(12)));
  std::vector<float> zeros(3000 * 3000);
  int64_t shape[] = {3000, 3000};
  Context context = expect(Context::create({}));
  Tensor x = expect(Tensor::create({}, SKERRY_F32, shape, zeros.data()));
  SkerryCancellation cancellation = cancelAtFirstPoll();
  CancellationScope scope(cancellation);
  EXPECT_EQ(function.call({x}, context).status().code(), SKERRY_CANCELLED);
  EXPECT_EQ(context.statistic(SKERRY_CURRENT_BYTES), 0);
}

TEST(Cancellation, EndsACompilationAtAnyStage) {
  std::string program = repeatProduct(6);
  auto start = std::chrono::steady_clock::now();
  std::string image(expect(Function::compile(program)).image());
  auto duration = std::chrono::steady_clock::now() - start;
  int64_t threads = countThreads();
  int cancelled = 0;
  for (int part = 0; part < 12; ++part) {
    SkerryCancellation cancellation{};
    CancellationScope scope(cancellation);
    std::jthread timer([&] {
      std::this_thread::sleep_for(duration * part / 12);
      skerryCancel(&cancellation);
    });
    Result<Function> function = Function::compile(program);
    cancelled += !function.ok();
    EXPECT_TRUE(function.ok() ? function->image() == image
                              : function.status().code() == SKERRY_CANCELLED);
  }
  EXPECT_GT(cancelled, 0);
  EXPECT_TRUE(expect(Function::compile(program)).image() == image);
  while (countThreads() > threads)
    usleep(1000);
}

TEST(CancellationDeathTest, LetsTheProcessExitWhileACompilationWindsDown) {
  auto cancel = [] {
    SkerryCancellation cancellation = cancelAtFirstPoll();
    CancellationScope scope(cancellation);
    return Function::compile(repeatProduct(300)).status().code();
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(cancel()), ::testing::ExitedWithCode(SKERRY_CANCELLED),
              "");
}

TEST(Function, UsesTheHostsParallelFor) {
  int64_t tasksRun = 0;
  SkerryContextOptions options{};
  options.threads = 4;
  options.parallelForState = &tasksRun;
  options.parallelFor = [](void *state, int64_t tasks, SkerryTask run,
                           void *argument) {
    *static_cast<int64_t *>(state) += tasks;
    while (tasks-- > 0)
      run(argument, tasks);
  };
  Context context = expect(Context::create(options));
  std::vector<float> x(2'000'000, 1);
  std::vector<Tensor> results =
      expect(expect(Function::compile(negation)).call({borrow(x)}, context));
  EXPECT_THAT(results[0].values<float>(), ::testing::Each(-1));
  EXPECT_GT(tasksRun, 1);
}

TEST(Function, FailingCallLeaksNothing) {
  CountingAllocator allocator;
  {
    Context context = expect(Context::create(allocator.options()));
    Problem problem(41);
    problem.x.resize(43);
    Result<std::vector<Tensor>> failed =
        getColumnEnergy().call(problem.makeArguments(context), context);
    EXPECT_EQ(failed.status().code(), SKERRY_INVALID_INPUT);
    EXPECT_THAT(failed.status().message(),
                ::testing::AllOf(HasSubstr("<program>:8"), HasSubstr("41"),
                                 HasSubstr("43")));
  }
  EXPECT_EQ(allocator.liveBuffers(), 0);
}

TEST(Function, AnyAllocationMayFail) {
  Problem problem(100'000);
  for (bool fuse : {true, false}) {
    Function function = expect(
        Function::compile(columnEnergy, {.gradient = {0}, .fuse = fuse}));
    CountingAllocator allocator;
    int64_t successes = 0;
    do {
      ASSERT_EQ(allocator.liveBuffers(), 0);
      Context context = expect(Context::create(allocator.options()));
      std::vector<Tensor> arguments = problem.makeArguments(context);
      allocator.failAfter(successes++);
      Result<std::vector<Tensor>> results = function.call(arguments, context);
      EXPECT_EQ(results.status().code(),
                allocator.hasFailed() ? SKERRY_OUT_OF_MEMORY : SKERRY_OK);
      // The failure has spoilt nothing that the pattern caches.
      allocator.neverFail();
      EXPECT_TRUE(
          problem.isSolvedBy(expect(function.call(arguments, context))));
    } while (allocator.hasFailed());
    EXPECT_GT(successes, 2);
  }
}

int64_t getResidentBytes() {
  int64_t size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

/// Expects `rounds` of `work` to leave resident memory as a warm-up left it.
void expectFlatMemory(int rounds, const std::function<void()> &work) {
  for (int round = 0; round < rounds / 5; ++round)
    work();
  [[maybe_unused]] int64_t before = getResidentBytes();
  for (int round = 0; round < rounds; ++round)
    work();
  // ASan holds freed memory back, and looks for leaks itself.
#if !defined(__SANITIZE_ADDRESS__)
  EXPECT_LT(getResidentBytes() - before, 512 << 10);
#endif
}

TEST(Memory, IsFlatOverCalls) {
  Problem problem(100);
  std::vector<Tensor> arguments = problem.makeArguments();
  expectFlatMemory(100'000, [&] {
    expect(getColumnEnergy().call(arguments));
    EXPECT_FALSE(getColumnEnergy().call({arguments[0], arguments[0]}).ok());
  });
}

TEST(Memory, IsFlatOverCompilations) {
  std::vector<float> x = {1};
  expectFlatMemory(1'000, [&] {
    expect(expect(Function::compile(negation)).call({borrow(x)}));
  });
}

TEST(Memory, IsFlatOverLoads) {
  expectFlatMemory(2'000,
                   [] { expect(Function::load(getColumnEnergy().image())); });
}

} // namespace
