#pragma once

// Where a scatter's writes land.

#include "skerry/passes/emit/Task.h"

namespace skerry::emit {

/// Emits one of a scatter's regions, and gives what it yields.
Values callRegion(Emitter &e, mlir::Region &region,
                  llvm::ArrayRef<Lanes> arguments);

/// Without a combiner, writes go straight to the result. With one they go to a
/// table, which is combined with the initial values at the end. A table holds
/// a float sum in twice its precision, so any number of writes is safe: as an
/// f64, or as the high and low parts of one.
class Destination {
public:
  /// Chunks own `rows` rows, and there are so many `copies` of those.
  Destination(Kernel &kernel, skc::ScatterOp op, Index rows, Index copies);
  static int64_t getCellBytes(skc::ScatterOp op);
  /// The caller's memory for the tables, if there are several copies.
  mlir::Value getCopies() const { return allCopies; }

  /// Gives `rows` of the result their initial values.
  void fill(Task &task, Interval rows);
  /// Gives the memory in which the first `owned` row is 0. Without a combiner,
  /// it holds their initial values.
  mlir::Value begin(Task &task, Index copy, Interval owned);
  /// Empties `rows` of the table at `memory`, which starts at the row `origin`.
  void clear(Task &task, mlir::Value memory, Interval rows, mlir::Value origin);
  /// Asks for `rows` of the result, which `finish` will read.
  void prefetch(Task &task, Interval rows);
  void write(Task &task, mlir::Value memory, Lanes cell,
             mlir::ValueRange parts);
  /// Makes the write with this `number`.
  void writeRow(Task &task, mlir::Value memory, Index row, Index number);
  /// Stores `rows` of the result, from the tables at `memory`, which start at
  /// the row `origin`.
  void finish(Task &task, mlir::Value memory, Interval rows,
              mlir::Value origin);

private:
  void forColumns(Emitter &e, llvm::function_ref<void(Lanes)> body);
  void forCells(Emitter &e, Interval rows,
                llvm::function_ref<void(Lanes, Lanes)> body);
  Lanes locate(Emitter &e, Lanes row, Lanes column);
  /// A table has an array for each part of an element.
  mlir::Value getArray(Task &task, mlir::Value memory, Index::Operand number);

  skc::ScatterOp op;
  mlir::Type element, entry;
  int64_t parts;
  mlir::Value columns;
  /// The caller's.
  mlir::Value copies, arrayBytes, allCopies;
};

} // namespace skerry::emit
