#include "skerry/ir/Inference.h"

#include "skerry/ir/TensorTypes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace skerry;

using Tensor = Inference::Tensor;
using Shape = SmallVector<int64_t>;
constexpr int64_t dynamic = ShapedType::kDynamic;

static bool mayEqual(int64_t a, int64_t b) {
  return a == b || a == dynamic || b == dynamic;
}

static bool mayEqual(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  return succeeded(verifyCompatibleShape(a, b));
}

/// A missing axis or a static 1 stretches; a dynamic extent never does.
static std::optional<Shape> broadcast(ArrayRef<int64_t> a,
                                      ArrayRef<int64_t> b) {
  if (a.size() < b.size())
    std::swap(a, b);
  Shape shape(a);
  for (auto [into, extent] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(b))) {
    if (extent != 1 && into != 1 && !mayEqual(into, extent))
      return std::nullopt;
    if (into == 1 || (into == dynamic && extent != 1))
      into = extent;
  }
  return shape;
}

static bool stretchesTo(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return from.size() <= to.size() &&
         llvm::all_of_zip(
             from, to.take_back(from.size()),
             [](int64_t a, int64_t b) { return a == 1 || mayEqual(a, b); });
}

/// Dynamic if an extent is, or if the product overflows: then the compiled
/// code reports it.
static int64_t multiply(ArrayRef<int64_t> extents) {
  if (llvm::is_contained(extents, 0))
    return 0;
  int64_t product = 1;
  for (int64_t extent : extents)
    if (extent == dynamic || llvm::MulOverflow(product, extent, product))
      return dynamic;
  return product;
}

static std::string print(ArrayRef<int64_t> shape) {
  auto extents = llvm::map_range(shape, [](int64_t extent) {
    return extent == dynamic ? "?" : std::to_string(extent);
  });
  return "[" + llvm::join(extents, ", ") + "]";
}

Tensor Inference::make(Integers shape, Type element, Attribute encoding) const {
  if (shape.size() > SKERRY_MAX_RANK)
    return fail("would give rank ", shape.size(), ", but the limit is ",
                SKERRY_MAX_RANK);
  return Tensor::getChecked(
      [&] {
        if (!loc)
          return InFlightDiagnostic();
        return emitError(*loc) << "'" << opName << "' op has no result type: ";
      },
      shape, element, encoding);
}

bool Inference::checkOperands(ValueRange operands) const {
  for (Type type : operands.getTypes())
    if (!isSupportedTensor(type))
      return bool(fail("does not support the operand type ", type));
  return true;
}

bool Inference::checkElements(Tensor x, Tensor y) const {
  return x.getElementType() == y.getElementType() ||
         fail("needs operands of one element type, but got ",
              x.getElementType(), " and ", y.getElementType(),
              "; use skerry.cast");
}

bool Inference::checkAxes(Integers axes, Tensor x) const {
  int64_t rank = x.getRank();
  SmallVector<bool> seen(rank);
  for (int64_t axis : axes) {
    if (axis < -rank || axis >= rank)
      return bool(fail("axis ", axis, " is out of range for rank ", rank));
    if (std::exchange(seen[(axis + rank) % rank], true))
      return bool(fail("axis ", axis, " is repeated"));
  }
  return true;
}

bool Inference::checkPerAxis(StringRef name, Integers amounts, Tensor x) const {
  if (std::ssize(amounts) != x.getRank())
    return bool(fail("needs ", x.getRank(), " numbers in '", name,
                     "', one per axis, but got ", amounts.size()));
  for (int64_t amount : amounts)
    if (amount < 0)
      return bool(
          fail("needs no negative number in '", name, "', but got ", amount));
  return true;
}

//===----------------------------------------------------------------------===//
// Elementwise ops and gradients
//===----------------------------------------------------------------------===//

