// Scatters. A thread makes the writes to the rows that it owns. Unless it knows
// where those are, it goes through all the targets, a batch at a time.

#include "skerry/passes/lower/Emitter.h"
#include "skerry/passes/lower/Task.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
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
  Index getTarget(Value number);
  /// Of `count` ascending writes, the first that goes to `row` or beyond.
  Value findFirstWrite(Value row, Value count);
  /// Lists the writes in `batch` that go to owned rows, and returns how many.
  /// Each is coded as its row times `batchSize`, plus its place in the batch.
  Value pick(Interval batch, Value picks);
  /// Adds the `wanted` lanes of `codes` to a list, and returns its new length.
  Index append(Value list, Index length, Value codes, Value wanted);

  static constexpr int64_t batchSize = 2048;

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

/// This has no branch, as whose row it is cannot be predicted.
Index ScatterEmitter::append(Value list, Index length, Value codes,
                             Value wanted) {
  Type i64 = b.getI64Type();
  auto store = [&](Value value) {
    LLVM::StoreOp::create(b, value, getAddress(b, list, i64, length),
                          /*alignment=*/8);
  };
  Index bits = b.index(arith::ExtUIOp::create(
      b, i64,
      LLVM::BitcastOp::create(b, b.getIntegerType(e.getWidth()), wanted)));
  // Only AVX-512 has an instruction for it.
  if (e.getTuning().vectorBits == 512) {
    Type type = codes.getType();
    store(LLVM::CallIntrinsicOp::create(
              b, type, b.getStringAttr("llvm.experimental.vector.compress"),
              ValueRange{codes, wanted, LLVM::PoisonOp::create(b, type)})
              .getResult(0));
    return length + Value(LLVM::CtPopOp::create(b, Value(bits)));
  }
  for (int64_t lane = 0; lane < e.getWidth(); ++lane) {
    store(vector::ExtractOp::create(b, codes, lane));
    length = length + (bits / (1 << lane) & 1);
  }
  return length;
}

Value ScatterEmitter::pick(Interval batch, Value picks) {
  // LLVM miscompiles a compress that is wider than a register.
  int64_t lanes = e.getTuning().vectorBits / 64;
  auto step = [&](Index number, ValueRange picked) {
    auto everywhere = [&](Value scalar) { return e.widen(Lanes{scalar}); };
    Index row = b.index(call(op.getTarget(), e.count(number)).front());
    Index mine = (row - everywhere(owned.begin))
                     .within(everywhere(b.index(owned.end) - owned.begin));
    if (e.getMask())
      mine = mine & e.getMask();
    Value codes = row * everywhere(b.index(batchSize)) +
                  e.widen(e.count(number - batch.begin));
    return Values{append(picks, b.index(picked[0]), codes, mine)};
  };
  return e.forVectors(batch, {lanes, lanes}, Value(b.index(0)), step).front();
}

Index ScatterEmitter::getTarget(Value number) {
  return b.index(call(op.getTarget(), Lanes{number}).front());
}

Value ScatterEmitter::findFirstWrite(Value row, Value count) {
  // A binary search, which settles one bit of the answer in each step.
  Index bits =
      b.index(64) - Value(LLVM::CountLeadingZerosOp::create(
                        b, count.getType(), count, /*is_zero_poison=*/false));
  auto step = [&](Index done, ValueRange skipped) {
    Index bit = b.index(
        b.fold<arith::ShLIOp>(Value(b.index(1)), Value(bits - 1 - done)));
    Index more = (bit + skipped[0]).min(count);
    return Values{(getTarget(more - 1) < row).select(more, skipped[0])};
  };
  return e.forEach({b.index(0), bits}, 1, Value(b.index(0)), step).front();
}

void ScatterEmitter::update(Interval writes) {
  if (op.getAscending())
    writes = {findFirstWrite(owned.begin, writes.end),
              findFirstWrite(owned.end, writes.end)};
  if (op.getParts() || op.getAscending())
    return e.forEach(writes, 1, [&](Index number) {
      updateRow(op.getParts() ? getTarget(number) + owned.begin
                              : getTarget(number),
                number);
    });

  Task &task = e.getTask();
  Value picks =
      task.reserve(task.getCaller().getBuilder().index(batchSize * 8));
  auto getCode = [&](Value n) {
    return b.index(e.read(picks, b.getI64Type(), {n}).front());
  };
  auto prefetchRow = [&](Index n) {
    e.prefetch(e.getScalar(op.getBuffer()), element,
               getCode(n) / batchSize * e.getScalar(columns), 1);
  };
  e.forEach(writes, batchSize, [&](Index first) {
    Index picked =
        b.index(pick({first, (first + batchSize).min(writes.end)}, picks));
    e.forEach({b.index(0), picked.min(linesAhead)}, 1, prefetchRow);
    e.forEach({b.index(0), picked}, 1, [&](Index n) {
      prefetchRow((n + linesAhead).min(picked - 1));
      Index code = getCode(n);
      updateRow(code / batchSize, first + code % batchSize);
    });
  });
}

void lower::emitScatter(Emitter &emitter, skc::ScatterOp scatter,
                        Interval owned, Interval writes) {
  ScatterEmitter scatterEmitter(emitter, scatter, owned);
  if (!skc::isInPlace(scatter))
    scatterEmitter.fill();
  scatterEmitter.update(writes);
}
