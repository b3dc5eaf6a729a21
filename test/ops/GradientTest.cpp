// Every gradient rule, against finite differences of the compiled function.

#include "skerry/test/ops/Support.h"

#include <numeric>
#include <regex>

using namespace skerry::testing;

namespace {

/// Collects ops of one element type and layout, and checks them all at once.
class Rules {
public:
  Rules(Element element, Layout layout)
      : element(element), layout(layout),
        program(Extents::Mixed, 16 * layout.format + layout.denseDims) {}

  Value input(Shape shape, Real low = -2, Real high = 2) {
    return program.argument({element, std::move(shape), layout}, low, high,
                            0.6);
  }
  Value denseInput(Shape shape, Real low = -2, Real high = 2) {
    return program.argument({element, std::move(shape)}, low, high);
  }
  Layout pickSparse(size_t rank) {
    std::vector<Layout> layouts = getLayouts(rank);
    layouts.erase(layouts.begin());
    return program.random.pick(layouts);
  }
  /// Checks y's op, and also its `_grad` op as called directly.
  void add(Value y);

  const Element element;
  const Layout layout;
  Program program;
  /// Whether results are those of the `_grad` ops.
  bool direct = false;
};

void Rules::add(Value y) {
  Type type = y->type;
  if (!isIn(type.element, Inexact))
    return;
  if (!direct) {
    program.result(y);
    return;
  }
  Op op = program.getDefinition(y.id);
  Program::Mark mark = program.mark();
  type.layout = program.random.pick(getLayouts(type.shape.size()));
  Value dout = program.argument(type, -1, 1, 0.8);
  Values gradients = applyGradOp(y, dout);
  if (gradients.empty())
    return program.revert(mark);

  auto getPosition = [&](size_t id) -> size_t {
    // What is not an argument is a cast of one, to a more static type.
    while (!program.getDefinition(id).name.empty())
      id = program.getDefinition(id).operands[0];
    return std::ranges::find(program.arguments, id) - program.arguments.begin();
  };
  Claim claim = {{{program.result(y), getPosition(dout.id)}}, {}};
  size_t operand = op.name == "rank_loss" ? 1 : 0;
  for (Value gradient : gradients)
    claim.gradients.emplace_back(program.result(gradient),
                                 getPosition(op.operands[operand++]));
  program.claims.push_back(claim);
}

void addUnaryOps(Rules &r) {
  for (const Unary &op : getUnaryOps())
    if (isIn(r.element, op.kinds))
      r.add(unary(op, r.input({3, 4}, op.low, op.high)));
}

void addBinaryOps(Rules &r) {
  for (const char *name : {"add", "sub", "mul"})
    r.add(binary(name, r.input({3, 4}), r.input({3, 4})));
  r.add(binary("mul", r.denseInput({3, 1}), r.input({2, 3, 4})));
  r.add(binary("div", r.input({3, 4}), r.denseInput({4}, 1, 2)));
  Value x = r.input({3, 4});
  r.add(binary("div", x, unary("exp", x)));
  if (r.layout.isSparse())
    return;
  r.add(binary("sub", r.input({3, 1}), r.input({2, 1, 4})));
  r.add(
      select(r.program.argument({i1, {3, 4}}), r.input({4}), r.input({3, 1})));
  if (isIn(r.element, Floats)) {
    for (const char *name : {"maximum", "minimum", "atan2", "copysign"})
      r.add(binary(name, r.input({3, 4}), r.input({4})));
    r.add(binary("power", r.input({3, 4}, 0.5, 2), r.input({4})));
    r.add(binary("rem", r.input({3, 4}, -6, 6), r.input({4}, 1, 2)));
  }
  if (r.element == f64 || r.element == f32)
    r.add(binary("complex", r.input({3, 1}), r.input({4})));
}

void addShapeOps(Rules &r) {
  bool hybrid = r.layout.denseDims > 0;
  r.add(
      transpose(r.input({2, 3, 4}), hybrid ? Shape{1, 0, 2} : Shape{2, 0, 1}));
  r.add(
      reshape(r.input({2, 3, 4}), hybrid ? Shape{-1, 4} : Shape{0, -1}, true));
  r.add(slice(r.input({3, 4, 5}), {0, -1}, {1, 1}, {9, -1}));
  r.add(reduceSum(r.input({3, 4})));
  r.add(reduceSum(r.input({2, 3, 4}), {0, 2}, {.keepDim = true}));
  r.add(cast(r.input({3, 4}), isIn(r.element, Floats) ? c64 : f64, i64));
  if (r.layout.isSparse()) {
    r.add(reduceSum(r.input({2, 3, 4}), {1}, {.layout = r.pickSparse(2)}));
    r.add(reduceSum(r.input({2, 3, 4}), {-1}, {true, {}, r.pickSparse(3)}));
    return;
  }
  r.add(reverse(r.input({3, 4}), {1}));
  r.add(pad(r.input({3, 4}), {1, 0}, {0, 2}, 0.5));
  r.add(tile(r.input({3, 2}), {2, 3}));
}

void addConstruction(Rules &r) {
  r.add(toDense(r.input({3, 4})));
  r.add(toSparse(r.input({3, 4}), r.pickSparse(2)));
  r.add(maskAs(r.input({3, 4}),
               r.program.argument({f64, {3, 4}, r.pickSparse(2)})));
  if (!r.layout.isSparse())
    return;
  Value x = r.input({3, 4});
  Shape shape = values(x)->type.shape;
  r.add(values(x));
  r.add(withValues(x, r.denseInput(shape)));
  shape[0] = 9;
  r.add(fromCoo(r.program.argument({i32, {2 - r.layout.denseDims, 9}}, 0, 2),
                r.denseInput(shape), x, r.layout));
}

void addIndexing(Rules &r) {
  // More indices than rows, so that some repeat.
  Value rows = r.program.argument({i64, {7}}, -3, 2);
  Value columns = r.program.argument({i32, {2, 1}}, -4, 3);
  Value mask = r.program.argument({i1, {3, 4}});
  r.add(indexBy(r.input({3, 4}), {rows}));
  r.add(indexBy(r.input({3, 4}), {mask}));
  for (bool accumulate : {false, true}) {
    r.add(indexPut(r.input({3, 4}), r.input({7, 1}), {rows}, accumulate));
    r.add(indexPut(r.input({3, 4}), r.input({7}), {rows, columns}, accumulate));
  }
  r.add(indexPut(r.input({3, 4}), r.input({}), {mask}, false));
}

void addOrderOps(Rules &r) {
  r.add(concatenate({r.input({3, 2}), r.input({3, 1}), r.input({3, 3})}, 1));
  r.add(stridedSlice(r.input({3, 7}), 1, -2, 0, -2));
  r.add(accumulate("cumsum", r.input({3, 4}), 0));
  r.add(accumulate("cumprod", r.input({3, 4}), 1));
  if (!isIn(r.element, Floats))
    return;
  Value rows = r.program.argument({i64, {7}}, -3, 2);
  for (std::string kind : {"max", "min"}) {
    r.add(reduceExtreme("reduce_" + kind, r.input({3, 4}), 1));
    r.add(indexExtreme("index_" + kind, r.input({3, 4}), r.input({7, 4}),
                       {rows}));
  }
}

void addProducts(Rules &r) {
  r.add(matmul(r.input({3, 4}), r.denseInput({4, 2})));
  r.add(matmul(r.input({3, 4}), r.denseInput({4})));
  r.add(matmul(r.denseInput({2, 2, 3}), r.input({2, 3, 4})));
  if (r.layout.isSparse())
    r.add(maskedMatmul(r.denseInput({3, 2}), r.denseInput({2, 4}),
                       r.input({3, 4})));
}

void addRowOpsAndLosses(Rules &r) {
  r.add(softmax("softmax", r.input({3, 5})));
  r.add(softmax("log_softmax", r.input({2, 2, 5})));
  r.add(l1Norm(r.input({3, 4})));
  if (r.layout.isSparse())
    return;
  auto label = [&] { return r.input({6}, 0, 1); };
  r.add(loss("rank_loss", {label(), r.input({6}), r.input({6})}));
  r.add(loss("log_loss", {r.input({6}, 0.125, 0.875), label()}));
  r.add(loss("hinge_loss", {r.input({6}, -6, 6), label()}));
}

struct Family {
  const char *name;
  void (*add)(Rules &);
  /// Each is checked to second order.
  std::vector<std::pair<Element, Layout>> types;
  bool hasGradOps;
};

std::ostream &operator<<(std::ostream &out, const Family &family) {
  return out << family.name;
}

const std::vector<std::pair<Element, Layout>> everyFormat = {
    {f64, dense}, {c64, dense}, {f64, csr32}, {c64, coo64}, {f64, hybrid32}};

const Family families[] = {
    {"Unary", addUnaryOps, {{f64, csr32}, {c64, dense}}, true},
    {"Binary", addBinaryOps, everyFormat, false},
    {"Shape", addShapeOps, everyFormat, true},
    {"Construction", addConstruction, everyFormat, false},
    {"Indexing", addIndexing, {{f64, dense}, {c64, dense}}, true},
    {"Order", addOrderOps, {{f64, dense}, {c64, dense}}, false},
    {"Product", addProducts, everyFormat, false},
    {"RowsAndLosses",
     addRowOpsAndLosses,
     {{f64, dense}, {f64, csr64}, {f64, coo32}, {f64, hybrid32}},
     true}};

std::vector<Family> getFamiliesWithGradOps() {
  std::vector<Family> some;
  std::ranges::copy_if(families, std::back_inserter(some), &Family::hasGradOps);
  return some;
}

class Gradients : public ::testing::TestWithParam<Family> {
protected:
  Program build(Element element, Layout layout, bool direct) {
    Rules rules(element, layout);
    rules.direct = direct;
    GetParam().add(rules);
    rules.program.removeUnusedOps();
    return rules.program;
  }
};
INSTANTIATE_TEST_SUITE_P(, Gradients, ::testing::ValuesIn(families),
                         ::testing::PrintToStringParamName());

TEST_P(Gradients, ToSecondOrder) {
  for (auto [element, layout] : GetParam().types) {
    Program program =
        build(element, layout, false).differentiate().differentiate();
    EXPECT_TRUE(matchesFiniteDifferences(compile(program), program))
        << Type{element, {2, 2}, layout}.toString();
  }
}

// Half types round too much for differences, so f64 is their reference.
TEST_P(Gradients, InHalfPrecision) {
  Program half = build(f16, GetParam().types[0].second, false).differentiate();
  Program wide = half;
  wide.callees = std::regex_replace(half.callees, std::regex("f16"), "f64");
  for (Array &array : wide.arrays)
    if (array.type.element == f16)
      array.type.element = f64;
  Arrays expected =
      withTolerance(run(compile(wide), wide), 8 * getEpsilon(f16));
  for (size_t i = 0; i < expected.size(); ++i)
    expected[i].type = half.arrays[half.results[i]].type;
  EXPECT_TRUE(agree(half, run(compile(half), half), expected));
}

using GradOps = Gradients;
INSTANTIATE_TEST_SUITE_P(, GradOps,
                         ::testing::ValuesIn(getFamiliesWithGradOps()),
                         ::testing::PrintToStringParamName());

// The ops are first derivatives, so their own are second ones.
TEST_P(GradOps, CalledDirectly) {
  for (auto [element, layout] : GetParam().types) {
    Program program = build(element, layout, true).differentiate();
    EXPECT_TRUE(matchesFiniteDifferences(compile(program), program))
        << Type{element, {2, 2}, layout}.toString();
  }
}

TEST(Gradient, OfIntegers) {
  Program program;
  auto make = [](std::vector<Number> values) { return Array(i8, {3}, values); };
  Value x = program.argument(make({-3, 0, 20}));
  Value dout = program.argument(make({5, 6, 7}));
  program.result(program.emit("abs_grad", {x, dout}, "", make({-5, 0, 7})));
  program.result(
      program.emit("square_grad", {x, dout}, "", make({-30, 0, 280 - 256})));
  program.result(program.emit("reduce_sum_grad",
                              {x, reduceSum(dout, {}, {.element = i64})}, "",
                              make({18, 18, 18})));
  EXPECT_TRUE(matchesReference(program));
}

TEST(Gradient, OfEveryRepeatedWriteAsInPaddle) {
  Program program;
  Value dout = program.argument({f64, {3}}),
        value = program.argument({f64, {4}});
  Value at = program.argument(Array(i32, {4}, {2, 0, 2, -1}));
  Array dx = *indexPut(dout, constant(value, f64, 0), {at}, false);
  Array dvalue = *indexBy(dout, {at});
  program.result(
      program.emit("index_put_grad", {dout, value, dout, at}, "", dx));
  program.result(program.addResult(dvalue));
  program.removeUnusedOps();
  program = program.differentiate();
  EXPECT_TRUE(matchesFiniteDifferences(compile(program), program));
}

TEST(Gradient, OfCastsThatRound) {
  Program program;
  for (auto [from, to] :
       {std::pair(f64, f32), {f32, c32}, {c64, f32}, {f32, i8}})
    program.result(cast(program.argument({from, {3, 4}, csr32}), to, i64));
  program = program.differentiate().differentiate();
  // Casts are linear, so a long step loses nothing.
  EXPECT_TRUE(matchesFiniteDifferences(compile(program), program, 0.25, 1e-5));
}

TEST(Gradient, ThatIsWrongIsCaught) {
  Program program;
  Value x = program.argument({f64, {5}}), seed = program.argument({f64, {5}});
  size_t output = program.result(unary("sin", x));
  Value slope = scale(binary("mul", seed, unary("cos", x)), 1.0001, 0);
  program.claims.push_back({{{output, 1}}, {{program.result(slope), 0}}});
  EXPECT_TRUE(matchesReference(program));
  EXPECT_FALSE(matchesFiniteDifferences(compile(program), program));
}

TEST(Gradient, ToFourthOrder) {
  Rules r(f64, csr32);
  r.add(reduceSum(unary("sin", matmul(r.input({3, 4}), r.denseInput({4})))));
  Program program = r.program;
  for (int order = 0; order < 4; ++order)
    program = program.differentiate();
  EXPECT_TRUE(matchesFiniteDifferences(compile(program), program));
}

TEST(Gradient, AtKinksAndStoredZeros) {
  Program program;
  std::vector<std::vector<Number>> slopes;
  auto at = [&](Layout layout = coo32) {
    return program.argument(Array(f32, {3}, {0, 6, 1}).withLayout(layout));
  };
  auto expect = [&](Value y, std::vector<Number> slope) {
    program.result(y);
    slopes.push_back(std::move(slope));
  };
  expect(unary("relu", at()), {0, 1, 1});
  expect(unary("relu6", at()), {0, 0, 1});
  expect(unary("leaky_relu", at()), {1, 1, 1});
  expect(unary("abs", at()), {0, 1, 1});
  expect(unary("pow", at()), {0, 0, 0});
  expect(unary("add_scalar", at()), {1, 1, 1});
  Value x = at(dense);
  Value ones = constant(x, f32, 1);
  expect(binary("maximum", x, ones), {0, 1, 0.5});
  expect(loss("hinge_loss", {at(dense), ones}), {-1, 0, 0});

  Shape wrt(slopes.size());
  std::iota(wrt.begin(), wrt.end(), 0);
  Arrays results = run(compile(program, {.gradient = wrt}), program);
  for (size_t i = 0; i < slopes.size(); ++i) {
    const Array &gradient = results[slopes.size() + i];
    EXPECT_EQ(findDifference(
                  gradient,
                  Array(f32, {3}, slopes[i]).withLayout(gradient.type.layout)),
              "")
        << "argument " << i;
  }
}

} // namespace
