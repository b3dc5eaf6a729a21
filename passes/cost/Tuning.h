#pragma once

// The widths, blocks and thresholds that suit a target. Each function gives one
// attribute of dialect/internal/ScheduleAttrs.td, which says what it means.

#include "skerry/dialect/internal/Ops.h"
#include "skerry/ir/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace skerry {

class Tuning {
public:
  Tuning(const Target &target, mlir::func::FuncOp function);

  skc::LanesAttr getLanes(skc::LoopOp loop) const;
  skc::LanesAttr getScatterLanes(skc::ScatterOp scatter) const;
  skc::LanesAttr getSweepLanes(skc::LoopOp kept) const;
  skc::LanesAttr getTileLanes(skc::LoopOp terms) const;
  skc::LanesAttr getTransposeLanes(skc::LoopOp inner) const;
  /// Null if a gather should be left to the CPU.
  skc::PicksAttr getPicks(bool canOverrun) const;
  bool shouldSpill() const { return !target.fastMaskedStores; }
  /// How many iterations of a loop, which has its lanes, are added in order.
  static int64_t getRun(skc::LoopOp loop);
  bool isMostlyShort(skc::LoopOp loop) const;

  skc::TilesAttr getTiles(skc::LoopOp rows, skc::LoopOp terms,
                          int64_t groups) const;
  skc::PanelsAttr getTilePanels(skc::TilesAttr tiles) const;
  skc::SweepAttr getSweep() const;
  skc::PanelsAttr getSweepPanels(skc::LoopOp terms) const;
  skc::TransposeAttr getTranspose() const;
  struct RowTraits {
    bool isCoo;
    /// Whether the loops in it are sums over entries that gather by column.
    bool gathers;
    /// Whether it is as good as one loop if there are no entries.
    bool isFlat;
  };
  /// Null if no finding would help.
  skc::RowsAttr getRows(skc::LoopOp rows, const RowTraits &traits) const;

  /// These are for loops that have all of the above.
  skc::WorkAttr getWork(skc::LoopOp loop, skc::LoopOp top) const;
  skc::ChunksAttr getChunks(skc::LoopOp top, bool byEntries) const;
  skc::CutAttr getCut(skc::LoopOp loop) const;
  skc::PartsAttr getParts(skc::LoopOp terms) const;

  skc::ChunksAttr getScatterChunks(skc::ScatterOp scatter) const;
  static int64_t getFillWork(skc::ScatterOp scatter);
  static int64_t getWriteWork(skc::ScatterOp scatter);
  skc::CopiesAttr getCopies(skc::ScatterOp scatter) const;
  skc::BucketsAttr getBuckets(skc::ScatterOp scatter) const;

  /// Null if each row is scanned alone.
  skc::LanesAttr getScanLanes(skc::ScanOp scan) const;
  /// For work in which each chunk has results of its own.
  skc::ChunksAttr getOwnedChunks() const;
  static int64_t getScanWork(skc::ScanOp scan);
  static int64_t getProductWork(skc::ProductOp product);
  /// A plain sum of this many terms is still within the promised error.
  static constexpr int64_t productRun = 120;
  /// About how many entries can be walked in the time that one is searched for.
  static constexpr int64_t productSearch = 16;

  skc::PrefetchAttr getPrefetch(bool gathers, int64_t outer) const;
  /// `own` for a load whose value leads to the place that `next` asks for.
  skc::PrefetchAttr getPrefetchBefore(skc::PrefetchAttr next,
                                      skc::PrefetchAttr own) const;
  /// Null if no store should bypass the caches.
  skc::StreamAttr getStream() const;

private:
  int64_t getRegisterLanes(mlir::Operation *body) const;
  skc::LanesAttr makeLanes(int64_t main, int64_t middle, int64_t tail) const;

  const Target &target;
  mlir::MLIRContext *context;
  /// Emit each loop body only once, because there is much to compile.
  bool compact;
};

} // namespace skerry
