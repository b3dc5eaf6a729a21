// Lowers toy.softplus to `linalg`, has Skerry differentiate and compile that,
// and checks the gradient that the compiled code gives.
#include "skerry/codegen/Function.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Parser/Parser.h"

#include <array>
#include <cmath>
#include <cstdio>

using namespace mlir;

namespace {

constexpr StringLiteral program = R"(
func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> {
  %sine = math.sin %x : tensor<?xf64>
  %y = "toy.softplus"(%sine) : (tensor<?xf64>) -> tensor<?xf64>
  return %y : tensor<?xf64>
})";

/// log(1 + exp(x)). It needs no rule for its gradient.
void lowerSoftplus(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value x = op->getOperand(0);
  op->replaceAllUsesWith(linalg::MapOp::create(
      b, x, x, [](OpBuilder &cell, Location loc, ValueRange operands) {
        Value power = math::ExpOp::create(cell, loc, operands[0]);
        Value y = math::Log1pOp::create(cell, loc, power);
        linalg::YieldOp::create(cell, loc, y);
      }));
  op->erase();
}

/// Stops the program with the error, if there is one.
template <typename T>
T expect(skerry::Result<T> result) {
  if (!result.ok()) {
    llvm::errs() << result.status().message() << "\n";
    std::exit(1);
  }
  return *std::move(result);
}

} // namespace

int main() {
  MLIRContext context;
  context.loadDialect<func::FuncDialect, linalg::LinalgDialect,
                      math::MathDialect>();
  context.allowUnregisteredDialects();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(program, &context);
  module->walk([](Operation *op) {
    if (op->getName().getStringRef() == "toy.softplus")
      lowerSoftplus(op);
  });

  // skerry::buildPipeline would give the LLVM dialect. This gives a function.
  std::string bytecode;
  llvm::raw_string_ostream os(bytecode);
  if (failed(writeBytecodeToFile(*module, os)))
    return 1;
  skerry::Function function =
      expect(skerry::Function::compile(bytecode, {.gradient = {0}}));

  std::array<double, 4> x = {-2, -0.5, 0.25, 3};
  std::array<int64_t, 1> shape = {x.size()};
  std::vector<skerry::Tensor> results = expect(function.call(
      {expect(skerry::Tensor::create({}, SKERRY_F64, shape, x.data()))}));

  auto term = [](double at) { return std::log1p(std::exp(std::sin(at))); };
  for (auto [at, got] : llvm::zip_equal(x, results[1].values<double>())) {
    double expected = (term(at + 1e-6) - term(at - 1e-6)) / 2e-6;
    std::printf("x = %5.2f: gradient %9.6f, finite difference %9.6f\n", at, got,
                expected);
    if (!(std::abs(got - expected) < 1e-8))
      return 1;
  }
  return 0;
}
