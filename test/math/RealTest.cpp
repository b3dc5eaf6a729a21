// The expansion of real functions and of conversions, against libm in long
// double and against APFloat.

#include "skerry/codegen/Targets.h"
#include "skerry/codegen/math/ExpandMath.h"
#include "skerry/test/math/Samples.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <gmock/gmock.h>

#include <numeric>

using namespace mlir;
using testing::HasSubstr;
using testing::Not;

namespace skerry::test {
namespace {

constexpr double allowedUlps = 4;

struct Function {
  const char *name;
  long double (*unary)(long double) = nullptr;
  long double (*binary)(long double, long double) = nullptr;
  /// No result may be larger than this, however close to the truth.
  double bound = INFINITY;

  size_t arity() const { return unary ? 1 : 2; }

  Real operator()(ArrayRef<Real> operands) const {
    ImplicitLocOpBuilder &b = operands.front().getBuilder();
    Operation *op = b.OpBuilder::create(
        b.getLoc(), b.getStringAttr(Twine("math.") + name),
        llvm::to_vector_of<Value>(operands.take_front(arity())),
        operands.front().getType());
    return {b, op->getResult(0)};
  }
};

std::ostream &operator<<(std::ostream &stream, const Function &function) {
  return stream << function.name;
}

const Function unaryFunctions[] = {{"exp", expl},
                                   {"expm1", expm1l},
                                   {"tanh", tanhl, nullptr, 1},
                                   {"erf", erfl, nullptr, 1},
                                   {"asinh", asinhl},
                                   {"log1p", log1pl},
                                   {"log", logl},
                                   {"sin", sinl, nullptr, 1},
                                   {"cos", cosl, nullptr, 1},
                                   {"tan", tanl},
                                   {"atan", atanl},
                                   {"asin", asinl},
                                   {"sinh", sinhl},
                                   {"cosh", coshl},
                                   {"atanh", atanhl},
                                   {"acos", acosl},
                                   {"acosh", acoshl},
                                   {"cbrt", cbrtl},
                                   {"erfc", erfcl},
                                   {"exp2", exp2l},
                                   {"log10", log10l},
                                   {"log2", log2l}};
const Function binaryFunctions[] = {{"atan2", nullptr, atan2l},
                                    {"powf", nullptr, powl}};

/// The error in units of the last place, or infinity for a wrong sign or a
/// wrong special value.
template <typename T>
double ulps(T got, long double exact) {
  T rounded = static_cast<T>(exact);
  if (!std::isfinite(rounded) || !std::isfinite(got) || exact == 0 ||
      std::signbit(got) != std::signbit(rounded))
    return identical(got, rounded) ? 0 : INFINITY;
  int exponent = std::max(std::ilogb(exact), Limits<T>::min_exponent - 1);
  return std::ldexp(std::abs(got - exact), Limits<T>::digits - 1 - exponent);
}

template <typename T>
void checkSamples(const Function &function, size_t length) {
  auto inputs = samples<T>(2, length);
  const std::vector<T> &x = inputs[0], &y = inputs[1];
  std::vector<long double> exact;
  for (size_t i = 0; i < length; ++i)
    exact.push_back(function.unary ? function.unary(x[i])
                                   : function.binary(x[i], y[i]));
  for (const Target &target : runnableTargets()) {
    std::vector<T> got = evaluate(target, inputs, [&](ArrayRef<Real> operands) {
      return SmallVector<Real>{function(operands)};
    })[0];
    Worst worst;
    for (size_t i = 0; i < length; ++i) {
      bool special = x[i] == 0 || std::isinf(x[i]);
      bool wrong = std::abs(got[i]) > function.bound ||
                   (special && !identical(got[i], static_cast<T>(exact[i])));
      worst.note(wrong ? INFINITY : ulps(got[i], exact[i]), i);
    }
    size_t i = worst.index;
    std::string where = llvm::formatv("f{0} {1}", 8 * sizeof(T), target.cpu);
    testing::Test::RecordProperty(where, std::to_string(worst.error));
    EXPECT_LE(worst.error, allowedUlps)
        << where << std::hexfloat << " at " << x[i] << ", " << y[i] << ": "
        << got[i] << ", not " << static_cast<T>(exact[i]);
  }
}

class RealFunction : public testing::TestWithParam<Function> {};

TEST_P(RealFunction, IsAccurateOnSamples) {
  checkSamples<float>(GetParam(), 1 << 15);
  checkSamples<double>(GetParam(), 1 << 15);
}

TEST_P(RealFunction, DISABLED_IsAccurateOnManySamples) {
  checkSamples<float>(GetParam(), 1 << 23);
  checkSamples<double>(GetParam(), 1 << 23);
}

INSTANTIATE_TEST_SUITE_P(Unary, RealFunction, testing::ValuesIn(unaryFunctions),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Binary, RealFunction,
                         testing::ValuesIn(binaryFunctions),
                         testing::PrintToStringParamName());

/// `ulps` for an f32 and an f64, as vector code.
Real vectorUlps(Real got, Real exact, double bound) {
  Real rounded = exact.to(got.getElementType());
  Real binade = fromBits(toBits(exact) & toBits(exact.constant(INFINITY)));
  Real error = abs(got.to(exact.getElementType()) - exact) /
               (max(binade, Limits<float>::min()) * Limits<float>::epsilon());
  Condition special = isNan(got) | isNan(exact) | isInf(got) | isInf(rounded) |
                      (exact == 0) | (abs(got) > bound);
  Condition wrong =
      (special & (got != rounded)) | ((toBits(got) ^ toBits(rounded)) < 0);
  return select(isNan(got) & isNan(exact), 0,
                select(wrong, INFINITY,
                       select(special, 0, error.to(got.getElementType()))));
}

class Sweep : public testing::TestWithParam<Function> {};

// The reference is the f64 function, which the samples show to be far closer.
TEST_P(Sweep, DISABLED_IsAccurateOnEveryF32) {
  const Function &function = GetParam();
  const std::vector<Target> &targets = runnableTargets();
  Type f32 = typeOf<float>(), f64 = typeOf<double>();
  Kernel reference(targets.back(), f32, [&](ArrayRef<Real> x) {
    return SmallVector<Real>{function(x[0].to(f64))};
  });
  Kernel measure(targets.back(), {f32, f64}, [&](ArrayRef<Real> x) {
    return SmallVector<Real>{vectorUlps(x[0], x[1], function.bound)};
  });
  std::vector<std::unique_ptr<Kernel>> kernels;
  for (const Target &target : targets)
    kernels.push_back(
        std::make_unique<Kernel>(target, f32, [&](ArrayRef<Real> x) {
          return SmallVector<Real>{function(x)};
        }));

  constexpr size_t block = 1024;
  std::vector<uint32_t> x(block);
  std::vector<float> got(block), errors(block);
  std::vector<double> exact(block);
  std::vector<Worst> worst(targets.size());
  for (size_t first = 0; first <= UINT32_MAX; first += block) {
    std::iota(x.begin(), x.end(), static_cast<uint32_t>(first));
    reference.run(block, {x.data(), exact.data()});
    for (auto [kernel, found] : llvm::zip(kernels, worst)) {
      kernel->run(block, {x.data(), got.data()});
      measure.run(block, {got.data(), exact.data(), errors.data()});
      // Counting vectorizes; searching does not.
      auto known = static_cast<float>(found.error);
      if (llvm::count_if(errors, [&](float error) { return error > known; }))
        for (size_t i = 0; i < block; ++i)
          found.note(errors[i], first + i);
    }
  }
  for (auto [target, found] : llvm::zip(targets, worst)) {
    RecordProperty("f32 " + target.cpu, std::to_string(found.error));
    EXPECT_LE(found.error, allowedUlps)
        << target.cpu << " at " << std::hexfloat
        << std::bit_cast<float>(static_cast<uint32_t>(found.index));
  }
}

INSTANTIATE_TEST_SUITE_P(Unary, Sweep, testing::ValuesIn(unaryFunctions),
                         testing::PrintToStringParamName());

SmallVector<Real> everyFunction(ArrayRef<Real> operands) {
  SmallVector<Real> results;
  for (const Function &function :
       llvm::concat<const Function>(unaryFunctions, binaryFunctions))
    results.push_back(function(operands));
  return results;
}

template <typename T>
void expectIdentical(const std::vector<std::vector<T>> &got,
                     const std::vector<std::vector<T>> &wanted) {
  for (auto [index, left, right] : llvm::enumerate(got, wanted))
    EXPECT_TRUE(llvm::equal(left, right, identical<T>)) << "result " << index;
}

template <typename T>
void checkLengths() {
  auto inputs = samples<T>(2, 1 << 13);
  for (const Target &target : runnableTargets()) {
    auto scalar = evaluate(target, inputs, everyFunction, 0);
    int64_t native = target.vectorBits / 8 / sizeof(T);
    for (int64_t lanes : {native / 2, native, native * 2}) {
      SCOPED_TRACE(target.cpu + " at " + std::to_string(lanes));
      expectIdentical(evaluate(target, inputs, everyFunction, lanes), scalar);
    }
  }
}

TEST(ExpandMath, ALaneDependsOnNeitherNeighboursNorLength) {
  checkLengths<float>();
  checkLengths<double>();
}

TEST(ExpandMath, ALongProgramCallsFunctionsThatGiveTheSameBits) {
  auto repeated = [](ArrayRef<Real> operands) {
    for (int unused = 0; unused < 300; ++unused)
      tanh(operands[0]);
    return everyFunction(operands);
  };
  auto inputs = samples<float>(2, 1 << 13);
  for (const Target &target : runnableTargets())
    expectIdentical(evaluate(target, inputs, repeated),
                    evaluate(target, inputs, everyFunction));

  const Target &target = runnableTargets().back();
  SmallVector<Type> types(2, typeOf<float>());
  EXPECT_THAT(Kernel(target, types, repeated).getExpanded(),
              HasSubstr("skerry.tanh"));
  EXPECT_THAT(Kernel(target, types, everyFunction).getExpanded(),
              Not(HasSubstr("skerry.tanh")));
}

TEST(ExpandMath, OnlyMulAddMayRoundTwice) {
  // (1 + ε)(1 − ε) − 1 is −ε² if fused, and else 0.
  constexpr float epsilon = Limits<float>::epsilon();
  std::vector<std::vector<float>> inputs{
      std::vector(Kernel::maxLanes, 1 + epsilon)};
  for (const Target &target : runnableTargets()) {
    auto got = evaluate(target, inputs, [&](ArrayRef<Real> x) {
      return SmallVector<Real>{fma(x[0], 1 - epsilon, -1),
                               mulAdd(x[0], 1 - epsilon, -1),
                               x[0] * (1 - epsilon) - 1};
    });
    EXPECT_EQ(got[0][0], -epsilon * epsilon);
    EXPECT_EQ(got[1][0], target.hasFma ? -epsilon * epsilon : 0);
    EXPECT_EQ(got[2][0], 0);
  }
}

/// A function from `%x` to `%y`, both of `type`, after expansion, or the error.
std::string expand(StringRef body, StringRef type, const Target &target = {}) {
  std::string source = llvm::formatv(
      "llvm.func @f(%x: {0}) -> {0} {{ {1} : {0} llvm.return %y : {0} }", type,
      body);
  auto module = parseSourceString<ModuleOp>(source, &context());
  std::string text;
  ScopedDiagnosticHandler handler(
      &context(), [&](Diagnostic &error) { text += error.str(); });
  if (succeeded(expandMath(*module, target)) && succeeded(verify(*module)))
    llvm::raw_string_ostream(text) << *module;
  return text;
}

std::string expandAsin(StringRef type, const Target &target) {
  return expand("%y = math.asin %x", type, target);
}

TEST(ExpandMath, CallsTheVariantThatTheTargetHas) {
  StringRef type = "vector<16xf32>";
  for (auto [cpu, callee] : {std::pair("znver4", "@_ZGVeN16v_asinf("),
                             {"znver3", "@_ZGVdN8v_asinf("},
                             {"sandybridge", "@_ZGVbN4v_asinf("},
                             {"neoverse-n1", "@\"skerry.asin"}})
    EXPECT_THAT(expandAsin(type, *getTarget(cpu)), HasSubstr(callee));
}

TEST(ExpandMath, RefusesOtherTypes) {
  for (const char *type : {"f16", "vector<3xf32>"})
    EXPECT_THAT(expandAsin(type, {}), HasSubstr("needs f32 or f64"));
}

template <typename To, typename From>
void checkConversion(const std::vector<From> &inputs, FloatType from,
                     FloatType to) {
  std::vector<APFloat> wanted;
  for (From bits : inputs) {
    APFloat value(from.getFloatSemantics(), APInt(from.getWidth(), bits));
    bool inexact = false;
    value.convert(to.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &inexact);
    wanted.push_back(value);
  }
  for (const Target &target : runnableTargets()) {
    for (int64_t lanes : {0, 16}) {
      std::vector<To> got(inputs.size());
      Kernel(
          target, from,
          [&](ArrayRef<Real> x) { return SmallVector<Real>{x[0].to(to)}; },
          lanes)
          .run(inputs.size(), {inputs.data(), got.data()});
      for (auto [input, bits, exact] : llvm::zip(inputs, got, wanted)) {
        APFloat value(to.getFloatSemantics(), APInt(to.getWidth(), bits));
        ASSERT_TRUE(exact.isNaN() ? value.isNaN() : value.bitwiseIsEqual(exact))
            << target.cpu << std::hex << ": " << input << " gave " << bits;
      }
    }
  }
}

template <typename T>
void checkHalf(FloatType half) {
  auto wide = cast<FloatType>(typeOf<T>());
  std::vector<uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  checkConversion<BitsOf<T>>(halves, half, wide);

  // Every tie and its two neighbours, which show a second rounding.
  std::vector<BitsOf<T>> inputs;
  const llvm::fltSemantics &format = half.getFloatSemantics();
  for (uint16_t bits : halves) {
    double x = APFloat(format, APInt(16, bits)).convertToDouble();
    int exponent = std::max(std::isfinite(x) ? std::ilogb(x) : 0,
                            APFloat::semanticsMinExponent(format));
    int precision = APFloat::semanticsPrecision(format);
    T tie = x + std::copysign(std::ldexp(1, exponent - precision), x);
    for (int step : {-1, 0, 1})
      inputs.push_back(std::bit_cast<BitsOf<T>>(tie) + step);
  }
  auto others = samples<T>(1, 1 << 13);
  for (T x : others[0])
    inputs.push_back(std::bit_cast<BitsOf<T>>(x));
  checkConversion<uint16_t>(inputs, wide, half);
}

TEST(HalfConversions, BF16IsCarriedAsBits) {
  std::string scalar = expand("%y = arith.constant 1.0", "bf16");
  EXPECT_THAT(scalar, HasSubstr("arith.constant 16256 : i16"));
  EXPECT_THAT(scalar, Not(HasSubstr("bf16")));
  EXPECT_THAT(expand("%y = arith.constant dense<1.0>", "vector<4xbf16>"),
              HasSubstr("dense<16256> : vector<4xi16>"));
  EXPECT_THAT(expand("%y = arith.addf %x, %x", "bf16"),
              HasSubstr("must be extended first"));
}

TEST(HalfConversions, F16RoundsOnce) {
  checkHalf<float>(Float16Type::get(&context()));
  checkHalf<double>(Float16Type::get(&context()));
}

TEST(HalfConversions, BF16RoundsOnce) {
  checkHalf<float>(BFloat16Type::get(&context()));
  checkHalf<double>(BFloat16Type::get(&context()));
}

} // namespace
} // namespace skerry::test
