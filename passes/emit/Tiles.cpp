// Dense matrix products. A panel of the right operand is packed, and a tile of
// the result stays in registers while the left operand is read by rows.

#include "skerry/passes/ProductRoles.h"
#include "skerry/passes/emit/Pairs.h"
#include "skerry/passes/emit/Panels.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

/// The values that the terms are made of and that depend on the column, but not
/// on the row.
static Values findRightFactors(skc::LoopOp rows, skc::LoopOp terms) {
  ProductRoles roles(rows);
  llvm::SetVector<Value> factors;
  for (Operation &op : *terms.getBody())
    if (roles.get(op.getOperands()) != ProductRoles::OnColumn ||
        isa<skc::YieldOp>(op))
      for (Value operand : op.getOperands())
        if (roles.get(operand) == ProductRoles::OnColumn &&
            isa<FloatType>(operand.getType()))
          factors.insert(operand);
  return Values(factors.getArrayRef());
}

namespace {
/// The result is worked out a block at a time. For each panel of terms, a block
/// is gone through in strips that are one vector wide, and a strip in tiles.
class Tiler {
public:
  Tiler(Emitter &e, skc::LoopOp rows);
  void emit();

private:
  struct Block {
    Interval rows, columns;
    /// The distance between two rows' slots.
    Value pitch;
  };

  /// The rows whose sums are in registers, and where those go.
  struct Tile {
    Values rows, entries, slots;
  };

  /// Reads the two positions in `groups` from `first` on.
  Interval readRange(Index first) {
    return {e.readIndex(groups, first), e.readIndex(groups, first + 1)};
  }
  void forTiles(function_ref<void(const Tile &)> body);
  /// The address of factor `n` of a term in the packed panel.
  Value getPacked(Index term, size_t n, int64_t lanes);
  int64_t getLeftPitch() {
    return plan.getBlock() + 2 * columns.getLanesAttr().getTail() +
           plan.getRows();
  }
  void packLeft(Interval panel);
  void packRight(Index firstColumn, Interval panel);
  /// Adds a term to the tile of these rows.
  Values addTerm(const Tile &tile, Index k, Interval panel, ValueRange totals);
  using Addition = function_ref<Values(const Tile &, Index, ValueRange)>;
  /// Goes through a strip, `step` terms at a time.
  void multiply(Interval panel, int64_t step, Addition add);
  void addPanel(Interval panel);
  void forSlots(skc::LanesAttr lanes, Interval some,
                function_ref<void(Index)> body);
  void emitBlock();
  /// That of the bound column.
  Index getSlot(Index row) {
    return (row - block.rows.begin) * block.pitch +
           (e.getUniform(columns.getIndex()) - block.columns.begin);
  }

  Emitter &e;
  IndexBuilder &b;
  skc::TilesAttr plan;
  skc::LoopOp rows, columns;
  PanelSums sums;
  skc::LoopOp terms;
  Values factors;
  Block block;
  /// A strip's panel of the right factors, each of which takes `laneBytes` a
  /// lane.
  Value packed;
  int64_t laneBytes = 1;
  /// What is loaded down the columns of the left operand, and a copy of it for
  /// one panel. In place, those lines would evict each other.
  SmallVector<std::pair<Value, Value>> transposed;
  std::optional<Pairs> pairs;
  /// If rows have entries of their own: their loop, the array of skc.groups,
  /// and the current group's place in it.
  skc::LoopOp entries;
  Value groups;
  Interval members;
};
} // namespace

Tiler::Tiler(Emitter &e, skc::LoopOp rows)
    : e(e), b(e.getBuilder()), plan(rows.getTilesAttr()), rows(rows),
      columns(rows.getOnlyLoop()),
      sums(e, columns, (plan.getBlock() + 1) * plan.getColumns()),
      terms(sums.getLoops().back()), factors(findRightFactors(rows, terms)) {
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
                                task.reserve(depth * getLeftPitch() *
                                             getElementBytes(part.getType())));
  if (!plan.getPairs().empty() && factors.size() == 1)
    pairs.emplace(e, rows, terms, factors.front());
  if (plan.getGroups()) {
    entries = columns.getOnlyLoop();
    groups = task.getKernel().getSurvey()[plan.getGroups() - 1];
  }
}

Value Tiler::getPacked(Index term, size_t n, int64_t lanes) {
  return getAddress(b, packed, b.getI8Type(),
                    (term * factors.size() + n) * (lanes * laneBytes));
}

