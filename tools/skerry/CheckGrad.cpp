// `skerry check-grad`. With a random weight w for every result value y, the
// gradient for the seeds w must be the slope of the sum of Re(conj(w) y).
#include "skerry/tools/skerry/Commands.h"

#include "llvm/ADT/Sequence.h"

#include <random>
#include <set>

using namespace skerry;
using namespace skerry::cli;
using Complex = std::complex<double>;

namespace {

constexpr double relativeStep = 1e-6;
constexpr double tolerance = 1e-6;
/// The relative rounding error that a result may have.
constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();
constexpr size_t maxShown = 5;

/// In a widened program.
bool isDifferentiable(const SkerryType &type) {
  return type.element == SKERRY_F64 || type.element == SKERRY_COMPLEX_F64;
}

/// A finite difference, and how far from the slope that may be.
struct Estimate {
  double slope, uncertainty;
};

struct Tally {
  int64_t agreed = 0, skipped = 0;
  std::vector<std::string> mismatches;
};

class Checker {
public:
  explicit Checker(const Call &forward) : forward(forward) {}

  /// Runs the program, and draws the weights.
  Status start() {
    Result<std::vector<Tensor>> results = forward();
    if (!results.ok())
      return results.takeStatus();
    base = std::move(*results);
    std::uniform_real_distribution<double> draw(0.5, 1.5);
    for (const Tensor &result : base) {
      const SkerryType &type = result.type();
      if (!isDifferentiable(type))
        continue;
      Result<Tensor> weight = Tensor::allocate(
          result.pattern(), type.element,
          type.format == SKERRY_DENSE ? result.shape()
                                      : result.shape().last(type.denseDims),
          forward.context);
      if (!weight.ok())
        return weight.takeStatus();
      for (int64_t position : llvm::seq(weight->count()))
        storeValue(*weight, position, Complex{draw(random), draw(random)});
      weights.push_back(*weight);
    }
    return {};
  }

  llvm::ArrayRef<Tensor> getWeights() const { return weights; }

  Tally check(const Tensor &argument, const Tensor &gradient, int64_t samples) {
    Tally tally;
    for (int64_t position : sample(argument.count(), samples)) {
      Complex claimed = loadValue(gradient, position);
      compare(argument, position, 1, claimed.real(), tally);
      if (argument.type().element == SKERRY_COMPLEX_F64)
        compare(argument, position, {0, 1}, claimed.imag(), tally);
    }
    return tally;
  }

private:
  /// Floyd's algorithm.
  std::set<int64_t> sample(int64_t count, int64_t samples) {
    std::set<int64_t> chosen;
    for (int64_t last = count - std::min(count, samples); last < count; ++last)
      if (!chosen
               .insert(std::uniform_int_distribution<int64_t>(0, last)(random))
               .second)
        chosen.insert(last);
    return chosen;
  }

  void compare(const Tensor &argument, int64_t position, Complex direction,
               double claimed, Tally &tally) const {
    double step =
        relativeStep * std::max(std::abs(loadValue(argument, position)), 0.1);
    Estimate coarse = estimate(argument, position, direction, step);
    auto agrees = [&](Estimate estimate) {
      return std::isfinite(estimate.slope) &&
             std::abs(claimed - estimate.slope) <=
                 estimate.uncertainty + tolerance * std::abs(estimate.slope);
    };
    if (agrees(coarse)) {
      ++tally.agreed;
      return;
    }
    // At a jump, a pole or the domain's edge, the differences do not settle.
    Estimate fine = estimate(argument, position, direction, step / 16);
    double change = std::abs(fine.slope - coarse.slope);
    if (!std::isfinite(change) || 4 * change > std::abs(fine.slope - claimed))
      ++tally.skipped;
    else
      tally.mismatches.push_back(llvm::formatv(
          "stored value {0}{1}: the gradient is {2:e6}, but the finite "
          "difference is {3:e6}",
          position, direction.imag() ? " (imaginary part)" : "", claimed,
          coarse.slope));
  }

  /// The slope lies between the two one-sided differences, even at a kink.
  Estimate estimate(const Tensor &argument, int64_t position, Complex direction,
                    double step) const {
    Estimate up = differ(argument, position, direction, step);
    Estimate down = differ(argument, position, direction, -step);
    return {(up.slope + down.slope) / 2,
            std::abs(up.slope - down.slope) / 2 +
                std::max(up.uncertainty, down.uncertainty)};
  }

