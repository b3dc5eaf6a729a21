#include "skerry/passes/ProductRoles.h"

#include "skerry/passes/Kernels.h"

using namespace mlir;
using namespace skerry;

ProductRoles::ProductRoles(skc::LoopOp rows) {
  skc::LoopOp columns = rows.getOnlyLoop(), sum = columns.getOnlyLoop();
  roles = {{rows.getIndex(), OnRow}, {columns.getIndex(), OnColumn}};
  skc::OffsetsOp offsets;
  if (sum.getRow() == rows.getIndex()) {
    roles[sum.getIndex()] = OnRow;
    offsets = sum.getOffsets().getDefiningOp<skc::OffsetsOp>();
  }
  rows.walk([&](Operation *op) {
    auto load = dyn_cast<skc::LoadOp>(op);
    auto keys =
        load ? load.getBuffer().getDefiningOp<skc::CoordinatesOp>() : nullptr;
    if (keys && offsets && keys.getPattern() == offsets.getPattern() &&
        keys.getAxis() == 1 && load.getIndices().front() == sum.getIndex())
      return;
    unsigned role = get(op->getOperands());
    for (Value result : op->getResults())
      roles[result] = role;
  });
}

unsigned ProductRoles::get(ValueRange values) const {
  unsigned all = 0;
  for (Value value : values)
    all |= roles.lookup(value);
  return all;
}
