#pragma once

// Work that is shared among threads.

#include "skerry/ir/Real.h"
#include "skerry/passes/emit/Emitter.h"

namespace skerry::emit {

/// A kernel that is being emitted, and what its tasks share. Their caller is a
/// function of its own, so that equal kernels can share that too.
class Kernel {
public:
  Kernel(skc::KernelOp op, RuntimeCalls &entryRuntime, Emitter &entry);
  /// Emits it, and its call from the entry point.
  void launch(bool optimize);

  RuntimeCalls &getRuntime() { return runtime; }
  Emitter &getCaller() { return caller; }
  llvm::StringRef getName() { return *op.getName(); }
  int64_t getLineBytes() { return op.getLineBytesAttr().getInt(); }
  mlir::ValueRange getSurvey() { return op.getSurvey(); }
  /// Whether it reads the memory of a `result`, under this name or an earlier
  /// one.
  bool readsMemoryOf(mlir::Value result) const;
  /// Whether it puts a result over `input`.
  bool overwrites(mlir::Value input) const {
    return overwritten.contains(skc::getViewed(input));
  }
  bool overwritesAny() const;
  /// The bytes of all its buffers, in the caller.
  Index getTraffic();
  /// Whether `load` is worth prefetching, in the caller.
  mlir::Value &getPrefetchCondition(skc::LoadOp load) {
    return prefetches[load];
  }

private:
  /// A value of the entry point, inside the caller.
  mlir::Value import(mlir::Value value);

  skc::KernelOp op;
  RuntimeCalls &entryRuntime;
  IndexBuilder b;
  mlir::LLVM::LLVMFuncOp function;
  RuntimeCalls runtime;
  Emitter caller;
  Values operands;
  BufferSet loaded, written, viewed, overwritten;
  mlir::Value traffic;
  llvm::DenseMap<mlir::Operation *, mlir::Value> prefetches;
};

/// A SkerryChunkBody that is being built, and the calls of it that follow.
class Task {
public:
  /// Its function has the kernel's name, and then `suffix`. The first
  /// `resultWords` of the captures are left for the chunks to fill.
  explicit Task(Kernel &kernel, llvm::StringRef suffix = "",
                int64_t resultWords = 0);

  Kernel &getKernel() const { return kernel; }
  Emitter &getCaller() const { return kernel.getCaller(); }
  Emitter &getEmitter() { return emitter; }
  Index getChunk() { return b.index(function.getArgument(1)); }
  mlir::Value getCaptures() { return function.getArgument(0); }
  /// The `round` that `run` was given.
  Index getRound() { return capture({}, b.getI64Type()); }

  /// A value of the caller, inside the task.
  Index import(mlir::Value value);
  /// Memory that no other thread uses meanwhile. `bytes` is the caller's.
  mlir::Value reserve(Index::Operand bytes);
  /// Calls this intrinsic at the end of each chunk.
  void endWith(llvm::StringRef intrinsic) { fence = intrinsic; }
  /// Ends the function and runs it. Returns the caller's view of the captures.
  mlir::Value run(mlir::Value chunks, int64_t round = 0);

  /// How the chunks share out the panels of a sum. These are values of the
  /// task.
  struct Parts {
    /// Room for `size` words for each result of the sum.
    mlir::Value memory, size;
    /// How many there are, which one this chunk has, and the sums in each.
    mlir::Value count, own, sums;
  };
  std::optional<Parts> parts;

private:
  Index capture(mlir::Value value, mlir::Type type);

  Kernel &kernel;
  mlir::LLVM::LLVMFuncOp function;
  IndexBuilder b;
  Emitter emitter;
  int64_t resultWords;
  /// A null value stands for the round.
  Values captures;
  llvm::DenseMap<mlir::Value, mlir::Value> imported;
  mlir::Value scratchBytes;
  llvm::StringRef fence;
  bool ended = false;
};

/// Work is counted in floats, which do not overflow.
inline Real asReal(IndexBuilder &b, mlir::Value integer) {
  return toReal(Bits(b, integer));
}
/// How many chunks `work` is worth: none if it is 0.
Index countChunks(IndexBuilder &b, skc::ChunksAttr plan, Real work);

/// The task's share of `count` segments, if the caller's `chunks` have about as
/// many entries each. The other two are values of the kernel.
Interval getSegments(Task &task, mlir::Value offsets, mlir::Value count,
                     Index chunks);

/// Emits an outermost loop of a kernel, or what it has instead, as tasks.
void emitParallel(Kernel &kernel, skc::ProductOp product);
void emitParallel(Kernel &kernel, skc::LoopOp top);
void emitParallel(Kernel &kernel, skc::ScanOp scan);
void emitParallel(Kernel &kernel, skc::ScatterOp scatter);

} // namespace skerry::emit
