// Reading a matrix down its columns, by way of squares that are turned in
// registers.

#include "skerry/passes/emit/Task.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

/// Swaps the quarters that are off the diagonal, and then so within each.
static void turn(IndexBuilder &b, MutableArrayRef<Value> rows) {
  int64_t side = std::ssize(rows);
  for (int64_t step = side / 2; step > 0; step /= 2)
    for (int64_t upper = 0; upper < side; ++upper) {
      if (upper & step)
        continue;
      SmallVector<int64_t> first, second;
      for (int64_t lane = 0; lane < side; ++lane) {
        first.push_back(lane & step ? side + lane - step : lane);
        second.push_back(first.back() + step);
      }
      Value x = rows[upper], y = rows[upper + step];
      rows[upper] = vector::ShuffleOp::create(b, x, y, first);
      rows[upper + step] = vector::ShuffleOp::create(b, x, y, second);
    }
}

void Emitter::transpose(ValueRange wanted, Axis across, Axis down, Value limit,
                        int64_t side, Operation *scope,
                        function_ref<void(Index, Index, ValueRange)> put) {
  auto outerMask = dropMask();
  forEach(down.range, side, [&](Index first) {
    Values lines;
    for (int64_t n = 0; n < side; ++n)
      lines.push_back((first + n).min(b.index(limit) - 1));
    forVectors(across.range, getMasked(b.getContext(), side), [&](Lanes lanes) {
      SmallVector<Values> squares(wanted.size());
      for (Value line : lines)
        for (auto [square, row] : llvm::zip(
                 squares,
                 evaluate(wanted, {{across.index, lanes}, {down.index, {line}}},
                          scope)))
          square.push_back(widen(row));
      for (Values &square : squares)
        turn(b, square);
      auto unmasked = dropMask();
      for (int64_t n = 0; n < side; ++n)
        put(b.index(lanes.value) - across.range.begin + n,
            first - down.range.begin,
            llvm::map_to_vector(squares,
                                [&](const Values &rows) { return rows[n]; }));
    });
  });
}

void Emitter::emitTransposing(skc::LoopOp outer) {
  skc::LoopOp inner = outer.getOnlyLoop();
  skc::TransposeAttr plan = outer.getTransposeAttr();
  int64_t block = plan.getBlock();
  Interval allRows = getRange(outer), allColumns = getRange(inner);
  llvm::MapVector<skc::LoadOp, Values> copies;
  for (skc::LoadOp load : inner.getOps<skc::LoadOp>())
    if (load.getTransposed())
      for (Value part : load.getParts())
        copies[load].push_back(
            task->reserve(block * block * getElementBytes(part.getType())));

  auto at = [&](Value row, Value column) -> Bindings {
    return {{outer.getIndex(), {row}}, {inner.getIndex(), {column}}};
  };
  // A block touches too many rows for the CPU to follow.
  Value isLarge =
      task->import(task->getKernel().getTraffic() > plan.getAbove());
  auto emitBlock = [&](Interval rows, Interval columns) {
    for (auto &[load, arrays] : copies)
      transpose(load.getParts(), {outer.getIndex(), rows},
                {inner.getIndex(), columns}, columns.end, plan.getSquare(),
                outer, [&](Index row, Index column, ValueRange parts) {
                  for (auto [array, part, source] :
                       llvm::zip(arrays, parts, load.getParts()))
                    write(array, source.getType(), count(row * block + column),
                          part);
                });
    Index hasNext = (b.index(columns.end) < allColumns.end) & isLarge;
    forEach(rows, 1, [&](Index row) {
      Index number = row - rows.begin;
      emitIf(hasNext, [&] {
        for (skc::LoadOp load : llvm::make_first_range(copies))
          prefetchAt(load, at(rows.begin, number + columns.end), outer, block);
        for (skc::StoreOp store : inner.getOps<skc::StoreOp>())
          prefetchAt(store, at(row, columns.end), outer, block);
      });
      bind(outer.getIndex(), {row});
      for (auto &[load, arrays] : copies)
        copied[load] = {arrays, number * block - columns.begin};
      emitBesideLoop(outer);
      runLoop(inner, columns);
      copied.clear();
    });
  };
  forEach(allRows, block, [&](Index row) {
    forEach(allColumns, block, [&](Index column) {
      emitBlock({row, (row + block).min(allRows.end)},
                {column, (column + block).min(allColumns.end)});
    });
  });
}
