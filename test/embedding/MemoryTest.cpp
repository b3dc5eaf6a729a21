// A call's memory follows what is alive, and not the length of its program or
// the order in which that is written.
#include "skerry/codegen/Function.h"
#include "skerry/test/support/Expect.h"

#include <gmock/gmock.h>

#include <numeric>

using namespace skerry;
using skerry::testing::expect;
using ::testing::Each;

namespace {

constexpr int32_t rows = 1000, columns = 16;
constexpr int steps = 30;

/// `text` for each step, with its number for `#` and the one before for `@`.
std::string repeat(std::string_view text) {
  std::string all;
  for (int step = 1; step <= steps; ++step)
    for (char c : text)
      all += c == '#'   ? std::to_string(step)
             : c == '@' ? std::to_string(step - 1)
                        : std::string(1, c);
  return all;
}

/// Runs `body`, which goes from `%x0` and `%t0` to the last `%t`, on ones and a
/// permutation `%a`. Returns its peak, in tensors of that size.
double measure(const std::string &body, float wanted) {
  Function function = expect(Function::compile(R"(
!A = tensor<?x?xf32, #skerry.csr<i32>>
!M = tensor<?x?xf32>
func.func @main(%a: !A, %x0: !M, %t0: !M, %all: tensor<?xi32>) -> !M {
)" + body + "return %t" + std::to_string(steps) +
                                               " : !M\n}"));

  std::vector<int32_t> counting(rows + 1);
  std::iota(counting.begin(), counting.end(), 0);
  std::vector<int32_t> mirrored(counting.rbegin() + 1, counting.rend());
  std::vector<float> ones(rows * columns, 1);
  Pattern pattern = expect(Pattern::create({SKERRY_CSR,
                                            SKERRY_I32,
                                            2,
                                            {rows, rows},
                                            rows,
                                            counting.data(),
                                            {nullptr, mirrored.data()}}));
  int64_t shape[] = {rows, columns}, length[] = {rows};
  Tensor x = expect(Tensor::create({}, SKERRY_F32, shape, ones.data()));
  Context context = expect(Context::create({}));
  std::vector<Tensor> results = expect(function.call(
      {expect(Tensor::create(pattern, SKERRY_F32, {}, ones.data())), x, x,
       expect(Tensor::create({}, SKERRY_I32, length, mirrored.data()))},
      context));
  EXPECT_THAT(results[0].values<float>(), Each(wanted));
  return static_cast<double>(context.statistic(SKERRY_PEAK_BYTES)) /
         (rows * columns * sizeof(float));
}

const std::string hop = "%x# = skerry.matmul(%a, %x@) : (!A, !M) -> !M\n";

TEST(Memory, ARunningSumKeepsAFewOfItsTerms) {
  for (std::string add : {"%t# = skerry.add(%t@, %x#) : !M\n",
                          "%t# = skerry.add(%x#, %t@) : !M\n"}) {
    EXPECT_LE(measure(repeat(hop + add), steps + 1), 5) << add;
    EXPECT_LE(measure(repeat(hop) + repeat(add), steps + 1), 5) << add;
  }
}

TEST(Memory, SoDoesOneThatCannotJoinItsTermsKernels) {
  // A scatter, whose tables take as much as four more tensors.
  std::string add = "%t# = skerry.index_put(%t@, %x#, %all, accumulate = true)"
                    " : (!M, !M, tensor<?xi32>) -> !M\n";
  EXPECT_LE(measure(repeat(hop) + repeat(add), steps + 1), 8);

  std::string move = "%x# = skerry.index_put(%x0, %x@, %all)"
                     " : (!M, !M, tensor<?xi32>) -> !M\n"
                     "%y# = skerry.reverse(%x#, axes = [0]) : !M\n";
  add = "%t# = skerry.add(%y#, %t@) : !M\n";
  EXPECT_LE(measure(repeat(move) + repeat(add), steps + 1), 8);
}

TEST(Memory, KernelsThatShareAnInputDoNotAllRunFirst) {
  // Each term is read through the product, so it must be stored.
  std::string term = "%s# = skerry.scale(%x0, scale = 0.0, bias = #.0) : !M\n"
                     "%r# = skerry.mul(%s#, %s#) : !M\n"
                     "%x# = skerry.sqrt(%r#) : !M\n";
  std::string add = "%p# = skerry.matmul(%a, %x#) : (!A, !M) -> !M\n"
                    "%q# = skerry.matmul(%a, %t@) : (!A, !M) -> !M\n"
                    "%t# = skerry.add(%p#, %q#) : !M\n";
  EXPECT_LE(measure(repeat(term) + repeat(add), 1 + steps * (steps + 1) / 2.0f),
            16);
  add = "%p# = skerry.matmul(%a, %x#) : (!A, !M) -> !M\n"
        "%t# = skerry.add(%t@, %p#) : !M\n";
  EXPECT_LE(measure(repeat(term) + repeat(add), 1 + steps * (steps + 1) / 2.0f),
            16);
}

} // namespace
