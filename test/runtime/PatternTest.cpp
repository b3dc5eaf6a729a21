// What patterns refuse, share and cache.
#include "skerry/test/runtime/Support.h"

namespace skerry::testing {
namespace {

const Numbers swapAxes{1, 0};
const Cells fourCells{{0, 1}, {0, 3}, {2, 0}, {2, 2}};

SkerryIndices viewOf(const SkerryPattern *pattern) {
  SkerryIndices view;
  skerryPatternIndices(pattern, &view);
  return view;
}

/// Why a 3 x 4 pattern is refused once `spoil` has changed it.
template <typename Spoil>
std::string refusal(Layout layout, Spoil spoil) {
  HostIndices host(layout, {3, 4}, fourCells);
  spoil(host.view);
  Result<Pattern> result = Pattern::create(host.view);
  EXPECT_EQ(result.status().code(), SKERRY_INVALID_INPUT);
  return messageOf(result);
}

TEST(PatternCreate, RefusesABadHeader) {
  EXPECT_THAT(refusal(coo32, [](auto &view) { view.format = SKERRY_DENSE; }),
              HasSubstr("SKERRY_CSR or SKERRY_COO, but is 0"));
  EXPECT_THAT(refusal(coo32, [](auto &view) { view.index = SKERRY_I16; }),
              HasSubstr("SKERRY_I32 or SKERRY_I64, but is 3"));
  EXPECT_THAT(refusal(coo32, [](auto &view) { view.rank = 10; }),
              HasSubstr("rank 1 to 9, but the rank is 10"));
  EXPECT_THAT(refusal(csr32, [](auto &view) { view.rank = 1; }),
              HasSubstr("rank 2 or 3, but the rank is 1"));
  EXPECT_THAT(refusal(coo32, [](auto &view) { view.shape[1] = -4; }),
              HasSubstr("[3, -4] has a negative extent"));
  EXPECT_THAT(refusal(coo32, [](auto &view) { view.count = -2; }),
              HasSubstr("-2, is negative"));
  EXPECT_THAT(refusal(coo32, [](auto &view) { view.count = 3'000'000'000; }),
              HasSubstr("3000000000, overflows the index type i32"));
  EXPECT_EQ(refusal(csr32, [](auto &view) { view.offsets = nullptr; }),
            "the row offsets are null");
  EXPECT_EQ(refusal(coo32, [](auto &view) { view.coordinates[1] = nullptr; }),
            "the coordinates of axis 1 are null");
  alignas(8) char bytes[64] = {};
  EXPECT_EQ(refusal(csr64, [&](auto &view) { view.offsets = bytes + 4; }),
            "the row offsets are not aligned to 8 bytes");
}

TEST(PatternCreate, RefusesNullPointers) {
  Pattern existing = makePattern(coo32, {3, 4}, fourCells);
  SkerryPattern *result = existing.get();
  SkerryIndices view = existing.indices();
  Status noIndices(
      skerryPatternCreate(nullptr, nullptr, SKERRY_COO, SKERRY_I32, &result));
  EXPECT_EQ(noIndices.message(), "the pointer to indices is null");
  EXPECT_EQ(result, nullptr);
  Status noResult(
      skerryPatternCreate(nullptr, &view, SKERRY_COO, SKERRY_I32, nullptr));
  EXPECT_EQ(noResult.message(), "the result pointer is null");
  EXPECT_EQ(messageOf(Pattern().convert(SKERRY_COO, SKERRY_I32)),
            "the pattern is null");
}

TEST(PatternCreate, RefusesBadOffsets) {
  auto with = [](std::vector<int32_t> offsets) {
    return refusal(csr32, [&](auto &view) { view.offsets = offsets.data(); });
  };
  EXPECT_THAT(with({1, 2, 2, 4}), HasSubstr("start at 0, but start at 1"));
  EXPECT_THAT(with({0, 900, 2, 4}),
              HasSubstr("backwards: row 1 starts at 900 and ends at 2"));
  EXPECT_THAT(with({0, 2, 2, 5}), HasSubstr("entries, 4, but end at 5"));
}

TEST(PatternCreate, LeavesOutSpareRoom) {
  int32_t offsets[] = {0, 2, 2, 3}, columns[] = {3, 1, 0, -7, 900};
  SkerryIndices roomy{SKERRY_CSR, SKERRY_I32,        2, {3, 4}, 5,
                      offsets,    {nullptr, columns}};
  Pattern pattern = take(Pattern::create(roomy));
  EXPECT_EQ(cellsOf(pattern.get()), (Cells{{0, 1}, {0, 3}, {2, 0}}));
  EXPECT_EQ(pattern.givenCount(), 3);
  columns[4] = 1;
  EXPECT_TRUE(pattern.matches(roomy));
  offsets[3] = 4;
  EXPECT_FALSE(pattern.matches(roomy));
}

TEST(PatternCreate, NamesTheFirstIndexOutOfRange) {
  for (Layout layout : layouts)
    for (int64_t bad : {-1, 900}) {
      Cells cells = sortedUnique(randomCells({900, 900}, 80'000, 1));
      cells[70'000][1] = cells[50'000][1] = bad;
      HostIndices host(layout, {900, 900}, cells);
      EXPECT_EQ(messageOf(Pattern::create(host.view, withThreads(3))),
                "index " + std::to_string(bad) +
                    " of entry 50000 is out of range for axis 1 of extent 900");
    }
  EXPECT_THAT(refusal(coo32, [](auto &view) { view.shape[0] = 0; }),
              HasSubstr("axis 0 of extent 0"));
}

TEST(PatternCreate, NoticesOneRepeatAnywhere) {
  Cells cells = sortedUnique(randomCells({40, 40}, 700, 1));
  for (Layout layout : {coo32, csr32})
    for (size_t at = 0; at < cells.size(); ++at) {
      Cells given = cells;
      given.insert(given.begin() + at, cells[at]);
      HostIndices host(layout, {40, 40}, given);
      ASSERT_EQ(take(Pattern::create(host.view)).nnz(), std::ssize(cells));
    }
}

TEST(PatternCreate, ChecksCoordinatesNotExtentsAgainstI32) {
  Numbers shape{2, 5'000'000'000};
  EXPECT_EQ(cellsOf(makePattern(csr32, shape, {{1, INT32_MAX}}).get()),
            (Cells{{1, INT32_MAX}}));
  Cells sorted{{0, 1}, {1, 4'000'000'000}}, unsorted{sorted[1], sorted[0]};
  auto overflow =
      HasSubstr("coordinate 4000000000 on axis 1 overflows the index type i32");
  for (const Cells &cells : {sorted, unsorted})
    for (int64_t format : {SKERRY_COO, SKERRY_CSR}) {
      HostIndices host(coo64, shape, cells);
      EXPECT_THAT(messageOf(Pattern::create(host.view, format, SKERRY_I32)),
                  overflow);
      Pattern wide = take(Pattern::create(host.view));
      EXPECT_THAT(messageOf(wide.convert(format, SKERRY_I32)), overflow);
    }
}

TEST(PatternCreate, RefusesMoreRowsThanFit) {
  for (int64_t rows : {int64_t{10'000'000}, int64_t{1} << 40}) {
    HostIndices host(coo64, {rows, rows, 2}, {{0, 0, 0}});
    Result<Pattern> result = Pattern::create(host.view, SKERRY_CSR, SKERRY_I64);
    EXPECT_EQ(result.status().code(), SKERRY_OUT_OF_MEMORY);
    EXPECT_THAT(messageOf(result), HasSubstr("bytes"));
  }
}

TEST(PatternMatches, SeesEveryDifference) {
  for (Layout own : layouts)
    for (Layout other : layouts) {
      Pattern pattern = makePattern(own, {3, 4}, fourCells);
      auto matches = [&](const Numbers &shape, const Cells &cells) {
        return pattern.matches(HostIndices(other, shape, cells).view);
      };
      EXPECT_TRUE(matches({3, 4}, fourCells));
      EXPECT_FALSE(matches({3, 5}, fourCells));
      EXPECT_FALSE(matches({3, 4}, {{0, 1}, {0, 3}, {2, 0}}));
      EXPECT_FALSE(matches({3, 4}, {{0, 1}, {0, 3}, {1, 0}, {2, 2}}));
      EXPECT_FALSE(matches({3, 4}, {{0, 1}, {0, 3}, {2, 2}, {2, 0}}));

      HostIndices broken(csr32, {3, 4}, fourCells);
      int32_t offsets[] = {0, -70000, 2, 3};
      broken.view.offsets = offsets;
      EXPECT_FALSE(pattern.matches(broken.view));
    }
}

TEST(PatternOps, NameWhatIsWrong) {
  Pattern small = makePattern(csr32, {3, 4}, fourCells);
  Pattern large = makePattern(coo32, {100'000, 100'000}, {{99'999, 99'999}});
  auto failure = [](auto function, auto... arguments) {
    Frame frame;
    return frame.failure(function(frame, "f.mlir:2:3", arguments...));
  };
  int64_t number = 0;
  EXPECT_EQ(failure(skerryFrameReshape, large.get(), SKERRY_COO, SKERRY_I32, 1,
                    Numbers{10'000'000'000}.data()),
            "f.mlir:2:3: the coordinate 9999999999 on axis 0 overflows the "
            "index type i32; use i64");
  EXPECT_THAT(failure(skerryFrameReshape, small.get(), SKERRY_COO, SKERRY_I32,
                      1, Numbers{13}.data()),
              HasSubstr("cannot reshape [3, 4] to [13]"));
  EXPECT_THAT(failure(skerryFrameMerge, small.get(), large.get(), 0),
              HasSubstr("[3, 4] and [100000, 100000] differ"));
  EXPECT_THAT(failure(skerryFrameAlign, small.get(), large.get(), &number),
              HasSubstr("[3, 4] and [100000, 100000] differ"));
  EXPECT_THAT(failure(skerryFramePermute, small.get(), SKERRY_CSR,
                      Numbers{1, 1}.data()),
              HasSubstr("[1, 1] is not a permutation"));
  EXPECT_THAT(failure(skerryFrameWindow, small.get(), Numbers{1, 0}.data(),
                      Numbers{3, 4}.data()),
              HasSubstr("[3, 4] at [1, 0] does not lie inside"));
  EXPECT_THAT(failure(skerryFrameCoordinates, small.get(), 2),
              HasSubstr("has no axis 2"));
  EXPECT_THAT(failure(skerryFramePrefix, small.get(), 3),
              HasSubstr("has no first 3 axes"));
  EXPECT_THAT(failure(skerryFrameExpand, small.get(), 8, Numbers(8, 1).data()),
              HasSubstr("the rank is 10"));
  EXPECT_THAT(failure(skerryFrameExpand, small.get(), 2,
                      Numbers(2, int64_t{1} << 40).data()),
              HasSubstr("out of memory"));
  EXPECT_EQ(failure(skerryFrameAssemble, Numbers{0, 2, 1, 7}.data(), 2,
                    SKERRY_COO, SKERRY_I32, 2, Numbers{3, 4}.data()),
            "f.mlir:2:3: index 7 of entry 1 is out of range for axis 1 of "
            "extent 4");
}

TEST(PatternOps, ShareArraysThatDoNotChange) {
  Pattern csr = makePattern(csr32, {4, 4}, fourCells);
  SkerryIndices original = csr.indices();
  Frame frame;
  auto reshape = [&](SkerryPattern *pattern, Layout to, const Numbers &shape) {
    return skerryFrameReshape(frame, "", pattern, to.format, to.index,
                              std::ssize(shape), shape.data());
  };
  EXPECT_EQ(reshape(csr.get(), csr32, {4, 4}), csr.get());
  EXPECT_EQ(take(csr.convert(SKERRY_CSR, SKERRY_I32)).get(), csr.get());
  SkerryIndices batch = viewOf(reshape(csr.get(), csr32, {2, 2, 4}));
  EXPECT_EQ(batch.offsets, original.offsets);
  EXPECT_EQ(batch.coordinates[2], original.coordinates[1]);
  SkerryPattern *coo = reshape(csr.get(), coo32, {4, 4});
  EXPECT_EQ(viewOf(coo).coordinates[1], original.coordinates[1]);
  EXPECT_EQ(viewOf(reshape(coo, coo32, {4, 2, 2})).coordinates[0],
            viewOf(coo).coordinates[0]);
  int64_t longest = 0;
  EXPECT_EQ(skerryFrameOffsets(frame, "", csr.get(), 1, &longest),
            original.offsets);
}

class Caching : public ::testing::Test {
protected:
  void TearDown() override {
    pattern = {};
    EXPECT_EQ(allocator.liveBuffers(), 0);
  }

  Pattern transpose(const Pattern &source) {
    Frame frame;
    SkerryPattern *result =
        skerryFrameMapPattern(frame, "",
                              skerryFramePermute(frame, "", source.get(),
                                                 SKERRY_CSR, swapAxes.data()));
    skerryPatternRetain(result);
    return Pattern(result);
  }

  CountingAllocator allocator;
  Context context = withThreads(1, allocator.options());
  Pattern pattern =
      makePattern(csr32, {50, 5000}, randomCells({50, 5000}, 500, 1), context);
};

TEST_F(Caching, ComputesOnceUntilCleared) {
  int64_t bare = allocator.liveBuffers();
  Pattern other = makePattern(csr32, {50, 5000}, fourCells, context);
  auto deriveAll = [&] {
    // The memory is the pattern's context's, although the frame has another.
    Frame frame;
    SkerryPattern *source = pattern.get();
    int64_t number = 0, extent = 250'000;
    SkerryMap *map = skerryFramePrefix(frame, "", source, 1);
    return std::vector<const void *>{
        skerryFrameCoordinates(frame, "", source, 0),
        skerryFrameOffsets(frame, "", source, 2, &number),
        skerryFrameReshape(frame, "", source, SKERRY_COO, SKERRY_I64, 1,
                           &extent),
        skerryFrameExpand(frame, "", source, 1, Numbers{2}.data()),
        skerryFrameMerge(frame, "", source, other.get(), 0),
        skerryFrameAlign(frame, "", source, other.get(), &number),
        skerryFramePermute(frame, "", source, SKERRY_COO, swapAxes.data()),
        skerryFrameWindow(frame, "", source, Numbers{1, 1}.data(),
                          Numbers{9, 900}.data()),
        skerryFrameMapSources(frame, "", map),
        skerryFrameMapTargets(frame, "", map),
        skerryFrameMapOffsets(frame, "", map, &number)};
  };
  int64_t before = allocator.allocations();
  std::vector<const void *> first = deriveAll();
  int64_t after = allocator.allocations();
  EXPECT_GT(after, before);
  EXPECT_EQ(deriveAll(), first);
  EXPECT_EQ(allocator.allocations(), after);
  other = {};
  pattern.clearCache();
  EXPECT_EQ(allocator.liveBuffers(), bare);
}

TEST_F(Caching, KeepsTheRecentlyUsedWithinABound) {
  Pattern transposed = transpose(pattern);
  auto slide = [&](int64_t from, int64_t to) {
    for (int64_t start = from; start < to; ++start) {
      Frame frame;
      skerryFrameWindow(frame, "", pattern.get(), Numbers{0, start}.data(),
                        Numbers{50, 100}.data());
      ASSERT_EQ(transpose(pattern).get(), transposed.get());
    }
  };
  slide(0, 1000);
  int64_t full = allocator.liveBuffers();
  slide(1000, 2000);
  EXPECT_EQ(allocator.liveBuffers(), full);
}

TEST_F(Caching, BoundsBytes) {
  // Each window has 4 MB of offsets.
  pattern = makePattern(csr32, {1'000'000, 99}, fourCells, context);
  for (int64_t width = 1; width < 40; ++width) {
    Frame frame;
    skerryFrameWindow(frame, "", pattern.get(), Numbers{0, 0}.data(),
                      Numbers{1'000'000, width}.data());
    ASSERT_LT(allocator.liveBytes(), 18 * 4'000'100);
  }
}

TEST_F(Caching, BoundsAChainOfDescendants) {
  Pattern last = pattern;
  int64_t halfway = 0;
  for (int step = 1; step <= 4000; ++step) {
    last = transpose(last);
    if (step <= 2000)
      halfway = std::max(halfway, allocator.liveBuffers());
    ASSERT_LE(allocator.liveBuffers(), halfway);
  }
  EXPECT_LT(halfway, 2000);
  EXPECT_EQ(cellsOf(last.get()), cellsOf(pattern.get()));
}

TEST_F(Caching, ForgetsAPatternThatIsGone) {
  Cells cells = cellsOf(pattern.get());
  int64_t bare = allocator.liveBuffers();
  // Each of these patterns is likely to get its predecessor's address.
  for (int64_t entry = 0; entry < 50; ++entry) {
    Pattern single = makePattern(csr32, {50, 5000}, {cells[entry]}, context);
    Frame frame;
    int64_t same = 0;
    const void *positions =
        skerryFrameAlign(frame, "", pattern.get(), single.get(), &same);
    EXPECT_THAT(readIndices(positions, SKERRY_I32, 1), ElementsAre(entry));
    EXPECT_EQ(skerryFrameMerge(frame, "", pattern.get(), single.get(), 0),
              pattern.get());
  }
  EXPECT_EQ(allocator.liveBuffers(), bare);
}

TEST_F(Caching, LeavesAFrameWhatItHolds) {
  Cells cells = cellsOf(pattern.get());
  Frame frame;
  const void *rows = skerryFrameCoordinates(frame, "", pattern.get(), 0);
  SkerryMap *map = skerryFramePrefix(frame, "", pattern.get(), 0);
  pattern = {};
  EXPECT_EQ(readIndices(rows, SKERRY_I32, std::ssize(cells)).back(),
            cells.back()[0]);
  EXPECT_EQ(readIndices(skerryFrameMapTargets(frame, "", map), SKERRY_I32,
                        std::ssize(cells)),
            Numbers(cells.size(), 0));
}

} // namespace
} // namespace skerry::testing
