// Joins, steps, extremes, running totals and sorting, in every element type.

#include "skerry/test/ops/Support.h"

using namespace skerry::testing;
using ::testing::HasSubstr;

namespace {

constexpr Real inf = std::numeric_limits<Real>::infinity();
constexpr Real notANumber = std::numeric_limits<Real>::quiet_NaN();

SKERRY_FOR_ELEMENTS(AllElements, getElements(Anything));
SKERRY_FOR_ELEMENTS(NumberElements, getElements(Numbers));
SKERRY_FOR_ELEMENTS(OrderedElements, getElements(Ordered));

TEST_P(AllElements, JoinsAndSteps) {
  Value x = input({3, 37});
  program.result(concatenate({x, input({3, 0}), input({3, 2}), x}, -1));
  program.result(concatenate({input({1, 37}), x}, 0));
  program.result(stridedSlice(x, 1, 2, -1, 3));
  program.result(stridedSlice(x, -1, 99, -99, -2));
  program.result(stridedSlice(x, 0, 2, 1, 1));
  program.result(
      stridedSlice(input({9, 5}, rotate<Layout>({csr32, coo64})), 0, -7, 8, 1));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(AllElements, ReadsSparseCells) {
  Value x = input({9, 5}, rotate<Layout>({csr32, coo64}));
  program.result(indexBy(x, {program.argument({i32, {7, 1}}, -9, 8),
                             program.argument({i64, {3}}, -5, 4)}));
  program.result(indexBy(input({9, 5}, hybrid32), {iota(program, 6)}));
  program.result(coordinates(x, 0));
  program.result(coordinates(x, 1));
  program.result(offsets(x));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(NumberElements, RunningTotals) {
  for (int64_t axis : {0, -1}) {
    program.result(accumulate("cumsum", input({19, 37}, dense, 0, 9), axis));
    program.result(accumulate("cumprod", input({5, 7}), axis));
    program.result(accumulate("cumprod", input({0, 2}), axis));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(OrderedElements, Extremes) {
  Value x = input({19, 37}, dense, -100, 100);
  Value odd = program.argument(
      Array(element, {3, 2}, {notANumber, 1, -inf, -inf, 2, inf}));
  Value rows = program.argument({i32, {50}}, -19, 18);
  for (std::string kind : {"max", "min"}) {
    program.result(reduceExtreme("reduce_" + kind, x, 0, true));
    program.result(reduceExtreme("reduce_" + kind, x, -1));
    program.result(reduceExtreme("reduce_" + kind, odd, 1));
    program.result(indexExtreme("index_" + kind, x,
                                input({50, 37}, dense, -100, 100), {rows}));
    program.result(
        indexExtreme("index_" + kind, input({19, 2}), odd, {iota(program, 3)}));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(OrderedElements, SortsAndSearches) {
  // A cast of NaN to an integer is 0, so integers stop before it.
  std::vector<Number> keys = {-inf, 0, -0.L, 3, 3, 100, inf};
  if (isIn(element, Floats))
    keys.emplace_back(notANumber);
  Value sorted = program.argument(Array(element, {std::ssize(keys)}, keys));
  for (bool flag : {false, true}) {
    program.result(argsort(input({3, 300}, dense, -100, 100), flag));
    program.result(argsort(reverse(sorted, {0}), flag));
    program.result(searchsorted(sorted, sorted, flag));
    program.result(searchsorted(sorted, input({3, 7}, dense, -5, 5), flag));
    program.result(searchsorted(input({0}), sorted, flag));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST(Order, ThreadsKeepBits) {
  Program program;
  Value x = program.argument({f32, {300, 400}});
  program.result(argsort(reshape(x, {-1})));
  program.result(argsort(x, true));
  for (int64_t axis : {0, 1}) {
    program.result(accumulate("cumsum", x, axis));
    program.result(reduceExtreme("reduce_min", x, axis));
  }
  EXPECT_TRUE(matchesOnThreads(program));
}

TEST(Order, AnEmptyAxisHasNoExtreme) {
  Program program;
  program.result(program.emit("reduce_max", {program.argument({f32, {2, 0}})},
                              "axes = [1]", Array(Type{f32, {2}})));
  EXPECT_THAT(getRunError(program), HasSubstr("axis 1 is empty"));
}

} // namespace
