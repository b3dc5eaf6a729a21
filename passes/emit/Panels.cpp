#include "skerry/passes/emit/Panels.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

using skc::LoopOp;

PanelSums::PanelSums(Emitter &e, LoopOp kept, int64_t slots)
    : e(e), b(e.getBuilder()), parts(e.getTask().parts),
      loops(skc::getSummedLoops(kept)), terms(loops.back()) {
  for (Values *tables : {&low, &high})
    for (Type type : terms.getResultTypes())
      tables->push_back(e.getTask().reserve(slots * getElementBytes(type)));
}

// Tables have room for whole vectors, so they need no masks.

Values PanelSums::load(ValueRange tables, Index slot) {
  auto unmasked = e.dropMask();
  Values values;
  for (auto [table, type] : llvm::zip(tables, terms.getResultTypes()))
    values.push_back(e.read(table, type, e.count(slot)).front());
  return values;
}

void PanelSums::store(ValueRange tables, Index slot, ValueRange values) {
  auto unmasked = e.dropMask();
  for (auto [table, type, value] :
       llvm::zip(tables, terms.getResultTypes(), values))
    e.write(table, type, e.count(slot), value);
}

Values PanelSums::get(Index slot) { return load(low, slot); }

void PanelSums::add(Index slot, ValueRange values) {
  store(low, slot, e.combine(terms, get(slot), values));
}

void PanelSums::compensate(Index slot, Index isFirst, Index isLast) {
  Values lows = get(slot), highs = load(high, slot),
         zeros = e.getIdentities(terms);
  for (auto [n, result] : llvm::enumerate(terms.getResults())) {
    if (!skc::isFloatSum(result))
      continue;
    highs[n] = isFirst.select(zeros[n], highs[n]);
    e.carry(highs[n], lows[n]);
    lows[n] = isLast.select(highs[n], lows[n]);
  }
  store(low, slot, lows);
  store(high, slot, highs);
}

Lanes PanelSums::locate(size_t result, Index part) {
  Lanes position = {part * parts->sums};
  Index stride = b.index(1);
  for (LoopOp loop = loops.front().getOuterLoop(); loop;
       loop = loop.getOuterLoop()) {
    position = e.add(position, e.multiply(e.get(loop.getIndex()), stride));
    stride = stride * e.getUniform(loop.getExtent());
  }
  int64_t perWord = sizeof(int64_t) / getElementBytes(terms.getType(result));
  return e.add(position, {b.index(parts->size) * (result * perWord)});
}

Index PanelSums::isPartial() {
  return (b.index(parts->count) > 1) & e.getTask().getRound().equals(0);
}

Interval PanelSums::getFinished(Interval block) {
  if (parts)
    block.end = isPartial().select(block.begin, block.end);
  return block;
}

Index PanelSums::countSteps(LoopOp loop) {
  Interval range = e.getRange(loop);
  Index length = b.index(range.end) - range.begin;
  return loop == terms ? length.ceilDiv(terms.getPanelsAttr().getDepth())
                       : length;
}

void PanelSums::addPanelAt(Index number,
                           function_ref<void(Interval)> addPanel) {
  int64_t depth = terms.getPanelsAttr().getDepth();
  // The panels are numbered through all the summed loops.
  Value panel;
  for (LoopOp loop : llvm::reverse(loops)) {
    Index steps = countSteps(loop);
    Index step = loop == loops.front() ? number : number % steps;
    if (loop != loops.front())
      number = number / steps;
    if (loop == terms)
      panel = step;
    else
      e.bind(loop.getIndex(), {step + e.getRange(loop).begin});
  }
  Interval range = e.getRange(terms);
  Index first = b.index(panel) * depth + range.begin;
  addPanel({first, (first + depth).min(range.end)});
}

void PanelSums::compute(Slots slots, function_ref<void(Interval)> addPanel) {
  skc::PanelsAttr plan = terms.getPanelsAttr();
  Index panels = b.index(1);
  for (LoopOp loop : loops)
    panels = panels * countSteps(loop);

  // In a second round, the parts of the first take the place of the panels.
  Interval steps = {b.index(0), panels};
  if (parts) {
    Index share = panels.ceilDiv(parts->count), own = b.index(parts->own);
    steps = {share * own, e.getTask().getRound().equals(0).select(
                              (share * (own + 1)).min(panels), parts->count)};
  }
  auto addPart = [&](Index part) {
    slots([&](Index slot) {
      Values sums;
      for (auto [n, type] : llvm::enumerate(terms.getResultTypes()))
        sums.push_back(e.read(parts->memory, type, locate(n, part)).front());
      add(slot, sums);
    });
  };
  auto addStep = [&](Index step) {
    if (!parts)
      return addPanelAt(step, addPanel);
    e.emitIf(
        e.getTask().getRound().equals(0), [&] { addPanelAt(step, addPanel); },
        [&] { addPart(step); });
  };

  slots([&](Index slot) { store(low, slot, e.getIdentities(terms)); });
  e.forEach(steps, plan.getRun(), [&](Index first) {
    Index next = first + plan.getRun();
    e.forEach({first, next.min(steps.end)}, 1, addStep);
    if (llvm::none_of(terms.getResults(), skc::isFloatSum))
      return;
    e.emitIf(b.index(steps.end) - steps.begin > plan.getRun(), [&] {
      slots([&](Index slot) {
        compensate(slot, first.equals(steps.begin), next >= steps.end);
      });
    });
  });
  if (!parts)
    return;
  e.emitIf(isPartial(), [&] {
    slots([&](Index slot) {
      for (auto [n, sum] : llvm::enumerate(get(slot)))
        e.write(parts->memory, terms.getType(n), locate(n, b.index(parts->own)),
                sum);
    });
  });
}

//===----------------------------------------------------------------------===//
// Sweeps
//===----------------------------------------------------------------------===//

/// Emits what `loop` computes for the one in it.
static void emitPrologue(Emitter &e, LoopOp loop) {
  for (Operation &op : *loop.getBody()) {
    if (isa<LoopOp>(op))
      return;
    if (!isa<skc::StoreOp>(op))
      e.emit(&op);
  }
}

Values emit::emitSweep(Emitter &e, LoopOp kept) {
  int64_t size = kept.getSweepAttr().getBlock();
  PanelSums sums(e, kept, size);
  LoopOp terms = sums.getLoops().back();
  auto sweep = [&](Interval block, ValueRange totals) {
    auto getSlot = [&] { return e.getUniform(kept.getIndex()) - block.begin; };
    auto forSlots = [&](skc::LanesAttr lanes, function_ref<void(Index)> body) {
      e.forVectors(block, lanes, [&](Lanes index) {
        e.bind(kept.getIndex(), index);
        body(getSlot());
      });
    };
    auto addPanel = [&](Interval panel) {
      forSlots(kept.getLanesAttr(), [&](Index slot) {
        emitPrologue(e, kept);
        for (LoopOp loop : sums.getLoops().drop_back())
          emitPrologue(e, loop);
        sums.add(slot, e.runLoop(terms, panel));
      });
    };
    sums.compute(
        [&](function_ref<void(Index)> body) {
          forSlots(getTailOnly(kept.getLanesAttr()), body);
        },
        addPanel);
    return e.combine(kept, totals,
                     e.runLoop(kept, sums.getFinished(block),
                               [&] { return sums.get(getSlot()); }));
  };
  return e.combineParts(kept, e.getRange(kept), size, sweep);
}