  /// One-sided. NaN if the step makes the call fail, or resizes a result.
  Estimate differ(const Tensor &argument, int64_t position, Complex direction,
                  double step) const {
    Complex original = loadValue(argument, position);
    storeValue(argument, position, original + direction * step);
    Result<std::vector<Tensor>> moved = forward();
    storeValue(argument, position, original);
    if (!moved.ok())
      return {NAN, NAN};

    double change = 0, size = 0;
    auto weight = weights.begin();
    for (auto [before, after] : llvm::zip_equal(base, *moved)) {
      if (!isDifferentiable(before.type()))
        continue;
      if (before.count() != after.count())
        return {NAN, NAN};
      for (int64_t i : llvm::seq(before.count())) {
        Complex from = loadValue(before, i), to = loadValue(after, i);
        // A value that stays infinite or NaN says nothing of this slope.
        if (from == to || !(isFinite(from) || isFinite(to)))
          continue;
        change += (std::conj(loadValue(*weight, i)) * (to - from)).real();
        size += std::abs(from);
      }
      ++weight;
    }
    // A change too small for any result to show is one of rounding too.
    if (size == 0)
      size = largestResult();
    return {change / step, rounding * size / std::abs(step)};
  }

  double largestResult() const {
    double largest = 0;
    for (const Tensor &result : base)
      if (isDifferentiable(result.type()))
        for (int64_t i : llvm::seq(result.count()))
          if (Complex value = loadValue(result, i); isFinite(value))
            largest = std::max(largest, std::abs(value));
    return largest;
  }

  static bool isFinite(Complex value) {
    return std::isfinite(value.real()) && std::isfinite(value.imag());
  }

  const Call &forward;
  std::mt19937_64 random;
  std::vector<Tensor> base, weights;
};

void print(int64_t argument, const Tally &tally) {
  llvm::outs() << llvm::formatv("argument {0}: {1} agree, {2} differ", argument,
                                tally.agreed, tally.mismatches.size());
  if (tally.skipped)
    llvm::outs() << ", " << tally.skipped << " skipped as not smooth";
  llvm::outs() << "\n";
  for (const std::string &mismatch :
       llvm::ArrayRef(tally.mismatches).take_front(maxShown))
    llvm::outs() << "  " << mismatch << "\n";
}

} // namespace

Status cli::checkGrad(const Invocation &invocation, llvm::StringRef program) {
  DriverOptions options = invocation.compiler;
  options.widen = options.takeSeeds = true;
  std::vector<int64_t> checked = std::exchange(options.gradient, {});
  Result<Call> forward =
      prepareCall(invocation, compileFunction(program, options));
  if (!forward.ok())
    return forward.takeStatus();
  if (checked.empty())
    for (auto [position, argument] : llvm::enumerate(forward->arguments))
      if (isDifferentiable(argument.type()))
        checked.push_back(position);

  Checker checker(*forward);
  if (Status status = checker.start(); !status.ok())
    return status;
  if (checked.empty() || checker.getWeights().empty())
    return refuse("{0}: the function has no gradient, since it has no float or "
                  "complex {1}",
                  options.name, checked.empty() ? "argument" : "result");

  options.gradient = checked;
  Result<Function> backward = compileFunction(program, options);
  if (!backward.ok())
    return backward.takeStatus();
  std::vector<Tensor> operands = forward->arguments;
  llvm::append_range(operands, checker.getWeights());
  Result<std::vector<Tensor>> results =
      backward->call(operands, forward->context);
  if (!results.ok())
    return results.takeStatus();

  int64_t agreed = 0, differed = 0;
  for (auto [argument, gradient] : llvm::zip_equal(
           checked, llvm::ArrayRef(*results).take_back(checked.size()))) {
    Tally tally = checker.check(forward->arguments[argument], gradient,
                                invocation.samples);
    print(argument, tally);
    agreed += tally.agreed;
    differed += std::ssize(tally.mismatches);
  }
  if (differed)
    return refuse("{0}: the gradient differs from finite differences",
                  options.name);
  if (!agreed)
    return refuse("{0}: nothing was checked, since the inputs hold no value at "
                  "which the function is finite and smooth",
                  options.name);
  return {};
}
