// The values of a product of sparse matrices, by Gustavson's method: each entry
// of a left row adds a right row to a table that has a place for every column.
// Only the result's own places are cleared and read, so the table may hold
// anything in the others, and one loop serves any pattern of the result.

#include "skerry/ir/Element.h"
#include "skerry/passes/emit/Destination.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

namespace {
class RowProduct {
public:
  RowProduct(Task &task, skc::ProductOp op);
  void emit(Index row);

private:
  Interval getRow(Value offsets, Index row) {
    return {e.readIndex(offsets, row), e.readIndex(offsets, row + 1)};
  }
  Index getLength(Interval range) { return b.index(range.end) - range.begin; }
  /// The first entry of a right row that is not before `column`, or its last.
  Index search(Interval entries, Index column);
  Element getValue(Region &side, Index entry) {
    return {b, element, callRegion(e, side, {{entry}})};
  }
  /// `words` is how many numbers a place has for each part of an element.
  void sum(Interval factors, Interval cells, int64_t words);

  skc::ProductOp op;
  Emitter &e;
  IndexBuilder &b;
  /// The table holds floats as f64, and a compensated sum as two.
  Type element, word;
  int64_t parts;
  bool isCompensated;
  Value table;
};
} // namespace

RowProduct::RowProduct(Task &task, skc::ProductOp op)
    : op(op), e(task.getEmitter()), b(e.getBuilder()),
      element(getElementTypeOrSelf(op.getBuffer())),
      parts(std::ssize(Element::getPartTypes(element))) {
  Type part = Element::getPartTypes(element).front();
  word = isa<FloatType>(part) ? b.getF64Type() : part;
  isCompensated = part.isF64();
  table = task.reserve(task.getCaller().getUniform(op.getColumns()) *
                       (getElementBytes(word) * parts * (1 + isCompensated)));
}

Index RowProduct::search(Interval entries, Index column) {
  Values initial = {entries.begin, getLength(entries)};
  auto loop = scf::WhileOp::create(b, ValueRange(initial).getTypes(), initial,
                                   nullptr, nullptr);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBeforeBody());
  ValueRange state = loop.getBeforeArguments();
  scf::ConditionOp::create(b, Value(b.index(state[1]) > 1), state);

  b.setInsertionPointToStart(loop.getAfterBody());
  Index first = b.index(loop.getAfterArguments()[0]),
        open = b.index(loop.getAfterArguments()[1]), half = open / 2;
  Index isLater = e.readIndex(op.getRightColumns(), first + half - 1) < column;
  scf::YieldOp::create(
      b, Values{isLater.select(first + half, first), open - half});
  return b.index(loop.getResult(0));
}

void RowProduct::sum(Interval factors, Interval cells, int64_t words) {
  auto place = [&](Index column, int64_t part, int64_t which) {
    return Lanes{column * (parts * words) + (part * words + which)};
  };
  auto load = [&](Lanes at) { return e.read(table, word, at).front(); };
  auto convert = [&](Value x, Type type) -> Value {
    return x.getType() == type ? x : Real(b, x).to(cast<FloatType>(type));
  };
  auto add = [&](Index column, const Element &term) {
    for (auto [part, value] : llvm::enumerate(term.getParts())) {
      Lanes last = place(column, part, words - 1),
            first = place(column, part, 0);
      Value low =
          e.combine(skc::Combiner::Sum, load(last), convert(value, word));
      if (words > 1) {
        Value high = load(first);
        e.carry(high, low);
        e.write(table, word, first, high);
      }
      e.write(table, word, last, low);
    }
  };
  auto forCells = [&](function_ref<void(Index, Index)> body) {
    e.forEach(cells, 1, [&](Index cell) {
      body(cell, e.readIndex(op.getResultColumns(), cell));
    });
  };

  forCells([&](Index, Index column) {
    for (int64_t which : llvm::seq(parts * words))
      e.write(table, word, place(column, 0, which),
              e.getIdentity(skc::Combiner::Sum, word));
  });
  Index longest = getLength(cells) * *op.getSearch();
  e.forEach(factors, 1, [&](Index entry) {
    Element factor = getValue(op.getLeft(), entry);
    Interval terms =
        getRow(op.getRightOffsets(), e.readIndex(op.getLeftColumns(), entry));
    auto addTerm = [&](Index term) {
      add(e.readIndex(op.getRightColumns(), term),
          factor * getValue(op.getRight(), term));
    };
    e.emitIf(
        getLength(terms) <= longest, [&] { e.forEach(terms, 1, addTerm); },
        [&] {
          forCells([&](Index, Index column) {
            Index term = search(terms, column);
            e.emitIf(e.readIndex(op.getRightColumns(), term).equals(column),
                     [&] { addTerm(term); });
          });
        });
  });
  forCells([&](Index cell, Index column) {
    Values totals;
    for (auto [part, type] : llvm::enumerate(Element::getPartTypes(element)))
      totals.push_back(convert(load(place(column, part, 0)), type));
    e.write(e.getUniform(op.getBuffer()), element, {cell}, totals);
  });
}

void RowProduct::emit(Index row) {
  Interval cells = getRow(op.getResultOffsets(), row);
  Interval factors = getRow(op.getLeftOffsets(), row);
  e.emitIf(getLength(cells) > 0, [&] {
    if (!isCompensated)
      return sum(factors, cells, 1);
    e.emitIf(
        getLength(factors) <= *op.getRun(), [&] { sum(factors, cells, 1); },
        [&] { sum(factors, cells, 2); });
  });
}

void emit::emitParallel(Kernel &kernel, skc::ProductOp product) {
  assert(product.getChunks() && "a product has no schedule");
  Emitter &caller = kernel.getCaller();
  IndexBuilder &outer = caller.getBuilder();
  Index rows = caller.getUniform(product.getRows());
  Index cells = caller.getUniform(skc::getExtents(product.getBuffer()).front());
  Real work = (asReal(outer, caller.getUniform(product.getTerms())) +
               asReal(outer, cells)) *
              *product.getWork();
  Index chunks = countChunks(outer, product.getChunksAttr(), work)
                     .max(1)
                     .min(rows)
                     .min(cells);

  Task task(kernel);
  Emitter &e = task.getEmitter();
  RowProduct rowProduct(task, product);
  e.forEach(
      getSegments(task, product.getResultOffsets(), product.getRows(), chunks),
      1, [&](Index row) { rowProduct.emit(row); });
  task.run(chunks);
}
