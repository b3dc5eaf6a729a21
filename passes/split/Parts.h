#pragma once

// Tensors taken apart, and operations on their patterns.

#include "skerry/passes/split/Buffers.h"

namespace skerry::split {

/// A tensor as extents, a pattern and a buffer.
struct Parts {
  static Parts dense(mlir::Value buffer) {
    return {Values(getExtents(buffer)), {}, 0, buffer};
  }

  Indices getSparseShape() const {
    return Indices(shape).take_front(sparseRank);
  }
  Indices getBlockShape() const {
    return Indices(shape).drop_front(sparseRank);
  }
  Parts withValues(mlir::Value other) const {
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
mlir::Value getNnz(CoreBuilder &b, mlir::Value pattern);
/// The extents that the values of x have, or would have.
Values getValueExtents(CoreBuilder &b, const Parts &x);
mlir::Value getCoordinates(CoreBuilder &b, mlir::Value pattern, size_t axis);
mlir::Value getOffsets(CoreBuilder &b, mlir::Value pattern, size_t axes);
/// Whether two patterns of one shape are known to hold the same entries.
bool haveSameEntries(mlir::Value a, mlir::Value b);

/// A pattern that was derived from another, and the way between the two.
class Derivation {
public:
  /// `pattern` itself.
  static Derivation identity(mlir::Value pattern) { return {pattern, {}}; }
  static Derivation permute(CoreBuilder &b, mlir::Value pattern,
                            llvm::ArrayRef<int64_t> perm, SkerryFormat format);
  static Derivation window(CoreBuilder &b, const Parts &x, Indices starts,
                           Indices shape);
  static Derivation prefix(CoreBuilder &b, mlir::Value pattern, size_t axes);
  static Derivation assemble(CoreBuilder &b, mlir::Value coordinates,
                             Format format, Indices shape);

  mlir::Value getPattern() const { return pattern; }
  // As in Runtime.h. The first two are null for the identity.
  mlir::Value getSources(CoreBuilder &b) const;
  mlir::Value getTargets(CoreBuilder &b) const;
  mlir::Value getOffsets(CoreBuilder &b) const;

private:
  Derivation(mlir::Value pattern, mlir::Value map, bool backward = false)
      : pattern(pattern), map(map), backward(backward) {}
  Derivation(CoreBuilder &b, mlir::Value map);
  mlir::Value getPositions(CoreBuilder &b, bool sources) const;

  mlir::Value pattern, map;
  /// `map` leads from `pattern` to its source, as a permutation can.
  bool backward = false;
};

/// In a kernel, loops over the entries of x. `fill` gets each one's position,
/// and its coordinates along the `wanted` axes.
void forEachEntry(CoreBuilder &b, const Parts &x,
                  llvm::ArrayRef<int64_t> wanted,
                  llvm::function_ref<void(mlir::Value, Indices)> fill);

/// Each entry's row-major position in the space of `axes`, behind `base(entry)`
/// copies of that space.
mlir::Value
locateEntries(CoreBuilder &b, const Parts &x, llvm::ArrayRef<int64_t> axes,
              llvm::function_ref<mlir::Value(mlir::Value)> base = {});

/// Sparse x under another shape, with the same blocks and the same entries.
Parts reshapeSparse(CoreBuilder &b, const Parts &x, Indices shape,
                    Format format);
/// Sparse x with `denseDims` dense axes. New blocks are filled with zeros.
Parts reblock(CoreBuilder &b, const Parts &x, size_t denseDims);
/// Sparse x in any sparse format.
Parts convert(CoreBuilder &b, const Parts &x, Format format);
mlir::Value densify(CoreBuilder &b, const Parts &x);

/// The values that the dense `x` has where `like` stores its own.
mlir::Value sampleDense(CoreBuilder &b, mlir::Value x, const AxisMap &map,
                        const Parts &like);
/// Likewise for any x, whose shape is required to be that of `like`.
mlir::Value sample(CoreBuilder &b, const Parts &x, const Parts &like);

} // namespace skerry::split
