// Tells Skerry's functions from the others, and lowers the TOSA in them.

#include "skerry/dialect/Ops.h"
#include "skerry/dialect/primitive/Ops.h"
#include "skerry/passes/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace skerry {
#define GEN_PASS_DEF_CLAIM
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;

static bool holds(Operation *root, ArrayRef<StringRef> dialects) {
  return root
      ->walk([&](Operation *op) {
        return WalkResult(failure(
            llvm::is_contained(dialects, op->getName().getDialectNamespace())));
      })
      .wasInterrupted();
}

static bool isSkerrys(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function || function.isExternal() || op->hasAttr(foreignAttrName))
    return false;
  if (op->removeAttr(entryAttrName) || holds(op, {"skerry", "skp", "skc"}))
    return true;
  auto types = llvm::to_vector(llvm::concat<const Type>(
      function.getArgumentTypes(), function.getResultTypes()));
  return llvm::any_of(types, llvm::IsaPred<TensorType>) &&
         llvm::none_of(types, llvm::IsaPred<BaseMemRefType>);
}

/// Gives each function of Skerry's its own copy of any other that it calls.
static void copyCallees(llvm::SetVector<Operation *> &own,
                        SymbolTable &symbols) {
  DenseMap<Operation *, func::FuncOp> copies;
  for (size_t i = 0; i < own.size(); ++i)
    own[i]->walk([&](func::CallOp call) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!callee || callee.isExternal() || own.contains(callee))
        return;
      func::FuncOp &copy = copies[callee];
      if (!copy) {
        copy = callee.clone();
        copy.setPrivate();
        copy->removeAttr(foreignAttrName);
        symbols.insert(copy);
        own.insert(copy);
      }
      call.setCallee(copy.getName());
    });
}

namespace {
struct ClaimPass : skerry::impl::ClaimBase<ClaimPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    llvm::SetVector<Operation *> own;
    for (Operation &op : module)
      if (isSkerrys(&op))
        own.insert(&op);
    copyCallees(own, symbols);
    for (Operation &op : module)
      if (failed(own.contains(&op) ? lowerTosa(&op)
                                   : leaveAlone(&op, own, symbols)))
        return signalPassFailure();
  }

  LogicalResult lowerTosa(Operation *function) {
    if (!holds(function, {"tosa"}))
      return success();
    OpPassManager passes(func::FuncOp::getOperationName());
    passes.addPass(createTosaToSCFPass());
    passes.addPass(tosa::createTosaToLinalgNamed());
    passes.addPass(tosa::createTosaToLinalg());
    passes.addPass(createTosaToArithPass());
    passes.addPass(createTosaToTensorPass());
    return runPipeline(passes, function);
  }

  static LogicalResult leaveAlone(Operation *op,
                                  const llvm::SetVector<Operation *> &own,
                                  const SymbolTable &symbols) {
    op->setAttr(foreignAttrName, UnitAttr::get(op->getContext()));
    WalkResult result = op->walk([&](func::CallOp call) -> WalkResult {
      if (isa<ModuleOp>(op) || !own.contains(symbols.lookup(call.getCallee())))
        return success();
      return call.emitOpError("calls ")
             << call.getCalleeAttr()
             << " with tensors, but that becomes a SkerryEntryPoint, and the "
                "caller is "
                "no function of Skerry's";
    });
    return failure(result.wasInterrupted());
  }
};
} // namespace
