// Loops and branches between kernels, written in the internal dialect: their
// values, their memory, and the ways out of them.
#include "skerry/codegen/Function.h"
#include "skerry/test/support/Expect.h"

#include <gmock/gmock.h>

#include <numeric>

using namespace skerry;
using skerry::testing::expect;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

namespace {

/// A function of a vector and a `%count`. `body` starts from `%first`, a copy
/// of the `%n` elements `%in`, and ends with `%last`, of `%length` elements.
Function compileOnVector(const std::string &body) {
  return expect(Function::compile(R"(
!B = memref<?xf32>
func.func @main(%x: tensor<?xf32>, %k: tensor<i64>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %n = skc.extent_of %x, 0 : tensor<?xf32>
  %in = skc.values_of %x : tensor<?xf32> as [%n] : !B
  %cell = skc.values_of %k : tensor<i64> as [] : memref<i64>
  %count = skc.load %cell[] : memref<i64>
  %first = skc.alloc [%n] : !B
  skc.kernel {
    skc.loop %i < %n {
      %v = skc.load %in[%i] : !B
      skc.store %v : f32 into %first[%i] : !B
    }
  })" + body + R"(
  %y = skc.pack %last : !B as [%length] : tensor<?xf32>
  return %y : tensor<?xf32>
})"));
}

struct Outcome {
  std::vector<float> values;
  std::string error;
  int64_t peakBytes = 0;
};

/// Calls in a context of its own, and checks that nothing stays behind.
Outcome call(const Function &function, const Tensor &x, int64_t count) {
  Context context = expect(Context::create({}));
  Outcome outcome;
  {
    Result<std::vector<Tensor>> results = function.call(
        {x, expect(Tensor::create({}, SKERRY_I64, {}, &count))}, context);
    if (results.ok())
      for (float value : results->front().values<float>())
        outcome.values.push_back(value);
    else
      outcome.error = results.status().message();
  }
  EXPECT_EQ(context.statistic(SKERRY_CURRENT_BYTES), 0);
  outcome.peakBytes = context.statistic(SKERRY_PEAK_BYTES);
  return outcome;
}

Outcome call(const Function &function, const std::vector<float> &x,
             int64_t count) {
  int64_t shape[] = {std::ssize(x)};
  return call(function, expect(Tensor::create({}, SKERRY_F32, shape, x.data())),
              count);
}

std::vector<float> countUp(size_t size) {
  std::vector<float> x(size);
  std::iota(x.begin(), x.end(), 0);
  return x;
}

/// Each trip adds its number to what `source` picks for element `%i`.
std::string addTripNumber(const std::string &source) {
  return R"(
  %length = arith.addi %n, %c0 : i64
  %last = skc.repeat %count (%first : !B) -> !B {
  ^bb0(%t: i64, %carry: !B):
    %old = skc.view %carry : !B as [%n] : !B
    %new = skc.alloc [%n] : !B
    skc.kernel {
      skc.loop %i < %n {
        %rest = arith.subi %n, %i : i64
        %mirror = arith.subi %rest, %c1 : i64
        %v = skc.load %old[)" +
         source + R"(] : !B
        %number = arith.sitofp %t : i64 to f32
        %sum = arith.addf %v, %number : f32
        skc.store %sum : f32 into %new[%i] : !B
      }
    }
    skc.next %new : !B
  })";
}

TEST(ControlFlow, UpdatesACarryInPlace) {
  Function function = compileOnVector(addTripNumber("%i"));
  EXPECT_THAT(call(function, {1, 2}, 0).values, ElementsAre(1, 2));
  EXPECT_THAT(call(function, {1, 2}, -3).values, ElementsAre(1, 2));
  EXPECT_THAT(call(function, {1, 2}, 5).values, ElementsAre(11, 12));
  EXPECT_EQ(call(function, countUp(1000), 100).peakBytes, 4000);
}

TEST(ControlFlow, AlternatesBetweenTwoBuffersWhereItMust) {
  std::vector<float> x = countUp(1000), wanted(x.rbegin(), x.rend());
  for (float &value : wanted)
    value += 50 * 101;
  Outcome outcome = call(compileOnVector(addTripNumber("%mirror")), x, 101);
  EXPECT_THAT(outcome.values, ElementsAreArray(wanted));
  EXPECT_EQ(outcome.peakBytes, 8000);
}

TEST(ControlFlow, SwapsCarriesAndDropsAnUnusedOne) {
  Function function = compileOnVector(R"(
  %length = arith.addi %n, %c0 : i64
  %zero = arith.constant 0.0 : f32
  %second = skc.alloc [%n] : !B
  skc.kernel {
    skc.loop %i < %n {
      skc.store %zero : f32 into %second[%i] : !B
    }
  }
  %last, %other = skc.repeat %count (%first, %second : !B, !B) -> !B, !B {
  ^bb0(%t: i64, %a: !B, %b: !B):
    %fresh = skc.alloc [%n] : !B
    skc.kernel {
      skc.loop %i < %n {
        %number = arith.sitofp %t : i64 to f32
        skc.store %number : f32 into %fresh[%i] : !B
      }
    }
    skc.next %b, %fresh : !B, !B
  })");
  EXPECT_THAT(call(function, {7, 7}, 1).values, ElementsAre(0, 0));
  Outcome outcome = call(function, {7, 7}, 50);
  EXPECT_THAT(outcome.values, ElementsAre(48, 48));
  EXPECT_EQ(outcome.peakBytes, 16);
}

/// While the sum is below `%count`, appends it: negated, if the length is odd.
TEST(ControlFlow, NestsABranchInALoopWhoseCarryGrows) {
  Function function = compileOnVector(R"(
  %starts = arith.cmpi sgt, %count, %c1 : i64
  %ended, %last, %length = skc.repeat conditional %count (%starts, %first, %n : i1, !B, i64) -> i1, !B, i64 {
  ^bb0(%t: i64, %goes: i1, %carry: !B, %m: i64):
    %old = skc.view %carry : !B as [%m] : !B
    %total = skc.alloc [] : memref<f32>
    skc.kernel {
      %sum = skc.loop %i < %m -> (sum f32) {
        %v = skc.load %old[%i] : !B
        %size = math.absf %v : f32
        skc.yield %size : f32
      }
      skc.store %sum : f32 into %total[] : memref<f32>
    }
    %sum = skc.load %total[] : memref<f32>
    %limit = arith.sitofp %count : i64 to f32
    %next = arith.addf %sum, %sum : f32
    %below = arith.cmpf olt, %next, %limit : f32
    %isOdd = arith.trunci %m : i64 to i1
    %picked = scf.if %isOdd -> memref<f32> {
      %box = skc.alloc [] : memref<f32>
      skc.kernel {
        %negated = arith.negf %sum : f32
        skc.store %negated : f32 into %box[] : memref<f32>
      }
      scf.yield %box : memref<f32>
    } else {
      %box = skc.alloc [] : memref<f32>
      skc.kernel {
        skc.store %sum : f32 into %box[] : memref<f32>
      }
      scf.yield %box : memref<f32>
    }
    %tail = skc.view %picked : memref<f32> as [] : memref<f32>
    %longer = arith.addi %m, %c1 : i64
    %new = skc.alloc [%longer] : !B
    skc.kernel {
      skc.loop %i < %longer {
        %isOld = arith.cmpi ult, %i, %m : i64
        %v = skc.load %old[%i] if %isOld : !B
        %w = skc.load %tail[] : memref<f32>
        %either = arith.select %isOld, %v, %w : f32
        skc.store %either : f32 into %new[%i] : !B
      }
    }
    skc.next %below, %new, %longer : i1, !B, i64
  })");
  EXPECT_THAT(call(function, {1}, 0).values, ElementsAre(1));
  EXPECT_THAT(call(function, {1}, 10).values, ElementsAre(1, -1, 2, -4, 8));
  // The last two vectors and a number.
  EXPECT_EQ(call(function, {1}, 1 << 20).peakBytes, 4 * (20 + 21 + 1));
}

/// Each trip sums the carry and checks that its number is not `%count`, in a
/// branch of an inner loop.
Function compileChecking(const std::string &trips) {
  return compileOnVector(R"(
  %length = arith.addi %n, %c0 : i64
  %trips = arith.constant )" +
                         trips + R"( : i64
  %last = skc.repeat %trips (%first : !B) -> !B {
  ^bb0(%t: i64, %carry: !B):
    %old = skc.view %carry : !B as [%n] : !B
    %total = skc.alloc [] : memref<f32>
    skc.kernel {
      %sum = skc.loop %i < %n -> (sum f32) {
        %v = skc.load %old[%i] : !B
        skc.yield %v : f32
      }
      skc.store %sum : f32 into %total[] : memref<f32>
    }
    skc.repeat %c2 {
    ^bb0(%inner: i64):
      %isSecond = arith.cmpi eq, %inner, %c1 : i64
      scf.if %isSecond {
        %sum = skc.load %total[] : memref<f32>
        %whole = arith.fptosi %sum : f32 to i64
        %fine = arith.cmpi ne, %t, %count : i64
        skc.require %fine, "trip {} has the sum {}" (%t, %whole)
      }
      skc.next
    }
    skc.next %old : !B
  })");
}

