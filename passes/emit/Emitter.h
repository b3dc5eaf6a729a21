#pragma once

// Emits a kernel's scalar code for all the lanes of a vector at once.

#include "skerry/passes/Kernels.h"
#include "skerry/passes/LaneAnalysis.h"
#include "skerry/passes/emit/RuntimeCalls.h"

#include "llvm/Support/SaveAndRestore.h"

namespace skerry::emit {

/// What a scalar of the kernel has become.
struct Lanes {
  bool isVarying() const { return isa<mlir::VectorType>(value.getType()); }
  bool isUniform() const { return !stride && !isVarying(); }
  Variation getVariation() const;

  /// A vector; or a scalar, which is that of the first lane.
  mlir::Value value;
  /// If not null, what each lane of an index adds to the one before.
  mlir::Value stride = {};
  /// If not null, a vector counts up from `runStart` whenever this holds.
  mlir::Value isRun = {}, runStart = {};
};

struct Interval {
  mlir::Value begin, end;
};

class Task;

/// Emits into an entry point, a kernel's caller, or the function of a task.
class Emitter {
public:
  using Bindings = llvm::SmallVector<std::pair<mlir::Value, Lanes>>;
  using Step = llvm::function_ref<Values(Index, mlir::ValueRange carried)>;

  /// Gives a value that is defined outside of the function.
  using Import = std::function<mlir::Value(mlir::Value)>;

  explicit Emitter(IndexBuilder &b, Import import = {}, Task *task = nullptr)
      : b(b), import(std::move(import)), task(task) {}

  IndexBuilder &getBuilder() const { return b; }
  Task &getTask() const { return *task; }

  //===--------------------------------------------------------------------===//
  // Values (Emitter.cpp)
  //===--------------------------------------------------------------------===//

  Lanes get(mlir::Value source);
  /// The same in every lane.
  Index getUniform(mlir::Value source) { return b.index(get(source).value); }
  void bind(mlir::Value source, Lanes lanes) { values[source] = lanes; }
  void bind(mlir::ValueRange sources, mlir::ValueRange emitted);

  void emit(mlir::Operation *op);
  /// Emits a block, and gives what it yields: vectors, if inside a vector loop.
  Values emitBlock(mlir::Block &block);
  /// Emits the body of `outer`, but for the loop in it.
  void emitBesideLoop(skc::LoopOp outer);
  /// What `wanted` would be under other bindings. The ops in `scope` that lead
  /// to it are emitted again, and must hold no loops.
  llvm::SmallVector<Lanes> evaluate(mlir::ValueRange wanted,
                                    const Bindings &bindings,
                                    mlir::Operation *scope);

  /// The number of lanes, or 0 outside of a vector loop.
  int64_t getWidth() const { return width; }
  /// Turns all lanes on, while the result lives.
  [[nodiscard]] llvm::SaveAndRestore<mlir::Value> dropMask() {
    return {mask, {}};
  }
  /// `type` as it is here: a vector, if inside a vector loop.
  mlir::Type widen(mlir::Type type) const;
  /// Likewise for a value.
  mlir::Value widen(Lanes lanes);
  /// The index that counts up from `first` in each lane.
  Lanes count(mlir::Value first);
  Lanes add(Lanes x, Lanes y);
  Lanes multiply(Lanes x, mlir::Value factor);

  //===--------------------------------------------------------------------===//
  // Memory (Memory.cpp)
  //===--------------------------------------------------------------------===//

  Index getBytes(mlir::Value buffer);
  /// The parts of the elements at `position`, in the lanes that are on.
  Values read(mlir::Value array, mlir::Type element, Lanes position);
  /// An element of an array of a pattern.
  Index readIndex(mlir::Value array, mlir::Value position);
  /// If `stream` is given and holds, whole lines bypass the caches.
  void write(mlir::Value array, mlir::Type element, Lanes position,
             mlir::ValueRange parts, mlir::Value stream = {});

