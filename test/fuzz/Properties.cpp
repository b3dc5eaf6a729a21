#include "skerry/test/fuzz/Properties.h"

#include "skerry/codegen/Targets.h"
#include "skerry/test/support/Allocators.h"

#include <algorithm>
#include <regex>

namespace skerry::testing {

using ::testing::AssertionFailure;
using ::testing::AssertionSuccess;

namespace {
/// A context in which a stray access on one side of a buffer faults.
struct Guarded {
  explicit Guarded(Random &random)
      : allocator(random.chance(0.7) ? GuardPageAllocator::After
                                     : GuardPageAllocator::Before),
        context(take(Context::create(allocator.options()))) {}

  GuardPageAllocator allocator;
  Context context;
};
} // namespace

static std::string pickCpu(Random &random) {
  auto cpu =
      random.pick<std::string>({"native", "native", "haswell", "x86-64"});
  return checkHostCanRun(*getTarget(cpu)).ok() ? cpu : "native";
}

/// How far two right ways to compute a gradient may be apart.
static Real getTolerance(const Program &program) {
  Real epsilon = getEpsilon(f64);
  for (const Array &array : program.arrays)
    epsilon = std::max(epsilon, getEpsilon(array.type.element));
  return 4 * std::sqrt(epsilon);
}

static Verdict fusedMatchesUnfused(Program &program, Random &random) {
  Real tolerance = getTolerance(program);
  Guarded guarded(random);
  std::string cpu = pickCpu(random);
  Arrays results[2], expected = getExpected(program);
  for (bool fuse : {false, true}) {
    results[fuse] = run(compile(program, {.cpu = cpu, .fuse = fuse}), program,
                        guarded.context);
    if (Verdict verdict = agree(program, results[fuse], expected); !verdict)
      return verdict << (fuse ? "\nfused" : "\nunfused") << ", for " << cpu;
  }
  // What the reference knows has been compared with it, within its own bound.
  Arrays unfused = withTolerance(results[false], tolerance);
  for (size_t i = 0; i < expected.size(); ++i)
    if (!expected[i].cells.empty() && expected[i].cells[0].error != unknown)
      unfused[i] = expected[i];
  return agree(program, results[true], unfused) << "\nfused, for " << cpu;
}

static Verdict gradientsFuse(Program &program, Random &random) {
  Real tolerance = getTolerance(program);
  Program gradient = program.differentiate();
  if (tolerance < 0.01 && program.ops.size() < 8 && random.chance(0.4))
    gradient = gradient.differentiate();
  // Its values in between still tell the tolerance.
  gradient.arrays.insert(gradient.arrays.end(), program.arrays.begin(),
                         program.arrays.end());
  program = gradient;
  return fusedMatchesUnfused(program, random);
}

static Verdict gradientsAreSlopes(Program &program, Random &random) {
  bool twice = program.ops.size() < 12 && random.chance(0.5);
  program = program.differentiate();
  if (twice)
    program = program.differentiate();
  return matchesFiniteDifferences(compile(program), program, smallStep, 1e-5);
}

static Verdict sparseMatchesDense(Program &program, Random &) {
  Real tolerance = getTolerance(program);
  program = program.differentiate();
  Arrays sparse = run(compile(program), program);
  if (Verdict verdict = agree(program, sparse, getExpected(program)); !verdict)
    return verdict;

  Program twin = program;
  for (Array &array : twin.arrays)
    array = array.withLayout(dense);
  twin.callees = std::regex_replace(
      std::regex_replace(twin.callees, std::regex(", #skerry[^>]*>"), ""),
      std::regex("to_sparse"), "cast");
  Arrays full = run(compile(twin), twin);
  if (Verdict verdict = agree(twin, full, getExpected(twin)); !verdict)
    return verdict << "\nwith dense types";

  // A dense gradient also has values where the sparse argument has no entry.
  Arrays expected = getExpected(program);
  full = withTolerance(full, tolerance);
  for (auto [gradient, input] : program.claims[0].gradients)
    for (size_t i = 0; i < full[gradient].cells.size(); ++i)
      if (expected[gradient].cells[i].stored)
        expected[gradient].cells[i] = full[gradient].cells[i];
  return agree(program, sparse, expected);
}

static Verdict threadsKeepBits(Program &program, Random &random) {
  if (random.chance(0.5))
    program = program.differentiate();
  return matchesOnThreads(
      program, {.cpu = pickCpu(random), .fuse = random.chance(0.85)});
}

static Verdict isLocatedError(const Status &status, SkerryStatus code) {
  static const std::regex place("^<program>:[0-9]+:[0-9]+: ");
  if (status.code() == code &&
      std::regex_search(std::string(status.message()), place))
    return AssertionSuccess();
  return AssertionFailure()
         << "the status is " << status.code() << ": " << status.message();
}

static Verdict mistakesAreRefused(Program &program, Random &random) {
  spoil(program, random);
  return isLocatedError(Function::compile(program.print()).status(),
                        SKERRY_INVALID_PROGRAM);
}

static Verdict mutantsAreSafe(Program &program, Random &random) {
  bool endsSoon = mutate(program, random);
  if (random.chance(0.3))
    program = program.differentiate();
  Guarded guarded(random);
  std::string outcomes[2];
  for (bool fuse : {false, true}) {
    Result<Function> function =
        Function::compile(program.print(), {.fuse = fuse});
    if (!function.ok())
      return isLocatedError(function.status(), SKERRY_INVALID_PROGRAM);
    if (!endsSoon)
      continue;
    Status status =
        function->call(makeArguments(program, guarded.context), guarded.context)
            .takeStatus();
    outcomes[fuse] = status.message();
    if (!status.ok())
      if (Verdict verdict = isLocatedError(status, SKERRY_INVALID_INPUT);
          !verdict)
        return verdict;
  }
  if (outcomes[0].empty() != outcomes[1].empty())
    return AssertionFailure()
           << "unfused: " << outcomes[0] << "\nfused: " << outcomes[1];
  return AssertionSuccess();
}

const std::vector<Property> &getProperties() {
  static const std::vector<Property> properties = {
      {"FusedMatchesUnfused", {}, fusedMatchesUnfused, 30},
      {"ControlFlowMatches", {.controlFlow = true}, fusedMatchesUnfused, 30},
      {"GradientsFuse", {.smooth = true}, gradientsFuse, 12},
      {"GradientsAreSlopes",
       {.smooth = true, .precise = true},
       gradientsAreSlopes,
       16},
      {"LoopGradientsFuse",
       {.smooth = true, .controlFlow = true},
       gradientsFuse,
       8},
      {"LoopGradientsAreSlopes",
       {.smooth = true, .precise = true, .controlFlow = true},
       gradientsAreSlopes,
       16},
      {"SparseMatchesDense",
       {.smooth = true, .zeroPreserving = true},
       sparseMatchesDense,
       12},
      {"ThreadsKeepBits", {.large = true}, threadsKeepBits, 8},
      {"MistakesAreRefused", {}, mistakesAreRefused, 150},
      {"MutantsAreSafe", {.checked = true}, mutantsAreSafe, 60}};
  return properties;
}

Verdict Property::check(const Recipe &recipe) const {
  std::unique_ptr<Program> program = generate(recipe, options);
  Random random(~recipe.seed);
  Verdict verdict = AssertionFailure();
  try {
    verdict = holds(*program, random);
  } catch (const std::runtime_error &error) {
    verdict << error.what();
  }
  if (verdict)
    return verdict;
  verdict << "\n" << program->print() << "// The arguments' shapes:";
  for (size_t id : program->arguments)
    verdict << concat(" ", program->arrays[id].type.shape);
  return verdict;
}

} // namespace skerry::testing