TEST(ControlFlow, EndsTheCallAtAFailingCheck) {
  Function function = compileChecking("10");
  EXPECT_THAT(call(function, {1, 2}, 7).error,
              HasSubstr("trip 7 has the sum 3"));
  EXPECT_THAT(call(function, {1, 2}, 10).values, ElementsAre(1, 2));
}

TEST(ControlFlow, TakesNoMoreStackForMoreTrips) {
  EXPECT_THAT(call(compileChecking("1000000"), {1, 2}, -1).values,
              ElementsAre(1, 2));
}

TEST(ControlFlow, CanBeCancelledInATripThatRunsNoKernel) {
  Function function = compileOnVector(R"(
  %length = arith.addi %n, %c0 : i64
  %always = arith.cmpi eq, %count, %c0 : i64
  %most = arith.constant 9223372036854775807 : i64
  %ended, %last = skc.repeat conditional %most (%always, %first : i1, !B) -> i1, !B {
  ^bb0(%t: i64, %goes: i1, %carry: !B):
    skc.next %goes, %carry : i1, !B
  })");
  SkerryCancellation cancellation = {0, [](void *) { return 1; }, nullptr};
  CancellationScope scope(cancellation);
  EXPECT_THAT(call(function, {1, 2}, 0).error, HasSubstr("cancelled"));
}

