#pragma once

// Work that is shared among threads.

#include "skerry/passes/lower/Emitter.h"

namespace skerry::lower {

/// A SkerryChunkBody that is being built, and the call of it that follows.
class Task {
public:
  /// The first `resultWords` of the captures are left for the chunks to fill.
  Task(Frame &frame, Emitter &caller, int64_t resultWords);

  Emitter &getCaller() const { return caller; }
  Emitter &getEmitter() { return emitter; }
  Index getChunk() { return b.index(function.getArgument(1)); }
  mlir::Value getCaptures() { return function.getArgument(0); }

  /// A value of the caller, inside the task.
  Index import(mlir::Value value);
  /// Memory that no other thread uses meanwhile. `bytes` is the caller's.
  mlir::Value reserve(mlir::Value bytes);
  /// Orders streaming stores before the end of each chunk.
  void fenceStores() { fenced = true; }
  /// Ends the function and runs it. Returns the caller's view of the captures.
  mlir::Value run(mlir::Value chunks);

private:
  Frame &frame;
  Emitter &caller;
  mlir::LLVM::LLVMFuncOp function;
  IndexBuilder b;
  Emitter emitter;
  int64_t resultWords;
  Values captures;
  llvm::DenseMap<mlir::Value, mlir::Value> imported;
  mlir::Value scratchBytes;
  bool fenced = false;
};

/// Emits the outermost loop, or the scatter, of a kernel as a task.
void emitParallel(Frame &frame, Emitter &caller, skc::LoopOp loop);
void emitParallel(Frame &frame, Emitter &caller, skc::ScatterOp scatter);

} // namespace skerry::lower
