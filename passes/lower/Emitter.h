#pragma once

// Emits a kernel's scalar code for all the lanes of a vector at once.

#include "skerry/passes/Kernels.h"
#include "skerry/passes/lower/Frame.h"

namespace skerry::lower {

struct Tuning {
  int64_t vectorBits, vectorRegisters;
  /// Emit each loop body only once, because there is much to compile.
  bool compact = false;
};

/// What a scalar of the kernel has become.
struct Lanes {
  bool isVarying() const { return isa<mlir::VectorType>(value.getType()); }
  bool isUniform() const { return !stride && !isVarying(); }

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

/// How many lanes the main part of a loop has, or 0 if there is no such part,
/// and how many its masked tail has.
struct VectorShape {
  int64_t main, tail;
};

class Task;

/// Emits into an entry point or, with a task, into that task's function.
class Emitter {
public:
  using Bindings = llvm::SmallVector<std::pair<mlir::Value, Lanes>>;
  using Step = llvm::function_ref<Values(Index, mlir::ValueRange carried)>;

  Emitter(IndexBuilder &b, const Tuning &tuning, Task *task = nullptr)
      : b(b), tuning(tuning), task(task) {}

  IndexBuilder &getBuilder() const { return b; }
  const Tuning &getTuning() const { return tuning; }
  Task &getTask() const { return *task; }

  //===--------------------------------------------------------------------===//
  // Values (Emitter.cpp)
  //===--------------------------------------------------------------------===//

  Lanes get(mlir::Value source);
  /// The same in every lane.
  Index getScalar(mlir::Value source) { return b.index(get(source).value); }
  void bind(mlir::Value source, Lanes lanes) { values[source] = lanes; }
  void bind(mlir::ValueRange sources, mlir::ValueRange emitted);

  void emit(mlir::Operation *op);
  /// Emits a block, and gives what it yields: vectors, if inside a vector loop.
  Values emitBlock(mlir::Block &block);
  /// What `wanted` would be under other bindings. The ops in `scope` that lead
  /// to it are emitted again, and must hold no loops.
  llvm::SmallVector<Lanes> evaluate(mlir::ValueRange wanted,
                                    const Bindings &bindings,
                                    mlir::Operation *scope);

  /// The number of lanes, or 0 outside of a vector loop.
  int64_t getWidth() const { return width; }
  /// The lanes that are on, or null for all.
  mlir::Value getMask() const { return mask; }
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

  /// The parts of the elements at `position`, in the lanes that are on.
  Values read(mlir::Value array, mlir::Type element, Lanes position);
  /// If `stream` is given and holds, whole lines bypass the caches.
  void write(mlir::Value array, mlir::Type element, Lanes position,
             mlir::ValueRange parts, mlir::Value stream = {});

  //===--------------------------------------------------------------------===//
  // Caches (Caches.cpp)
  //===--------------------------------------------------------------------===//

  /// Asks for `count` elements from where a load or a store would be under
  /// `bindings`, unless `scope` computes that place.
  void prefetchAt(mlir::Operation *access, const Bindings &bindings,
                  mlir::Operation *scope, int64_t count);
  void prefetch(mlir::Value array, mlir::Type element, mlir::Value position,
                int64_t count);

  //===--------------------------------------------------------------------===//
  // Loops (Loops.cpp)
  //===--------------------------------------------------------------------===//

  Interval getRange(skc::LoopOp loop);
  /// Makes `loop` run over only this part of its range.
  void setRange(skc::LoopOp loop, Interval range) { ranges[loop] = range; }
  VectorShape chooseShape(mlir::Operation *body) const;

