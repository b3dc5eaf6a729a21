// What a survey finds in a pattern, and what is kept of an assembly.
#include "skerry/test/runtime/Support.h"

#include <numeric>

namespace skerry::testing {
namespace {

/// The finding, and the start of its array.
std::pair<int64_t, Numbers> survey(Layout layout, const Numbers &shape,
                                   const Cells &cells, int64_t count) {
  Pattern pattern = makePattern(layout, shape, cells);
  Frame frame;
  int64_t longest, finding;
  const void *offsets =
      skerryFrameOffsets(frame, "", pattern.get(), 1, &longest);
  const void *array =
      skerryFrameSurvey(frame, "", pattern.get(), offsets, /*gap=*/8,
                        /*band=*/3, /*longest=*/2, /*run=*/4, &finding);
  return {finding, readIndices(array, layout.index, count)};
}

TEST(Survey, FindsEachForm) {
  using ::testing::Pair;
  Cells runs;
  for (int64_t column : {0, 1, 2, 3, 4, 5, 8, 9, 10, 11})
    runs.push_back({1, column});
  for (Layout layout : layouts) {
    EXPECT_THAT(survey(layout, {40, 2}, {{3, 0}, {3, 1}, {39, 0}}, 3),
                Pair(SKERRY_GAPS, ElementsAre(3, 3, 39)));
    EXPECT_THAT(
        survey(layout, {5, 6}, {{0, 0}, {1, 2}, {2, 3}, {3, 4}, {4, 5}}, 5),
        Pair(SKERRY_BANDS, ElementsAre(0, 1, 1, 0, 0)));
    EXPECT_THAT(survey(layout, {2, 12}, runs, 7),
                Pair(SKERRY_RUNS, ElementsAre(3, 3, 6, 0, 4, 6, 10)));
    EXPECT_THAT(survey(layout, {3, 6}, {{0, 4}, {1, 2}, {2, 3}}, 0),
                Pair(SKERRY_IRREGULAR, ElementsAre()));
  }
}

TEST(Survey, TellsJumpsFromBands) {
  Numbers indices(30'000);
  auto measure = [&] {
    return skerryMeasureScatter(indices.data(), 8, std::ssize(indices));
  };
  for (int64_t i = 0; i < std::ssize(indices); ++i)
    indices[i] = i / 3 + (i % 3 << 20);
  EXPECT_LT(measure(), 15);
  std::ranges::shuffle(indices, std::mt19937(0));
  EXPECT_GT(measure(), 75);
}

TEST(Assembly, IsKeptOnceItRecurs) {
  Context context = withThreads(1);
  Numbers coordinates(5000);
  std::iota(coordinates.rbegin(), coordinates.rend(), 0);
  int64_t extent = std::ssize(coordinates);
  auto assemble = [&](SkerryFrame *frame) {
    return skerryFrameAssemble(frame, "", coordinates.data(), extent,
                               SKERRY_COO, SKERRY_I32, 1, &extent);
  };
  ASSERT_NE(assemble(Frame(context)), nullptr);
  EXPECT_EQ(context.statistic(SKERRY_CURRENT_BYTES), 0);
  Frame frame(context);
  SkerryMap *second = assemble(frame);
  EXPECT_EQ(assemble(frame), second);
  std::swap(coordinates[1], coordinates[2]);
  EXPECT_NE(assemble(frame), second);
}

} // namespace
} // namespace skerry::testing