Tensor Inference::pair(Tensor x, Tensor y, Pairing pairing) const {
  bool both = isSparse(x) && isSparse(y);
  if (both && Format::of(x) != Format::of(y))
    return fail("needs sparse operands of one encoding, but got ", x, " and ",
                y, "; use skerry.to_sparse");
  if (both || pairing == Pairing::Same)
    return mayEqual(x.getShape(), y.getShape())
               ? x
               : fail("needs operands of one shape, but got ", x, " and ", y);

  if (!isSparse(x) && !isSparse(y)) {
    std::optional<Shape> shape = broadcast(x.getShape(), y.getShape());
    return shape ? x.clone(*shape)
                 : fail("cannot broadcast ", x, " and ", y, " together");
  }
  if (pairing != Pairing::Intersection &&
      (pairing != Pairing::First || isSparse(y)))
    return fail("would give a dense result for ", x, " and ", y,
                "; use skerry.to_dense on the sparse operand");
  if (isSparse(y))
    std::swap(x, y);
  return stretchesTo(y.getShape(), x.getShape())
             ? x
             : fail("cannot broadcast ", y, " to ", x);
}

Tensor Inference::elementwise(ValueRange operands, Pairing pairing) const {
  Tensor result = getTensorType(operands.front());
  for (Value operand : operands.drop_front())
    if (!checkElements(result, getTensorType(operand)) ||
        !(result = pair(result, getTensorType(operand), pairing)))
      return {};
  return result;
}

Tensor Inference::select(Value condition, Value x, Value y) const {
  Tensor branches = elementwise({x, y}, Pairing::Broadcast);
  return branches ? pair(branches, getTensorType(condition), Pairing::Broadcast)
                  : branches;
}

Tensor Inference::compare(Value x, Value y, StringRef predicate) const {
  if (isa<ComplexType>(getElementTypeOrSelf(x)) && predicate != "eq" &&
      predicate != "ne")
    return fail("cannot order complex numbers by \"", predicate, "\"");
  return asBoolean(elementwise({x, y}, Pairing::Broadcast));
}

Tensor Inference::asReal(Tensor type) {
  return type ? type.clone(getRealType(type.getElementType())) : type;
}

Tensor Inference::asComplex(Tensor type) {
  return type && isa<FloatType>(type.getElementType())
             ? type.clone(ComplexType::get(type.getElementType()))
             : type;
}

Tensor Inference::asBoolean(Tensor type) {
  return type ? type.clone(IntegerType::get(type.getContext(), 1)) : type;
}

Tensor Inference::asPositions(Tensor type) {
  return type ? type.clone(IntegerType::get(type.getContext(), 64)) : type;
}

Tensor Inference::convertedGradient(Value x, Value dout, Tensor out) const {
  if (!out)
    return {};
  if (!mayEqual(getTensorType(dout).getShape(), out.getShape()))
    return fail("needs a gradient of shape ", print(out.getShape()),
                ", but got ", dout.getType());
  return getTensorType(x);
}

Tensor Inference::gradient(Value x, Value dout, Tensor out) const {
  if (out && getElementTypeOrSelf(dout) != out.getElementType())
    return fail("needs a gradient of element type ", out.getElementType(),
                ", but got ", dout.getType());
  return convertedGradient(x, dout, out);
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

Tensor Inference::transpose(Value x, Integers perm, bool inverse) const {
  Tensor type = getTensorType(x);
  if (std::ssize(perm) != type.getRank())
    return fail("needs ", type.getRank(), " axes in 'perm', but got ",
                perm.size());
  if (!checkAxes(perm, type))
    return {};
  Shape order = normalizeAxes(perm, type.getRank());
  int64_t sparseRank = type.getRank() - Format::of(type).denseDims;
  for (int64_t axis : ArrayRef(order).take_front(sparseRank))
    if (axis >= sparseRank)
      return fail("cannot move dense axis ", axis, " of ", type,
                  " among the sparse axes");
  if (inverse)
    order = invertPermutationVector(order);
  return type.clone(applyPermutation(type.getShape(), order));
}

Tensor Inference::reshape(Value x, Integers shape) const {
  Tensor type = getTensorType(x);
  if (llvm::count(shape, -1) > 1)
    return fail("can infer only one -1 in 'shape'");

  // A copied extent cancels out, so it may be dynamic, or even 0.
  Shape result(shape), source(type.getShape()), given;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (extent < -1)
      return fail("needs extents of -1 or more in 'shape', but got ", extent);
    if (extent == 0 && axis >= source.size())
      return fail("cannot copy the extent of axis ", axis, " from ", type);
    if (extent == 0)
      result[axis] = std::exchange(source[axis], 1);
    else if (extent > 0)
      given.push_back(extent);
  }
  int64_t have = multiply(source), want = multiply(given);
  bool known = have != dynamic && want != dynamic;
  auto *inferred = llvm::find(result, -1);
  if (inferred != result.end())
    *inferred = known ? have / want : dynamic;
  if (known && (inferred != result.end()
                    ? have % want != 0
                    : !mayEqual(multiply(type.getShape()), multiply(result))))
    return fail("cannot reshape ", type, " to ", print(shape));

  Tensor made =
      make(result, type.getElementType(), Format::of(type).getEncoding());
  size_t denseDims = Format::of(type).denseDims;
  if (made && !mayEqual(made.getShape().take_back(denseDims),
                        type.getShape().take_back(denseDims)))
    return fail("must keep the dense axes of ", type, ", but 'shape' is ",
                print(shape));
  return made;
}

