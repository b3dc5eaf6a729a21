// Sizes past 32 bits, and the memory that long programs take.

#include "skerry/test/ops/Support.h"

#include "skerry/test/support/Allocators.h"

#include <cstring>
#include <map>
#include <numeric>
#include <sys/mman.h>

using namespace skerry;
using namespace skerry::testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

namespace {

/// A matrix whose last row starts past 2^31 elements. Only the pages of its few
/// non-zeros take memory.
class ManyElements : public ::testing::Test {
protected:
  static constexpr int64_t width = (int64_t{1} << 23) + 3, height = 257;
  static constexpr int64_t count = width * height, far = (int64_t{1} << 31) + 5;

  void SetUp() override {
    void *pages = mmap(nullptr, count, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(pages, MAP_FAILED);
    madvise(pages, count, MADV_HUGEPAGE);
    data = static_cast<int8_t *>(pages);
    data[5] = 1;
    data[far] = 20;
    data[count - 1] = 100;
  }
  void TearDown() override { munmap(data, count); }

  std::vector<Tensor> call(const std::string &text) {
    Tensor x = take(Tensor::create({}, i8, Shape{height, width}, data));
    return take(take(Function::compile(text)).call({x}));
  }

  int8_t *data = nullptr;
};

TEST_F(ManyElements, AreRead) {
  std::vector<Tensor> results = call(concat(R"(
    !v = tensor<?xi8>
    func.func @main(%x: tensor<?x?xi8>) -> (tensor<i64>, !v, !v, tensor<2xi8>) {
      %flat = skerry.reshape(%x, shape = [-1]) : (tensor<?x?xi8>) -> !v
      %sum = skerry.reduce_sum(%flat) : (!v) -> tensor<i64>
      %rows = skerry.reduce_sum(%x, axes = [1]) : (tensor<?x?xi8>) -> !v
      %tail = skerry.slice(%flat, axes = [0], starts = [-2], ends = [)",
                                            count, R"(]) : !v
      %at = arith.constant dense<[)",
                                            far, R"(, -1]> : tensor<2xi64>
      %picked = skerry.index(%flat, %at) : (!v, tensor<2xi64>) -> tensor<2xi8>
      return %sum, %rows, %tail, %picked : tensor<i64>, !v, !v, tensor<2xi8>
    })"));
  std::vector<int8_t> rows(height);
  rows[0] = 1;
  rows[far / width] += 20;
  rows.back() += 100;
  EXPECT_THAT(results[0].values<int64_t>(), ElementsAre(121));
  EXPECT_TRUE(std::ranges::equal(results[1].values<int8_t>(), rows));
  EXPECT_THAT(results[2].values<int8_t>(), ElementsAre(0, 100));
  EXPECT_THAT(results[3].values<int8_t>(), ElementsAre(20, 100));
}

TEST_F(ManyElements, AreWritten) {
  std::vector<Tensor> results = call(R"(
    !v = tensor<?xi8>
    func.func @main(%x: tensor<?x?xi8>) -> !v {
      %flat = skerry.reshape(%x, shape = [-1]) : (tensor<?x?xi8>) -> !v
      %back = skerry.reverse(%flat, axes = [0]) : !v
      %padded = skerry.pad(%back, low = [2], high = [1], value = 7) : !v
      %y = skerry.add_scalar(%padded, value = 1) : !v
      return %y : !v
    })");
  std::span<int8_t> y = results[0].values<int8_t>();
  ASSERT_EQ(std::ssize(y), count + 3);
  std::map<int64_t, int> marks = {{0, 8},
                                  {1, 8},
                                  {2, 101},
                                  {count + 1 - far, 21},
                                  {count + 1 - 5, 2},
                                  {count + 2, 8}};
  for (auto [position, value] : marks)
    EXPECT_EQ(std::exchange(y[position], 1), value) << "at " << position;
  // Each byte is the same as the next.
  EXPECT_EQ(std::memcmp(y.data(), y.data() + 1, y.size() - 1), 0);
}

// Such results bypass the cache, by stores that must be aligned. These rows are
// not, nor is a buffer that ends at a guard page.
TEST(ManyBytes, AreStreamed) {
  constexpr int64_t height = 4099, width = 4201;
  Function function = take(Function::compile(R"(
    !M = tensor<?x?xf32>
    func.func @main(%x: !M, %row: tensor<?xf32>) -> !M {
      %y = skerry.add(%x, %row) : (!M, tensor<?xf32>) -> !M
      return %y : !M
    })"));
  Tensor x = take(Tensor::allocate({}, f32, Shape{height, width}));
  Tensor row = take(Tensor::allocate({}, f32, Shape{width}));
  std::span<float> xs = x.values<float>(), added = row.values<float>();
  for (size_t i = 0; i < xs.size(); ++i)
    xs[i] = static_cast<float>(i % 9973);
  std::iota(added.begin(), added.end(), 1);

  GuardPageAllocator allocator(GuardPageAllocator::After);
  for (SkerryContextOptions options :
       {SkerryContextOptions(), allocator.options()}) {
    Tensor y = take(function.call({x, row}, makeContext(2, options)))[0];
    std::span<float> ys = y.values<float>();
    int64_t wrong = 0;
    for (size_t i = 0; i < xs.size(); ++i)
      wrong += ys[i] != xs[i] + added[i % width];
    EXPECT_EQ(wrong, 0);
  }
}

/// The entries of a COO tensor, by their coordinates.
using Entries = std::map<Shape, double>;

Tensor makeMatrix(int64_t extent, Element index, const Entries &entries,
                  const Context &context) {
  Shape rows, columns;
  std::vector<double> values;
  for (const auto &[at, value] : entries) {
    rows.push_back(at[0]);
    columns.push_back(at[1]);
    values.push_back(value);
  }
  Pattern pattern = take(Pattern::create({SKERRY_COO,
                                          i64,
                                          2,
                                          {extent, extent},
                                          std::ssize(rows),
                                          nullptr,
                                          {rows.data(), columns.data()}},
                                         SKERRY_COO, index, context));
  return take(Tensor::create(pattern, f64, {}, values.data(),
                             SKERRY_COPY_VALUES, context));
}

Entries getEntries(const Tensor &tensor) {
  Pattern wide = take(tensor.pattern().convert(SKERRY_COO, i64));
  SkerryIndices indices = wide.indices();
  Entries entries;
  for (int64_t entry = 0; entry < indices.count; ++entry) {
    Shape at;
    for (const void *axis : std::span(indices.coordinates, indices.rank))
      at.push_back(static_cast<const int64_t *>(axis)[entry]);
    entries[at] = tensor.values<double>()[entry];
  }
  return entries;
}

TEST(ManyCells, CostNothing) {
  // The second has more cells than even i64 can count.
  for (auto [index, last] :
       {std::pair(i32, int64_t{2'000'000'000}), {i64, int64_t{1} << 40}}) {
    Type matrix{f64, {0, 0}, {SKERRY_COO, index}, ~0U};
    Type vector{f64, {0}, matrix.layout, ~0U};
    Function function = take(Function::compile(
        concat("!M = ", matrix.toString(), "\n!V = ", vector.toString(), R"(
      func.func @main(%a: !M) -> (!M, !M, !V, !M) {
        %t = skerry.transpose(%a, perm = [1, 0]) : !M
        %both = skerry.add(%a, %t) : !M
        %window = skerry.slice(%a, axes = [0, 1], starts = [1, 1], ends = [-1, )",
               last + 1, R"(]) : !M
        %columns = skerry.reduce_sum(%a, axes = [0]) : (!M) -> !V
        %shares = skerry.softmax(%a) : !M
        return %both, %window, %columns, %shares : !M, !M, !V, !M
      })"),
        {.gradient = {0}}));
    Context context = take(Context::create({}));
    Entries a = {{{0, last}, 1}, {{7, 3}, 2}, {{7, last}, 2}, {{last, 0}, 4}};
    std::vector<Tensor> results =
        take(function.call({makeMatrix(last + 1, index, a, context)}, context));

    EXPECT_EQ(getEntries(results[0]), (Entries{{{0, last}, 5},
                                               {{3, 7}, 2},
                                               {{7, 3}, 2},
                                               {{7, last}, 2},
                                               {{last, 0}, 5},
                                               {{last, 7}, 2}}));
    EXPECT_EQ(getEntries(results[1]),
              (Entries{{{6, 2}, 2}, {{6, last - 1}, 2}}));
    EXPECT_EQ(getEntries(results[2]),
              (Entries{{{0}, 4}, {{3}, 2}, {{last}, 3}}));
    EXPECT_THAT(results[3].values<double>(), ElementsAre(1, 0.5, 0.5, 1));
    EXPECT_THAT(results[4].values<double>(), ElementsAre(3, 4, 4, 3));
    EXPECT_LT(context.statistic(SKERRY_PEAK_BYTES), 1 << 20);
  }
}

TEST(ManyCells, FlattenOnlyIntoWideIndices) {
  auto flatten = [](const char *index) {
    std::string flat = concat("tensor<?xf64, #skerry.coo<", index, ">>");
    Function function = take(Function::compile(concat(R"(
      !M = tensor<?x?xf64, #skerry.coo<i32>>
      func.func @main(%a: !M) -> )",
                                                      flat, R"( {
        %y = skerry.reshape(%a, shape = [-1]) : (!M) -> )",
                                                      flat, R"(
        return %y : )",
                                                      flat, "\n}")));
    return function.call(
        {makeMatrix(100'000, i32, {{{0, 1}, 1}, {{99'999, 5}, 2}}, {})});
  };
  EXPECT_EQ(getEntries(take(flatten("i64"))[0]),
            (Entries{{{1}, 1}, {{9'999'900'005}, 2}}));
  EXPECT_THAT(std::string(flatten("i32").status().message()), HasSubstr("i32"));
}

/// The most memory taken by elementwise ops of which every tenth is instead a
/// sum or a transpose.
int64_t measurePeak(int ops) {
  Program program;
  Value x = program.argument({f32, {4, 4}}), y = x;
  for (int i = 1; i <= ops; ++i) {
    if (i % 20 == 0)
      y = transpose(y, {1, 0});
    else if (i % 20 == 10)
      y = program.emit("sub", {y, reduceSum(y, {0})}, "", *x);
    else if (i % 2)
      y = program.emit("mul", {y, x}, "", *x);
    else
      y = program.emit("relu6", {y}, "", *x);
  }
  program.result(y);
  program.arrays[x.id].cells.resize(300 * 300, {1, 0, true});
  program.arrays[x.id].type.shape = {300, 300};
  Context context = take(Context::create({}));
  std::vector<Tensor> arguments = makeArguments(program);
  take(compile(program).call(arguments, context));
  return context.statistic(SKERRY_PEAK_BYTES);
}

TEST(LongPrograms, TakeNoMoreMemory) {
  int64_t brief = measurePeak(200);
  EXPECT_GT(brief, 0);
  EXPECT_LE(measurePeak(2000), brief * 6 / 5);
}

} // namespace
