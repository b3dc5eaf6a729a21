#include "skerry/codegen/Passes.h"

#include "skerry/codegen/Targets.h"
#include "skerry/codegen/math/ExpandMath.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/schedule/Schedule.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace skerry;

namespace skerry {
#define GEN_PASS_DEF_SCHEDULE
#define GEN_PASS_DEF_EXPANDMATHPASS
#define GEN_PASS_DEF_CONVERTTOLLVM
#include "skerry/codegen/Passes.h.inc"
} // namespace skerry

namespace {

FailureOr<Target> getTargetOrReport(ModuleOp module, StringRef cpu) {
  Result<Target> target = getTarget(cpu);
  if (!target.ok())
    return emitError(module.getLoc(), target.status().message());
  return *target;
}

/// While it lives, the module's foreign ops are out of it. Declarations stay,
/// as generated code may call the same functions.
class ForeignOpsAside {
public:
  explicit ForeignOpsAside(ModuleOp module) : module(module) {
    for (Operation &op : llvm::make_early_inc_range(module))
      if (op.hasAttr(foreignAttrName) &&
          !(isa<LLVM::LLVMFuncOp>(op) && op.getRegion(0).empty()))
        op.moveBefore(&aside, aside.end());
  }
  ~ForeignOpsAside() {
    module.getBody()->getOperations().splice(module.begin(),
                                             aside.getOperations());
  }

private:
  ModuleOp module;
  Block aside;
};

struct Schedule : skerry::impl::ScheduleBase<Schedule> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = getTargetOrReport(getOperation(), cpu);
    if (failed(target))
      return signalPassFailure();
    scheduleKernels(getOperation(), *target);
  }
};

/// LLVM would abort on an instruction that the target lacks.
LogicalResult checkScheduledFor(ModuleOp module, const Target &target) {
  WalkResult walk = module.walk([&](LLVM::CallIntrinsicOp op) -> WalkResult {
    if (op.getIntrin() == target.streamingFence ||
        op.getIntrin() == target.pairProducts)
      return success();
    return emitError(op.getLoc())
           << "this was scheduled for another CPU: " << target.cpu << " lacks "
           << op.getIntrin();
  });
  return failure(walk.wasInterrupted());
}

struct ExpandMath : skerry::impl::ExpandMathPassBase<ExpandMath> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = getTargetOrReport(getOperation(), cpu);
    ForeignOpsAside aside(getOperation());
    if (failed(target) || failed(checkScheduledFor(getOperation(), *target)) ||
        failed(expandMath(getOperation(), *target)))
      signalPassFailure();
  }
};

LogicalResult convertOps(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  SymbolTableCollection symbols;
  RewritePatternSet patterns(context);
  // What these leave is converted in turn.
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns, /*benefit=*/0);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/true);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);

  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns, &symbols);
  populateMathToLLVMConversionPatterns(converter, patterns,
                                       /*approximateLog1p=*/false);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);

  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect>();
  target.addLegalOp<ModuleOp>();
  // Rollback costs time, and a fold could hide a value from the patterns.
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
  return applyFullConversion(module, target, std::move(patterns), config);
}

struct ConvertToLLVM : skerry::impl::ConvertToLLVMBase<ConvertToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    convert(getOperation());
    for (Operation &op : getOperation())
      op.removeAttr(foreignAttrName);
  }

  void convert(ModuleOp module) {
    ForeignOpsAside aside(module);
    FailureOr<Target> target = getTargetOrReport(module, cpu);
    if (failed(target) || failed(convertOps(module)))
      return signalPassFailure();

    auto features =
        LLVM::TargetFeaturesAttr::get(&getContext(), target->features);
    for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
      if (function->hasAttr(foreignAttrName))
        continue;
      function.setNoUnwind(true);
      if (function.isExternal())
        continue;
      if (!function.isPublic())
        function.setLinkage(LLVM::Linkage::Internal);
      // LLVM aligns spilled vectors only in a function with a frame pointer.
      function.setFramePointerAttr(LLVM::FramePointerKindAttr::get(
          &getContext(), LLVM::framePointerKind::FramePointerKind::All));
      function.setTargetCpu(target->baseCpu);
      function.setTargetFeaturesAttr(features);
      function.setTuneCpu(target->tuneCpu);
      function.setPreferVectorWidth(std::to_string(target->vectorBits));
    }
  }
};

} // namespace
