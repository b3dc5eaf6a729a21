// Identities that change neither a result's bits nor what is checked.

#include "skerry/dialect/Ops.h"
#include "skerry/ir/TensorTypes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;
using namespace skerry;

/// The op that made the operand of `op`, if it is of the same kind and its
/// type neither checks an extent nor forgets one.
template <typename OpT>
static OpT getPrevious(OpT op) {
  auto previous = op.getX().template getDefiningOp<OpT>();
  SmallVector<Type> inferred;
  if (!previous || failed(OpT::inferReturnTypes(
                       op.getContext(), std::nullopt, previous->getOperands(),
                       previous->getAttrDictionary(), nullptr, {}, inferred)))
    return {};
  return inferred.front() == previous.getType() ? previous : OpT();
}

OpFoldResult NegOp::fold(FoldAdaptor) {
  NegOp previous = getPrevious(*this);
  return previous ? ifSameType(*this, previous.getX()) : nullptr;
}

OpFoldResult ConjOp::fold(FoldAdaptor) {
  if (!isa<ComplexType>(getType().getElementType()))
    return ifSameType(*this, getX());
  ConjOp previous = getPrevious(*this);
  return previous ? ifSameType(*this, previous.getX()) : nullptr;
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  // A half value may still be in f32, and must be rounded.
  if (isHalf(getType().getElementType()) && !getX().getDefiningOp<CastOp>())
    return nullptr;
  return ifSameType(*this, getX());
}

/// The product of two factors, if scaling by it is exactly scaling by each.
static std::optional<Scalar> combineFactors(Scalar first, Scalar second,
                                            Type element) {
  if (auto integer = dyn_cast<IntegerType>(element)) {
    int64_t product = 0;
    if (llvm::MulOverflow(first.toInteger(), second.toInteger(), product) ||
        !Scalar(product).fits(integer))
      return std::nullopt;
    return product;
  }
  // A power of two scales exactly, unless that overflows. Then the product
  // does too, provided that neither factor shrinks.
  auto type = cast<FloatType>(getComputeType(getRealType(element)));
  double a = first.round(type).convertToDouble();
  double b = second.round(type).convertToDouble();
  if (APFloat(a).getExactLog2Abs() < 0 || !(std::abs(b) >= 1) ||
      !Scalar(a * b).round(type).isFinite())
    return std::nullopt;
  return a * b;
}

OpFoldResult ScaleOp::fold(FoldAdaptor) {
  // Adding 0 changes only the sign of a zero, and a later addition does too.
  ScaleOp previous = getPrevious(*this);
  if (!previous || previous.getBias().toDouble() != 0 || !getBiasAfterScale() ||
      isa<ComplexType>(getType().getElementType()))
    return nullptr;
  std::optional<Scalar> factor = combineFactors(previous.getScale(), getScale(),
                                                getType().getElementType());
  if (!factor)
    return nullptr;
  setScaleAttr(factor->getAttr(getContext()));
  getXMutable().assign(previous.getX());
  return getResult();
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  int64_t rank = getType().getRank();
  SmallVector<int64_t> perm = normalizeAxes(getPerm(), rank);
  TransposeOp previous = getPrevious(*this);
  if (previous)
    perm = applyPermutation(normalizeAxes(previous.getPerm(), rank), perm);
  Value source = previous ? previous.getX() : getX();
  if (isIdentityPermutation(perm) && source.getType() == getType())
    return source;
  if (!previous)
    return nullptr;
  setPerm(perm);
  getXMutable().assign(source);
  return getResult();
}

OpFoldResult ReverseOp::fold(FoldAdaptor) {
  if (getAxes().empty())
    return ifSameType(*this, getX());
  ReverseOp previous = getPrevious(*this);
  int64_t rank = getType().getRank();
  if (!previous || previous.getAxes().empty() ||
      getReducedAxes(previous.getAxes(), rank) !=
          getReducedAxes(getAxes(), rank))
    return nullptr;
  return ifSameType(*this, previous.getX());
}