bool skerry::fitsReshape(Type inferred, Type written) {
  Format wide = Format::of(inferred);
  if (wide.index)
    wide.index = IntegerType::get(inferred.getContext(), 64);
  return areCompatible(inferred, written) ||
         areCompatible(
             cast<Tensor>(inferred).cloneWithEncoding(wide.getEncoding()),
             written);
}

Tensor Inference::reshapeGrad(Value x, Value dout,
                              std::optional<Integers> shape) const {
  if (shape)
    return gradient(x, dout, reshape(x, *shape));
  Tensor type = getTensorType(x), given = getTensorType(dout);
  if (!mayEqual(multiply(type.getShape()), multiply(given.getShape())))
    return fail("cannot reshape ", given, " to ", type);
  return checkElements(type, given) ? type : Tensor();
}

Tensor Inference::slice(Value x, Integers axes, Integers starts,
                        Integers ends) const {
  Tensor type = getTensorType(x);
  if (starts.size() != axes.size() || ends.size() != axes.size())
    return fail("needs a start and an end for each of ", axes.size(),
                " axes, but got ", starts.size(), " and ", ends.size());
  if (!checkAxes(axes, type))
    return {};
  Shape shape(type.getShape());
  for (auto [axis, start, end] :
       llvm::zip(normalizeAxes(axes, type.getRank()), starts, ends)) {
    int64_t extent = shape[axis];
    auto clamp = [&](int64_t bound) {
      return std::clamp<int64_t>(bound < 0 ? bound + extent : bound, 0, extent);
    };
    if (extent != dynamic)
      shape[axis] = std::max<int64_t>(clamp(end) - clamp(start), 0);
  }
  return type.clone(shape);
}

Tensor Inference::stridedSlice(Value x, Value start, Value stop, int64_t axis,
                               int64_t step) const {
  Tensor type = alongAxes(x, axis);
  if (!type)
    return {};
  if (step == 0 || step == INT64_MIN || (isSparse(type) && step != 1))
    return fail("cannot go through ", type, " by a step of ", step);
  Shape shape(type.getShape());
  int64_t &extent = shape[normalizeAxes(axis, type.getRank()).front()];
  std::optional<int64_t> from = getConstantIntValue(start),
                         to = getConstantIntValue(stop);
  if (!from || !to || extent == dynamic) {
    extent = dynamic;
    return type.clone(shape);
  }
  int64_t least = step > 0 ? 0 : -1;
  auto clamp = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, least,
                      extent + least);
  };
  int64_t span =
      step > 0 ? clamp(*to) - clamp(*from) : clamp(*from) - clamp(*to);
  extent = span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
  return type.clone(shape);
}