  //===--------------------------------------------------------------------===//
  // Transposes (Transposes.cpp)
  //===--------------------------------------------------------------------===//

  /// A loop's index, and the part of its range that is wanted.
  struct Axis {
    mlir::Value index;
    Interval range;
  };
  /// Evaluates `wanted` with the lanes `across`, and hands them to `put` with
  /// the lanes `down`, along with their offsets in both ranges. Whole squares
  /// of that `side` are handed over, so `put` needs room beyond the ranges'
  /// ends. From `limit` on, the lanes repeat the one before it.
  void transpose(mlir::ValueRange wanted, Axis across, Axis down,
                 mlir::Value limit, int64_t side, mlir::Operation *scope,
                 llvm::function_ref<void(Index, Index, mlir::ValueRange)> put);

  //===--------------------------------------------------------------------===//
  // Caches (Caches.cpp)
  //===--------------------------------------------------------------------===//

  /// Asks for `count` elements from where a load or a store would be under
  /// `bindings`. Unless those are `valid`, nothing that `scope` computes is
  /// run.
  void prefetchAt(mlir::Operation *access, const Bindings &bindings,
                  mlir::Operation *scope, int64_t count, bool valid = false);
  void prefetch(mlir::Value array, mlir::Type element, mlir::Value position,
                int64_t count);

  //===--------------------------------------------------------------------===//
  // Loops (Loops.cpp)
  //===--------------------------------------------------------------------===//

  Interval getRange(skc::LoopOp loop);
  /// Makes `loop` run over only this part of its range.
  void setRange(skc::LoopOp loop, Interval range) { ranges[loop] = range; }
  /// Runs `loop` over `range` in the order in which it is written, and gives
  /// its results. Those of the loop in it come from `inner`, if that is given.
  Values runLoop(skc::LoopOp loop, Interval range,
                 llvm::function_ref<Values()> inner = {});

  Values forEach(Interval range, int64_t step, mlir::ValueRange carried,
                 Step body);
  void forEach(Interval range, int64_t step,
               llvm::function_ref<void(Index)> body);
  void emitIf(mlir::Value condition, llvm::function_ref<void()> then,
              llvm::function_ref<void()> otherwise = {});
  Values choose(mlir::Value condition, llvm::function_ref<Values()> then,
                llvm::function_ref<Values()> otherwise);
  /// Runs `body` on full vectors and then on masked ones, or without a `shape`
  /// on one index at a time.
  void forVectors(Interval range, skc::LanesAttr shape,
                  llvm::function_ref<void(Lanes)> body);
  /// Reduces `range` as `loop` would, and compensates its sums after each
  /// `step`. `part` adds a piece of the range, which may be empty, to the given
  /// totals.
  Values
  combineParts(skc::LoopOp loop, Interval range, int64_t step,
               llvm::function_ref<Values(Interval, mlir::ValueRange)> part);
  mlir::Value combine(skc::Combiner combiner, mlir::Value total,
                      mlir::Value term);
  Values combine(skc::LoopOp loop, mlir::ValueRange totals,
                 mlir::ValueRange terms);
  /// Likewise for what `loop` yields, which is rounded only once if a product.
  Values accumulate(skc::LoopOp loop, mlir::ValueRange totals,
                    mlir::ValueRange terms);
  /// Moves as much of `low` into `high` as that can hold, as in Kahan's method.
  void carry(mlir::Value &high, mlir::Value &low);
  mlir::Value getIdentity(skc::Combiner combiner, mlir::Type type);
  /// Where the reductions of `loop` start from.
  Values getIdentities(skc::LoopOp loop);

private:
  /// The lanes that are on in a masked vector.
  struct Tail {
    mlir::Value count;
    bool inPieces = false;
    /// If not null and true, the other lanes may be stored too.
    mlir::Value spills = {};
  };

