// Sizes at which kernels are cut into chunks, tiled and prefetched for.

#include "skerry/test/ops/Support.h"

using namespace skerry::testing;

namespace {

SKERRY_FOR_ELEMENTS(Threads, std::vector{f32, c64});

/// A matrix of this shape is larger than a core's own cache.
constexpr int64_t rows = 701, columns = 389;

TEST_P(Threads, Sums) {
  Value x = input({rows, columns});
  for (const Shape &axes : {Shape{}, {0}, {1}})
    program.result(reduceSum(x, axes));
  program.result(reduceSum(input({3, rows, columns / 8}, csr32), {1}));
  EXPECT_TRUE(matchesOnThreads(program));
}

TEST_P(Threads, Moves) {
  Value x = input({rows, columns});
  program.result(transpose(x, {1, 0}));
  program.result(pad(reverse(x, {1}), {1, 9}, {0, 2}));
  program.result(tile(input({columns}), {rows}));
  program.result(transpose(input({rows, columns}, coo32), {1, 0}));
  EXPECT_TRUE(matchesOnThreads(program));
}

TEST_P(Threads, GathersAndScatters) {
  // Many writes to each cell, few, and whole rows.
  for (const Shape &shape : {Shape{50}, {rows * columns}, {8000, 37}}) {
    Value x = input(shape);
    Value at = program.argument({i32, {shape.size() > 1 ? 5003 : 200'003}},
                                -shape[0], shape[0] - 1);
    Value updates = input(getIndexedShape(x, {at}));
    program.result(indexBy(x, {at}));
    for (bool accumulate : {false, true})
      program.result(indexPut(x, updates, {at}, accumulate));
  }
  EXPECT_TRUE(matchesOnThreads(program));
}

TEST_P(Threads, Products) {
  // More than one block of rows, and more than one panel of terms.
  Value bias = input({21});
  program.result(
      binary("add", matmul(input({247, 263}), input({263, 21})), bias));
  program.result(matmul(transpose(input({263, 31}), {1, 0}), input({263, 70})));
  program.result(matmul(input({5, 8000}, csr32), input({8000, 37})));
  EXPECT_TRUE(matchesOnThreads(program));
}

} // namespace