/// Trip `t` writes 10 twice to element `t`, and twice to the next.
Function compileScattering(const std::string &how) {
  return compileOnVector(R"(
  %c4 = arith.constant 4 : i64
  %length = arith.addi %n, %c0 : i64
  %last = skc.repeat %count (%first : !B) -> !B {
  ^bb0(%t: i64, %carry: !B):
    %old = skc.view %carry : !B as [%n, %c1] : memref<?x?xf32>
    %new = skc.alloc [%n, %c1] : memref<?x?xf32>
    skc.kernel {
      skc.scatter )" + how +
                         R"( into %new : memref<?x?xf32> init {
      ^bb0(%row: i64, %column: i64):
        %v = skc.load %old[%row, %column] : memref<?x?xf32>
        skc.yield %v : f32
      } target {
      ^bb0(%write: i64):
        %half = arith.divui %write, %c2 : i64
        %row = arith.addi %t, %half : i64
        skc.yield %row : i64
      } update {
      ^bb0(%write: i64, %column: i64):
        %ten = arith.constant 10.0 : f32
        skc.yield %ten : f32
      }
    }
    %flat = skc.view %new : memref<?x?xf32> as [%n] : !B
    skc.next %flat : !B
  })");
}

TEST(ControlFlow, ScattersIntoACarryInPlace) {
  for (std::string how :
       {"%c4", "%c4 ascending", "sum %c4", "sum %c4 ascending"}) {
    Function function = compileScattering(how);
    // In the larger, only the rows that are written are visited.
    for (size_t size : {5, 1'000'000}) {
      std::vector<float> x = countUp(size), wanted = x;
      for (size_t t = 0; t < 3; ++t)
        for (size_t row : {t, t, t + 1, t + 1})
          wanted[row] = 10 + (how.starts_with("sum") ? wanted[row] : 0);
      Outcome outcome = call(function, x, 3);
      EXPECT_TRUE(outcome.values == wanted) << how << " of " << size;
      EXPECT_LT(outcome.peakBytes, 8'000'000);
    }
  }
}

