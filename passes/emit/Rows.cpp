// The forms of a loop over a pattern's rows, of which its survey picks one.

#include "skerry/passes/emit/Task.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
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
  return getUniform(task->getKernel().getSurvey()[1]).equals(+finding);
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
    return emitBlock(*rows.getBody());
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

  // Each gives the first row that it leaves to do, and then the totals.
  auto runOne = [&](Index row, ValueRange totals) {
    Values after = accumulate(rows, totals, run({row}, SKERRY_IRREGULAR));
    return join(Value(row + 1), after);
  };
  auto runSome = [&](Index row, Value end, ValueRange totals) {
    int64_t band = rowPlan.getBand();
    if (!band)
      return runOne(row, totals);
    Values startsBand = choose(
        wasFound(SKERRY_BANDS) & (row + band <= end),
        [&] { return Values{readIndex(survey, row)}; },
        [&] { return Values{b.index(0)}; });
    auto runBand = [&] {
      llvm::SaveAndRestore restoreWidth(width, band);
      Values terms = run(count(row), SKERRY_BANDS);
      fold(rows, terms, 0);
      return join(Value(row + band), combine(rows, totals, terms));
    };
    return choose(b.index(startsBand[0]) > 0, runBand,
                  [&] { return runOne(row, totals); });
  };
  // With gaps, a step is an entry, and only a row's first one does anything.
  auto takeStep = [&](Index step, Value end, ValueRange carried) {
    if (!hasGaps) {
      Values after = runSome(step, end, carried.drop_front());
      return join(after.front(), after);
    }
    auto findRow = [&] {
      Index later = (step + rowPlan.getAhead()).min(b.index(end) - 1);
      prefetch(getUniform(offsets), getElementTypeOrSelf(offsets),
               readIndex(survey, later), 1);
      return Values{readIndex(survey, step)};
    };
    Index row =
        b.index(choose(hasGaps, findRow, [&] { return Values{step}; })[0]);
    Values next = choose(
        row >= carried[0], [&] { return runSome(row, end, {}); },
        [&] { return Values(carried); });
    return Values{b.index(hasGaps).select(step + 1, next[0]), next[0]};
  };
  auto runPart = [&](Interval part, ValueRange totals) {
    Values start = join(Values{part.begin, range.begin}, totals);
    auto loop = scf::WhileOp::create(
        b, ValueRange(start).getTypes(), start,
        [&](OpBuilder &, Location, ValueRange carried) {
          scf::ConditionOp::create(b, b.index(carried[0]) < part.end, carried);
        },
        [&](OpBuilder &, Location, ValueRange carried) {
          scf::YieldOp::create(
              b, takeStep(b.index(carried[0]), part.end, carried.drop_front()));
        });
    return Values(loop.getResults().drop_front(2));
  };
  if (!rows.getRun())
    return runPart(steps, getIdentities(rows));
  // A band counts as one term of a sum.
  return combineParts(rows, steps, *rows.getRun() * rowPlan.getBand(), runPart);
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
