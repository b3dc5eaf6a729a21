// The properties of random programs, on a fixed seed. RC_PARAMS="seed=N" tries
// others; test/fuzz/FuzzPrograms.cpp is for long runs.

#include "skerry/test/fuzz/Properties.h"

#include <rapidcheck.h>

using namespace skerry::testing;

namespace {

class RandomPrograms : public ::testing::TestWithParam<Property> {};
INSTANTIATE_TEST_SUITE_P(, RandomPrograms, ::testing::ValuesIn(getProperties()),
                         [](const auto &info) { return info.param.name; });

TEST_P(RandomPrograms, Hold) {
  const Property &property = GetParam();
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  if (!std::getenv("RC_PARAMS"))
    parameters.seed = 1;
  parameters.maxSuccess = property.trials;

  // A smaller seed is no simpler, so only the list of steps shrinks.
  auto seed = rc::gen::noShrink(
      rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()));
  auto steps =
      rc::gen::resize(12, rc::gen::container<std::vector<uint64_t>>(seed));
  rc::detail::TestResult result = rc::detail::checkTestable(
      [&] {
        if (Verdict verdict = property.check({*seed, *steps}); !verdict)
          RC_FAIL(verdict.message());
      },
      rc::detail::TestMetadata{property.name, property.name}, parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

} // namespace
