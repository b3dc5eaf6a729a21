// The ops that move, add, index and multiply, against Eigen's Tensor module.

#include "skerry/test/ops/Support.h"

using namespace skerry::testing;
using ::testing::HasSubstr;

namespace {

constexpr int64_t end = std::numeric_limits<int64_t>::max();

/// Between them, the element types take each layout through each op.
class Structure : public ElementTest {
protected:
  Layout sparseLayout() {
    return rotate<Layout>({csr32, coo64, hybrid32, csr64, hybrid64, coo32});
  }
  Value indices(Shape shape, int64_t extent) {
    return program.argument({rotate<Element>({i32, i64}), std::move(shape)},
                            -extent, extent - 1);
  }
};
INSTANTIATE_TEST_SUITE_P(, Structure,
                         ::testing::ValuesIn(getElements(Anything)),
                         nameElement);
SKERRY_FOR_ELEMENTS(Products, getElements(Inexact));
SKERRY_FOR_ELEMENTS(Softmaxes, getElements(Floats));

TEST_P(Structure, DenseMoves) {
  Value x = input({3, 5, 19});
  program.result(
      transpose(x, rotate<Shape>({{2, 0, 1}, {1, 0, -1}, {2, 1, 0}})));
  program.result(reshape(x, rotate<Shape>({{-1}, {0, -1}, {19, 0, 3, 1}})));
  program.result(slice(x, {-1, 0}, {2, -2}, {-1, end}));
  program.result(slice(x, {1}, {4}, {2}));
  program.result(reverse(x, rotate<Shape>({{-1}, {0, 1}, {2, 0}})));
  program.result(pad(x, {1, 0, 3}, {0, 2, 1}, 1));
  program.result(tile(x, rotate<Shape>({{2, 1, 3}, {1, 2, 1}, {1, 0, 2}})));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(Structure, SparseMoves) {
  Layout layout = sparseLayout();
  Value x = input({4, 6, 10}, layout);
  Shape perms[] = {{2, 0, 1}, {1, 0, 2}, {0, 2, 1}};
  Shape shapes[] = {{-1, 15}, {3, -1, 10}, {2, 2, 6, 10}};
  program.result(transpose(x, perms[layout.denseDims]));
  program.result(reshape(x, shapes[layout.denseDims], rotate<bool>({0, 1})));
  program.result(slice(x, {0, 1, 2}, {1, -4, 3}, {end, -1, 8}));
  program.result(slice(x, {0}, {3}, {3}));
  program.result(toDense(x));
  program.result(toSparse(x, sparseLayout()));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(Structure, Construction) {
  Layout layout = sparseLayout();
  Value x = input({4, 3, 5}, layout);
  program.result(toSparse(toDense(x), sparseLayout()));
  program.result(values(x));
  program.result(withValues(x, program.argument({f32, values(x)->type.shape})));
  program.result(maskAs(input({4, 3, 5}), x));
  program.result(maskAs(input({4, 3, 5}, sparseLayout()), x));

  // More entries than cells, so that many repeat.
  Shape given = values(x)->type.shape;
  given[0] = 40;
  Value coordinates = program.argument(
      {rotate<Element>({i32, i64}), {3 - layout.denseDims, 40}}, 0, 2);
  program.result(fromCoo(coordinates, input(given), x, layout));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(Structure, DenseSums) {
  Value x = input({3, 37, 21});
  for (const Shape &axes :
       {Shape{}, {-1}, {1}, rotate<Shape>({{0, 2}, {1, 0}})})
    program.result(reduceSum(x, axes, {.keepDim = rotate<bool>({0, 1, 0})}));
  program.result(reduceSum(x, {2}, {.element = i64}));
  program.result(reduceSum(x, {0}, {.element = rotate(getElements(Anything))}));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(Structure, SparseSums) {
  Value x = input({4, 5, 19}, sparseLayout());
  program.result(reduceSum(x));
  for (const Shape &axes : {Shape{0}, {1}, {2}, {2, 0}}) {
    bool keepDim = program.random.chance(0.5);
    Layout layout =
        program.random.pick(getLayouts(keepDim ? 3 : 3 - axes.size()));
    program.result(reduceSum(x, axes, {keepDim, {}, layout}));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(Structure, Indexing) {
  Value x = input({5, 4, 19});
  Value mask = program.argument({i1, {5, 4}});
  std::vector<Values> choices = {
      {indices({9}, 5)},
      {indices({6, 1}, 5), indices({7}, 4), indices({}, 19)},
      {mask, indices({}, 19)},
      {mask}};
  for (const Values &at : choices) {
    program.result(indexBy(x, at));
    Shape shape = getIndexedShape(x, at);
    shape.erase(shape.begin(), shape.begin() + rotate<int>({0, 1, 0}));
    program.result(indexPut(x, input(shape), at, program.random.chance(0.5)));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(Products, Dense) {
  program.result(matmul(input({13, 37}), input({37, 71})));
  program.result(matmul(input({2, 7, 5}), input({2, 5, 19})));
  program.result(
      matmul(input(rotate<Shape>({{9, 70}, {2, 3, 70}})), input({70})));
  program.result(matmul(input({3, 0}), input({0, 4})));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(Products, Sparse) {
  auto layout = [&] {
    return rotate<Layout>({csr32, coo64, hybrid32, csr64, coo32});
  };
  program.result(matmul(input({13, 37}, layout()), input({37, 71})));
  program.result(matmul(input({2, 7, 5}, layout()), input({2, 5, 19})));
  program.result(matmul(input({9, 70}, layout()), input({70})));
  program.result(matmul(input({5, 9}), input({9, 19}, layout())));
  program.result(matmul(input({5, 19}), input({19}, coo32)));
  program.result(maskedMatmul(input({9, 37}), input({37, 11}),
                              program.argument({i1, {9, 11}, layout()})));
  program.result(maskedMatmul(input({2, 4, 5}), input({2, 5, 6}),
                              input({2, 4, 6}, layout())));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(Softmaxes, EveryLayout) {
  for (Layout layout : {dense, csr32, coo64, hybrid32}) {
    // Far enough from 0 for a plain exponential to overflow.
    Value x =
        input(rotate<Shape>({{5, 70}, {2, 9, 3}, {3, 19}}), layout, 794, 800);
    program.result(softmax("softmax", x));
    program.result(softmax("log_softmax", x));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST(Shapes, HighestRank) {
  Program program;
  Value x = program.argument({f32, {2, 1, 3, 2, 1, 2, 2, 1, 3}});
  for (Value y : {x, toSparse(x, coo32)}) {
    program.result(transpose(y, {8, 0, 7, 1, 6, 2, 5, 3, 4}));
    program.result(reduceSum(y, {0, 3, 8}));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST(Sums, StayAccurateAtAnyLength) {
  // A running total in f32 is off by thousands of eps here.
  Program program;
  Value x = program.argument({f32, {200'000, 2}}, 0.1, 0.1001);
  program.result(reduceSum(x));
  program.result(reduceSum(x, {0}));
  program.result(reduceSum(toSparse(x, csr32), {0}));
  EXPECT_TRUE(matchesReference(program));
}

TEST(Indexing, EmptySelectionLeavesTheValueUnchecked) {
  Program program;
  Value x = program.argument({f32, {4, 3}}),
        value = program.argument({f32, {7}});
  Value none = program.argument(Array(Type{i1, {4}}));
  program.result(program.emit("index_put", {x, value, none}, "", *x));
  program.result(program.emit("index_put", {x, value}, "", *x));
  EXPECT_TRUE(matchesReference(program));
}

TEST(Indexing, IndexOutOfRangeIsAnError) {
  for (int bad : {4, -5}) {
    Program program;
    Value x = program.argument({f32, {4}});
    Value at = program.argument(Array(i32, {4}, {0, -4, bad, 3}));
    program.result(program.emit("index", {x, at}, "", *x));
    EXPECT_THAT(getRunError(program),
                HasSubstr(concat("index ", bad, " is out")));
  }
}

} // namespace
