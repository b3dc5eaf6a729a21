#include "skerry/passes/emit/Destination.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

Values emit::callRegion(Emitter &e, Region &region, ArrayRef<Lanes> arguments) {
  for (auto [argument, lanes] :
       llvm::zip_equal(region.getArguments(), arguments))
    e.bind(argument, lanes);
  return e.emitBlock(region.front());
}

static TypeRange getPartTypes(skc::ScatterOp op) {
  return op.getUpdate().front().getTerminator()->getOperandTypes();
}

/// What a table holds for one part of a cell. A complex type stands for a pair.
static Type getEntryType(skc::ScatterOp op) {
  Type part = getPartTypes(op).front();
  if (op.getCombiner() != skc::Combiner::Sum || !isa<FloatType>(part))
    return part;
  return part.isF64() ? Type(ComplexType::get(part))
                      : Float64Type::get(op.getContext());
}

int64_t Destination::getCellBytes(skc::ScatterOp op) {
  if (!op.getCombiner())
    return getElementBytes(op.getBuffer().getType().getElementType());
  return std::ssize(getPartTypes(op)) * getElementBytes(getEntryType(op));
}

Destination::Destination(Kernel &kernel, skc::ScatterOp op, Index rows,
                         Index copies)
    : op(op), element(op.getBuffer().getType().getElementType()),
      entry(getEntryType(op)), parts(std::ssize(getPartTypes(op))),
      columns(skc::getExtents(op.getBuffer())[1]), copies(copies) {
  if (!op.getCombiner())
    return;
  arrayBytes =
      (rows * kernel.getCaller().getUniform(columns) * getElementBytes(entry))
          .roundUp(kernel.getLineBytes());
  if (!op.getAscending())
    allCopies = kernel.getRuntime().allocate(
        parts, {(copies > 1).select(copies, 0), arrayBytes});
}

void Destination::forColumns(Emitter &e, function_ref<void(Lanes)> body) {
  IndexBuilder &b = e.getBuilder();
  if (isConstant(columns, 1))
    return body({b.index(0)});
  e.forVectors({b.index(0), e.getUniform(columns)}, op.getLanesAttr(), body);
}

void Destination::forCells(Emitter &e, Interval rows,
                           function_ref<void(Lanes, Lanes)> body) {
  e.forVectors(rows, isConstant(columns, 1) ? op.getLanesAttr() : nullptr,
               [&](Lanes row) {
                 forColumns(e, [&](Lanes column) { body(row, column); });
               });
}

Lanes Destination::locate(Emitter &e, Lanes row, Lanes column) {
  return e.add(e.multiply(row, e.getUniform(columns)), column);
}

Value Destination::getArray(Task &task, Value memory, Index::Operand number) {
  IndexBuilder &b = task.getEmitter().getBuilder();
  return getAddress(b, memory, b.getI8Type(), task.import(arrayBytes) * number);
}

void Destination::fill(Task &task, Interval rows) {
  Emitter &e = task.getEmitter();
  if (!skc::isInPlace(op))
    forCells(e, rows, [&](Lanes row, Lanes column) {
      e.write(e.getUniform(op.getBuffer()), element, locate(e, row, column),
              callRegion(e, op.getInit(), {row, column}));
    });
}

Value Destination::begin(Task &task, Index copy, Interval owned) {
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  if (!op.getCombiner()) {
    fill(task, owned);
    return getAddress(b, e.getUniform(op.getBuffer()), b.getI8Type(),
                      e.getUniform(columns) * owned.begin *
                          getElementBytes(element));
  }

  IndexBuilder &outer = task.getCaller().getBuilder();
  Index isAlone = outer.index(copies).equals(1);
  Value memory =
      task.reserve(isAlone.select(outer.index(arrayBytes) * parts, 0));
  if (allCopies)
    memory = task.import(isAlone).select(
        memory, getArray(task, task.import(allCopies), copy * parts));
  return memory;
}

void Destination::clear(Task &task, Value memory, Interval rows, Value origin) {
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  auto getCell = [&](Value row) {
    return (b.index(row) - origin) * e.getUniform(columns);
  };
  e.forVectors({getCell(rows.begin), getCell(rows.end)}, op.getLanesAttr(),
               [&](Lanes cell) {
                 bool isPair = isa<ComplexType>(entry);
                 Value identity = e.getIdentity(
                     *op.getCombiner(), isPair ? b.getF64Type() : entry);
                 // Adding -0 changes nothing, not even the sign of a zero.
                 if (op.getCombiner() == skc::Combiner::Sum && isInexact(entry))
                   identity = -Real(b, identity);
                 for (int64_t part = 0; part < parts; ++part)
                   e.write(getArray(task, memory, part), entry, cell,
                           Values(isPair ? 2 : 1, identity));
               });
}

void Destination::prefetch(Task &task, Interval rows) {
  Emitter &e = task.getEmitter();
  Index width = e.getUniform(columns);
  auto ask = [&](Index cell) {
    e.prefetch(e.getUniform(op.getBuffer()), element, cell, 1);
  };
  e.forEach({width * rows.begin, width * rows.end},
            task.getKernel().getLineBytes() / getElementBytes(element), ask);
  ask(width * rows.end - 1);
}

/// `value` in the precision of `other`.
static Value convertLike(IndexBuilder &b, Value value, Value other) {
  if (value.getType() == other.getType())
    return value;
  return Real(b, value).to(Real(b, other).getElementType());
}

void Destination::write(Task &task, Value memory, Lanes cell,
                        ValueRange values) {
  Emitter &e = task.getEmitter();
  if (!op.getCombiner())
    return e.write(memory, element, cell, values);
  for (auto [part, value] : llvm::enumerate(values)) {
    Value array = getArray(task, memory, part);
    Values total = e.read(array, entry, cell);
    total.back() = e.combine(*op.getCombiner(), total.back(),
                             convertLike(e.getBuilder(), value, total.back()));
    if (total.size() == 2)
      e.carry(total.front(), total.back());
    e.write(array, entry, cell, total);
  }
}

void Destination::writeRow(Task &task, Value memory, Index row, Index number) {
  Emitter &e = task.getEmitter();
  forColumns(e, [&](Lanes column) {
    write(task, memory, locate(e, {row}, column),
          callRegion(e, op.getUpdate(), {{number}, column}));
  });
}

void Destination::finish(Task &task, Value memory, Interval rows,
                         Value origin) {
  Emitter &e = task.getEmitter();
  IndexBuilder &b = e.getBuilder();
  forCells(e, rows, [&](Lanes row, Lanes column) {
    Lanes cell = locate(e, e.add(row, {b.index(0) - origin}), column);
    auto readCopy = [&](Index copy) {
      Values totals;
      for (int64_t part = 0; part < parts; ++part)
        totals.push_back(
            e.read(getArray(task, memory, copy * parts + part), entry, cell)
                .front());
      return totals;
    };
    auto combine = [&](ValueRange totals, ValueRange terms) {
      Values results;
      for (auto [total, term] : llvm::zip_equal(totals, terms))
        results.push_back(
            e.combine(*op.getCombiner(), convertLike(b, total, term), term));
      return results;
    };
    Values initial = callRegion(e, op.getInit(), {row, column});
    Values totals = e.forEach({b.index(1), task.import(copies)}, 1,
                              combine(initial, readCopy(b.index(0))),
                              [&](Index copy, ValueRange before) {
                                return combine(before, readCopy(copy));
                              });
    for (auto [total, like] : llvm::zip_equal(totals, initial))
      total = convertLike(b, total, like);
    e.write(e.getUniform(op.getBuffer()), element, locate(e, row, column),
            totals);
  });
}
