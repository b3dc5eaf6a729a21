#pragma once

#include "skerry/test/math/Kernel.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

namespace skerry::test {

template <typename T>
using Limits = std::numeric_limits<T>;

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <typename T>
mlir::Type typeOf() {
  mlir::Builder b(&context());
  return sizeof(T) == 4 ? b.getF32Type() : b.getF64Type();
}

/// Values at which some function is exact, singular or about to overflow, in
/// both signs.
template <typename T>
std::vector<T> specialValues() {
  using L = Limits<T>;
  constexpr T pi = std::numbers::pi_v<T>;
  T overflow = std::log(L::max());
  std::vector<T> values;
  for (T x : std::initializer_list<T>{0,
                                      L::denorm_min(),
                                      L::min(),
                                      std::sqrt(L::min()),
                                      L::epsilon(),
                                      0.5,
                                      1 - L::epsilon() / 2,
                                      1,
                                      1 + L::epsilon(),
                                      2,
                                      3,
                                      pi / 2,
                                      pi,
                                      2 * pi,
                                      overflow - T(0.01),
                                      overflow + T(0.2),
                                      overflow + T(0.6),
                                      1e7,
                                      1e10,
                                      std::sqrt(L::max()),
                                      L::max() / 2,
                                      L::max(),
                                      L::infinity(),
                                      L::quiet_NaN()})
    values.insert(values.end(), {x, -x});
  return values;
}

/// A random value, from one of several distributions that stress functions.
template <typename T>
T draw(std::mt19937_64 &random) {
  auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  double sign = random() % 2 ? 1 : -1;
  switch (random() % 7) {
  case 0: {
    // C gives no meaning to a signalling NaN. A sum is quiet, with the payload.
    T any = std::bit_cast<T>(static_cast<BitsOf<T>>(random()));
    return std::isnan(any) ? any + any : any;
  }
  case 1:
    return uniform(-12, 12);
  case 2:
    return uniform(-1.5, 1.5);
  case 3:
    return sign * std::pow(10, uniform(-12, 6));
  case 4:
    return 1.2 * std::log(Limits<T>::max()) * uniform(-1, 1);
  case 5:
    return sign * std::round(std::pow(10, uniform(0, 6))) * std::numbers::pi /
           2;
  default:
    return sign + uniform(-1, 1) * std::exp2(uniform(-Limits<T>::digits, 0));
  }
}

/// Columns of operands. The first two run through every pair of special
/// values, and then all go on at random.
template <typename T>
std::vector<std::vector<T>> samples(size_t columns, size_t length) {
  std::vector<T> special = specialValues<T>();
  size_t count = special.size();
  std::mt19937_64 random(1);
  std::vector<std::vector<T>> table(columns);
  for (size_t i = 0; i < length; ++i)
    for (size_t column = 0; column < columns; ++column)
      table[column].push_back(i >= count * count ? draw<T>(random)
                              : column == 0      ? special[i % count]
                              : column == 1      ? special[i / count]
                                                 : special[random() % count]);
  return table;
}

/// The columns of results that `formula` gives for the columns `inputs`.
template <typename T>
std::vector<std::vector<T>>
evaluate(const Target &target, const std::vector<std::vector<T>> &inputs,
         Kernel::Formula formula, int64_t lanes = 16) {
  std::vector<std::vector<T>> outputs;
  size_t length = inputs.front().size();
  Kernel kernel(
      target, llvm::SmallVector<mlir::Type>(inputs.size(), typeOf<T>()),
      [&](llvm::ArrayRef<Real> operands) {
        llvm::SmallVector<Real> results = formula(operands);
        outputs.assign(results.size(), std::vector<T>(length));
        return results;
      },
      lanes);
  std::vector<const void *> arrays;
  for (const auto &column : llvm::concat<const std::vector<T>>(inputs, outputs))
    arrays.push_back(column.data());
  kernel.run(length, arrays);
  return outputs;
}

/// Whether two values have the same bits, or are both NaN.
template <typename T>
bool identical(T x, T y) {
  return std::bit_cast<BitsOf<T>>(x) == std::bit_cast<BitsOf<T>>(y) ||
         (std::isnan(x) && std::isnan(y));
}

/// The largest of some errors, and where it was.
struct Worst {
  void note(double candidate, size_t where) {
    if (candidate > error)
      *this = {candidate, where};
  }

  double error = 0;
  size_t index = 0;
};

} // namespace skerry::test
