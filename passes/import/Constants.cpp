// `arith.constant`, in each of its forms.

#include "skerry/passes/import/Import.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace skerry;
using import::Importer;

static Expr emitDense(Importer &b, DenseElementsAttr cells) {
  ShapedType written = cells.getType();
  Type element = getStoredType(written.getElementType());
  auto type = RankedTensorType::get(written.getShape(), element);
  if (cells.isSplat() && element.isIntOrFloat()) {
    Attribute cell = cells.getSplatValue<Attribute>();
    auto real = dyn_cast<FloatAttr>(cell);
    APInt bits = real ? APInt() : cast<IntegerAttr>(cell).getValue();
    if (real || element.isSignlessInteger())
      return full(
          b,
          b.asIndices(getAsIndexOpFoldResult(b.getContext(), type.getShape())),
          element,
          real ? Scalar(real.getValueAsDouble())
               : Scalar(bits.getBitWidth() == 1 ? int64_t(bits.getZExtValue())
                                                : bits.getSExtValue()));
  }
  return {b, arith::ConstantOp::create(b, DenseElementsAttr::getFromRawBuffer(
                                              type, cells.getRawData()))};
}

static Expr emitResource(Importer &b, arith::ConstantOp op,
                         DenseResourceElementsAttr resource) {
  ShapedType type = resource.getType();
  ArrayRef<char> bytes = resource.getData();
  bool isSplat = false;
  // A resource has a byte for each i1.
  ShapedType stored =
      type.getElementType().isInteger(1) ? type.clone(b.getI8Type()) : type;
  if (!DenseElementsAttr::isValidRawBuffer(stored, bytes, isSplat) ||
      (isSplat && type.getNumElements() > 1))
    return b.refuse(
        op,
        "names a resource that is missing, or has another size than its type");
  return emitDense(b, DenseElementsAttr::getFromRawBuffer(stored, bytes))
      .castTo(getStoredType(type.getElementType()));
}

static Expr emitSparse(Importer &b, SparseElementsAttr cells) {
  ShapedType type = cells.getType();
  Expr values = emitDense(b, cells.getValues());
  Expr indices = reshape(emitDense(b, cells.getIndices()),
                         {values.getExtent(0), b.index(type.getRank())});
  return assemble(
      values, transpose(indices, {1, 0}),
      b.asIndices(getAsIndexOpFoldResult(b.getContext(), type.getShape())),
      Format::plainCoo(b));
}

Expr import::importConstant(Importer &b, arith::ConstantOp op) {
  TypedAttr value = op.getValue();
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (!getRuntimeElement(
          getStoredType(tensor ? tensor.getElementType() : value.getType())))
    return b.refuse(op, "has a type that Skerry lacks");
  if (!tensor)
    return emitDense(
        b, DenseElementsAttr::get(RankedTensorType::get({}, value.getType()),
                                  Attribute(value)));
  if (auto sparse = dyn_cast<SparseElementsAttr>(value);
      sparse && tensor.getRank() > 0)
    return emitSparse(b, sparse);
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  auto dense = dyn_cast<DenseElementsAttr>(value);
  Expr cells =
      resource ? emitResource(b, op, resource)
      : dense  ? emitDense(b, dense)
               : b.refuse(op, "is a kind of constant that Skerry cannot read");
  if (!cells || !isSparse(op.getType()))
    return cells;
  return cells.wrap(ToSparseOp::create(b, op.getType(), Value(cells)));
}
