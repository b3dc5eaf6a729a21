#include "skerry/passes/differentiate/Backward.h"

#include "skerry/passes/decompose/Decompose.h"
#include "skerry/passes/decompose/Loops.h"
#include "skerry/passes/differentiate/SampledProducts.h"
#include "skerry/passes/differentiate/Sweep.h"

using namespace mlir;
using namespace skerry;

OwningOpRef<func::FuncOp> skerry::makeDifferentiable(func::FuncOp function) {
  OwningOpRef<func::FuncOp> result = function.clone();
  if (failed(convertLoops(*result)))
    return nullptr;
  decompose(*result, [](Operation *op) {
    return isa<CompositeOpInterface>(op) && !isa<GradMakerOpInterface>(op) &&
           llvm::all_of(op->getResultTypes(), isSupportedTensor) &&
           llvm::any_of(op->getOperandTypes(), isInexact);
  });
  sampleProducts(*result);
  return result;
}

OwningOpRef<func::FuncOp> skerry::addBackwardPass(func::FuncOp function,
                                                  ArrayRef<int64_t> wrt,
                                                  TypeRange seeds) {
  OwningOpRef<func::FuncOp> result = makeDifferentiable(function);
  if (!result)
    return nullptr;
  Block &block = result->front();
  Operation *terminator = block.getTerminator();
  Values sources = llvm::map_to_vector(wrt, [&](int64_t position) -> Value {
    return block.getArgument(position);
  });
  CheckBuilder b(terminator->getLoc(), terminator);
  Sweep sweep(b, sources);

  const auto seedTypes = llvm::to_vector(seeds);
  const Type *nextSeed = seedTypes.begin();
  for (Value output : terminator->getOperands()) {
    if (!isInexact(output.getType()))
      continue;
    if (!seeds.empty())
      sweep.seed(output, {block.addArgument(*nextSeed++, output.getLoc())});
    else if (sweep.getActive().contains(output))
      sweep.accumulate(output, {Expr(b, output).fill(1)});
  }
  if (failed(sweep.run()))
    return nullptr;

  for (Value source : sources) {
    b.setLoc(source.getLoc());
    Value gradient = sweep.get(source).value;
    terminator->insertOperands(terminator->getNumOperands(),
                               gradient ? gradient : Expr(b, source).fill(0));
  }
  result->setType(FunctionType::get(function.getContext(),
                                    block.getArgumentTypes(),
                                    terminator->getOperandTypes()));
  return result;
}