  void emitElementwise(mlir::Operation *op);
  Lanes emitLinear(mlir::Operation *op, Lanes x, Lanes y);
  Lanes emitPeriodic(Lanes x, Lanes y);
  mlir::Value getLaneNumbers(mlir::Type type);
  /// The first or the second half of a vector.
  mlir::Value getHalf(mlir::Value all, int64_t which);

  void emitLoad(skc::LoadOp load);
  bool shouldPick(skc::LoadOp load, Lanes position);
  Values pick(skc::LoadOp load);
  void storeInPieces(mlir::Value all, mlir::Value start, int64_t partBytes);
  /// The condition under which `store` needs no mask, if it ever does not.
  mlir::Value getSpillCondition(skc::StoreOp store);
  void emitStore(skc::StoreOp store);
  void emitScratch(skc::ScratchOp scratch);
  Lanes locate(mlir::Value buffer, llvm::ArrayRef<Lanes> indices);
  llvm::SmallVector<Lanes> getAll(mlir::ValueRange sources);

  /// Whether `load` is worth prefetching in this call.
  Index getPrefetchCondition(skc::LoadOp load);
  void prefetchAhead(skc::LoadOp load);
  /// The condition under which `store` bypasses the caches, if it ever does.
  mlir::Value getStreamCondition(skc::StoreOp store);
  void emitTransposing(skc::LoopOp outer);

  Index wasFound(SkerryFinding finding);
  void runVacant(skc::LoopOp rows, Interval range);
  /// These run a loop that has `rows`, and a ragged one in that.
  Values runRows(skc::LoopOp rows);
  Values runEntries(skc::LoopOp entries);

  void emitLoop(skc::LoopOp loop);
  Values iterate(skc::LoopOp loop, Lanes index, mlir::ValueRange totals);
  /// The part of `range` in which all the `certain` tests hold.
  Interval getInterior(skc::LoopOp loop, const LaneAnalysis &lanes,
                       Interval range);
  Values runVectors(skc::LoopOp loop, skc::LanesAttr shape, Interval range);
  /// Combines the lanes of `totals` until so many are left, or for 0 a scalar.
  void fold(skc::LoopOp loop, Values &totals, int64_t lanes);
  Values underMask(Tail lanes, llvm::function_ref<Values()> body);
  /// `body` on the full vectors at the start of `range`, which loses them.
  Values forFullVectors(Interval &range, int64_t lanes,
                        mlir::ValueRange carried, Step body);
  Values forMaskedVectors(Interval range, skc::LanesAttr shape,
                          mlir::ValueRange carried, Step body);

  IndexBuilder &b;
  Import import;
  Task *task;
  llvm::DenseMap<mlir::Value, Lanes> values;
  llvm::DenseMap<mlir::Operation *, Interval> ranges;
  /// What stands for the next loop that is met.
  llvm::function_ref<Values()> substitute;
  int64_t width = 0;
  mlir::Value mask;
  Tail tail;
  /// The loop whose copy for a single run is being emitted.
  skc::LoopOp shortLoop;
  /// In a loop that has `rows`: those, and the finding that the code is for.
  skc::RowsAttr rowPlan;
  SkerryFinding rowForm = SKERRY_IRREGULAR;
  /// The loads that read a copy instead: an array for each part, and the offset
  /// from the index of their loop to a position in those.
  llvm::DenseMap<mlir::Operation *, std::pair<Values, mlir::Value>> copied;
  /// Comparisons that are known to hold in the code being emitted.
  llvm::SmallSetVector<mlir::Operation *, 4> certain;
};

/// Vectors of `lanes` alone, each under a mask.
skc::LanesAttr getMasked(mlir::MLIRContext *context, int64_t lanes);
/// `shape` without its main part, for code that is not worth two copies.
skc::LanesAttr getTailOnly(skc::LanesAttr shape);
int64_t getElementBytes(mlir::Type element);

} // namespace skerry::emit
