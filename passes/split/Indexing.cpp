// gather and scatter.

#include "skerry/passes/split/Splitter.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

namespace {
/// The cells of x that a gather reads, or a scatter writes.
class Addresses {
public:
  template <typename OpT>
  Addresses(Splitter &b, OpT op)
      : b(b), axes(op.getAxes()), guarded(op.getGuarded()),
        indexShape(b.get(op.getIndices().front()).shape),
        blocks(skp::getBlockMap(op.getX().getType().getRank(), axes,
                                std::ssize(indexShape))) {
    for (Value index : op.getIndices())
      indices.push_back(b.get(index).values);
  }

  /// The first `count` coordinates in x of what is gathered or scattered `at`.
  /// Adds the conditions under which there is such a cell to `guards`.
  Values locate(Indices at, size_t count, Values &guards) const {
    Values cell = applyMap(b, ArrayRef(blocks).take_front(count), at);
    for (auto [axis, index] : llvm::zip(axes, indices)) {
      cell[axis] =
          b.loadIndex(index, at.slice(axes.front(), indexShape.size()));
      if (guarded)
        guards.push_back(b.index(cell[axis]) >= 0);
    }
    return cell;
  }

  /// The shape of the writes to the first `leading` axes of x.
  Values getWriteShape(Indices leading) const {
    Values shape = join(leading.take_front(axes.front()), indexShape);
    for (size_t axis = axes.front(); axis < leading.size(); ++axis)
      if (blocks[axis] != unitAxis)
        shape.push_back(leading[axis]);
    return shape;
  }

private:
  Splitter &b;
  ArrayRef<int64_t> axes;
  bool guarded;
  Values indices, indexShape;
  AxisMap blocks;
};
} // namespace

SplitTensor split::lower(Splitter &b, skp::GatherOp op) {
  SplitTensor x = b.get(op.getX());
  Type element = getElementType(x.values);
  Addresses addresses(b, op);
  return SplitTensor::dense(
      b.generate(element, b.getShape(op), [&](Indices at) {
        Values guards, cell = addresses.locate(at, x.shape.size(), guards);
        return b.loadOr(b.constant(element, 0), x.values, cell, guards);
      }));
}

/// Whether `op` writes a window, whose rows need no sorting.
static bool writesInOrder(skp::ScatterOp op) {
  auto window = op.getIndices().front().getDefiningOp<skp::WindowOp>();
  auto all = window ? window.getX().getDefiningOp<skp::IotaOp>() : nullptr;
  return op.getIndices().size() == 1 && all && !all.getPeriod() &&
         getConstantIntValue(window.getSteps().front()).value_or(0) > 0;
}

// The axes up to the last indexed one are rows, and the rest is written whole.
SplitTensor split::lower(Splitter &b, skp::ScatterOp op) {
  SplitTensor x = b.get(op.getX());
  Indices leading = Indices(x.shape).take_front(op.getAxes().back() + 1);
  Addresses addresses(b, op);
  Values writes = addresses.getWriteShape(leading);
  Value count = b.multiply(writes), rows = b.multiply(leading);
  Value width = b.multiply(Indices(x.shape).drop_front(leading.size()));
  Value targets = b.generate(b.getI64Type(), writes, [&](Indices at) {
    Values guards, cell = addresses.locate(at, leading.size(), guards);
    Index row = linearize(b, cell, leading);
    // With one axis, -1 is no row as it is.
    for (Value guard : leading.size() > 1 ? guards : Values())
      row = b.index(guard).select(row, -1);
    return b.asElement(row);
  });
  Value after = combineRows(b, x.values, b.get(op.getUpdates()).values,
                            reshapeBuffer(b, targets, count), rows, width,
                            op.getCombiner(), writesInOrder(op));
  return SplitTensor::dense(
      castBuffer(b, viewBuffer(b, after, x.shape), getElementType(x.values)));
}
