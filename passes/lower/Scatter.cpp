// Scatters. A thread goes through all the targets, a batch at a time, and makes
// the writes to the rows that it owns.

#include "skerry/passes/lower/Emitter.h"
#include "skerry/passes/lower/Task.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::lower;

namespace {
class ScatterEmitter {
public:
  ScatterEmitter(Emitter &e, skc::ScatterOp op, Interval owned)
      : e(e), b(e.getBuilder()), op(op), owned(owned),
        element(getElementTypeOrSelf(op.getBuffer())),
        columns(skc::getExtents(op.getBuffer())[1]), shape(e.chooseShape(op)) {}

  void fill();
  void update(Interval writes);

private:
  Values call(Region &region, ArrayRef<Lanes> arguments);
  void forColumns(function_ref<void(Lanes)> body);
  Lanes locate(Lanes row, Lanes column);
  void updateRow(Index row, Index number);

  Emitter &e;
  IndexBuilder &b;
  skc::ScatterOp op;
  Interval owned;
  Type element;
  Value columns;
  VectorShape shape;
};
} // namespace

Values ScatterEmitter::call(Region &region, ArrayRef<Lanes> arguments) {
  for (auto [argument, lanes] : llvm::zip(region.getArguments(), arguments))
    e.bind(argument, lanes);
  return e.emitBlock(region.front());
}

void ScatterEmitter::forColumns(function_ref<void(Lanes)> body) {
  if (isConstant(columns, 1))
    return body({b.index(0)});
  e.forVectors({b.index(0), e.getScalar(columns)}, {shape.tail, shape.tail},
               body);
}

Lanes ScatterEmitter::locate(Lanes row, Lanes column) {
  return e.add(e.multiply(row, e.getScalar(columns)), column);
}

void ScatterEmitter::fill() {
  auto fillAt = [&](Lanes row, Lanes column) {
    e.write(e.getScalar(op.getBuffer()), element, locate(row, column),
            call(op.getInit(), {row, column}));
  };
  if (isConstant(columns, 1))
    return e.forVectors(owned, shape,
                        [&](Lanes row) { fillAt(row, {b.index(0)}); });
  e.forEach(owned, 1, [&](Index row) {
    forColumns([&](Lanes column) { fillAt({row}, column); });
  });
}

void ScatterEmitter::updateRow(Index row, Index number) {
  Value array = e.getScalar(op.getBuffer());
  forColumns([&](Lanes column) {
    Lanes position = locate({row}, column);
    Values parts = call(op.getUpdate(), {{number}, column});
    if (op.getAccumulate())
      for (auto [part, old] :
           llvm::zip(parts, e.read(array, element, position)))
        part = e.combine(skc::Combiner::Sum, old, part);
    e.write(array, element, position, parts);
  });
}

void ScatterEmitter::update(Interval writes) {
  constexpr int64_t batch = 256;
  Type i64 = b.getI64Type();
  Task &task = e.getTask();
  Value bytes = task.getCaller().getBuilder().index(batch * 8);
  Value targets = task.reserve(bytes), picks = task.reserve(bytes);
  auto get = [&](Value array, Value i) {
    return b.index(e.read(array, i64, {i}).front());
  };

  e.forEach(writes, batch, [&](Index first) {
    Interval places = {b.index(0), (b.index(writes.end) - first).min(batch)};
    e.forVectors(places, {shape.tail, shape.tail}, [&](Lanes place) {
      e.write(targets, i64, place, call(op.getTarget(), e.add(place, {first})));
    });
    if (op.getParts())
      return e.forEach(places, 1, [&](Index place) {
        updateRow(get(targets, place) + owned.begin, first + place);
      });

    // With no branch, as whose row it is cannot be predicted.
    auto pick = [&](Index place, ValueRange picked) {
      e.write(picks, i64, {picked[0]}, Value(place));
      Index row = get(targets, place);
      Index mine = (row - owned.begin).within(b.index(owned.end) - owned.begin);
      e.prefetch(e.getScalar(op.getBuffer()), element,
                 mine.select(row, owned.begin) * e.getScalar(columns), 1);
      return Values{b.index(picked[0]) + mine.select(1, 0)};
    };
    Value picked = e.forEach(places, 1, Value(b.index(0)), pick).front();
    e.forEach({b.index(0), picked}, 1, [&](Index n) {
      Index place = get(picks, n);
      updateRow(get(targets, place), first + place);
    });
  });
}

void lower::emitScatter(Emitter &emitter, skc::ScatterOp scatter,
                        Interval owned, Interval writes) {
  ScatterEmitter scatterEmitter(emitter, scatter, owned);
  scatterEmitter.fill();
  scatterEmitter.update(writes);
}
