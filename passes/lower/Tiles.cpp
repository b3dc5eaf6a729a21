// Dense matrix products. A panel of the right operand is packed, and a tile of
// the result stays in registers while the left operand is read by rows.

#include "skerry/passes/lower/Emitter.h"
#include "skerry/passes/lower/Task.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::lower;

/// With 4 or 2 vectors of columns, that fills 24 of 32 registers or 12 of 16.
constexpr int64_t tileRows = 6;
/// The rows that share a packed panel, and the terms in one.
constexpr int64_t blockRows = 40 * tileRows, panelDepth = 256;

bool lower::isTiledProduct(skc::LoopOp rows) {
  if (rows.getSchedule() != skc::Schedule::Tiled)
    return false;
  skc::LoopOp columns = getOnlyLoop(rows);
  skc::LoopOp terms = columns ? getOnlyLoop(columns) : nullptr;
  return terms && terms.isLeaf() && terms.getNumResults() > 0;
}

/// The values that the terms are made of and that depend on the column, but not
/// on the row.
static Values findRightFactors(skc::LoopOp rows, skc::LoopOp columns,
                               skc::LoopOp terms) {
  enum : unsigned { OnRow = 1, OnColumn = 2 };
  DenseMap<Value, unsigned> depends = {{rows.getIndex(), OnRow},
                                       {columns.getIndex(), OnColumn}};
  llvm::SetVector<Value> factors;
  rows.walk([&](Operation *op) {
    unsigned all = 0;
    for (Value operand : op->getOperands())
      all |= depends.lookup(operand);
    for (Value result : op->getResults())
      depends[result] = all;
    if (terms->isProperAncestor(op) &&
        (all != OnColumn || isa<skc::YieldOp>(op)))
      for (Value operand : op->getOperands())
        if (depends.lookup(operand) == OnColumn &&
            isa<FloatType>(operand.getType()))
          factors.insert(operand);
  });
  return Values(factors.getArrayRef());
}

namespace {
class Tiler {
public:
  Tiler(Emitter &e, skc::LoopOp rows)
      : e(e), b(e.getBuilder()), rows(rows), columns(getOnlyLoop(rows)),
        terms(getOnlyLoop(columns)),
        factors(findRightFactors(rows, columns, terms)) {}

  void emit();

private:
  /// Scratch for a vector of each of `types`, `count` times.
  struct Table {
    Value memory;
    SmallVector<Type> types;
  };
  Table reserve(TypeRange types, int64_t count);
  Value getSlot(const Table &table, Index row, size_t n);
  Values load(const Table &table, Index row);
  void store(const Table &table, Index row, ValueRange values);

  void packTransposed(Interval block, Index k, Interval depth);
  void multiplyPanel(Interval block, Lanes column, Interval depth);
  void finish(Interval block, Lanes column);

  Emitter &e;
  IndexBuilder &b;
  skc::LoopOp rows, columns, terms;
  Values factors;
  VectorShape shape = {};
  Table panel, sums;
  /// What is loaded down the columns of the left operand, and a copy of it for
  /// one panel. In place, those lines would evict each other.
  SmallVector<std::pair<Value, Value>> transposed;
};
} // namespace

/// The bytes of a lane in a table, which holds any float.
static int64_t getLaneBytes(ArrayRef<Type> types) {
  return llvm::any_of(types, llvm::IsaPred<Float64Type>) ? 8 : 4;
}

Tiler::Table Tiler::reserve(TypeRange range, int64_t count) {
  SmallVector<Type> types(range);
  Task &task = e.getTask();
  return {task.reserve(task.getCaller().getBuilder().index(
              count * std::ssize(types) * shape.main * getLaneBytes(types))),
          types};
}

Value Tiler::getSlot(const Table &table, Index row, size_t n) {
  return getAddress(b, table.memory, b.getI8Type(),
                    (row * table.types.size() + n) *
                        (e.getWidth() * getLaneBytes(table.types)));
}

Values Tiler::load(const Table &table, Index row) {
  Values values;
  for (auto [n, type] : llvm::enumerate(table.types))
    values.push_back(LLVM::LoadOp::create(b, e.widen(type),
                                          getSlot(table, row, n),
                                          /*alignment=*/4));
  return values;
}

