#include "skerry/passes/LaneAnalysis.h"

#include "skerry/ir/Index.h"
#include "skerry/passes/Kernels.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace skerry;

LaneAnalysis::LaneAnalysis(skc::LoopOp loop) {
  set(loop.getIndex(), {Variation::Linear, 1});
  visit(*loop.getBody());
}

Variation LaneAnalysis::infer(Operation *op, ArrayRef<Variation> operands) {
  auto isUniform = [](Variation x) { return x.kind == Variation::Uniform; };
  if (auto load = dyn_cast<skc::LoadOp>(op))
    operands = operands.drop_back(load.getGuards().size());
  if (llvm::all_of(operands, isUniform))
    return {};
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::RemUIOp>(op) ||
      llvm::any_of(operands,
                   [](Variation x) { return x.kind > Variation::Linear; }))
    return {Variation::Irregular};

  Variation x = operands[0], y = operands[1];
  if (isa<arith::RemUIOp>(op))
    return {x.step == 1 && isUniform(y) ? Variation::Periodic
                                        : Variation::Irregular};
  bool multiplies = isa<arith::MulIOp>(op);
  if (multiplies && !isUniform(x) && !isUniform(y))
    return {Variation::Irregular};

  // What an operand brings to the step.
  auto getShare = [&](unsigned n) -> std::optional<int64_t> {
    if (!isUniform(operands[n]))
      return operands[n].step;
    return multiplies ? getConstantIntValue(op->getOperand(n)) : 0;
  };
  std::optional<int64_t> m = getShare(0), n = getShare(1);
  if (!m || !n)
    return {Variation::Linear};
  return {Variation::Linear, multiplies ? llvm::checkedMul(*m, *n)
                             : isa<arith::AddIOp>(op)
                                 ? llvm::checkedAdd(*m, *n)
                                 : llvm::checkedSub(*m, *n)};
}

void LaneAnalysis::set(ValueRange values, Variation variation) {
  if (variation.kind != Variation::Uniform)
    for (Value value : values)
      variations[value] = variation;
}

void LaneAnalysis::visit(Block &block) {
  auto doesVary = [&](Value value) { return varies(value); };
  for (Operation &op : block) {
    auto load = dyn_cast<skc::LoadOp>(op);
    if ((load && llvm::any_of(load.getGuards(), doesVary)) ||
        !llvm::all_of(op.getOperands(), [&](Value x) { return isSteady(x); }))
      unsteady.insert_range(op.getResults());
    if (auto inner = dyn_cast<skc::LoopOp>(op)) {
      bool diverges = llvm::any_of(inner->getOperands(), doesVary);
      if (diverges) {
        together = false;
        set(inner.getIndex(), {Variation::Irregular});
      }
      visit(*inner.getBody());
      if (diverges || llvm::any_of(inner.getYield().getValues(), doesVary))
        set(inner.getResults(), {Variation::Irregular});
    } else if (isa<skc::ScratchOp>(op)) {
      together = false;
      set(op.getResults(), {Variation::Irregular});
    } else {
      set(op.getResults(),
          infer(&op, llvm::map_to_vector(op.getOperands(), [&](Value operand) {
            return get(operand);
          })));
    }
  }
}

Stride LaneAnalysis::getStride(Operation *access) const {
  Value buffer = getAccessed(access);
  ValueRange indices = OperandRange(getIndices(access));
  // An axis of extent 1 would only hide which one is the last.
  for (Value extent : llvm::reverse(skc::getExtents(buffer))) {
    if (!isConstant(extent, 1) || varies(indices.back()))
      break;
    indices = indices.drop_back();
  }
  if (indices.empty())
    return Stride::None;
  if (llvm::any_of(indices.drop_back(),
                   [&](Value index) { return varies(index); }))
    return Stride::AcrossRows;
  Variation last = get(indices.back());
  if (last.kind == Variation::Uniform)
    return Stride::None;
  return last.kind == Variation::Periodic || last.step == 1 || last.step == -1
             ? Stride::Unit
             : Stride::WithinRow;
}
