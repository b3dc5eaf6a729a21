// Dense matrix products. A panel of the right operand is packed, and a tile of
// the result stays in registers while the left operand is read by rows.

#include "skerry/passes/emit/Panels.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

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
  Tiler(Emitter &e, skc::LoopOp rows);
  void emit();

private:
  /// The address of factor `n` of a term in the packed panel.
  Value getPacked(Index term, size_t n);
  void pack(Interval block, Interval panel);
  /// Adds a term to the tile that starts at the row `first`.
  Values addTerm(Interval block, Index first, Index k, Interval panel,
                 ValueRange tile);
  void multiply(Interval block, Interval panel);
  void finish(Interval block);
  Index getSlot(Index row, Interval block) {
    return (row - block.begin) * e.getWidth();
  }

  Emitter &e;
  IndexBuilder &b;
  skc::TilesAttr plan;
  skc::LoopOp rows, columns;
  PanelSums sums;
  skc::LoopOp terms;
  Values factors;
  /// A panel of the right factors, each of which takes `laneBytes` a lane.
  Value packed;
  int64_t laneBytes = 1;
  /// What is loaded down the columns of the left operand, and a copy of it for
  /// one panel. In place, those lines would evict each other.
  SmallVector<std::pair<Value, Value>> transposed;
};
} // namespace

Tiler::Tiler(Emitter &e, skc::LoopOp rows)
    : e(e), b(e.getBuilder()), plan(rows.getTilesAttr()), rows(rows),
      columns(rows.getOnlyLoop()),
      sums(e, columns, plan.getBlock() * columns.getLanesAttr().getMain()),
      terms(sums.getLoops().back()),
      factors(findRightFactors(rows, columns, terms)) {
  assert(plan.getBlock() % plan.getRows() == 0 && "a block is whole tiles");
  Task &task = e.getTask();
  int64_t depth = terms.getPanelsAttr().getDepth();
  for (Value factor : factors)
    laneBytes = std::max(laneBytes, getElementBytes(factor.getType()));
  packed = task.reserve(depth * std::ssize(factors) * laneBytes *
                        columns.getLanesAttr().getMain());
  for (skc::LoadOp load : terms.getOps<skc::LoadOp>())
    if (load.getTransposed())
      for (Value part : load.getParts())
        transposed.emplace_back(part,
                                task.reserve(depth * plan.getBlock() *
                                             getElementBytes(part.getType())));
}

Value Tiler::getPacked(Index term, size_t n) {
  return getAddress(b, packed, b.getI8Type(),
                    (term * factors.size() + n) * (e.getWidth() * laneBytes));
}

void Tiler::pack(Interval block, Interval panel) {
  skc::LanesAttr lanes = getTailOnly(columns.getLanesAttr());
  e.forEach(panel, 1, [&](Index k) {
    for (auto [source, copy] : transposed)
      e.forVectors(block, lanes, [&](Lanes row) {
        e.prefetchAt(source.getDefiningOp(),
                     {{rows.getIndex(), {row.value}},
                      {terms.getIndex(), {k + plan.getAhead()}}},
                     rows, lanes.getTail());
        Lanes factor =
            e.evaluate(source,
                       {{rows.getIndex(), row}, {terms.getIndex(), {k}}}, rows)
                .front();
        e.write(copy, source.getType(),
                e.add(row, {(k - panel.begin) * plan.getBlock() - block.begin}),
                factor.value);
      });
    for (auto [n, factor] :
         llvm::enumerate(e.evaluate(factors, {{terms.getIndex(), {k}}}, rows)))
      LLVM::StoreOp::create(b, e.widen(factor), getPacked(k - panel.begin, n),
                            laneBytes);
  });
}

Values Tiler::addTerm(Interval block, Index first, Index k, Interval panel,
                      ValueRange tile) {
  Emitter::Bindings bindings = {{terms.getIndex(), {k}}};
  for (auto [n, factor] : llvm::enumerate(factors))
    bindings.push_back(
        {factor,
         {LLVM::LoadOp::create(b, e.widen(factor.getType()),
                               getPacked(k - panel.begin, n), laneBytes)}});
  size_t results = terms.getNumResults();
  Values after;
  for (int64_t r = 0; r < plan.getRows(); ++r) {
    // A tile that hangs over the end repeats the last row, into unused slots.
    Index row = (first + r).min(b.index(block.end) - 1);
    Emitter::Bindings inRow = bindings;
    inRow.push_back({rows.getIndex(), {row}});
    for (auto [source, copy] : transposed) {
      Lanes place = {(k - panel.begin) * plan.getBlock() + (row - block.begin)};
      inRow.push_back(
          {source, {e.read(copy, source.getType(), place).front()}});
    }
    Values yielded = llvm::map_to_vector(
        e.evaluate(terms.getYield().getValues(), inRow, rows),
        [&](Lanes term) { return e.widen(term); });
    llvm::append_range(
        after, e.accumulate(terms, tile.slice(r * results, results), yielded));
  }
  return after;
}

void Tiler::multiply(Interval block, Interval panel) {
  int64_t run = terms.getRunAttr().getInt();
  size_t results = terms.getNumResults();
  e.forEach(block, plan.getRows(), [&](Index first) {
    e.forEach(panel, run, [&](Index start) {
      Values tile;
      for (int64_t r = 0; r < plan.getRows(); ++r)
        llvm::append_range(tile, e.getIdentities(terms));
      tile = e.forEach({start, (start + run).min(panel.end)}, 1, tile,
                       [&](Index k, ValueRange before) {
                         return addTerm(block, first, k, panel, before);
                       });
      Index slot = getSlot(first, block);
      for (int64_t r = 0; r < plan.getRows(); ++r)
        sums.add(slot + r * e.getWidth(),
                 ArrayRef(tile).slice(r * results, results));
    });
  });
}

/// Runs what follows the sums: their stores, and whatever was fused in.
void Tiler::finish(Interval block) {
  e.forEach(sums.getFinished(block), 1, [&](Index row) {
    e.bind(rows.getIndex(), {row});
    e.bind(columns.getOnlyLoop().getResults(), sums.get(getSlot(row, block)));
    for (skc::LoopOp loop : {rows, columns})
      for (Operation &op : loop.getBody()->without_terminator())
        if (!isa<skc::LoopOp>(op))
          e.emit(&op);
  });
}

void Tiler::emit() {
  Interval allRows = e.getRange(rows);
  e.forEach(allRows, plan.getBlock(), [&](Index first) {
    Interval block = {first, (first + plan.getBlock()).min(allRows.end)};
    auto forSlots = [&](function_ref<void(Index)> body) {
      e.forEach(block, 1, [&](Index row) {
        e.bind(rows.getIndex(), {row});
        body(getSlot(row, block));
      });
    };
    e.forVectors(e.getRange(columns), columns.getLanesAttr(),
                 [&](Lanes column) {
                   e.bind(columns.getIndex(), column);
                   sums.compute(forSlots, [&](Interval panel) {
                     pack(block, panel);
                     multiply(block, panel);
                   });
                   finish(block);
                 });
  });
}

void emit::emitTiles(Emitter &e, skc::LoopOp rows) { Tiler(e, rows).emit(); }
