// Finds the ops between a product and its samples. The rewriting is that of the
// simplify stage, so only these ops are decomposed early; all others are still
// differentiated by their grad makers.

#include "skerry/passes/differentiate/SampledProducts.h"

#include "skerry/dialect/Ops.h"
#include "skerry/dialect/rules/Primitives.h"
#include "skerry/passes/decompose/Decompose.h"
#include "skerry/passes/simplify/Simplify.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace skerry;

/// Whether `op` reads its dense operands only at a pattern.
static bool isSampler(Operation *op) {
  return isa<MaskAsOp, skc::SampleOp, ElementwiseOpInterface>(op) &&
         isSparse(op->getResult(0).getType());
}

static bool isLayout(Operation *op) {
  return isa<TransposeOp, ReshapeOp, ReshapeGradOp, SliceOp, ReverseOp>(op);
}

/// A matrix product, or an outer one: no operand is as large as the result.
static bool isProduct(Operation *op) {
  RankedTensorType type = getTensorType(op->getResult(0));
  auto countAxes = [](RankedTensorType tensor) {
    return tensor.getRank() - llvm::count(tensor.getShape(), 1);
  };
  return isa<MatmulOp>(op) ||
         (!isLayout(op) && llvm::all_of(op->getOperands(), [&](Value operand) {
           return countAxes(getTensorType(operand)) < countAxes(type);
         }));
}

void skerry::sampleProducts(func::FuncOp function) {
  Block &body = function.front();
  DenseSet<Operation *> onlySampled;
  for (Operation &op : llvm::reverse(body))
    if ((isa<MatmulOp, ElementwiseOpInterface>(op) || isLayout(&op)) &&
        isDense(op.getResult(0).getType()) &&
        llvm::all_of(op.getUsers(), [&](Operation *user) {
          return isSampler(user) || isa<tensor::DimOp>(user) ||
                 (onlySampled.contains(user) && !isa<MatmulOp>(user));
        }))
      onlySampled.insert(&op);

  DenseSet<Operation *> chosen;
  auto isUnformed = [&](Value x) {
    return isDense(x.getType()) && chosen.contains(x.getDefiningOp());
  };
  for (Operation &op : body) {
    bool follows = llvm::any_of(op.getOperands(), isUnformed);
    if (follows || (onlySampled.contains(&op) && isProduct(&op)))
      chosen.insert(&op);
  }
  if (chosen.empty())
    return;
  decompose(function, [&](Operation *op) { return chosen.erase(op); });
  simplify(function);
}
