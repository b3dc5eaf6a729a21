#pragma once

// What pays in fusion: when to compute again, what to keep alive, and which
// loops are better as one.

#include "skerry/passes/cost/CostModel.h"

namespace skerry {

/// The most ops in a merged kernel. More gain no speed, and take long to
/// compile.
constexpr int64_t maxMergedSize = 512;
/// The most in one that producers are inlined into. Merging goes on from there.
constexpr int64_t maxInlinedSize = 160;
/// How many kernels back one looks for another that reads the same memory.
constexpr size_t siblingDistance = 32;
/// How many large temporaries may stay alive for a computation that is put off.
/// A running sum is then stored once for every so many terms.
constexpr int64_t maxKept = 3;
/// How often a kernel's loops may follow a neighbour's shape.
constexpr int64_t maxReshapes = 8;

/// Why two loops or kernels stay apart, as what is said of the later one.
/// It is empty if nothing stands in the way.
using Obstacle = llvm::StringRef;

/// About how many bytes a buffer has, for comparing it with others. It is 0 if
/// they are known to be too few to matter.
double guessBytes(mlir::Value buffer);

/// Whether a kernel that streams through `arrays` may write `early` before they
/// are needed.
bool canAffordEarly(llvm::ArrayRef<mlir::Value> early,
                    llvm::ArrayRef<mlir::Value> arrays);

/// Whether `kernel` may run later than it could, which keeps its inputs alive.
bool canAffordLate(skc::KernelOp kernel);

/// What it takes to compute an element again, in place of reading it.
class Recomputation {
public:
  /// `store` is the only write of `kernel`.
  Recomputation(skc::KernelOp kernel, skc::StoreOp store);

  /// Whether it costs nothing, however often it is done.
  bool isFree() const;
  /// Whether it takes about as long as `load`, which reads its buffer.
  bool isCheapAt(skc::LoadOp load) const;
  /// Whether `load` reads each element at most once, and in vectors.
  bool isReadOnceBy(skc::LoadOp load) const;
  /// Whether it would keep much more alive than the buffer that it saves.
  bool keepsTooMuch() const { return kept > maxKept; }
  /// Whether it would keep a table from being updated in place.
  bool blocksUpdate() const { return picksFromTable; }
  bool fitsInto(int64_t kernelSize) const;
  int64_t getSize() const { return size; }

private:
  mlir::Block *block;
  int64_t cost, size;
  /// How many temporaries it reads that are about as large as its own buffer.
  int64_t kept = 0;
  /// Whether neighbours in a row come from neighbours in a row.
  bool keepsRows;
  /// Whether its buffer would be far larger than the temporaries that it reads,
  /// as messages along edges and random numbers are.
  bool expands = false;
  bool looksUp = false, picksFromTable = false;
};

/// Which of the kernels that are the same in each trip should run before the
/// loop. It must be asked about them in order.
class HoistingCost {
public:
  bool shouldHoist(skc::KernelOp kernel);

private:
  /// For a buffer that is better not stored: how large its sources are, or -1
  /// if it is made of rows that were looked up.
  llvm::DenseMap<mlir::Value, double> sources;
};

/// What would be lost if two loops over the same extent became one. `second` is
/// `dependent` if it reads what `first` writes.
Obstacle findLossInMerging(skc::LoopOp first, skc::LoopOp second,
                           bool dependent);
/// Likewise if a loop over all entries went through them row by row.
Obstacle findLossInRows(skc::LoopOp flat);
/// Whether `loop` runs about as fast as a nest of loops over `extents`.
bool canBeNested(skc::LoopOp loop, mlir::ValueRange extents);

} // namespace skerry