void Tiler::store(const Table &table, Index row, ValueRange values) {
  for (auto [n, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(b, value, getSlot(table, row, n), /*alignment=*/4);
}

void Tiler::packTransposed(Interval block, Index k, Interval depth) {
  constexpr int64_t rowsAhead = 16;
  for (auto [source, copy] : transposed)
    e.forVectors(block, {0, shape.tail}, [&](Lanes row) {
      e.prefetchAt(
          source.getDefiningOp(),
          {{rows.getIndex(), {row.value}}, {terms.getIndex(), {k + rowsAhead}}},
          rows, shape.tail);
      Lanes factor =
          e.evaluate(source, {{rows.getIndex(), row}, {terms.getIndex(), {k}}},
                     rows)
              .front();
      e.write(copy, source.getType(),
              e.add(row, {(k - depth.begin) * blockRows - block.begin}),
              factor.value);
    });
}

void Tiler::multiplyPanel(Interval block, Lanes column, Interval depth) {
  auto at = [&](Value k) -> Emitter::Bindings {
    return {{columns.getIndex(), column}, {terms.getIndex(), {k}}};
  };
  e.forEach(depth, 1, [&](Index k) {
    packTransposed(block, k, depth);
    store(panel, k - depth.begin,
          llvm::map_to_vector(e.evaluate(factors, at(k), rows),
                              [&](Lanes factor) { return e.widen(factor); }));
  });

  size_t parts = terms.getNumResults();
  e.forEach(block, tileRows, [&](Index first) {
    Values tile;
    for (int64_t r = 0; r < tileRows; ++r)
      llvm::append_range(tile, load(sums, first - block.begin + r));
    tile = e.forEach(depth, 1, tile, [&](Index k, ValueRange before) {
      Emitter::Bindings bindings = at(k);
      for (auto [factor, packed] :
           llvm::zip(factors, load(panel, k - depth.begin)))
        bindings.push_back({factor, {packed}});
      Values after;
      for (int64_t r = 0; r < tileRows; ++r) {
        // A tile that hangs over the end repeats the last row.
        Index row = (first + r).min(b.index(block.end) - 1);
        Emitter::Bindings inRow = bindings;
        inRow.push_back({rows.getIndex(), {row}});
        for (auto [source, copy] : transposed) {
          Lanes place = {(k - depth.begin) * blockRows + (row - block.begin)};
          inRow.push_back(
              {source, {e.read(copy, source.getType(), place).front()}});
        }
        for (Lanes term : e.evaluate(terms.getYield().getValues(), inRow, rows))
          after.push_back(e.combine(skc::Combiner::Add, before[after.size()],
                                    e.widen(term)));
      }
      return after;
    });
    for (int64_t r = 0; r < tileRows; ++r)
      store(sums, first - block.begin + r,
            ArrayRef(tile).slice(r * parts, parts));
  });
}

/// Runs what follows the sums: their stores, and whatever was fused in.
void Tiler::finish(Interval block, Lanes column) {
  e.forEach(block, 1, [&](Index row) {
    e.bind(rows.getIndex(), {row});
    e.bind(columns.getIndex(), column);
    e.bind(terms.getResults(), load(sums, row - block.begin));
    for (skc::LoopOp loop : {rows, columns})
      for (Operation &op : loop.getBody()->without_terminator())
        if (!isa<skc::LoopOp>(op))
          e.emit(&op);
  });
}

void Tiler::emit() {
  const Tuning &tuning = e.getTuning();
  shape.tail = tuning.vectorBits / 8 /
               getLaneBytes(llvm::to_vector(terms.getResultTypes()));
  shape.main =
      shape.tail *
      std::max<int64_t>(tuning.vectorRegisters / 8 / terms.getNumResults(), 1);
  panel = reserve(ValueRange(factors).getTypes(), panelDepth);
  sums = reserve(terms.getResultTypes(), blockRows);
  Task &task = e.getTask();
  for (skc::LoadOp load : terms.getOps<skc::LoadOp>())
    if (isTransposed(load, rows, terms))
      for (Value part : load.getParts())
        transposed.emplace_back(
            part,
            task.reserve(task.getCaller().getBuilder().index(
                panelDepth * blockRows * getElementBytes(part.getType()))));

  Interval allRows = e.getRange(rows), allTerms = e.getRange(terms);
  e.forEach(allRows, blockRows, [&](Index first) {
    Interval block = {first, (first + blockRows).min(allRows.end)};
    e.forVectors(e.getRange(columns), shape, [&](Lanes column) {
      Interval padded = {b.index(0),
                         (b.index(block.end) - first).roundUp(tileRows)};
      e.forEach(padded, 1,
                [&](Index row) { store(sums, row, e.getIdentities(terms)); });
      e.forEach(allTerms, panelDepth, [&](Index k) {
        multiplyPanel(block, column, {k, (k + panelDepth).min(allTerms.end)});
      });
      finish(block, column);
    });
  });
}

void lower::emitTiles(Emitter &emitter, skc::LoopOp rows) {
  Tiler(emitter, rows).emit();
}
