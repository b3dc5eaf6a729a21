#include "skerry/passes/LaneAnalysis.h"

#include "skerry/passes/Passes.h"

#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace skerry;

namespace {

/// Analyses a loop over %i, and asks about the op in it that has `{ask}`.
class Lanes : public testing::Test {
protected:
  Lanes() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
  }

  LaneAnalysis analyse(const std::string &body) {
    module = parseSourceString<ModuleOp>(
        R"(func.func @main(%n: i64, %rows: !skc.pattern<#skerry.csr<i32>>) {
          %one = arith.constant 1 : i64
          %three = arith.constant 3 : i64
          %huge = arith.constant 0x4000000000000000 : i64
          %x = skc.alloc[%n, %n] : memref<?x?xi64>
          %column = skc.alloc[%n, %one] : memref<?x?xi64>
          %offsets:2 = skc.offsets %rows {axes = 1}
              : (!skc.pattern<#skerry.csr<i32>>) -> (memref<?xi32>, i64)
          skc.kernel { skc.loop %i < %n {)" +
            body + "} }\n return }",
        ParserConfig(&context, /*verifyAfterParse=*/false));
    if (!module)
      throw std::invalid_argument(body);
    skc::LoopOp outermost;
    module->walk([&](Operation *op) {
      if (op->hasAttr("ask"))
        asked = op;
      if (auto loop = dyn_cast<skc::LoopOp>(op))
        outermost = loop;
    });
    return LaneAnalysis(outermost);
  }
  Variation variation(const std::string &body) {
    LaneAnalysis lanes = analyse(body);
    return lanes.get(asked->getResult(0));
  }
  Stride stride(const std::string &place, const std::string &before = "") {
    LaneAnalysis lanes = analyse(before + "\n%v = skc.load " + place +
                                 " {ask} : memref<?x?xi64>");
    return lanes.getStride(asked);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  Operation *asked = nullptr;
};

constexpr Variation uniform, periodic{Variation::Periodic},
    irregular{Variation::Irregular};

Variation linear(std::optional<int64_t> step) {
  return {Variation::Linear, step};
}

TEST_F(Lanes, WhatIgnoresTheIndexIsUniform) {
  EXPECT_EQ(variation("%a = arith.divsi %n, %three {ask} : i64"), uniform);
  EXPECT_EQ(variation("%a = skc.load %x[%one, %n] {ask} : memref<?x?xi64>"),
            uniform);
}

TEST_F(Lanes, SumsAndMultiplesAreLinear) {
  EXPECT_EQ(variation("%a = arith.addi %n, %i {ask} : i64"), linear(1));
  EXPECT_EQ(variation("%a = arith.subi %n, %i {ask} : i64"), linear(-1));
  EXPECT_EQ(variation("%a = arith.muli %i, %three : i64\n %b = arith.subi %a, "
                      "%i {ask} : i64"),
            linear(2));
}

TEST_F(Lanes, AStepMayBeUnknown) {
  EXPECT_EQ(variation("%a = arith.muli %n, %i {ask} : i64"), linear({}));
  EXPECT_EQ(variation("%a = arith.muli %i, %huge : i64\n %b = arith.muli %a, "
                      "%three {ask} : i64"),
            linear({}));
}

TEST_F(Lanes, OnlyARemainderOfACountIsPeriodic) {
  EXPECT_EQ(variation("%a = arith.remui %i, %n {ask} : i64"), periodic);
  EXPECT_EQ(variation("%a = arith.remui %n, %i {ask} : i64"), irregular);
  EXPECT_EQ(
      variation(
          "%a = arith.subi %n, %i : i64\n %b = arith.remui %a, %n {ask} : i64"),
      irregular);
  EXPECT_EQ(variation("%a = arith.remui %i, %n : i64\n %b = arith.addi %a, "
                      "%one {ask} : i64"),
            irregular);
}

TEST_F(Lanes, AllElseIsIrregular) {
  EXPECT_EQ(variation("%a = arith.muli %i, %i {ask} : i64"), irregular);
  EXPECT_EQ(variation("%a = skc.load %x[%one, %i] {ask} : memref<?x?xi64>"),
            irregular);
}

TEST_F(Lanes, AGuardedLoadFromOnePlaceIsUniformOnlyWithinAVector) {
  LaneAnalysis lanes = analyse(R"(
      %inside = arith.cmpi ult, %i, %three : i64
      %start = skc.load %x[%one, %one] if %inside : memref<?x?xi64>
      %a = arith.addi %start, %i {ask} : i64)");
  EXPECT_EQ(lanes.get(asked->getResult(0)), linear(1));
  EXPECT_FALSE(lanes.isSteady(asked->getResult(0)));
  EXPECT_TRUE(lanes.isSteady(asked->getOperand(1)));
}

TEST_F(Lanes, AReductionVariesWithItsTermsOrItsBounds) {
  auto sum = [&](const std::string &bound, const std::string &term) {
    return variation("%s = skc.loop %k < " + bound +
                     " -> (sum i64) attributes {ask} { skc.yield " + term +
                     " : i64 }");
  };
  EXPECT_EQ(sum("%n", "%k"), uniform);
  EXPECT_EQ(sum("%n", "%i"), irregular);
  EXPECT_EQ(sum("%i", "%one"), irregular);
}

TEST_F(Lanes, Strides) {
  EXPECT_EQ(stride("%x[%one, %one]"), Stride::None);
  EXPECT_EQ(stride("%x[%one, %i]"), Stride::Unit);
  EXPECT_EQ(stride("%x[%one, %a]", "%a = arith.subi %n, %i : i64"),
            Stride::Unit);
  EXPECT_EQ(stride("%x[%one, %a]", "%a = arith.remui %i, %n : i64"),
            Stride::Unit);
  EXPECT_EQ(stride("%x[%one, %a]", "%a = arith.muli %i, %three : i64"),
            Stride::WithinRow);
  EXPECT_EQ(stride("%x[%i, %one]"), Stride::AcrossRows);
  EXPECT_EQ(stride("%x[%i, %i]"), Stride::AcrossRows);
  EXPECT_EQ(stride("%column[%i, %zero]", "%zero = arith.constant 0 : i64"),
            Stride::Unit);
}

TEST_F(Lanes, LanesStepTogetherThroughEqualLoops) {
  EXPECT_TRUE(analyse("skc.loop %k < %n {}").canStepTogether());
  EXPECT_TRUE(analyse("skc.loop %k < %n in %offsets#0[%one] : memref<?xi32> {}")
                  .canStepTogether());
  EXPECT_FALSE(analyse("skc.loop %k < %n in %offsets#0[%i] : memref<?xi32> {}")
                   .canStepTogether());
  EXPECT_FALSE(
      analyse("skc.loop %k < %n { skc.loop %l < %i {} }").canStepTogether());
  EXPECT_FALSE(
      analyse("%s = skc.scratch[%n] : memref<?xf32>").canStepTogether());
}

} // namespace
