// The elementwise ops and the losses, against <cmath> and <complex>.

#include "skerry/test/ops/Support.h"

#include <map>

using namespace skerry::testing;
using ::testing::HasSubstr;

namespace {

constexpr Real inf = std::numeric_limits<Real>::infinity();
constexpr Real notANumber = std::numeric_limits<Real>::quiet_NaN();

SKERRY_FOR_ELEMENTS(AllElements, getElements(Anything));
SKERRY_FOR_ELEMENTS(NumberElements, getElements(Numbers));
SKERRY_FOR_ELEMENTS(IntegerElements, getElements(Integers));
SKERRY_FOR_ELEMENTS(FloatElements, getElements(Floats));

TEST_P(NumberElements, UnaryOps) {
  // Ops of one domain share an operand, and so a kernel.
  std::map<std::pair<Real, Real>, Value> operands;
  for (const Unary &op : getUnaryOps()) {
    if (!isIn(element, op.kinds))
      continue;
    std::pair domain(op.low, op.high);
    if (!operands.contains(domain))
      operands[domain] =
          input({3, 7, 11}, rotate(getLayouts(3)), op.low, op.high);
    program.result(unary(op, operands[domain]));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(AllElements, CastsToEveryElement) {
  std::vector<Number> edges = {0,     {0, 1}, 0.25,  0.75,  1,         1.5,
                               2.5,   127,    128,   255.5, 256,       257,
                               2049,  32767,  32768, 65504, 65520,     1e-7,
                               1e-40, 1e30,   1e300, inf,   notANumber};
  // Ties, and numbers that two roundings in a row would take the wrong way.
  for (int digits : {8, 11, 24})
    for (Real beyond : {0.L, 0x1p-40L, -0x1p-40L})
      for (Real size : {1.L, 0x1p50L})
        edges.push_back(size * (1 + std::ldexp(1.L, -digits) + beyond));
  for (Real power : {0x1p31L, 0x1p63L})
    edges.insert(edges.end(), {power - 1, power, power + 1});
  for (size_t i = edges.size(); i--;)
    edges.push_back(-edges[i]);

  Value x = program.argument(Array(element, {std::ssize(edges)}, edges));
  for (Element to : getElements(Anything))
    program.result(cast(x, to));
  for (Element index : {i32, i64})
    program.result(cast(input({5, 9}, rotate<Layout>({csr32, coo64, hybrid32})),
                        rotate(getElements(Anything)), index));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(NumberElements, DenseOperandsBroadcast) {
  std::vector<std::pair<Shape, Shape>> shapes = {{{5, 19}, {5, 19}},
                                                 {{5, 19}, {19}},
                                                 {{5, 1}, {1, 19}},
                                                 {{}, {2, 3, 4}},
                                                 {{2, 1, 4}, {3, 1}}};
  for (const auto &[left, right] : shapes) {
    Value x = input(left, dense, -100, 100), y = input(right, dense, 1, 9);
    for (const char *name : {"add", "sub", "mul", "div"})
      program.result(binary(name, x, y));
    if (isIn(element, Ordered))
      for (const char *name : {"maximum", "minimum", "rem"})
        program.result(binary(name, x, y));
    if (element == f32 || element == f64)
      program.result(binary("complex", x, y));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(NumberElements, SparseOperandsCombine) {
  for (int i = 0; i < 2; ++i) {
    Layout layout = rotate(getLayouts(3));
    Value x = input({3, 5, 6}, layout), y = input({3, 5, 6}, layout);
    for (const char *name : {"add", "sub", "mul"})
      program.result(binary(name, x, y));
    Value factor =
        input(rotate<Shape>({{3, 5, 6}, {5, 1}, {6}, {}}), dense, 1, 9);
    program.result(binary("mul", factor, x));
    program.result(binary("div", x, factor));
    if (isIn(element, Floats))
      program.result(binary("div", x, y));
  }
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(AllElements, ComparesAndSelects) {
  Value x = program.argument(
      Array(element, {6, 1}, {0, 1, 200, -3, notANumber, {1, notANumber}}));
  Value y = reshape(x, {6});
  for (std::string predicate : {"eq", "ne", "lt", "le", "gt", "ge"})
    if (isIn(element, Ordered) || predicate == "eq" || predicate == "ne")
      program.result(compare(predicate, x, y));
  program.result(select(program.argument({i1, {4, 1, 6}}), x, y));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(AllElements, Constants) {
  Value like = input({3, 21}, rotate(getLayouts(2)));
  program.result(constant(like, element, isIn(element, Inexact) ? 0.375 : 1));
  program.result(literal(program, program.random.array({element, {19}})));
  program.result(literal(program, Array(element, {3}, {1, 1, 1})));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(IntegerElements, ArithmeticWraps) {
  // Casts saturate, so these are the least and the greatest.
  Value x = program.argument(Array(element, {5, 1}, {-inf, inf, -1, 3, 77}));
  Value y = program.argument(Array(element, {4}, {inf, 2, 7, 100}));
  for (const char *name : {"add", "sub", "mul", "div"})
    program.result(binary(name, x, y));
  for (const char *name : {"square", "scale", "add_scalar", "div_scalar"})
    program.result(unary(name, x));
  if (!isUnsigned(element))
    program.result(binary("div", x, constant(x, element, -1)));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(IntegerElements, Bits) {
  Value x = program.argument(Array(element, {5, 1}, {-inf, inf, -1, 3, 77}));
  Value y =
      program.argument(Array(element, {9}, {-1, 0, 1, 7, 8, 31, 32, 63, 64}));
  for (const char *name : {"bitwise_and", "bitwise_or", "bitwise_xor",
                           "shift_left", "shift_right"})
    program.result(binary(name, x, y));
  for (Element to : getElements(Ordered))
    if (skerryElementBytes(to) == skerryElementBytes(element) && to != f16 &&
        to != bf16)
      program.result(bitcast(y, to));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(FloatElements, BinaryMath) {
  Value x = input({5, 19}), y = input({19});
  program.result(binary("atan2", x, y));
  program.result(binary("copysign", x, y));
  program.result(binary("power", input({5, 1}, dense, 0.5, 2.5), y));
  EXPECT_TRUE(matchesReference(program));
}

TEST(Elementwise, FailIfGivesItsMessage) {
  Program program;
  program.result(failIf(program.argument(Array(i1, {3}, {0, 1, 0}))));
  EXPECT_THAT(getRunError(program), HasSubstr("a cell is true"));
}

TEST_P(IntegerElements, DivisionByZeroIsAnError) {
  Value x = input({70}, dense, 1, 9);
  Array divisors = *x;
  divisors.cells[rotate<size_t>({0, 33, 69})].value = 0;
  program.result(program.emit("div", {x, program.argument(divisors)}, "", *x));
  EXPECT_THAT(getRunError(program), HasSubstr("division by zero"));
}

TEST_P(FloatElements, KeepNanAndInfinity) {
  Value x = program.argument(
      Array(element, {7}, {notANumber, inf, -inf, 0, 6, 1000, -1000}));
  for (const char *name :
       {"relu", "relu6", "leaky_relu", "sigmoid", "isnan", "abs", "tanh"})
    program.result(unary(name, x));
  program.result(binary("maximum", x, reshape(x, {7, 1})));
  program.result(unary(
      "sign", program.argument(Array(element, {3}, {notANumber, 0, -3}))));
  EXPECT_TRUE(matchesReference(program));
}

TEST_P(FloatElements, Losses) {
  Value label = input({37, 1}, dense, 0, 1);
  Value pred = input({37, 1}, dense, 0.125, 0.875);
  Value score = input({37, 1}, dense, -1000, 1000);
  program.result(loss("rank_loss", {label, pred, input({37, 1})}));
  program.result(loss("rank_loss", {label, score, pred}));
  program.result(loss("log_loss", {pred, label}));
  program.result(loss("hinge_loss", {input({37, 1}, dense, -4, 4), label}));
  for (Layout layout : {dense, rotate<Layout>({csr32, coo64, hybrid32})})
    program.result(l1Norm(input({9, 31}, layout)));
  EXPECT_TRUE(matchesReference(program));
}

TEST(Elementwise, CastRoundsInsideAKernel) {
  Program program;
  Value x = program.argument({f32, {70}});
  for (Element half : {f16, bf16})
    program.result(cast(cast(x, half), f32));
  EXPECT_TRUE(matchesReference(program));
}

TEST(Elementwise, DynamicExtentOfOneDoesNotStretch) {
  Program program;
  Value x = program.argument({f32, {3}}), y = program.argument({f32, {1}});
  program.result(program.emit("add", {x, y}, "", *x));
  EXPECT_THAT(getRunError(program), HasSubstr("3 and 1"));
}

} // namespace
