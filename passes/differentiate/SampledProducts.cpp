// Finds the ops between a product and its samples. The rewriting is that of the
// simplify stage, so only these ops are decomposed early; all others are still
// differentiated by their grad makers.

#include "skerry/passes/differentiate/SampledProducts.h"

#include "skerry/dialect/Ops.h"
#include "skerry/dialect/rules/Primitives.h"
#include "skerry/passes/decompose/Decompose.h"
#include "skerry/passes/simplify/Simplify.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace skerry;

static int64_t countSparse(Operation *op) {
  return llvm::count_if(op->getOperandTypes(), isSparse);
}

/// Whether `op` reads x only at a pattern.
static bool isSampler(Operation *op, Value x) {
  if (isa<MaskAsOp, skc::SampleOp>(op))
    return isSparse(op->getResult(0).getType());
  return isSparse(x.getType())
             ? isa<MulOp>(op) && countSparse(op) == 2
             : isa<ElementwiseOpInterface>(op) && countSparse(op) > 0;
}

/// Whether a sample of its result needs only samples of its operands.
static bool isPassable(Operation *op) {
  if (isa<ElementwiseOpInterface>(op))
    return countSparse(op) < 2;
  return isa<TransposeOp, ReshapeOp, ReshapeGradOp, SliceOp, ReverseOp,
             skp::FitOp, skp::TransposeOp, skp::ReshapeOp>(op) ||
         (isa<ToSparseOp, skp::ConvertOp>(op) && countSparse(op) > 0 &&
          isSparse(op->getResult(0).getType()));
}

/// A matrix product, or an outer one: no operand is as large as the result.
static bool isProduct(Operation *op) {
  if (isa<MatmulOp, skp::ContractOp, skp::BroadcastOp>(op))
    return true;
  auto countAxes = [](Value x) {
    RankedTensorType type = getTensorType(x);
    return type.getRank() - llvm::count(type.getShape(), 1);
  };
  return isa<ElementwiseOpInterface>(op) && countSparse(op) == 0 &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return countAxes(operand) < countAxes(op->getResult(0));
         });
}

void skerry::sampleProducts(func::FuncOp function) {
  DenseSet<Operation *> onlySampled, chosen;
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if ((isPassable(op) || isProduct(op)) &&
        llvm::all_of(op->getUsers(), [&](Operation *user) {
          return isSampler(user, op->getResult(0)) ||
                 isa<tensor::DimOp, skp::ExtentOp>(user) ||
                 (onlySampled.contains(user) && isPassable(user));
        }))
      onlySampled.insert(op);
  });

  auto isUnformed = [&](Value x) {
    return chosen.contains(x.getDefiningOp()) &&
           onlySampled.contains(x.getDefiningOp());
  };
  function.walk([&](Operation *op) {
    if (llvm::any_of(op->getOperands(), isUnformed) ||
        (onlySampled.contains(op) && isProduct(op)))
      chosen.insert(op);
  });
  if (chosen.empty())
    return;
  decompose(function, [&](Operation *op) { return chosen.erase(op); });
  simplify(function);
}