void Tiler::packLeft(Interval panel) {
  if (transposed.empty())
    return;
  int64_t lanes = columns.getLanesAttr().getTail();
  e.forEach(panel, 1, [&](Index k) {
    Index origin = (k - panel.begin) * getLeftPitch() - block.rows.begin;
    e.forVectors(block.rows, getMasked(b.getContext(), lanes), [&](Lanes row) {
      for (auto [source, copy] : transposed) {
        e.prefetchAt(source.getDefiningOp(),
                     {{rows.getIndex(), {row.value}},
                      {terms.getIndex(), {k + plan.getAhead()}}},
                     rows, lanes);
        Lanes factor =
            e.evaluate(source,
                       {{rows.getIndex(), row}, {terms.getIndex(), {k}}}, rows)
                .front();
        auto unmasked = e.dropMask();
        e.write(copy, source.getType(), e.add(row, {origin}), factor.value);
      }
    });
    // The last tile may read on, and some leftovers are slow to multiply.
    for (auto [source, copy] : transposed)
      for (int64_t r = 0; r + 1 < plan.getRows(); ++r)
        e.write(copy, source.getType(), {origin + block.rows.end + r},
                e.getIdentity(skc::Combiner::Sum, source.getType()));
  });
}

void Tiler::packRight(Index firstColumn, Interval panel) {
  int64_t lanes = e.getWidth();
  auto put = [&](Index k, Index column, ValueRange values) {
    for (auto [n, value] : llvm::enumerate(values))
      LLVM::StoreOp::create(
          b, value,
          getAddress(b, getPacked(k, n, lanes), factors[n].getType(), column),
          getElementBytes(factors[n].getType()));
  };
  if (int64_t side = std::min(plan.getSquare(), lanes))
    return e.transpose(factors, {terms.getIndex(), panel},
                       {columns.getIndex(), {firstColumn, firstColumn + lanes}},
                       block.columns.end, side, rows, put);
  e.forEach(panel, 1, [&](Index k) {
    put(k - panel.begin, b.index(0),
        llvm::map_to_vector(
            e.evaluate(factors, {{terms.getIndex(), {k}}}, rows),
            [&](Lanes factor) { return e.widen(factor); }));
  });
}

Values Tiler::addTerm(const Tile &tile, Index k, Interval panel,
                      ValueRange totals) {
  Emitter::Bindings bindings = {{terms.getIndex(), {k}}};
  for (auto [n, factor] : llvm::enumerate(factors))
    bindings.push_back(
        {factor,
         {LLVM::LoadOp::create(b, e.widen(factor.getType()),
                               getPacked(k - panel.begin, n, e.getWidth()),
                               laneBytes)}});
  size_t results = terms.getNumResults();
  Index first = (k - panel.begin) * getLeftPitch() +
                (b.index(tile.rows.front()) - block.rows.begin);
  Values after;
  for (auto [r, row] : llvm::enumerate(tile.rows)) {
    Emitter::Bindings inRow = bindings;
    inRow.push_back({rows.getIndex(), {row}});
    if (entries)
      inRow.push_back({entries.getIndex(), {tile.entries[r]}});
    for (auto [source, copy] : transposed)
      inRow.push_back(
          {source, {e.read(copy, source.getType(), {first + r}).front()}});
    Values yielded = llvm::map_to_vector(
        e.evaluate(terms.getYield().getValues(), inRow, rows),
        [&](Lanes term) { return e.widen(term); });
    llvm::append_range(
        after,
        e.accumulate(terms, totals.slice(r * results, results), yielded));
  }
  return after;
}

// A tile that hangs over the end repeats the last row, into unused slots.
void Tiler::forTiles(function_ref<void(const Tile &)> body) {
  Interval range = entries ? members : block.rows;
  int64_t step = entries ? 2 : 1;
  e.forEach(range, step * plan.getRows(), [&](Index first) {
    Tile tile;
    for (int64_t r = 0; r < plan.getRows(); ++r) {
      Index place = first + step * r,
            last = place.min(b.index(range.end) - step);
      if (!entries) {
        tile.rows.push_back(last);
        tile.slots.push_back(getSlot(place));
        continue;
      }
      auto [entry, row] = readRange(last);
      tile.entries.push_back(entry);
      tile.rows.push_back(row);
      tile.slots.push_back(
          getSlot((place < range.end).select(row, block.rows.end)));
    }
    body(tile);
  });
}

void Tiler::multiply(Interval panel, int64_t step, Addition add) {
  size_t results = terms.getNumResults();
  forTiles([&](const Tile &tile) {
    e.forEach(panel, plan.getRun(), [&](Index start) {
      Values totals;
      for (int64_t r = 0; r < plan.getRows(); ++r)
        llvm::append_range(totals, e.getIdentities(terms));
      totals = e.forEach(
          {start, (start + plan.getRun()).min(panel.end)}, step, totals,
          [&](Index k, ValueRange before) { return add(tile, k, before); });
      for (auto [r, slot] : llvm::enumerate(tile.slots))
        sums.add(b.index(slot), ArrayRef(totals).slice(r * results, results));
    });
  });
}