/// Each trip makes the pattern of every `t + 2`nd cell, and hands on the one
/// before. The first two are both the argument's.
TEST(ControlFlow, ReleasesThePatternsOfEachTrip) {
  Function function = expect(Function::compile(R"(
!A = tensor<?xf32, #skerry.coo<i64>>
!P = !skc.pattern<#skerry.coo<i64>>
func.func @main(%x: !A, %k: tensor<i64>) -> !A {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %n = skc.extent_of %x, 0 : !A
  %given = skc.pattern_of %x : !A -> !P
  %cell = skc.values_of %k : tensor<i64> as [] : memref<i64>
  %count = skc.load %cell[] : memref<i64>
  %last:2 = skc.repeat %count (%given, %given : !P, !P) -> !P, !P {
  ^bb0(%t: i64, %older: !P, %newer: !P):
    %period = arith.addi %t, %c2 : i64
    %mask = skc.alloc [%n] : memref<?xi1>
    skc.kernel {
      skc.loop %i < %n {
        %phase = arith.remui %i, %period : i64
        %stored = arith.cmpi eq, %phase, %c0 : i64
        skc.store %stored : i1 into %mask[%i] : memref<?xi1>
      }
    }
    %made = skc.nonzeros %mask, %n : (memref<?xi1>, i64) -> !P
    %map = skc.window %made, %c0, %n : (!P, i64, i64) -> !skc.map<#skerry.coo<i64>>
    %derived = skc.map_pattern %map : (!skc.map<#skerry.coo<i64>>) -> !P
    skc.next %newer, %derived : !P, !P
  }
  %nnz = skc.nnz %last#0 : (!P) -> i64
  %cells = skc.coordinates %last#0 {axis = 0} : (!P) -> memref<?xi64>
  %out = skc.alloc [%nnz] : memref<?xf32>
  skc.kernel {
    skc.loop %e < %nnz {
      %at = skc.load %cells[%e] : memref<?xi64>
      %v = arith.sitofp %at : i64 to f32
      skc.store %v : f32 into %out[%e] : memref<?xf32>
    }
  }
  %y = skc.pack %out : memref<?xf32> on %last#0 : !P as [%n] : !A
  return %y : !A
})"));
  int64_t cells[] = {3, 5};
  float values[] = {1, 1};
  Tensor x = expect(Tensor::create(
      expect(Pattern::create(
          {SKERRY_COO, SKERRY_I64, 1, {1000}, 2, nullptr, {cells}})),
      SKERRY_F32, {}, values));
  EXPECT_THAT(call(function, x, 0).values, ElementsAre(3, 5));
  EXPECT_THAT(call(function, x, 1).values, ElementsAre(3, 5));
  Outcome outcome = call(function, x, 400);
  EXPECT_THAT(outcome.values, ElementsAre(0, 400, 800));
  EXPECT_EQ(outcome.peakBytes, call(function, x, 5).peakBytes);
}

} // namespace