  Values forEach(Interval range, int64_t step, mlir::ValueRange carried,
                 Step body);
  void forEach(Interval range, int64_t step,
               llvm::function_ref<void(Index)> body);
  void emitIf(mlir::Value condition, llvm::function_ref<void()> then,
              llvm::function_ref<void()> otherwise = {});
  /// Runs `body` on full vectors, and then on masked ones.
  Values forVectors(Interval range, VectorShape shape, mlir::ValueRange carried,
                    Step body);
  void forVectors(Interval range, VectorShape shape,
                  llvm::function_ref<void(Lanes)> body);
  /// Combines, as `loop` would, what `part` gives for each step of `range`.
  Values combineParts(skc::LoopOp loop, Interval range, int64_t step,
                      llvm::function_ref<Values(Interval)> part);
  mlir::Value combine(skc::Combiner combiner, mlir::Value total,
                      mlir::Value term);
  /// Where the reductions of `loop` start from.
  Values getIdentities(skc::LoopOp loop);

private:
  void emitElementwise(mlir::Operation *op);
  std::optional<Lanes> emitIndexArithmetic(mlir::Operation *op);
  mlir::Value getLaneNumbers(mlir::Type type);

  void emitLoad(skc::LoadOp load);
  void emitStore(skc::StoreOp store);
  void emitScratch(skc::ScratchOp scratch);
  Lanes locate(mlir::Value buffer, llvm::ArrayRef<Lanes> indices);
  llvm::SmallVector<Lanes> getAll(mlir::ValueRange sources);

  Index getBytes(mlir::Value buffer);
  Index exceedsOwnCache(mlir::Value buffer);
  /// Asks for what `load` will read some iterations from now, if the CPU cannot
  /// guess that.
  void prefetchAhead(skc::LoadOp load);
  /// The condition under which `store` had better bypass the caches, if any.
  mlir::Value shouldStream(skc::StoreOp store);
  void emitTransposing(skc::LoopOp outer, skc::LoopOp inner);

  void emitLoop(skc::LoopOp loop);
  Values iterate(skc::LoopOp loop, Lanes index, mlir::ValueRange totals);
  /// The part of `range` in which all the `certain` tests hold.
  Interval getInterior(skc::LoopOp loop, Interval range, int64_t lanes);
  Values runVectors(skc::LoopOp loop, Interval range, VectorShape shape);
  /// `body` on the full vectors at the start of `range`, which loses them.
  Values forFullVectors(Interval &range, int64_t lanes,
                        mlir::ValueRange carried, Step body);
  Values forMaskedVectors(Interval range, int64_t lanes,
                          mlir::ValueRange carried, Step body);

  IndexBuilder &b;
  const Tuning &tuning;
  Task *task;
  llvm::DenseMap<mlir::Value, Lanes> values;
  llvm::DenseMap<mlir::Operation *, Interval> ranges;
  int64_t width = 0;
  mlir::Value mask;
  /// In a masked tail, whether they happen to be all.
  mlir::Value maskIsFull;
  /// Comparisons that are known to hold in the code being emitted.
  llvm::SmallVector<mlir::Operation *> certain;
};

constexpr int64_t lineBytes = 64;
/// How many lines to have asked for before the first of them is needed.
constexpr int64_t linesAhead = 128;
int64_t getElementBytes(mlir::Type element);

/// Whether `value` is defined outside of `loop`.
bool isOutside(mlir::Value value, skc::LoopOp loop);
/// The one loop directly in `parent`, or null.
skc::LoopOp getOnlyLoop(skc::LoopOp parent);

/// Whether a load runs along a row as `across` moves, and not as `down` does.
bool isTransposed(skc::LoadOp load, skc::LoopOp across, skc::LoopOp down);

/// The loop in `outer` that reads a matrix down its columns, if the two can be
/// run in blocks of this many columns, which use each line that they fetch.
constexpr int64_t transposeBlock = 32;
skc::LoopOp getTransposingLoop(skc::LoopOp outer);

/// Whether `rows` is a matrix product that `emitTiles` can handle.
bool isTiledProduct(skc::LoopOp rows);
void emitTiles(Emitter &emitter, skc::LoopOp rows);
/// Fills the rows in `owned`, and makes those of `writes` that go to them.
void emitScatter(Emitter &emitter, skc::ScatterOp scatter, Interval owned,
                 Interval writes);

} // namespace skerry::lower
