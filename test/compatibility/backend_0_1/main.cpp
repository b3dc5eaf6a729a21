// Defines toy.softplus, has Skerry differentiate a program that uses it, lowers
// it to Skerry's ops, and checks the gradient that the compiled code gives.
#include "skerry/codegen/Function.h"
#include "skerry/codegen/Pipeline.h"
#include "skerry/dialect/Gradient.h"
#include "skerry/dialect/Ops.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

#include <array>
#include <cmath>
#include <cstdio>

using namespace mlir;

namespace {

/// log(1 + exp(x)). TableGen would do as well.
struct SoftplusOp
    : Op<SoftplusOp, OpTrait::OneOperand, OpTrait::OneResult,
         MemoryEffectOpInterface::Trait, skerry::GradMakerOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SoftplusOp)
  using Op::Op;

  static StringRef getOperationName() { return "toy.softplus"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  static Value create(ImplicitLocOpBuilder &b, Value x) {
    OperationState state(b.getLoc(), getOperationName(), x, x.getType());
    return b.OpBuilder::create(state)->getResult(0);
  }
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &) {}

  /// This is all that joining in differentiation takes.
  SmallVector<Value> makeGrad(OpBuilder &builder, ArrayRef<Value> resultGrads) {
    ImplicitLocOpBuilder b(getLoc(), builder);
    Value slope = skerry::SigmoidOp::create(b, getOperand());
    return {skerry::MulOp::create(b, resultGrads[0], slope)};
  }
};

struct ToyDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToyDialect)
  static StringRef getDialectNamespace() { return "toy"; }

  explicit ToyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
    addOperations<SoftplusOp>();
  }
};

/// The sum of softplus(sin(x)). Skerry's builders infer their result types.
func::FuncOp buildLoss(ModuleOp module) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  Type vector = RankedTensorType::get({ShapedType::kDynamic}, b.getF64Type());
  Type scalar = RankedTensorType::get({}, b.getF64Type());
  auto loss =
      func::FuncOp::create(b, "loss", b.getFunctionType(vector, scalar));
  b.setInsertionPointToStart(loss.addEntryBlock());
  Value x = skerry::SinOp::create(b, loss.getArgument(0));
  x = SoftplusOp::create(b, x);
  x = skerry::ReduceSumOp::create(b, x);
  func::ReturnOp::create(b, x);
  return loss;
}

void lowerToy(ModuleOp module) {
  module.walk([](SoftplusOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value power = skerry::ExpOp::create(b, op.getOperand());
    op->replaceAllUsesWith(skerry::Log1pOp::create(b, power));
    op.erase();
  });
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
  DialectRegistry registry;
  registry.insert<ToyDialect>();
  skerry::registerCompiler(registry);
  MLIRContext context(registry);
  context.loadDialect<ToyDialect, func::FuncDialect, skerry::SkerryDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(&context));

  // Differentiate while the program still holds toy.softplus.
  PassManager passes(&context);
  llvm::cantFail(
      skerry::buildPipeline(passes, {.last = skerry::Stage::Differentiate}));
  if (failed(skerry::wrapInGradient(buildLoss(*module), {0})) ||
      failed(passes.run(*module)))
    return 1;
  lowerToy(*module);

  // The whole pipeline would give the LLVM dialect. This gives a function.
  std::string bytecode;
  llvm::raw_string_ostream os(bytecode);
  if (failed(writeBytecodeToFile(*module, os)))
    return 1;
  skerry::Function function = expect(skerry::Function::compile(bytecode));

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
