#pragma once

// Internal. The ops' type rules.

#include "skerry/ir/Interfaces.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Diagnostics.h"

namespace skerry {

/// Einstein's notation, as in "ij,jk->ik", taken apart.
struct Subscripts {
  explicit Subscripts(llvm::StringRef text);

  llvm::SmallVector<llvm::StringRef> factors;
  llvm::StringRef result;
};

/// The attributes that say how a kernel slides over a grid.
struct Strides {
  /// Of each number, so that no product of two overflows.
  static constexpr int64_t limit = INT32_MAX;

  llvm::ArrayRef<int64_t> stride, padding, dilation;
  bool same = false;
};

/// Infers one op's result type from its operands. A rule that fails reports
/// why, if there is a location, and returns null.
class Inference {
public:
  using Tensor = mlir::RankedTensorType;
  using Integers = llvm::ArrayRef<int64_t>;
  using Value = mlir::Value;
  using ValueRange = mlir::ValueRange;

  Inference(llvm::StringRef opName, std::optional<mlir::Location> loc)
      : opName(opName), loc(loc) {}

  /// A builder may pass anything, so this comes before any rule.
  bool checkOperands(ValueRange operands) const;

  /// The operands have one element type, and so has the result.
  Tensor elementwise(ValueRange operands, Pairing pairing) const;
  Tensor select(Value condition, Value x, Value y) const;
  Tensor compare(Value x, Value y, llvm::StringRef predicate) const;
  /// These change only the element type.
  static Tensor asReal(Tensor type);
  static Tensor asComplex(Tensor type);
  static Tensor asBoolean(Tensor type);
  static Tensor asPositions(Tensor type);

  /// x's type, if `dout` has the shape and the element type of `out`.
  Tensor gradient(Value x, Value dout, Tensor out) const;
  /// Likewise, but `dout` may have any element type.
  Tensor convertedGradient(Value x, Value dout, Tensor out) const;

  Tensor transpose(Value x, Integers perm, bool inverse = false) const;
  Tensor reshape(Value x, Integers shape) const;
  Tensor reshapeGrad(Value x, Value dout, std::optional<Integers> shape) const;
  Tensor slice(Value x, Integers axes, Integers starts, Integers ends) const;
  Tensor stridedSlice(Value x, Value start, Value stop, int64_t axis,
                      int64_t step) const;
  Tensor concatenate(ValueRange parts, int64_t axis) const;
  Tensor iota(Value count) const;
  /// x's type, if it has the `axes`, and each has one of any `amounts`.
  Tensor alongAxes(Value x, Integers axes,
                   std::optional<Integers> amounts = {}) const;
  Tensor pad(Value x, Integers low, Integers high) const;
  Tensor tile(Value x, Integers repeats) const;
  Tensor reduce(Value x, Integers axes, bool keepDim) const;
  Tensor reduceSum(Value x, Integers axes, bool keepDim) const;
  Tensor index(Value x, ValueRange indices) const;
  Tensor indexPut(Value x, Value value, ValueRange indices) const;
  Tensor searchsorted(Value sorted, Value x) const;

  static Tensor toDense(Value x);
  static Tensor values(Value x);
  Tensor coordinates(Value x, int64_t axis) const;
  static Tensor offsets(Value x);
  Tensor withValues(Value x, Value values) const;
  /// x's element type in the shape and format of `like`.
  Tensor sample(Value x, Value like) const;
  Tensor matmul(Value a, Value b) const;
  Tensor maskedMatmul(Value a, Value b, Value mask) const;
  Tensor einsum(ValueRange factors, llvm::StringRef text) const;
  Tensor solve(Value a, Value b) const;
  Tensor softmax(Value x, int64_t axis) const;

  /// `bias` may be null, and so may `like`, whose cells the result has.
  Tensor convolution(Value x, Value weight, Value bias, Value like,
                     const Strides &strides, int64_t groups) const;
  Tensor pool(Value x, Integers kernel, const Strides &strides) const;

private:
  using Shape = llvm::SmallVector<int64_t>;

  template <typename... Args>
  Tensor fail(const Args &...args) const {
    (void)mlir::emitOptionalError(loc, "'", opName, "' op ", args...);
    return {};
  }

  Tensor make(Integers shape, mlir::Type element,
              mlir::Attribute encoding) const;
  Tensor pair(Tensor x, Tensor y, Pairing pairing) const;
  bool checkElements(Tensor x, Tensor y) const;
  bool checkAxes(Integers axes, Tensor x) const;
  bool checkPerAxis(llvm::StringRef name, Integers amounts, Tensor x) const;
  bool checkSteps(llvm::StringRef name, Integers steps, int64_t axes,
                  int64_t least) const;
  /// A grid like x, with any extents of space.
  Tensor slide(Tensor x, const Strides &strides) const;
  /// The shape of `x[indices]`, which may have any rank.
  std::optional<Shape> getIndexedShape(Tensor x, ValueRange indices) const;

  llvm::StringRef opName;
  std::optional<mlir::Location> loc;
};

/// Whether a written result type fits the inferred one, for the ops that leave
/// a choice. A reshape may widen the index type.
bool fitsReshape(mlir::Type inferred, mlir::Type written);
/// A sum may have any element type and format.
bool fitsSum(mlir::Type inferred, mlir::Type written);

} // namespace skerry
