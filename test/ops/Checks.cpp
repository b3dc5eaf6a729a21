#include "skerry/test/ops/Checks.h"

#include "skerry/test/support/Allocators.h"

#include <cstring>

namespace skerry::testing {

using ::testing::AssertionFailure;
using ::testing::AssertionSuccess;

Context makeContext(int64_t threads, SkerryContextOptions options) {
  options.threads = threads;
  return take(Context::create(options));
}

Function compile(const Program &program, const CompileOptions &options) {
  return take(Function::compile(program.print(), options));
}

std::vector<Tensor> makeArguments(const Program &program,
                                  const Context &context) {
  std::vector<Tensor> arguments;
  for (size_t id : program.arguments)
    arguments.push_back(program.arrays[id].toTensor(context));
  return arguments;
}

static Arrays toArrays(const std::vector<Tensor> &tensors) {
  return Arrays(tensors.begin(), tensors.end());
}

Arrays run(const Function &function, const Program &program,
           const Context &context) {
  return toArrays(
      take(function.call(makeArguments(program, context), context)));
}

Arrays getExpected(const Program &program) {
  Arrays expected;
  for (size_t id : program.results)
    expected.push_back(program.arrays[id]);
  return expected;
}

/// Names a result, and in a program without calls also its op.
static std::string describe(const Program &program, size_t position) {
  size_t id = program.results[position];
  const Op &op = program.getDefinition(id);
  return concat(
      "result ", position, " (%v", id, ")",
      program.order > 0 || op.name.empty() ? "" : " of\n" + program.print(op));
}

static Verdict conclude(const std::string &problems) {
  return problems.empty() ? AssertionSuccess() : AssertionFailure() << problems;
}

Verdict agree(const Program &program, const Arrays &actual,
              const Arrays &expected) {
  std::string problems;
  for (size_t i = 0; i < expected.size(); ++i)
    if (std::string difference = findDifference(actual.at(i), expected[i]);
        !difference.empty())
      problems += concat("\n", difference, ", in ", describe(program, i));
  return conclude(problems);
}

Verdict matchesReference(const Program &program,
                         const CompileOptions &options) {
  return agree(program, run(compile(program, options), program),
               getExpected(program));
}

Verdict matchesOnThreads(const Program &program,
                         const CompileOptions &options) {
  Function function = compile(program, options);
  auto runIn = [&](const Context &context) {
    return take(function.call(makeArguments(program, context), context));
  };
  GuardPageAllocator allocator(GuardPageAllocator::After);
  std::vector<Tensor> one = runIn(makeContext(1, allocator.options()));
  std::vector<Tensor> three = runIn(makeContext(3));
  for (size_t i = 0; i < one.size(); ++i)
    if (one[i].count() != three[i].count() ||
        std::memcmp(one[i].data(), three[i].data(),
                    one[i].count() * skerryElementBytes(one[i].type().element)))
      return AssertionFailure()
             << "the bits differ in " << describe(program, i);
  return agree(program, toArrays(three), getExpected(program));
}

Arrays withTolerance(Arrays results, Real tolerance) {
  for (Array &array : results) {
    Real error = tolerance * (1 + array.getLargest());
    for (Cell &cell : array.cells)
      cell.error = isIn(array.type.element, Inexact) ? error : 0;
  }
  return results;
}

namespace {
/// The real inner product of the differences a - b with some weights.
struct Slope {
  void add(const Array &weights, const Array &a, const Array &b) {
    for (size_t i = 0; i < a.cells.size(); ++i) {
      Number weight = std::conj(weights.cells[i].value);
      Number term = weight * (a.cells[i].value - b.cells[i].value);
      total += term.real();
      size += std::abs(term);
      if (term != 0.L)
        level += std::abs(weight * a.cells[i].value);
    }
  }

  /// With the sums of the terms' magnitudes, and of those that were subtracted.
  Real total = 0, size = 0, level = 0;
};
} // namespace

/// x on either side. A dense zero stays, since to_sparse would notice.
static std::pair<Array, Array> perturb(const Array &x, Real step,
                                       Random &random) {
  Element element = x.type.element;
  Array direction = random.array({element, x.type.shape}, -1, 1);
  Array above = x, below = x;
  for (size_t i = 0; i < x.cells.size(); ++i) {
    const Cell &cell = x.cells[i];
    if (x.type.layout.isSparse() ? !cell.stored : cell.value == 0.L)
      continue;
    Number offset = step * direction.cells[i].value;
    above.cells[i].value = convert(cell.value + offset, element, element);
    below.cells[i].value = convert(cell.value - offset, element, element);
  }
  return {above, below};
}

Verdict matchesFiniteDifferences(const Function &function,
                                 const Program &program, Real step,
                                 Real tolerance) {
  std::vector<Tensor> arguments = makeArguments(program);
  Arrays results = toArrays(take(function.call(arguments)));
  if (Verdict verdict = agree(program, results, getExpected(program)); !verdict)
    return verdict;

  auto getArgument = [&](size_t position) -> const Array & {
    return program.arrays[program.arguments[position]];
  };
  Random random(0);
  std::string problems;
  for (const Claim &claim : program.claims)
    for (auto [gradient, input] : claim.gradients) {
      auto runAt = [&](const Array &x) {
        std::vector<Tensor> moved = arguments;
        moved[input] = x.toTensor();
        return take(function.call(moved));
      };
      auto [above, below] = perturb(getArgument(input), step, random);
      std::vector<Tensor> high = runAt(above), low = runAt(below);
      Slope measured, claimed;
      for (auto [output, seed] : claim.outputs)
        measured.add(getArgument(seed), Array(high[output]),
                     Array(low[output]));
      claimed.add(results[gradient], above, below);
      Real allowed = tolerance * (measured.size + claimed.size +
                                  step * (1 + 0.01L * measured.level));
      if (!(std::abs(measured.total - claimed.total) <= allowed))
        problems += concat("\nthe slope along argument ", input, " (",
                           getArgument(input).type.toString(), ") is ",
                           measured.total / (2 * step), ", not ",
                           claimed.total / (2 * step), " as by ",
                           describe(program, gradient));
    }
  return conclude(problems);
}

} // namespace skerry::testing
