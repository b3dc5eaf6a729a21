// Runs programs, and judges their results. What fails to compile or to run
// throws an exception.
#pragma once

#include "skerry/codegen/Function.h"
#include "skerry/test/ops/Program.h"

#include <gtest/gtest.h>

namespace skerry::testing {

using Verdict = ::testing::AssertionResult;
using Arrays = std::vector<Array>;

Context makeContext(int64_t threads, SkerryContextOptions options = {});
Function compile(const Program &program, const CompileOptions &options = {});
std::vector<Tensor> makeArguments(const Program &program,
                                  const Context &context = {});
Arrays run(const Function &function, const Program &program,
           const Context &context = {});

/// The reference's value of each result.
Arrays getExpected(const Program &program);
/// The results of `program` in `actual` are those in `expected`.
Verdict agree(const Program &program, const Arrays &actual,
              const Arrays &expected);
Verdict matchesReference(const Program &program,
                         const CompileOptions &options = {});
/// Likewise, and with the same bits, on three threads and on one whose buffers
/// end at guard pages.
Verdict matchesOnThreads(const Program &program,
                         const CompileOptions &options = {});
/// Results to expect again, up to `tolerance` times their largest and 1.
Arrays withTolerance(Arrays results, Real tolerance);

/// The step of a finite difference in f64.
inline constexpr Real smallStep = 1e-6;

/// The results match the reference, and every claim of the program holds along
/// a random direction for each input, by central differences.
Verdict matchesFiniteDifferences(const Function &function,
                                 const Program &program, Real step = smallStep,
                                 Real tolerance = 1e-6);

} // namespace skerry::testing
