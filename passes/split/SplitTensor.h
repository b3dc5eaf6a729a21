#pragma once

// Tensors taken apart, and operations on their patterns.

#include "skerry/passes/split/Buffers.h"

namespace skerry::split {

/// A tensor as extents, a pattern and a buffer.
struct SplitTensor {
  static SplitTensor dense(mlir::Value buffer) {
    return {Values(getExtents(buffer)), {}, 0, buffer};
  }

  Indices getSparseShape() const {
    return Indices(shape).take_front(sparseRank);
  }
  Indices getBlockShape() const {
    return Indices(shape).drop_front(sparseRank);
  }
  SplitTensor withValues(mlir::Value other) const {
    return {shape, pattern, sparseRank, other};
  }

  Values shape;
  /// Null if dense.
  mlir::Value pattern;
  size_t sparseRank = 0;
  /// Of `shape` if dense, and otherwise a block for each entry.
  mlir::Value values;
};

skc::PatternType getPatternType(Format format);
mlir::Value getNnz(KernelBuilder &b, mlir::Value pattern);
/// The extents that the values of x have, or would have.
Values getValueExtents(KernelBuilder &b, const SplitTensor &x);
/// True at each entry. Mostly only the pattern is used, and the kernel dropped.
SplitTensor markEntries(KernelBuilder &b, const SplitTensor &x);
mlir::Value getCoordinates(KernelBuilder &b, mlir::Value pattern, size_t axis);
mlir::Value getOffsets(KernelBuilder &b, mlir::Value pattern, size_t axes);
/// Whether two patterns of one shape are known to hold the same entries.
bool haveSameEntries(mlir::Value a, mlir::Value b);

/// A pattern that was derived from another, and the way between the two.
class Derivation {
public:
  /// `pattern` itself.
  static Derivation identity(mlir::Value pattern) { return {pattern, {}}; }
  static Derivation permute(KernelBuilder &b, mlir::Value pattern,
                            llvm::ArrayRef<int64_t> perm, SkerryFormat format);
  static Derivation window(KernelBuilder &b, const SplitTensor &x,
                           Indices starts, Indices shape);
  static Derivation prefix(KernelBuilder &b, mlir::Value pattern, size_t axes);
  static Derivation assemble(KernelBuilder &b, mlir::Value coordinates,
                             Format format, Indices shape);

  mlir::Value getPattern() const { return pattern; }
  // As in Runtime.h. The first two are null for the identity.
  mlir::Value getSources(KernelBuilder &b) const;
  mlir::Value getTargets(KernelBuilder &b) const;
  mlir::Value getOffsets(KernelBuilder &b) const;

private:
  Derivation(mlir::Value pattern, mlir::Value map, bool backward = false)
      : pattern(pattern), map(map), backward(backward) {}
  Derivation(KernelBuilder &b, mlir::Value map);
  mlir::Value getPositions(KernelBuilder &b, bool sources) const;

  mlir::Value pattern, map;
  /// `map` leads from `pattern` to its source, as a permutation can.
  bool backward = false;
};

/// The entries of a sparse tensor, by rows: the cells of its first `axes` axes.
class Rows {
public:
  Rows(KernelBuilder &b, const SplitTensor &x, size_t axes);

  mlir::Value getCount() const { return count; }
  Space getEntries(mlir::Value row) const;
  /// A row's coordinates.
  Values locate(mlir::Value row) const;

private:
  KernelBuilder &b;
  Values shape;
  mlir::Value nnz, count, offsets;
};

/// An entry of a sparse tensor, within a kernel.
struct Entry {
  mlir::Value position;
  /// Along the axes that were asked for.
  Values coordinates;
  /// Only if the entries are visited row by row.
  mlir::Value row;
};

/// A kernel that loops over the entries of x. With `byRows`, it goes through
/// all the rows of its last sparse axis, as it does anyway where that comes
/// free.
void forEachEntry(KernelBuilder &b, const SplitTensor &x,
                  llvm::ArrayRef<int64_t> wanted, bool byRows,
                  llvm::function_ref<void(const Entry &)> fill);

/// Each entry's row-major position in the space of `axes`, behind `base(entry)`
/// copies of that space.
mlir::Value
locateEntries(KernelBuilder &b, const SplitTensor &x,
              llvm::ArrayRef<int64_t> axes,
              llvm::function_ref<mlir::Value(mlir::Value)> base = {});

/// Sparse x under another shape, with the same blocks and the same entries.
SplitTensor reshapeSparse(KernelBuilder &b, const SplitTensor &x, Indices shape,
                          Format format);
SplitTensor transposeSparse(KernelBuilder &b, const SplitTensor &x,
                            llvm::ArrayRef<int64_t> perm, SkerryFormat format);
/// Sparse x with `denseDims` dense axes. New blocks are filled with zeros.
SplitTensor reblock(KernelBuilder &b, const SplitTensor &x, size_t denseDims);
/// Sparse x in any sparse format.
SplitTensor convertSparse(KernelBuilder &b, const SplitTensor &x,
                          Format format);
/// Sparse x with `border` where it stores nothing.
mlir::Value densify(KernelBuilder &b, const SplitTensor &x, Scalar border = 0);

/// The values that the dense `x` has where the sparse `like` stores its own.
mlir::Value sampleDense(KernelBuilder &b, mlir::Value x,
                        llvm::ArrayRef<int64_t> map, const SplitTensor &like,
                        bool byRows = false);
/// Likewise for any x that has the shape of `like`.
mlir::Value sampleValues(KernelBuilder &b, const SplitTensor &x,
                         const SplitTensor &like);

} // namespace skerry::split
