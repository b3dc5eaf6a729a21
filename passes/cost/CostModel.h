#pragma once

// What code costs, and how loops are best run. Every tuning constant of the
// compiler is in this folder.

#include "skerry/dialect/internal/Ops.h"

namespace skerry {

/// About how many instructions `op` takes per element, leaving out the ops in
/// it. Arithmetic on indices counts as free.
int64_t getOwnCost(mlir::Operation *op);
/// The sum of that over `root` and all the ops in it.
int64_t getCost(mlir::Operation *root);

/// How the iterations of a loop are run.
enum class Traversal {
  /// One at a time. Only such a loop may hold scratch.
  Serial,
  /// In the lanes of vectors, which step through any loops inside together.
  Vector,
  /// Inside the reduction that it holds, whose terms are far apart in memory: a
  /// sum over leading axes, or xᵀ·v. It and the loops around it must hold no
  /// other loops, and it must not read what it writes.
  Swept,
  /// As the rows of register tiles. The only loop in it is over a product's
  /// columns, and the only one in that is the sum. Neither of the first two has
  /// results, or reads what is written there.
  Tiled
};

/// How a plain loop would be run as it stands, unless one around it takes the
/// lanes. This takes a few walks of the loop for each level of nesting in it.
Traversal chooseTraversal(skc::LoopOp loop);

/// Whether `loop` should take the lanes, and not the loops in it.
bool prefersLanes(skc::LoopOp loop);

/// Whether the lanes of an innermost loop would gather.
bool hasGathers(skc::LoopOp leaf);
/// Whether each of the `terms` is just one bf16 element times another.
bool isProductOfBF16(skc::LoopOp terms);

/// The loop in `loop`, if `loop` does no more than run it and pass its results
/// on, and its range is the same throughout `top`.
skc::LoopOp findNextLevel(skc::LoopOp loop, skc::LoopOp top);

/// The innermost loop of the reduction in `kept` whose terms can be taken a
/// panel at a time, or null. The loops down to it only pass its results on.
skc::LoopOp findPanelLoop(skc::LoopOp kept, bool keptHasLanes);

/// Likewise for the sum in a product's loops over `rows` and columns. That one
/// may start with a ragged loop.
skc::LoopOp findTermLoop(skc::LoopOp rows);

/// The loop in `outer`, if it reads a matrix down its columns and the two can
/// be run in blocks, which use each line that they fetch.
skc::LoopOp findTransposingLoop(skc::LoopOp outer);
/// Whether a load runs along a row as `across` moves, and not as `down` does.
bool isTransposed(skc::LoadOp load, skc::LoopOp across, skc::LoopOp down);

} // namespace skerry
