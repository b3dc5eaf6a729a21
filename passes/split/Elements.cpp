// The primitives that compute elements, and arithmetic on numbers.

#include "skerry/passes/split/Splitter.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

SplitTensor split::lower(Splitter &b, ElementwiseOpInterface op) {
  return SplitTensor::dense(b.generate(
      getElementTypeOrSelf(op->getResult(0)), b.getShape(op), [&](Indices at) {
        SmallVector<Element> elements;
        for (Value operand : op->getOperands()) {
          SplitTensor x = b.get(operand);
          elements.push_back(b.load(x.values, at.take_front(x.shape.size())));
        }
        return op.compute(elements);
      }));
}

SplitTensor split::lower(Splitter &b, arith::ConstantOp op) {
  auto value = cast<DenseElementsAttr>(op.getValue());
  RankedTensorType type = getTensorType(op);
  Values shape = b.getShape(op);
  AxisMap map = getIdentityMap(type.getRank());
  if (value.isSplat()) {
    value = value.resizeSplat(type.clone(ArrayRef<int64_t>()));
    map.clear();
  }
  Value literal =
      b.pure<skc::LiteralOp>(b.getBufferType(type.getElementType(), map.size()),
                             value, Indices(shape).take_front(map.size()));
  return SplitTensor::dense(spreadBuffer(b, literal, map, shape));
}

SplitTensor split::lower(Splitter &b, skp::ConstantOp op) {
  return SplitTensor::dense(
      fillBuffer(b, op.getType().getElementType(), {}, op.getValue()));
}

SplitTensor split::lower(Splitter &b, skp::FromNumberOp op) {
  Value number = b.getNumber(op.getX());
  return SplitTensor::dense(b.generate(
      number.getType(), {}, [&](Indices) { return b.asElement(number); }));
}

SplitTensor split::lower(Splitter &b, skp::IotaOp op) {
  return SplitTensor::dense(
      b.generate(b.getI64Type(), b.getShape(op), [&](Indices at) {
        Index i = b.index(at[0]);
        return b.asElement(op.getPeriod() ? i % b.getNumber(op.getPeriod())
                                          : i);
      }));
}

/// A division by 0 would end the process, and so would one that overflows.
static void checkDivision(Splitter &b, Operation *op, Value x, Value y) {
  auto differs = [&](Value value, const APInt &number) {
    Value constant = b.share(
        arith::ConstantOp::create(b, b.getIntegerAttr(y.getType(), number)));
    return b.index(
        b.fold<arith::CmpIOp>(arith::CmpIPredicate::ne, value, constant));
  };
  unsigned width = y.getType().getIntOrFloatBitWidth();
  auto floored = y.getDefiningOp<arith::MaxSIOp>();
  if (floored && getConstantIntValue(floored.getRhs()) > 0)
    return;
  b.require(differs(y, APInt::getZero(width)), "integer division by zero");
  if (isa<arith::DivSIOp, arith::RemSIOp>(op))
    b.require(differs(x, APInt::getSignedMinValue(width)) |
                  differs(y, APInt::getAllOnes(width)),
              "an integer division overflows");
}

Value split::lowerArithmetic(Splitter &b, Operation *op) {
  Values operands = b.getNumbers(op->getOperands());
  Type type = getNumberType(op->getResult(0).getType());
  if (isa<arith::ConstantOp>(op) && type != op->getResult(0).getType())
    return b.index(*getConstantIntValue(op->getResult(0)));
  if (isa<arith::IndexCastOp>(op)) {
    Value x = operands.front();
    if (x.getType() == type)
      return x;
    return type.isInteger(64) ? b.fold<arith::ExtSIOp>(type, x)
                              : b.fold<arith::TruncIOp>(type, x);
  }
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    checkDivision(b, op, operands[0], operands[1]);

  Operation *lowered = op->clone();
  lowered->setOperands(operands);
  lowered->getResult(0).setType(type);
  Values folded;
  if (failed(b.tryFold(b.insert(lowered), folded)) || folded.empty())
    return b.share(lowered->getResult(0));
  lowered->erase();
  return b.share(folded.front());
}