Tensor Inference::concatenate(ValueRange parts, int64_t axis) const {
  if (parts.empty())
    return fail("needs at least one operand");
  Tensor first = alongAxes(parts.front(), axis);
  if (!first)
    return {};
  axis = normalizeAxes(axis, first.getRank()).front();
  Shape shape(first.getShape());
  int64_t total = std::exchange(shape[axis], dynamic);
  for (Value part : parts.drop_front()) {
    Tensor type = getTensorType(part);
    if (!checkElements(first, type))
      return {};
    if (!mayEqual(shape, type.getShape()))
      return fail("cannot join ", first, " and ", type, " along axis ", axis);
    for (auto [other, extent] : llvm::enumerate(type.getShape()))
      if (int64_t(other) != axis && extent != dynamic)
        shape[other] = extent;
    if (total == dynamic || type.isDynamicDim(axis) ||
        llvm::AddOverflow(total, type.getDimSize(axis), total))
      total = dynamic;
  }
  shape[axis] = total;
  return first.clone(shape);
}

Tensor Inference::iota(Value count) const {
  std::optional<int64_t> known = getConstantIntValue(count);
  if (known && *known < 0)
    return fail("needs a count of 0 or more, but got ", *known);
  return Tensor::get(known.value_or(dynamic),
                     IntegerType::get(count.getContext(), 64));
}

Tensor Inference::alongAxes(Value x, Integers axes,
                            std::optional<Integers> amounts) const {
  if (amounts && amounts->size() != axes.size())
    return fail("needs an amount for each of ", axes.size(), " axes, but got ",
                amounts->size());
  return checkAxes(axes, getTensorType(x)) ? getTensorType(x) : Tensor();
}

Tensor Inference::pad(Value x, Integers low, Integers high) const {
  Tensor type = getTensorType(x);
  if (!checkPerAxis("low", low, type) || !checkPerAxis("high", high, type))
    return {};
  Shape shape(type.getShape());
  for (auto [extent, before, after] : llvm::zip(shape, low, high))
    if (extent != dynamic && (llvm::AddOverflow(extent, before, extent) ||
                              llvm::AddOverflow(extent, after, extent)))
      return fail("would give an extent too large for i64");
  return type.clone(shape);
}

Tensor Inference::tile(Value x, Integers repeats) const {
  Tensor type = getTensorType(x);
  if (!checkPerAxis("repeats", repeats, type))
    return {};
  Shape shape(type.getShape());
  for (auto [extent, count] : llvm::zip(shape, repeats))
    extent = multiply({extent, count});
  return type.clone(shape);
}

Tensor Inference::reduce(Value x, Integers axes, bool keepDim) const {
  Tensor type = getTensorType(x);
  if (!checkAxes(axes, type))
    return {};
  Shape shape;
  for (auto [extent, reduced] :
       llvm::zip(type.getShape(), getReducedAxes(axes, type.getRank())))
    if (!reduced || keepDim)
      shape.push_back(reduced ? 1 : extent);
  return Tensor::get(shape, type.getElementType());
}

Tensor Inference::reduceSum(Value x, Integers axes, bool keepDim) const {
  Tensor type = reduce(x, axes, keepDim);
  return isInexact(x.getType()) ? type : asPositions(type);
}

bool skerry::fitsSum(Type inferred, Type written) {
  return succeeded(verifyCompatibleShape(inferred, written));
}

//===----------------------------------------------------------------------===//
// Indexing
//===----------------------------------------------------------------------===//

std::optional<Shape> Inference::getIndexedShape(Tensor x,
                                                ValueRange indices) const {
  Shape shape;
  Integers rest = x.getShape();
  for (Value index : indices) {
    Tensor type = getTensorType(index);
    bool mask = type.getElementType().isInteger(1);
    size_t axes = mask ? type.getRank() : 1;
    std::optional<Shape> joint =
        broadcast(shape, mask ? Integers(dynamic) : type.getShape());
    if (axes == 0)
      fail("needs masks of rank 1 or more");
    else if (axes > rest.size())
      fail("has too many indices for ", x);
    else if (mask && !mayEqual(type.getShape(), rest.take_front(axes)))
      fail("needs a mask of shape ", print(rest.take_front(axes)), ", but got ",
           type);
    else if (!joint)
      fail("cannot broadcast the index ", type, " with shape ", print(shape));
    else {
      shape = *joint;
      rest = rest.drop_front(axes);
      continue;
    }
    return std::nullopt;
  }
  llvm::append_range(shape, rest);
  return shape;
}

