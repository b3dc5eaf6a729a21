// The complex functions, against libm in long double.

#include "skerry/ir/ComplexMath.h"
#include "skerry/test/math/Samples.h"

#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

#include <complex>

using namespace mlir;

namespace skerry::test {
namespace {

constexpr double allowedEpsilons = 8;

using Exact = std::complex<long double>;
using Unary = ComplexValue (*)(ImplicitLocOpBuilder &, ComplexValue);
using Binary = ComplexValue (*)(ImplicitLocOpBuilder &, ComplexValue,
                                ComplexValue);

struct Function {
  const char *name;
  Unary unary;
  Exact (*exact)(const Exact &);
};

std::ostream &operator<<(std::ostream &stream, const Function &function) {
  return stream << function.name;
}

// libm lacks the next two; these identities do not cancel near zero.
Exact exactExpm1(const Exact &z) {
  if (z.imag() == 0)
    return {std::expm1(z.real()), z.imag()};
  if (std::abs(z.real()) > 1)
    return std::exp(z) - 1.0L;
  return 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L);
}

Exact exactLog1p(const Exact &z) {
  if (z.imag() == 0 && z.real() > -1)
    return {std::log1p(z.real() + 0), z.imag()};
  return std::abs(z) < 0.5 ? 2.0L * std::atanh(z / (z + 2.0L))
                           : std::log(z + 1.0L);
}

const Function functions[] = {
    {"abs",
     [](ImplicitLocOpBuilder &b, ComplexValue z) -> ComplexValue {
       return {complexAbs(b, z), Real(b, z.re).constant(0)};
     },
     [](const Exact &z) -> Exact { return std::abs(z); }},
    {"sign", complexSign,
     [](const Exact &z) { return z == 0.0L ? z : z / std::abs(z); }},
    {"sqrt", complexSqrt, std::sqrt},
    {"exp", complexExp, std::exp},
    {"expm1", complexExpm1, exactExpm1},
    {"log", complexLog, std::log},
    {"log1p", complexLog1p, exactLog1p},
    {"sin", complexSin, std::sin},
    {"cos", complexCos, std::cos},
    {"tan", complexTan, std::tan},
    {"asin", complexAsin, std::asin},
    {"atan", complexAtan, std::atan},
    {"sinh", complexSinh, std::sinh},
    {"cosh", complexCosh, std::cosh},
    {"tanh", complexTanh, std::tanh},
    {"asinh", complexAsinh, std::asinh},
    {"atanh", complexAtanh, std::atanh}};

/// The error by norm, in epsilons. Where the norm overflows, so must a part
/// that is well past the limit.
template <typename T>
double epsilons(T re, T im, Exact exact) {
  long double norm = std::abs(exact), largest = Limits<T>::max();
  if (norm > 2 * largest)
    return std::isinf(re) || std::isinf(im) ? 0 : INFINITY;
  if (norm > largest * (1 - allowedEpsilons * Limits<T>::epsilon()))
    return 0;
  long double error = std::abs(Exact(re, im) - exact) / Limits<T>::epsilon() /
                      std::max<long double>(norm, Limits<T>::min());
  return std::isnan(error) ? INFINITY : static_cast<double>(error);
}

template <typename T>
bool hasWrongZero(T got, long double exact) {
  return exact == 0 && !identical(got, static_cast<T>(exact));
}

/// Compares `formula` with `exact` wherever all the operands are finite.
template <typename T>
void check(size_t operands, size_t length, Kernel::Formula formula,
           function_ref<Exact(Exact, Exact)> reference) {
  auto inputs = samples<T>(2 * operands, length);
  auto operand = [&](size_t which, size_t i) {
    return Exact(inputs[2 * which][i], inputs[2 * which + 1][i]);
  };
  std::vector<std::pair<size_t, Exact>> cases;
  for (size_t i = 0; i < length; ++i)
    if (llvm::all_of(inputs, [&](auto &x) { return std::isfinite(x[i]); }))
      cases.emplace_back(i, reference(operand(0, i), operand(operands - 1, i)));

  for (const Target &target : runnableTargets()) {
    auto got = evaluate(target, inputs, formula, target.vectorBits / 32);
    Worst worst;
    for (auto [index, known] : llvm::enumerate(cases)) {
      auto [i, exact] = known;
      bool onAxis = operands == 1 && (inputs[0][i] == 0 || inputs[1][i] == 0);
      if (onAxis && (hasWrongZero(got[0][i], exact.real()) ||
                     hasWrongZero(got[1][i], exact.imag())))
        worst.note(INFINITY, index);
      else if (!std::isnan(std::abs(exact)))
        worst.note(epsilons(got[0][i], got[1][i], exact), index);
    }
    auto [i, exact] = cases[worst.index];
    std::string where = llvm::formatv("f{0} {1}", 8 * sizeof(T), target.cpu);
    testing::Test::RecordProperty(where, std::to_string(worst.error));
    EXPECT_LE(worst.error, allowedEpsilons)
        << where << " at " << operand(0, i) << operand(operands - 1, i) << ": "
        << Exact(got[0][i], got[1][i]) << ", not " << exact;
  }
}

SmallVector<Real> partsOf(ImplicitLocOpBuilder &b, ComplexValue z) {
  return {Real(b, z.re), Real(b, z.im)};
}

auto formulaOf(Unary function) {
  return [function](ArrayRef<Real> x) {
    return partsOf(x[0].getBuilder(),
                   function(x[0].getBuilder(), {x[0], x[1]}));
  };
}

auto formulaOf(Binary function) {
  return [function](ArrayRef<Real> x) {
    ImplicitLocOpBuilder &b = x[0].getBuilder();
    return partsOf(b, function(b, {x[0], x[1]}, {x[2], x[3]}));
  };
}

void checkUnary(const Function &function, size_t length) {
  auto exact = [&](Exact z, Exact) { return function.exact(z); };
  check<float>(1, length, formulaOf(function.unary), exact);
  check<double>(1, length, formulaOf(function.unary), exact);
}

void checkDivision(size_t length) {
  check<float>(2, length, formulaOf(complexDiv), std::divides<Exact>());
  check<double>(2, length, formulaOf(complexDiv), std::divides<Exact>());
}

class ComplexFunction : public testing::TestWithParam<Function> {};

TEST_P(ComplexFunction, IsAccurateOnSamples) {
  checkUnary(GetParam(), 1 << 14);
}

TEST_P(ComplexFunction, DISABLED_IsAccurateOnManySamples) {
  checkUnary(GetParam(), 1 << 21);
}

INSTANTIATE_TEST_SUITE_P(Unary, ComplexFunction, testing::ValuesIn(functions),
                         testing::PrintToStringParamName());

TEST(ComplexDiv, IsAccurateOnSamples) { checkDivision(1 << 15); }

TEST(ComplexDiv, DISABLED_IsAccurateOnManySamples) { checkDivision(1 << 21); }

using Complex = std::complex<float>;

template <typename Emitter>
Complex at(Emitter function, Complex z, Complex w = 0) {
  std::vector<std::vector<float>> inputs;
  for (float part : {z.real(), z.imag(), w.real(), w.imag()})
    inputs.emplace_back(Kernel::maxLanes, part);
  auto got = evaluate(runnableTargets().back(), inputs, formulaOf(function));
  return {got[0][0], got[1][0]};
}

TEST(ComplexMul, MultipliesAndKeepsANormReal) {
  EXPECT_EQ(at(complexMul, {1, 2}, {3, -4}), Complex(11, 2));
  EXPECT_EQ(at(complexMul, {0.1, 0.7}, {0.1, -0.7}).imag(), 0);
}

TEST(ComplexDiv, IsExactOnSmallIntegers) {
  EXPECT_EQ(at(complexDiv, {11, 2}, {3, -4}), Complex(1, 2));
  EXPECT_EQ(at(complexDiv, {0.1, 0.7}, {0.1, 0.7}), Complex(1, 0));
}

TEST(ComplexMath, ReachesTheLimitsOfC) {
  constexpr float inf = INFINITY, halfPi = std::numbers::pi / 2;
  EXPECT_EQ(at(complexDiv, {1, -2}, {0, 0}), Complex(inf, -inf));
  EXPECT_EQ(at(complexDiv, {1, -2}, {inf, 1}), Complex(0, 0));
  EXPECT_EQ(at(complexSqrt, {-inf, 1}), Complex(0, inf));
  EXPECT_EQ(at(complexSqrt, {1, -inf}), Complex(inf, -inf));
  EXPECT_EQ(at(complexExp, {inf, 0}), Complex(inf, 0));
  EXPECT_EQ(at(complexExp, {-inf, 1}), Complex(0, 0));
  EXPECT_EQ(at(complexLog, {1, inf}), Complex(inf, halfPi));
  EXPECT_EQ(at(complexTanh, {-inf, 1}), Complex(-1, 0));
  EXPECT_EQ(at(complexAsin, {inf, 0}), Complex(halfPi, inf));
  EXPECT_EQ(at(complexAtanh, {inf, 1}), Complex(0, halfPi));
}

TEST(ComplexMath, PassesOnANan) {
  for (const Function &function : functions) {
    for (Complex z : {Complex(NAN, 1), Complex(1, NAN)})
      EXPECT_TRUE(std::isnan(at(function.unary, z).real())) << function << z;
  }
}

} // namespace
} // namespace skerry::test