void Tiler::addPanel(Interval panel) {
  skc::LanesAttr lanes = columns.getLanesAttr();
  if (entries) {
    // Any member's entry leads to the group's right operand.
    members = readRange(e.getUniform(entries.getIndex()));
    e.bind(entries.getIndex(), {e.readIndex(groups, members.begin)});
  }
  packLeft(panel);
  if (pairs)
    pairs->packLeft(block.rows, panel);
  e.forVectors(block.columns, lanes, [&](Lanes column) {
    e.bind(columns.getIndex(), column);
    packRight(b.index(column.value), panel);
    auto addSingly = [&] {
      multiply(panel, 1, [&](const Tile &tile, Index k, ValueRange totals) {
        return addTerm(tile, k, panel, totals);
      });
    };
    if (!pairs)
      return addSingly();
    auto addInPairs = [&] {
      multiply(panel, 2, [&](const Tile &tile, Index k, ValueRange totals) {
        return pairs->add(tile.rows, k, totals);
      });
    };
    e.emitIf(pairs->packRight(packed), addInPairs, addSingly);
  });
}

void Tiler::forSlots(skc::LanesAttr lanes, Interval some,
                     function_ref<void(Index)> body) {
  e.forEach(some, 1, [&](Index row) {
    e.bind(rows.getIndex(), {row});
    e.forVectors(block.columns, lanes, [&](Lanes column) {
      e.bind(columns.getIndex(), column);
      body(getSlot(row));
    });
  });
}

void Tiler::emitBlock() {
  skc::LanesAttr lanes = columns.getLanesAttr(), tail = getTailOnly(lanes);
  sums.compute(
      [&](function_ref<void(Index)> body) { forSlots(tail, block.rows, body); },
      [&](Interval panel) { addPanel(panel); });
  // What follows the sums: their stores, and whatever was fused in.
  forSlots(tail, sums.getFinished(block.rows), [&](Index slot) {
    e.bind(columns.getOnlyLoop().getResults(), sums.get(slot));
    e.emitBesideLoop(rows);
    e.emitBesideLoop(columns);
  });
}

void Tiler::emit() {
  Interval allRows = e.getRange(rows), allColumns = e.getRange(columns);
  e.forEach(allRows, plan.getBlock(), [&](Index row) {
    // The sum goes through the block's groups in place of one row's entries.
    if (entries)
      e.setRange(entries, readRange(row / plan.getBlock() * 2));
    e.forEach(allColumns, plan.getColumns(), [&](Index column) {
      Index end = (column + plan.getColumns()).min(allColumns.end);
      block = {{row, (row + plan.getBlock()).min(allRows.end)},
               {column, end},
               (end - column).roundUp(columns.getLanesAttr().getTail())};
      emitBlock();
    });
  });
}

Value emit::hasFewRows(Emitter &e, skc::LoopOp rows) {
  skc::TilesAttr plan = rows ? rows.getTilesAttr() : nullptr;
  if (!plan || !plan.getFewRows())
    return {};
  // The columns must be enough to share among threads, as the terms are not.
  skc::LoopOp columns = rows.getOnlyLoop();
  return (e.getUniform(rows.getExtent()) <= plan.getFewRows()) &
         (e.getUniform(columns.getExtent()) > columns.getLanesAttr().getMain());
}

void emit::emitTiles(Emitter &e, skc::LoopOp rows) {
  skc::LoopOp columns = rows.getOnlyLoop();
  auto runTiles = [&] { Tiler(e, rows).emit(); };
  auto runPlainly = [&](Index row, skc::LanesAttr lanes, Interval range) {
    e.bind(rows.getIndex(), {row});
    e.emitBesideLoop(rows);
    e.forVectors(range, lanes, [&](Lanes column) {
      e.bind(columns.getIndex(), column);
      e.emitBlock(*columns.getBody());
    });
  };
  // Each of the right operand's columns is fetched once, for all the rows.
  auto runByColumns = [&] {
    e.forEach(e.getRange(columns), 1, [&](Index column) {
      e.forEach(e.getRange(rows), 1, [&](Index row) {
        runPlainly(row, nullptr, {column, column + 1});
      });
    });
  };
  auto runByRows = [&] {
    e.forEach(e.getRange(rows), 1, [&](Index row) {
      runPlainly(row, getTailOnly(columns.getLanesAttr()), e.getRange(columns));
    });
  };
  if (Value isFew = hasFewRows(e, rows))
    e.emitIf(isFew, runByColumns, runTiles);
  else if (int64_t few = rows.getTilesAttr().getFewTerms())
    e.emitIf(e.getUniform(columns.getOnlyLoop().getExtent()) <= few, runByRows,
             runTiles);
  else
    runTiles();
}
