#include "skerry/passes/split/Splitter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "skerry-split-sparse"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

Values Splitter::getNumbers(ValueRange list) const {
  return llvm::map_to_vector(list, [&](Value x) { return getNumber(x); });
}

Value Splitter::getExtent(skp::ExtentSource source) {
  if (!source.value)
    return index(1);
  if (!isa<RankedTensorType>(source.value.getType()))
    return getNumber(source.value);
  const SplitTensor &x = tensors.at(source.value);
  return source.axis ? x.shape[*source.axis] : getNnz(*this, x.pattern);
}

Values Splitter::getShape(Operation *op) {
  RankedTensorType type = getTensorType(op->getResult(0));
  return llvm::map_to_vector(llvm::seq(type.getRank()), [&](int64_t axis) {
    return type.isDynamicDim(axis)
               ? getExtent(*skp::traceExtent({op->getResult(0), axis}))
               : Value(index(type.getDimSize(axis)));
  });
}

/// Fusion may remove a buffer, and with it the allocation that would have
/// refused an absurd size. Loops over that would overflow, or never end.
void Splitter::limitGrowth(Operation *op) {
  constexpr int64_t maxElements = int64_t(1) << 44;
  if (!isDense(op->getResult(0).getType()) ||
      !isa<skp::IotaOp, skp::BroadcastOp, skp::WindowOp, skp::PadOp,
           skp::ReduceOp, skp::ContractOp, skp::GatherOp, skp::ConvertOp>(op))
    return;
  Values shape = getShape(op);
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        return isDense(operand.getType()) &&
               std::ranges::is_permutation(shape, tensors.at(operand).shape);
      }))
    return;
  Index count = multiply(shape);
  require(count <= maxElements,
          "the result is too large: it has {} elements, and the limit is 2^44",
          {count});
}

void Splitter::splitOp(Operation *op) {
  auto define = [&](auto primitive) {
    limitGrowth(op);
    SplitTensor result = lower(*this, primitive);
    assert(bool(result.pattern) == isSparse(op->getResult(0).getType()) &&
           "a rule gave a result in the wrong format");
    set(op->getResult(0), result);
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case<ElementwiseOpInterface, skp::ConstantOp, skp::FromNumberOp,
            skp::IotaOp, skp::BroadcastOp, skp::TransposeOp, skp::ReshapeOp,
            skp::WindowOp, skp::PadOp, skp::ReduceOp, skp::SampleOp,
            skp::ScanOp, skp::ContractOp, skp::GatherOp, skp::ScatterOp,
            skp::OrderOp, skp::OffsetsOp, skp::ValuesOp, skp::WithValuesOp,
            skp::ConvertOp, skp::CoordinatesOp, skp::NonzerosOp, skp::MergeOp,
            skp::AssembleOp, skp::LookupOp, skp::MultiplyOp, skp::SolveOp,
            skp::WithBlocksOp, skp::ReachOp, skp::PairsOp, skp::ContractRowsOp>(
          define)
      .Case([&](skp::FitOp fit) { set(fit, get(fit.getX())); })
      .Case([&](skp::ExtentOp extent) {
        setNumber(extent, getExtent({extent.getX(), extent.getAxis()}));
      })
      .Case([&](skp::ToNumberOp number) {
        setNumber(number, load(get(number.getX()).values, {}).getParts()[0]);
      })
      .Case([&](skc::RequireOp check) {
        Value condition = getNumber(check.getCondition());
        if (isUnchecked(condition))
          skc::RequireOp::create(*this, condition, check.getMessage(),
                                 getNumbers(check.getValues()));
      })
      .Case([&](skc::RequireEqualOp check) {
        Values both = getNumbers(check.getOperands());
        if (both[0] != both[1])
          skc::RequireEqualOp::create(*this, both[0], both[1],
                                      check.getMessage());
      })
      .Case([&](skc::RepeatOp loop) { lowerLoop(*this, loop); })
      .Case<scf::IfOp, scf::ExecuteRegionOp>(
          [&](auto) { lowerBranch(*this, op); })
      .Default([&](Operation *) {
        if (isa<RankedTensorType>(op->getResult(0).getType()))
          define(cast<arith::ConstantOp>(op));
        else
          setNumber(op->getResult(0), lowerArithmetic(*this, op));
      });
}

void Splitter::splitBlock(Block &source) {
  for (Operation &op : source.without_terminator()) {
    LDBG() << "lowering " << OpWithFlags(&op, OpPrintingFlags().skipRegions());
    setLoc(op.getLoc());
    splitOp(&op);
  }
  setLoc(source.back().getLoc());
}
