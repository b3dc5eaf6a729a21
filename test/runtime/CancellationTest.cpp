#include "skerry/test/runtime/Support.h"

#include <csignal>
#include <latch>
#include <sys/wait.h>
#include <thread>

namespace skerry::testing {
namespace {

/// Runs `chunks` that never end unless the call is cancelled.
SkerryStatus runEndlessly(const Context &context, int64_t chunks) {
  Frame frame(context);
  frame.parallelFor(chunks, 64, [&](int64_t, void *) {
    while (skerryFramePoll(frame))
      std::this_thread::yield();
  });
  return frame.end().code();
}

template <typename Poll>
SkerryCancellation pollingWith(Poll &poll) {
  return {0, [](void *state) -> int { return (*static_cast<Poll *>(state))(); },
          &poll};
}

TEST(Cancellation, SkipsTheChunksThatAreLeft) {
  for (int64_t threads : {1, 4}) {
    Context context = withThreads(threads);
    SkerryCancellation cancellation{};
    CancellationScope scope(cancellation);
    Frame frame(context);
    frame.allocate<char>(1000);
    std::atomic<int64_t> runs = 0;
    EXPECT_FALSE(frame.parallelFor(1000, 64, [&](int64_t, void *) {
      ++runs;
      skerryCancel(&cancellation);
    }));
    EXPECT_LE(runs, threads);
    EXPECT_EQ(frame.end().code(), SKERRY_CANCELLED);
    EXPECT_EQ(context.statistic(SKERRY_CURRENT_BYTES), 0);
  }
}

TEST(Cancellation, EndsOnlyTheWorkThatWatchesIt) {
  SkerryCancellation cancellation{};
  std::latch cancelled(1);
  std::jthread other([&] {
    Frame frame;
    EXPECT_TRUE(
        frame.parallelFor(8, 0, [&](int64_t, void *) { cancelled.wait(); }));
  });
  std::jthread canceller([&] { skerryCancel(&cancellation); });
  {
    CancellationScope scope(cancellation);
    EXPECT_EQ(runEndlessly({}, 8), SKERRY_CANCELLED);
  }
  cancelled.count_down();
  EXPECT_TRUE(skerryFramePoll(Frame()));
}

TEST(Cancellation, ComesFromASignalHandler) {
  EXPECT_TRUE(holdsInChild([] {
    static SkerryCancellation cancellation;
    std::signal(SIGALRM, [](int) { skerryCancel(&cancellation); });
    ualarm(10'000, 0);
    CancellationScope scope(cancellation);
    return runEndlessly(withThreads(1), 3) == SKERRY_CANCELLED;
  }));
}

TEST(Cancellation, PollsOnTheCallingThreadEvenWhileThatWaits) {
  int polls = 0;
  auto poll = [&, caller = std::this_thread::get_id()] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_TRUE(skerryFramePoll(Frame()));
    return ++polls == 2;
  };
  SkerryCancellation cancellation = pollingWith(poll);
  CancellationScope scope(cancellation);
  Frame frame(withThreads(2));
  std::latch both(2);
  frame.parallelFor(2, 0, [&](int64_t chunk, void *) {
    both.arrive_and_wait();
    while (chunk == 1 && skerryFramePoll(frame))
      std::this_thread::yield();
  });
  EXPECT_EQ(frame.end().code(), SKERRY_CANCELLED);
  EXPECT_EQ(polls, 2);
}

TEST(Cancellation, EndsTheWorkOfAChildThatAPollForks) {
  if (isSanitized)
    GTEST_SKIP();
  pid_t child = -1;
  auto poll = [&] { return (child = fork()) != 0; };
  SkerryCancellation cancellation = pollingWith(poll);
  CancellationScope scope(cancellation);
  SkerryStatus ending = runEndlessly(withThreads(3), 3);
  if (child == 0)
    _exit(ending != SKERRY_CANCELLED);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Cancellation, SpoilsNoPatternAtAnyStep) {
  const Numbers shape{700, 900}, perm{1, 0};
  Cells cells = randomCells(shape, 70'000, 1), transposed;
  for (const Cell &cell : cells)
    transposed.push_back({cell[1], cell[0]});
  transposed = sortedUnique(transposed);
  HostIndices given(coo64, shape, cells);

  // It cancels at the start of one parallel loop.
  struct Host {
    SkerryCancellation cancellation;
    int loopsLeft;
  } host{};
  SkerryContextOptions options{};
  options.parallelForState = &host;
  options.parallelFor = [](void *state, int64_t tasks, SkerryTask run,
                           void *argument) {
    if (Host &host = *static_cast<Host *>(state); host.loopsLeft-- == 0)
      skerryCancel(&host.cancellation);
    while (tasks-- > 0)
      run(argument, tasks);
  };
  Context context = withThreads(2, options);
  auto transpose = [&](Frame &frame, const Pattern &pattern) {
    return skerryFrameMapPattern(
        frame, "",
        skerryFramePermute(frame, "", pattern.get(), SKERRY_CSR, perm.data()));
  };

  int loops = 0;
  do {
    ASSERT_EQ(context.statistic(SKERRY_CURRENT_BYTES), 0);
    host = {{}, loops++};
    Pattern pattern;
    {
      CancellationScope scope(host.cancellation);
      Result<Pattern> made =
          Pattern::create(given.view, SKERRY_CSR, SKERRY_I32, context);
      Frame frame(context);
      if ((pattern = *made))
        transpose(frame, pattern);
      EXPECT_EQ((pattern ? frame.end() : made.takeStatus()).code(),
                host.cancellation.requested ? SKERRY_CANCELLED : SKERRY_OK);
    }
    if (Frame frame(context); pattern)
      EXPECT_TRUE(cellsOf(transpose(frame, pattern)) == transposed);
  } while (host.cancellation.requested);
  EXPECT_GT(loops, 5);
}

} // namespace
} // namespace skerry::testing
