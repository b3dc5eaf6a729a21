// Each kind of access at every length up to a few vectors, with a page that
// faults directly after, and then before, every buffer.

#include "skerry/codegen/Targets.h"
#include "skerry/test/ops/Support.h"

#include "skerry/test/support/Allocators.h"

#include <map>

using namespace skerry;
using namespace skerry::testing;

namespace {

/// Two rounds of the widest main loop, and a tail.
constexpr int64_t longest = 2 * 64 + 9;

/// Adds results to a program, whose text must hardly depend on `n`.
using Access = void (*)(Program &, Element, int64_t n);

void addContiguous(Program &p, Element element, int64_t n) {
  Value x = p.argument({element, {n}});
  p.result(select(p.argument({i1, {n}}), x, p.argument({element, {n}})));
  p.result(reduceSum(x));
  p.result(reduceSum(p.argument({element, {2, n}}), {0}));
}

void addMoved(Program &p, Element element, int64_t n) {
  p.result(reverse(p.argument({element, {n}}), {0}));
  p.result(pad(p.argument({element, {n}}), {3}, {5}, 1));
  p.result(tile(p.argument({element, {n}}), {2}));
  p.result(transpose(p.argument({element, {n, 2}}), {1, 0}));
  Value window = slice(p.argument({element, {n}}), {0}, {1}, {-1});
  p.result(reverse(pad(window, {70}, {2}), {0}));
}

void addIndexed(Program &p, Element element, int64_t n) {
  Value x = p.argument({element, {3}}), at = p.argument({i32, {n}}, -3, 2);
  p.result(indexBy(x, {at}));
  p.result(indexPut(x, p.argument({element, {n}}), {at}, false));
  Value rows = p.argument({element, {2, n}});
  Value row = p.argument({i64, {2}}, -2, 1);
  p.result(indexBy(rows, {row}));
  p.result(indexPut(rows, rows, {row}, true));
}

/// Full rows first and last, so that they touch both edges of the values.
Value makeRagged(Program &p, Element element, int64_t n) {
  Array array = p.random.array({element, {3, n}, csr32}, -2, 2, 1);
  for (int64_t i = 0; i < n; ++i)
    if (i % 16)
      array.cells[n + i] = {};
  return p.argument(array);
}

void addRagged(Program &p, Element element, int64_t n) {
  Value x = makeRagged(p, element, n);
  p.result(reduceSum(x, {1}));
  p.result(transpose(x, {1, 0}));
  p.result(maskAs(p.argument({element, {3, n}}), x));
  p.result(maskAs(p.argument({element, {3, n}, coo64}), x));
  if (isIn(element, Floats))
    p.result(softmax("softmax", x));
}

void addProducts(Program &p, Element element, int64_t n) {
  if (!isIn(element, Inexact))
    return;
  Value wide = p.argument({element, {2, n}}),
        tall = p.argument({element, {n, 2}});
  Value sparse = p.argument({element, {2, 2}, csr32}, -2, 2, 1);
  p.result(matmul(p.argument({element, {1 + n % 13, 2}}), wide));
  p.result(matmul(sparse, wide));
  p.result(matmul(transpose(tall, {1, 0}), transpose(wide, {1, 0})));
  p.result(
      matmul(p.argument({element, {2 + n % 5, 2}}), transpose(tall, {1, 0})));
  p.result(matmul(makeRagged(p, element, n), p.argument({element, {n}})));
  p.result(maskedMatmul(wide, tall, sparse));
}

struct Case {
  std::string cpu;
  std::vector<Element> elements;
};

class GuardPages : public ::testing::TestWithParam<Case> {
protected:
  void SetUp() override {
    if (Status status = checkHostCanRun(*getTarget(GetParam().cpu));
        !status.ok())
      GTEST_SKIP() << status.message();
  }

  void check(Access access) {
    GuardPageAllocator after(GuardPageAllocator::After);
    GuardPageAllocator before(GuardPageAllocator::Before);
    Context contexts[] = {take(Context::create(after.options())),
                          take(Context::create(before.options()))};
    std::map<std::string, Function> compiled;
    for (int64_t n = 0; n <= longest; ++n) {
      Program program(Extents::Dynamic, n);
      for (Element element : GetParam().elements)
        access(program, element, n);
      Function &function = compiled[program.print()];
      if (!function)
        function = compile(program, {.cpu = GetParam().cpu});
      for (const Context &context : contexts)
        ASSERT_TRUE(agree(program, run(function, program, context),
                          getExpected(program)))
            << "at length " << n;
    }
  }
};

// Elements of every width, and between the targets every kind.
INSTANTIATE_TEST_SUITE_P(
    , GuardPages,
    ::testing::Values(Case{"native", {i1, i8, f16, f32, f64, c32}},
                      Case{"haswell", {ui8, bf16, f32, i64, c64}},
                      Case{"x86-64", {i1, i16, f16, f32, c32}}),
    [](const auto &info) {
      return info.param.cpu.substr(0, info.param.cpu.find('-'));
    });

TEST_P(GuardPages, Contiguous) { check(addContiguous); }
TEST_P(GuardPages, ReversedPaddedAndTiled) { check(addMoved); }
TEST_P(GuardPages, GatheredAndScattered) { check(addIndexed); }
TEST_P(GuardPages, RaggedRows) { check(addRagged); }
TEST_P(GuardPages, Products) { check(addProducts); }

} // namespace