Tensor Inference::index(Value x, ValueRange indices) const {
  Tensor type = getTensorType(x);
  int64_t addressed = Format::of(type).denseDims;
  for (Value index : indices)
    addressed += getElementTypeOrSelf(index).isInteger(1)
                     ? getTensorType(index).getRank()
                     : 1;
  if (isSparse(type) && addressed != type.getRank())
    return fail("needs an index for each sparse axis of ", type);
  std::optional<Shape> shape = getIndexedShape(type, indices);
  return shape ? make(*shape, getElementTypeOrSelf(x), {}) : Tensor();
}

Tensor Inference::indexPut(Value x, Value value, ValueRange indices) const {
  Tensor type = getTensorType(x), given = getTensorType(value);
  std::optional<Shape> shape = getIndexedShape(type, indices);
  if (!shape || !checkElements(type, given))
    return {};
  // If nothing is written, any value will do, and only a run can tell.
  bool mayBeEmpty = indices.empty() || llvm::any_of(indices, [](Value index) {
                      Tensor type = getTensorType(index);
                      return type.getElementType().isInteger(1) ||
                             multiply(type.getShape()) <= 0;
                    });
  if (!mayBeEmpty && !stretchesTo(given.getShape(), *shape))
    return fail("cannot broadcast the value ", given, " to ", print(*shape));
  return type;
}

Tensor Inference::searchsorted(Value sorted, Value x) const {
  Tensor type = getTensorType(sorted);
  if (type.getRank() != 1)
    return fail("searches a vector, but got ", type);
  return checkElements(type, getTensorType(x)) ? asPositions(getTensorType(x))
                                               : Tensor();
}

//===----------------------------------------------------------------------===//
// Sparse construction and products
//===----------------------------------------------------------------------===//

Tensor Inference::toDense(Value x) {
  return Tensor::get(getTensorType(x).getShape(), getElementTypeOrSelf(x));
}

Tensor Inference::values(Value x) {
  Tensor type = getTensorType(x);
  Shape shape = {dynamic};
  llvm::append_range(shape,
                     type.getShape().take_back(Format::of(type).denseDims));
  return Tensor::get(shape, type.getElementType());
}

Tensor Inference::coordinates(Value x, int64_t axis) const {
  Tensor type = getTensorType(x);
  if (!checkAxes(axis, type))
    return {};
  if (normalizeAxes(axis, type.getRank()).front() >=
      type.getRank() - Format::of(type).denseDims)
    return fail("needs a sparse axis of ", type, ", but got ", axis);
  return asPositions(values(x).clone(Integers(dynamic)));
}

Tensor Inference::offsets(Value x) {
  Integers shape = getTensorType(x).getShape();
  bool known = !shape.empty() && shape[0] != dynamic && shape[0] < INT64_MAX;
  return Tensor::get(known ? shape[0] + 1 : dynamic,
                     IntegerType::get(x.getContext(), 64));
}

Tensor Inference::withValues(Value x, Value values) const {
  Integers wanted = Inference::values(x).getShape();
  if (!mayEqual(getTensorType(values).getShape(), wanted))
    return fail("needs values of shape ", print(wanted), ", but got ",
                values.getType());
  return getTensorType(x).clone(getElementTypeOrSelf(values));
}

Tensor Inference::sample(Value x, Value like) const {
  Tensor type = getTensorType(like);
  if (!mayEqual(getTensorType(x).getShape(), type.getShape()))
    return fail("needs operands of one shape, but got ", x.getType(), " and ",
                type);
  return type.clone(getElementTypeOrSelf(x));
}

