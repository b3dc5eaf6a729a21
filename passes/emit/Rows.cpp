// The forms of a loop over a pattern's rows, of which its survey picks one.

#include "skerry/passes/emit/Task.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

using skc::LoopOp;

Index Emitter::readIndex(Value array, Value position) {
  Value index =
      read(getUniform(array), getElementTypeOrSelf(array), {position}).front();
  return b.index(index.getType().isInteger(64)
                     ? index
                     : arith::ExtSIOp::create(b, b.getI64Type(), index));
}

Index Emitter::wasFound(SkerryFinding finding) {
  return getUniform(task->getKernel().getSurvey().back()).equals(+finding);
}

void Emitter::runVacant(LoopOp rows, Interval range) {
  llvm::SaveAndRestore restoreForm(rowForm, SKERRY_GAPS);
  int64_t lanes = rowPlan.getVacant();
  LoopOp innermost = rows, columns = rows.getOnlyLoop();
  if (lanes && columns && !columns.isRagged()) {
    Index extent = getUniform(columns.getExtent());
    range = {extent * range.begin, extent * range.end};
    bind(rows.getIndex(), {b.index(0)});
    emitBesideLoop(rows);
    innermost = columns;
  }
  forVectors(range, lanes ? getMasked(b.getContext(), lanes) : nullptr,
             [&](Lanes index) {
               bind(innermost.getIndex(), index);
               emitBlock(*innermost.getBody());
             });
}

Values Emitter::runRows(LoopOp rows) {
  llvm::SaveAndRestore restorePlan(rowPlan, rows.getRowsAttr());
  Interval range = getRange(rows), steps = range;
  if (!rowPlan.getGap() && !rowPlan.getBand())
    return runLoop(rows, range);
  Value survey = task->getKernel().getSurvey().front();
  auto run = [&](Lanes row, SkerryFinding form) {
    llvm::SaveAndRestore restoreForm(rowForm, form);
    bind(rows.getIndex(), row);
    emitBlock(*rows.getBody());
  };

  // In place, the first pass would spoil what the second reads.
  Value hasGaps;
  Value offsets = survey.getDefiningOp<skc::SurveyOp>().getOffsets();
  if (rowPlan.getGap() && !task->getKernel().overwritesAny()) {
    hasGaps = wasFound(SKERRY_GAPS);
    Values ends = choose(
        hasGaps,
        [&] {
          runVacant(rows, range);
          return Values{readIndex(offsets, range.begin),
                        readIndex(offsets, range.end)};
        },
        [&] { return Values{range.begin, range.end}; });
    steps = {ends[0], ends[1]};
  }

  // Each gives the first row that it leaves to do.
  auto runOne = [&](Index row) {
    run({row}, SKERRY_IRREGULAR);
    return Values{row + 1};
  };
  auto runSome = [&](Index row) {
    int64_t band = rowPlan.getBand();
    if (!band)
      return runOne(row);
    Values startsBand = choose(
        wasFound(SKERRY_BANDS) & (row + band <= range.end),
        [&] { return Values{readIndex(survey, row)}; },
        [&] { return Values{b.index(0)}; });
    auto runBand = [&] {
      llvm::SaveAndRestore restoreWidth(width, band);
      run(count(row), SKERRY_BANDS);
      return Values{row + band};
    };
    return choose(b.index(startsBand[0]) > 0, runBand,
                  [&] { return runOne(row); });
  };
  forEach(steps, 1, range.begin, [&](Index row, ValueRange next) {
    auto findRow = [&] {
      Index later = (row + rowPlan.getAhead()).min(b.index(steps.end) - 1);
      prefetch(getUniform(offsets), getElementTypeOrSelf(offsets),
               readIndex(survey, later), 1);
      return Values{readIndex(survey, row)};
    };
    if (hasGaps)
      row = b.index(choose(hasGaps, findRow, [&] { return Values{row}; })[0]);
    return choose(
        row >= next[0], [&] { return runSome(row); },
        [&] { return Values(next); });
  });
  return {};
}

Values Emitter::runEntries(LoopOp entries) {
  if (rowForm == SKERRY_GAPS)
    return getIdentities(entries);
  Interval range = getRange(entries);
  if (rowForm == SKERRY_BANDS) {
    Value length = b.index(range.end) - range.begin;
    return forEach(range, 1, getIdentities(entries),
                   [&](Index entry, ValueRange totals) {
                     return iterate(entries, {entry, length}, totals);
                   });
  }
  auto runPlainly = [&] { return runLoop(entries, range); };
  if (!rowPlan.getRun())
    return runPlainly();

  Value survey = task->getKernel().getSurvey().front();
  Index row = getUniform(entries.getRow());
  Values runs = choose(
      wasFound(SKERRY_RUNS),
      [&] {
        return Values{readIndex(survey, row), readIndex(survey, row + 1)};
      },
      [&] { return Values{b.index(0), b.index(INT64_MAX)}; });
  auto addRun = [&](Index run, ValueRange totals) {
    Index first = readIndex(survey, run);
    return underMask({readIndex(survey, run + 1) - first},
                     [&] { return iterate(entries, count(first), totals); });
  };
  auto addRuns = [&] {
    llvm::SaveAndRestore restoreForm(rowForm, SKERRY_RUNS);
    llvm::SaveAndRestore restoreWidth(width, rowPlan.getRun());
    Values totals =
        forEach({runs[0], runs[1]}, 1, getIdentities(entries), addRun);
    fold(entries, totals, 0);
    return totals;
  };
  return choose(b.index(runs[1]) - runs[0] <= rowPlan.getLongest(), addRuns,
                runPlainly);
}
