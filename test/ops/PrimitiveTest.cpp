// What the primitives can do beyond the public ops, and an op that has no grad
// maker but theirs.

#include "skerry/test/ops/Primitives.h"
#include "skerry/test/ops/Support.h"

using namespace skerry::testing;

namespace {

class Primitives : public ::testing::Test {
protected:
  Value input(Shape shape, Layout layout = dense) {
    return program.argument({f64, std::move(shape), layout});
  }
  Value indices(Shape shape, Real least, Real most) {
    return program.argument({i32, std::move(shape)}, least, most);
  }
  /// The values match the reference, and two orders of gradients the slopes.
  Verdict holds(const Values &results) {
    for (Value y : results)
      program.result(unary("sin", y));
    Program second = program.differentiate().differentiate();
    return matchesFiniteDifferences(compile(second), second);
  }

  Program program{Extents::Mixed};
};

TEST_F(Primitives, RollGetsItsGradientsThroughThem) {
  Value x = input({3, 19});
  EXPECT_TRUE(holds({roll(x, {4}, {1}), roll(x, {-1, 40}, {0, -1}),
                     roll(input({0, 2}), {1}, {0})}));
}

TEST_F(Primitives, WindowsHaveSteps) {
  Value x = input({5, 19});
  EXPECT_TRUE(holds({window(x, {4, 1}, {-2, 3}, {3, 6}),
                     padWindow(x, {1, 40}, {1, -2}, {7, 42}, 1)}));
}

TEST_F(Primitives, ReductionsHaveACombiner) {
  EXPECT_TRUE(holds({reduce("max", input({4, 5, 6}), {1}),
                     reduce("min", input({6, 7}, csr32), {1}, coo64)}));
}

TEST_F(Primitives, GatherAndScatterTakeAnyAxes) {
  Value x = input({2, 4, 3, 5});
  Values at = {indices({2, 3}, -1, 3), indices({2, 3}, 0, 4)};
  Value updates = input(getGatheredShape(x, at, {1, 3}));
  EXPECT_TRUE(holds({gather(x, at, {1, 3}), scatter("", x, updates, at, {1, 3}),
                     scatter("sum", x, updates, at, {1, 3}),
                     scatter("max", x, updates, at, {1, 3})}));
}

TEST_F(Primitives, OneContractionServesEveryProduct) {
  Value a = input({3, 4, 5}, coo64), b = input({5, 2, 3});
  EXPECT_TRUE(
      holds({contract(a, {2, 1, 3}, b, {3, 0, 2}, 2),
             contract(b, {3, 0, 2}, a, {2, 1, 3}, 2, input({2, 4}, csr32)),
             contract(b, {0, 1, 2}, input({4}), {3}, 4)}));
}

TEST_F(Primitives, ALoopMayChangeThePatternThatItCarries) {
  Value step = input({6, 6}, csr32);
  Value trips = program.argument(Array(i64, {}, {3}));
  for (auto loop : {forLoop, whileLoop})
    program.result(loop(trips, {input({6, 6}, csr32)}, [&](const Values &now) {
      return Values{binary("add", transpose(now[0], {1, 0}), step)};
    })[0]);
  EXPECT_TRUE(matchesOnThreads(program));
}

} // namespace
