#pragma once

// The steps of scheduling that have files of their own.

#include "skerry/passes/cost/Tuning.h"

#define DEBUG_TYPE "skerry-schedule"

namespace skerry {

/// Makes one loop of each nest that walks straight through memory, and moves
/// out of each loop what does not change in it.
void simplifyNests(skc::KernelOp kernel);

/// Whether `use` is an index of a load or a store that has `neighbour` at
/// `offset` from it, the later of the two running over `extent`.
bool isNextTo(mlir::OpOperand &use, int offset, mlir::Value neighbour,
              mlir::Value extent);

/// If `rows` runs over those of a pattern, gives it forms for what a survey of
/// that may find.
void scheduleRows(skc::KernelOp kernel, skc::LoopOp rows, const Tuning &tuning);

/// Marks the loads to pick or to prefetch and the stores to stream, in a kernel
/// whose loops have their lanes.
void scheduleAccesses(skc::KernelOp kernel, const Tuning &tuning);

} // namespace skerry
