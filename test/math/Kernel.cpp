#include "skerry/test/math/Kernel.h"

#include "skerry/codegen/Targets.h"
#include "skerry/codegen/math/ExpandMath.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;

namespace skerry::test {
namespace {

/// Builds `void kernel(i64 length, ptr arrays)`.
void buildLoop(ImplicitLocOpBuilder &b, ArrayRef<Type> inputs,
               Kernel::Formula formula, int64_t lanes) {
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  auto function = LLVM::LLVMFuncOp::create(
      b, "kernel",
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  {b.getI64Type(), pointer}));
  // LLVM aligns spilled vectors only in a function with a frame pointer.
  function.setFramePointerAttr(b.getAttr<LLVM::FramePointerKindAttr>(
      LLVM::framePointerKind::FramePointerKind::All));
  b.setInsertionPointToStart(function.addEntryBlock(b));
  Value start = arith::ConstantIntOp::create(b, 0, 64);
  Value step = arith::ConstantIntOp::create(b, std::max<int64_t>(lanes, 1), 64);
  auto loop = scf::ForOp::create(b, start, function.getArgument(0), step);
  LLVM::ReturnOp::create(b, ValueRange());

  int32_t arrays = 0;
  auto nextAddress = [&](Type element) -> Value {
    b.setInsertionPoint(loop);
    Value slot =
        LLVM::GEPOp::create(b, pointer, pointer, function.getArgument(1),
                            ArrayRef<LLVM::GEPArg>{arrays++});
    Value array = LLVM::LoadOp::create(b, pointer, slot);
    b.setInsertionPoint(loop.getBody()->getTerminator());
    return LLVM::GEPOp::create(b, pointer, element, array,
                               ValueRange{loop.getInductionVar()});
  };
  SmallVector<Real> operands;
  for (Type element : inputs) {
    Type type = lanes ? VectorType::get(lanes, element) : element;
    operands.emplace_back(b, LLVM::LoadOp::create(b, type, nextAddress(element),
                                                  /*alignment=*/1));
  }
  for (Real result : formula(operands))
    LLVM::StoreOp::create(b, result, nextAddress(result.getElementType()),
                          /*alignment=*/1);
}

LogicalResult lowerToLLVM(ModuleOp module) {
  PassManager passes(module.getContext());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertVectorToLLVMPass());
  passes.addPass(createConvertMathToLLVMPass());
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  return passes.run(module);
}

} // namespace

const std::vector<Target> &runnableTargets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> found;
    for (const char *cpu :
         {"neoverse-n1", "x86-64", "haswell", "skylake-avx512"})
      if (Target target = *getTarget(cpu); checkHostCanRun(target).ok())
        found.push_back(target);
    // The portable functions give the same bits on any CPU with FMA.
    if (Target portable = found.back();
        portable.hasFma && !portable.libraryPrefix.empty()) {
      portable.cpu = "portable";
      portable.libraryPrefix.clear();
      portable.hasExponentOps = false;
      found.insert(found.begin(), portable);
    }
    return found;
  }();
  return targets;
}

MLIRContext &context() {
  static struct Loaded : MLIRContext {
    Loaded() : MLIRContext(Threading::DISABLED) {
      loadDialect<arith::ArithDialect, LLVM::LLVMDialect, math::MathDialect,
                  scf::SCFDialect, vector::VectorDialect>();
      registerBuiltinDialectTranslation(*this);
      registerLLVMDialectTranslation(*this);
      initializeTargets();
      llvm::sys::DynamicLibrary::LoadLibraryPermanently("libmvec.so.1");
    }
  } loaded;
  return loaded;
}

Kernel::Kernel(const Target &target, ArrayRef<Type> inputs, Formula formula,
               int64_t lanes) {
  ImplicitLocOpBuilder b(UnknownLoc::get(&context()), &context());
  OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
  b.setInsertionPointToStart(module->getBody());
  buildLoop(b, inputs, formula, lanes);
  if (failed(expandMath(*module, target)))
    llvm::report_fatal_error("the formula was not expanded");
  llvm::raw_string_ostream(expanded) << *module;
  if (failed(lowerToLLVM(*module)))
    llvm::report_fatal_error("the formula was not lowered");

  llvm::ExitOnError check;
  llvm::Triple triple(llvm::sys::getProcessTriple());
  llvm::orc::JITTargetMachineBuilder machines(triple);
  machines.setCPU(target.baseCpu).setFeatures(target.features);
  auto machine = check(machines.createTargetMachine());
  auto optimize = makeOptimizingTransformer(2, 0, machine.get());
  ExecutionEngineOptions options;
  options.transformer = optimize;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  engine = check(ExecutionEngine::create(
      *module, options, check(machines.createTargetMachine())));
  entry = reinterpret_cast<decltype(entry)>(check(engine->lookup("kernel")));
}

Kernel::~Kernel() = default;

void Kernel::run(size_t length, ArrayRef<const void *> arrays) const {
  if (length % maxLanes)
    llvm::report_fatal_error("a kernel has no tail");
  entry(length, arrays.data());
}

} // namespace skerry::test
