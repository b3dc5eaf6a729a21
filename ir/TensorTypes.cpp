#include "skerry/ir/TensorTypes.h"

#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::sparse_tensor;
using namespace skerry;

/// The format that stores the cells that an encoding of upstream does, or else
/// dense. The order in which they lie in memory is Skerry's own.
static Format getFormat(SparseTensorEncodingAttr encoding) {
  ArrayRef<LevelType> levels = encoding.getLvlTypes();
  auto isFull = [](LevelType level) {
    return isDenseLT(level) || isBatchLT(level);
  };
  int64_t blocks =
      llvm::find_if_not(llvm::reverse(levels), isFull) - levels.rbegin();
  if (!encoding.isPermutation() || encoding.isSlice() ||
      encoding.getExplicitVal() || blocks == std::ssize(levels) ||
      (blocks > 0 && !encoding.isIdentity()) ||
      llvm::any_of(levels, isNOutOfMLT))
    return {};
  auto getWidth = [](unsigned written) {
    return written && written <= 32 ? 32U : 64U;
  };
  bool isCsr = (levels.size() == 2 || levels.size() == 3) &&
               isCompressedLT(levels.back()) && isUniqueLT(levels.back()) &&
               llvm::all_of(levels.drop_back(), isFull);
  unsigned width = std::max(getWidth(encoding.getCrdWidth()),
                            isCsr ? getWidth(encoding.getPosWidth()) : 0);
  return Format{isCsr ? SKERRY_CSR : SKERRY_COO,
                IntegerType::get(encoding.getContext(), width), blocks};
}

Format Format::of(Type tensor) {
  return of(cast<RankedTensorType>(tensor).getEncoding());
}

Format Format::of(Attribute encoding) {
  if (auto csr = dyn_cast_if_present<CsrAttr>(encoding))
    return {SKERRY_CSR, csr.getIndexType()};
  if (auto coo = dyn_cast_if_present<CooAttr>(encoding))
    return {SKERRY_COO, coo.getIndexType(), coo.getDenseDims()};
  // So ops verify before skerry-convert-sparse-encodings has run.
  if (auto upstream = dyn_cast_if_present<SparseTensorEncodingAttr>(encoding))
    return getFormat(upstream);
  return {};
}

Attribute Format::getEncoding() const {
  if (kind == SKERRY_CSR)
    return CsrAttr::get(index.getContext(), index);
  if (kind == SKERRY_COO)
    return CooAttr::get(index.getContext(), index, denseDims);
  return {};
}

bool skerry::isInexact(Type type) {
  return isa<FloatType, ComplexType>(getElementTypeOrSelf(type));
}

Type skerry::getRealType(Type element) {
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : element;
}

Type skerry::getComputeType(Type element) {
  return isHalf(element) ? Float32Type::get(element.getContext()) : element;
}

bool skerry::areCompatible(Type a, Type b) {
  auto x = dyn_cast<RankedTensorType>(a), y = dyn_cast<RankedTensorType>(b);
  if (!x || !y)
    return a == b;
  return x.getElementType() == y.getElementType() &&
         (x.getEncoding() == y.getEncoding() ||
          (isSparse(x) && Format::of(x) == Format::of(y))) &&
         succeeded(verifyCompatibleShape(x.getShape(), y.getShape()));
}

std::optional<SkerryElement> skerry::getRuntimeElement(Type element) {
  for (auto [width, code] : {std::pair(8, SKERRY_UI8),
                             {16, SKERRY_UI16},
                             {32, SKERRY_UI32},
                             {64, SKERRY_UI64}})
    if (element.isUnsignedInteger(width))
      return code;
  for (auto [width, code] : {std::pair(1, SKERRY_I1),
                             {8, SKERRY_I8},
                             {16, SKERRY_I16},
                             {32, SKERRY_I32},
                             {64, SKERRY_I64}})
    if (element.isSignlessInteger(width))
      return code;
  if (isHalf(element))
    return element.isF16() ? SKERRY_F16 : SKERRY_BF16;
  bool complex = isa<ComplexType>(element);
  if (getRealType(element).isF32())
    return complex ? SKERRY_COMPLEX_F32 : SKERRY_F32;
  if (getRealType(element).isF64())
    return complex ? SKERRY_COMPLEX_F64 : SKERRY_F64;
  return std::nullopt;
}

SkerryType skerry::getRuntimeType(RankedTensorType type) {
  Format format = Format::of(type);
  SkerryType result = {};
  result.element = *getRuntimeElement(type.getElementType());
  result.format = format.kind;
  result.index = format.index ? *getRuntimeElement(format.index) : 0;
  result.denseDims = format.denseDims;
  result.rank = type.getRank();
  for (auto [axis, extent] : llvm::enumerate(type.getShape()))
    result.shape[axis] =
        ShapedType::isDynamic(extent) ? SKERRY_DYNAMIC : extent;
  return result;
}

SmallVector<int64_t> skerry::normalizeAxes(ArrayRef<int64_t> axes,
                                           int64_t rank) {
  SmallVector<int64_t> result;
  for (int64_t axis : axes)
    result.push_back(axis < 0 ? axis + rank : axis);
  return result;
}

SmallVector<bool> skerry::getReducedAxes(ArrayRef<int64_t> axes, int64_t rank) {
  SmallVector<bool> reduced(rank, axes.empty());
  for (int64_t axis : normalizeAxes(axes, rank))
    reduced[axis] = true;
  return reduced;
}

Format skerry::getProductFormat(ValueRange factors, int64_t rank) {
  Format format;
  for (Type type : factors.getTypes()) {
    Format own = Format::of(type);
    if (!format.index)
      format = {own.kind, own.index};
    else if (own.index && own.index.isInteger(64))
      format.index = own.index;
  }
  if (rank != 2 && rank != 3)
    format.kind = SKERRY_COO;
  return format;
}