Tensor Inference::matmul(Value a, Value b) const {
  Tensor left = getTensorType(a), right = getTensorType(b);
  if (!checkElements(left, right))
    return {};
  int64_t rank = left.getRank();
  bool vector = right.getRank() == 1 && (rank == 2 || !isSparse(right));
  if ((rank != 2 && rank != 3) || (!vector && right.getRank() != rank))
    return fail("needs two matrices, two batches or a vector on the right, "
                "but got ",
                left, " and ", right);
  if (!mayEqual(left.getShape().back(),
                right.getDimSize(vector ? 0 : rank - 2)) ||
      (!vector && rank == 3 &&
       !mayEqual(left.getDimSize(0), right.getDimSize(0))))
    return fail("cannot multiply ", left, " by ", right);
  Shape shape(left.getShape().drop_back());
  if (!vector)
    shape.push_back(right.getShape().back());
  Format format;
  if (isSparse(left) && isSparse(right))
    format = getProductFormat({a, b}, std::ssize(shape));
  return Tensor::get(shape, left.getElementType(), format.getEncoding());
}

Tensor Inference::maskedMatmul(Value a, Value b, Value mask) const {
  Tensor product = matmul(a, b), type = getTensorType(mask);
  if (!product)
    return {};
  if (product.getRank() != getTensorType(a).getRank())
    return fail("needs operands of one rank, but got ", a.getType(), " and ",
                b.getType());
  if (!mayEqual(product.getShape(), type.getShape()))
    return fail("needs a mask of shape ", print(product.getShape()),
                ", but got ", type);
  return type.clone(product.getElementType());
}

Subscripts::Subscripts(StringRef text) {
  StringRef given;
  std::tie(given, result) = text.split("->");
  given.split(factors, ',');
}

Tensor Inference::einsum(ValueRange factors, StringRef text) const {
  Subscripts subscripts(text);
  if (!text.contains("->") || subscripts.factors.size() != factors.size())
    return fail("needs subscripts for ", factors.size(),
                " operands and, after '->', for the result");
  DenseMap<int, int64_t> extents;
  std::string stored;
  for (auto [factor, letters] : llvm::zip(factors, subscripts.factors)) {
    Tensor type = getTensorType(factor);
    if (!checkElements(getTensorType(factors.front()), type))
      return {};
    if (std::ssize(letters) != type.getRank() ||
        !llvm::all_of(letters, llvm::isAlpha))
      return fail("needs a letter for each axis of ", type, ", but got '",
                  letters, "'");
    for (auto [letter, extent] : llvm::zip(letters, type.getShape())) {
      int64_t &known = extents.try_emplace(letter, extent).first->second;
      if (!mayEqual(known, extent))
        return fail("has the extents ", known, " and ", extent, " for '",
                    Twine(letter), "'");
      known = std::max(known, extent);
    }
    stored += isSparse(type) ? letters : "";
  }
  Shape shape;
  for (char letter : subscripts.result) {
    if (!extents.contains(letter) || subscripts.result.count(letter) > 1)
      return fail("needs letters of the operands, each once, for the result");
    shape.push_back(extents.at(letter));
  }
  Format format;
  if (shape.size() > 1 &&
      subscripts.result.find_first_not_of(stored) == StringRef::npos) {
    format = getProductFormat(factors, std::ssize(shape));
    format.kind = shape.size() == 2 ? format.kind : SKERRY_COO;
  }
  return make(shape, getElementTypeOrSelf(factors.front()),
              format.getEncoding());
}

Tensor Inference::solve(Value a, Value b) const {
  Tensor matrix = getTensorType(a), rhs = getTensorType(b);
  if (!checkElements(matrix, rhs))
    return {};
  Integers shape = matrix.getShape();
  if (shape.size() < 2 || (isSparse(matrix) && shape.size() > 2) ||
      !mayEqual(shape.back(), shape.drop_back().back()))
    return fail("needs a square matrix or a dense batch of them, but got ",
                matrix);
  if (!mayEqual(shape.drop_back(),
                rhs.getRank() == 1
                    ? rhs.getShape()
                    : rhs.getShape().take_front(
                          std::max<int64_t>(rhs.getRank(), 1) - 1)))
    return fail("cannot solve ", matrix, " for ", rhs);
  return rhs;
}

Tensor Inference::softmax(Value x, int64_t axis) const {
  return getTensorType(x).getRank() > 0
             ? alongAxes(x, axis)
             : fail("needs an operand of rank 1 or more");
}
