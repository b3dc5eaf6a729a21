// Floats become tensors of rank 0, so that gradients can pass through them.

#include "skerry/passes/import/Import.h"

#include "skerry/dialect/internal/ControlFlow.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace skerry;

static Type convertType(Type type) {
  if (isa<FloatType, ComplexType>(type))
    return RankedTensorType::get({}, type);
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.clone(getStoredType(tensor.getElementType())) : type;
}

static void convertBlock(Block &block) {
  for (Value argument : block.getArguments())
    argument.setType(convertType(argument.getType()));
  for (Operation &op : block) {
    for (Value result : op.getResults())
      result.setType(convertType(result.getType()));
    // Any other region is a formula for one cell.
    if (skc::isControlFlow(&op) || isa<scf::ForOp, scf::WhileOp>(op))
      for (Region &region : op.getRegions())
        llvm::for_each(region, convertBlock);
  }
}

void import::convertTypes(func::FuncOp function) {
  llvm::for_each(function.getBody(), convertBlock);
  function.setType(function.getFunctionType().clone(
      llvm::map_to_vector(function.getArgumentTypes(), convertType),
      llvm::map_to_vector(function.getResultTypes(), convertType)));
}
