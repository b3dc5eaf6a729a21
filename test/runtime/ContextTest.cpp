// Memory and threads.
#include "skerry/test/runtime/Support.h"

#include <cfenv>
#include <latch>
#include <numeric>
#include <thread>

namespace skerry::testing {
namespace {

constexpr int64_t mebibyte = 1 << 20;

Result<Tensor> allocateBytes(int64_t bytes, const Context &context) {
  return Tensor::allocate({}, SKERRY_I8, Numbers{bytes}, context);
}

Context withPool(int64_t bytes) {
  SkerryContextOptions options{};
  options.poolBytes = bytes;
  return withThreads(1, options);
}

TEST(Options, AreChecked) {
  auto create = [](SkerryContextOptions *options) {
    SkerryContext *result = nullptr;
    Status status(skerryContextCreate(options, &result));
    skerryContextRelease(result);
    return std::string(status.message());
  };
  EXPECT_EQ(create(nullptr), "");
  struct {
    SkerryContextOptions known;
    int64_t later;
  } options{};
  EXPECT_THAT(create(&options.known), HasSubstr("size must be"));
  options.known.size = sizeof options;
  EXPECT_EQ(create(&options.known), "");
  options.later = 1;
  EXPECT_THAT(create(&options.known), HasSubstr("a runtime later than"));
  options.known.size = sizeof options.known;
  options.known.threads = 1025;
  EXPECT_THAT(create(&options.known), HasSubstr("but is 1025"));
  options.known = CountingAllocator().options();
  options.known.deallocate = nullptr;
  EXPECT_THAT(create(&options.known), HasSubstr("given together"));
}

TEST(Options, TakeThreadsFromTheEnvironment) {
  setenv("SKERRY_NUM_THREADS", "7", 1);
  EXPECT_EQ(withThreads(0).threads(), 7);
  EXPECT_EQ(skerryFrameThreads(Frame(withThreads(2))), 2);
  for (const char *bad : {"0", "-1", "2x", "1025", "99999999999999999999"}) {
    setenv("SKERRY_NUM_THREADS", bad, 1);
    EXPECT_THAT(messageOf(Context::create({})),
                AllOf(HasSubstr("SKERRY_NUM_THREADS"), HasSubstr(bad)));
  }
  unsetenv("SKERRY_NUM_THREADS");
}

TEST(Options, LetOpenMpsVariableLimitTheThreads) {
  unsetenv("OMP_NUM_THREADS");
  int64_t unlimited = withThreads(0).threads();
  for (const char *one : {"1", "1,8", " 1 "}) {
    setenv("OMP_NUM_THREADS", one, 1);
    EXPECT_EQ(withThreads(0).threads(), 1);
  }
  setenv("SKERRY_NUM_THREADS", "3", 1);
  EXPECT_EQ(withThreads(0).threads(), 3);
  unsetenv("SKERRY_NUM_THREADS");
  for (const char *noLimit : {"", "0", "-1", "many", "5000", "5000,1"}) {
    setenv("OMP_NUM_THREADS", noLimit, 1);
    EXPECT_EQ(withThreads(0).threads(), unlimited);
  }
  unsetenv("OMP_NUM_THREADS");
}

TEST(Options, LetTheThreadCountChange) {
  Context standard;
  int64_t initial = standard.threads();
  Frame before;
  EXPECT_TRUE(standard.setThreads(37).ok());
  EXPECT_EQ(skerryFrameThreads(before), initial);
  EXPECT_EQ(skerryFrameThreads(Frame()), 37);
  for (int64_t bad : {-1, 1025})
    EXPECT_THAT(standard.setThreads(bad).message(), HasSubstr("1 to 1024"));
  EXPECT_EQ(standard.threads(), 37);
  EXPECT_TRUE(standard.setThreads(0).ok());
  EXPECT_EQ(standard.threads(), initial);
}

TEST(Memory, IsAlignedAndCounted) {
  Context context = withThreads(1);
  std::vector<Tensor> tensors;
  int64_t total = 0;
  for (int64_t bytes : {0, 1, 100, 16'383, 16'384, 2'097'151, 5'000'001}) {
    void *data =
        tensors.emplace_back(take(allocateBytes(bytes, context))).data();
    EXPECT_EQ(reinterpret_cast<uintptr_t>(data) % 64, 0u);
    std::memset(data, 1, bytes);
    EXPECT_EQ(context.statistic(SKERRY_CURRENT_BYTES), total += bytes);
  }
  tensors.resize(3);
  EXPECT_EQ(context.statistic(SKERRY_CURRENT_BYTES), 101);
  EXPECT_EQ(context.statistic(SKERRY_PEAK_BYTES), total);
  context.resetPeak();
  EXPECT_EQ(context.statistic(SKERRY_PEAK_BYTES), 101);
}

TEST(Memory, IsReusedWithinABound) {
  Context context = withPool(10 * mebibyte);
  void *first = take(allocateBytes(4 * mebibyte, context)).data();
  EXPECT_EQ(context.statistic(SKERRY_POOLED_BYTES), 4 * mebibyte);
  EXPECT_NE(take(allocateBytes(mebibyte, context)).data(), first);
  EXPECT_EQ(take(allocateBytes(4 * mebibyte - 5000, context)).data(), first);
  for (int64_t size = 1; size < 14; ++size) {
    take(allocateBytes(size * mebibyte, context));
    EXPECT_LE(context.statistic(SKERRY_POOLED_BYTES), 10 * mebibyte);
  }

  Context without = withPool(-1);
  take(allocateBytes(4 * mebibyte, without));
  EXPECT_EQ(without.statistic(SKERRY_POOLED_BYTES), 0);
}

TEST(Memory, DoesNotPileUpAsSizesChange) {
  Context context = withPool(INT64_MAX);
  for (int64_t size = 1; size <= 50; ++size)
    take(allocateBytes(size * mebibyte, context));
  EXPECT_LE(context.statistic(SKERRY_POOLED_BYTES), 100 * mebibyte);

  std::vector<Tensor> many(1000);
  for (Tensor &tensor : many)
    tensor = take(allocateBytes(20'000, context));
  many.clear();
  EXPECT_LT(context.statistic(SKERRY_POOLED_BYTES), 1000 * 20'000);
}

TEST(Memory, RefusesWhatCanNeverFit) {
  auto failure = [](const Numbers &extents) {
    Frame frame;
    return frame.failure(skerryFrameAllocate(
        frame, "f.mlir:1:1", 4, std::ssize(extents), extents.data()));
  };
  EXPECT_THAT(failure({10'000'000, 10'000'000}),
              StartsWith("f.mlir:1:1: out of memory: cannot allocate "
                         "400000000000000 bytes"));
  EXPECT_THAT(failure({int64_t{1} << 32, int64_t{1} << 32}),
              HasSubstr("[4294967296, 4294967296] needs more than"));
  EXPECT_THAT(failure({int64_t{1} << 62}), HasSubstr("out of memory"));
  EXPECT_THAT(failure({-2, -3}), HasSubstr("[-2, -3] has a negative extent"));
}

TEST(Memory, GivesUpThePoolBeforeFailing) {
  if (isSanitized)
    GTEST_SKIP();
  EXPECT_TRUE(holdsInChild([] {
    Context context = withPool(INT64_MAX);
    limitAddressSpace(100 * mebibyte);
    take(allocateBytes(60 * mebibyte, context));
    take(allocateBytes(80 * mebibyte, context));
    return messageOf(allocateBytes(200 * mebibyte, context)) ==
           "out of memory: cannot allocate 209715200 bytes";
  }));
}

TEST(GuardPages, FaultDirectlyBesideABuffer) {
  if (isSanitized)
    GTEST_SKIP();
  for (auto side : {GuardPageAllocator::After, GuardPageAllocator::Before}) {
    GuardPageAllocator allocator(side);
    Tensor tensor =
        take(allocateBytes(13, withThreads(1, allocator.options())));
    auto canRead = [&](int64_t at) {
      return holdsInChild(
          [&] { return static_cast<volatile char *>(tensor.data())[at] | 1; });
    };
    EXPECT_TRUE(canRead(0) && canRead(12));
    EXPECT_FALSE(canRead(side == GuardPageAllocator::After ? 13 : -1));
  }
}

/// Whether each chunk ran once, with scratch that no other was using.
bool runsEachChunkOnce(const Context &context, int64_t chunks) {
  Frame frame(context);
  std::vector<int> runs(chunks);
  auto body = [&](int64_t chunk, void *scratch) {
    auto *words = static_cast<volatile int64_t *>(scratch);
    for (int i = 0; i < 100; ++i)
      words[i] = chunk;
    runs[chunk] += words[0] == chunk && words[99] == chunk;
  };
  return frame.parallelFor(chunks, 800, body) &&
         std::ranges::count(runs, 1) == chunks;
}

/// Calls `body(chunk)` on `threads` threads at once; otherwise it hangs.
template <typename Body>
void onEveryThread(const Context &context, int64_t threads, Body body) {
  std::latch all(threads);
  Frame(context).parallelFor(threads, 0, [&](int64_t chunk, void *) {
    all.arrive_and_wait();
    body(chunk);
  });
}

TEST(Threads, RunEachChunkOnce) {
  for (int64_t threads : {1, 2, 7})
    for (int64_t chunks : {0, 1, 2, 5, 1000})
      EXPECT_TRUE(runsEachChunkOnce(withThreads(threads), chunks));
}

TEST(Threads, WakeFromSleepAndKeepTheirChunks) {
  Context context = withThreads(4);
  std::vector<std::thread::id> first(4), second(4);
  for (auto *ids : {&first, &second}) {
    onEveryThread(context, 4, [&](int64_t chunk) {
      (*ids)[chunk] = std::this_thread::get_id();
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  EXPECT_EQ(first, second);
  EXPECT_EQ(first[0], std::this_thread::get_id());
}

TEST(Threads, TakeOverFromOneThatIsStuck) {
  std::latch others(99);
  Frame frame(withThreads(2));
  EXPECT_TRUE(frame.parallelFor(100, 0, [&](int64_t chunk, void *) {
    chunk == 0 ? others.wait() : others.count_down();
  }));
}

TEST(Threads, ServeNestedLoops) {
  Context context = withThreads(3);
  onEveryThread(context, 3,
                [&](int64_t) { EXPECT_TRUE(runsEachChunkOnce(context, 50)); });
}

TEST(Threads, MayFailTheFrame) {
  Context context = withThreads(3);
  Frame frame(context);
  EXPECT_EQ(frame.failure(frame.parallelFor(
                50, 0,
                [&](int64_t, void *) {
                  skerryFrameFail(frame, "", "division by zero", nullptr);
                })),
            "division by zero");
}

TEST(Threads, IgnoreTheCallersFloatEnvironment) {
  std::fesetround(FE_DOWNWARD);
  // No standard function turns on flushing to zero.
  std::fenv_t flushing;
  std::fegetenv(&flushing);
#ifdef __x86_64__
  flushing.__mxcsr |= 1 << 15;
#else
  flushing.__fpcr |= 1 << 24;
#endif
  std::fesetenv(&flushing);
  std::vector<std::pair<float, float>> results(9);
  onEveryThread(withThreads(9), 9, [&](int64_t chunk) {
    volatile float one = 1, tiny = 0x1p-126f;
    results[chunk] = {one / 3, tiny / 2};
  });
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  volatile float tiny = 0x1p-126f, flushed = tiny / 2;
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(flushed, 0);
  EXPECT_THAT(results, ::testing::Each(std::pair(0x1.555556p-2f, 0x1p-127f)));
}

TEST(Threads, MayBeTheHosts) {
  Numbers taskCounts;
  SkerryContextOptions options{};
  options.parallelForState = &taskCounts;
  options.parallelFor = [](void *state, int64_t tasks, SkerryTask run,
                           void *argument) {
    static_cast<Numbers *>(state)->push_back(tasks);
    std::vector<std::jthread> threads;
    while (tasks-- > 0)
      threads.emplace_back(run, argument, tasks);
  };
  Context context = withThreads(4, options);
  for (int64_t chunks : {1, 3, 100})
    EXPECT_TRUE(runsEachChunkOnce(context, chunks));
  EXPECT_THAT(taskCounts, ElementsAre(3, 4));

  options.parallelFor = [](void *, int64_t, SkerryTask, void *) { throw 1; };
  Context throwing = withThreads(4, options);
  Frame frame(throwing);
  EXPECT_THAT(frame.failure(frame.parallelFor(2, 0, [](int64_t, void *) {})),
              HasSubstr("host callback threw"));
}

TEST(Threads, AreDoneWithoutIfNoneCanStart) {
  if (isSanitized)
    GTEST_SKIP();
  EXPECT_TRUE(holdsInChild([] {
    Context context = withThreads(200);
    limitAddressSpace(mebibyte);
    return runsEachChunkOnce(context, 1000);
  }));
}

/// One context and one pattern, with every lock of the runtime in use.
class Shared : public ::testing::Test {
protected:
  bool work() {
    Frame frame(context);
    frame.allocate<char>(100'000);
    SkerryMap *map = skerryFramePermute(frame, "", pattern.get(), SKERRY_COO,
                                        Numbers{1, 0}.data());
    const void *targets = skerryFrameMapTargets(frame, "", map);
    pattern.clearCache();
    return readIndices(targets, SKERRY_I32, 3) == Numbers{2, 0, 1} &&
           runsEachChunkOnce(context, 20);
  }

  Context context = withThreads(3);
  Pattern pattern =
      makePattern(csr32, {3, 3}, {{0, 2}, {1, 0}, {2, 1}}, context);
};

TEST_F(Shared, ServesConcurrentCallers) {
  std::vector<std::jthread> callers(4);
  for (std::jthread &caller : callers)
    caller = std::jthread([&] {
      for (int round = 0; round < 1000; ++round)
        ASSERT_TRUE(work());
    });
}

TEST_F(Shared, SurvivesAForkAtAnyMoment) {
  if (isSanitized)
    GTEST_SKIP();
  std::jthread busy([&](const std::stop_token &stop) {
    while (!stop.stop_requested())
      ASSERT_TRUE(work());
  });
  for (int round = 0; round < 100; ++round)
    ASSERT_TRUE(holdsInChild([&] {
      onEveryThread(context, 3, [](int64_t) {});
      return work();
    }));
}

TEST(SplitSegments, BalancesEntriesPlusSegments) {
  std::mt19937 random(1);
  for (int64_t count : {0, 1, 3, 500})
    for (int64_t chunks : {1, 2, 7, 1000}) {
      Numbers wide{0};
      for (int64_t i = 0; i < count; ++i)
        wide.push_back(wide.back() + (i % 50 < 40 ? 0 : random() % 30));
      std::vector<int32_t> narrow(wide.begin(), wide.end());
      int64_t fair = (wide.back() + count) / chunks + 1, begin = 0;
      ASSERT_EQ(skerrySplitSegments(wide.data(), 8, count, 0, chunks), 0);
      for (int64_t chunk = 1; chunk <= chunks; ++chunk) {
        int64_t end = skerrySplitSegments(wide.data(), 8, count, chunk, chunks);
        ASSERT_EQ(skerrySplitSegments(narrow.data(), 4, count, chunk, chunks),
                  end);
        ASSERT_GE(end, begin);
        ASSERT_LE(wide[end] - wide[begin] + end - begin, fair + 30);
        begin = end;
      }
      EXPECT_EQ(begin, count);
    }
}

} // namespace
} // namespace skerry::testing
