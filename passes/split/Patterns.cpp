// The primitives that make patterns, or go between them and dense values.

#include "skerry/passes/split/Splitter.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

/// The shape of the result of `op`, and which of its axes are sparse.
static SplitTensor getEmptyResult(Splitter &b, Operation *op) {
  Values shape = b.getShape(op);
  return {shape,
          {},
          shape.size() - Format::of(op->getResult(0).getType()).denseDims,
          {}};
}

SplitTensor split::lower(Splitter &b, skp::ValuesOp op) {
  return SplitTensor::dense(b.get(op.getX()).values);
}

SplitTensor split::lower(Splitter &b, skp::WithValuesOp op) {
  return b.get(op.getLike()).withValues(b.get(op.getX()).values);
}

SplitTensor split::lower(Splitter &b, skp::WithBlocksOp op) {
  SplitTensor x = b.get(op.getLike()).withValues(b.get(op.getX()).values);
  x.shape = b.getShape(op);
  return reshapeSparse(b, x, x.shape, Format::of(op.getType()));
}

SplitTensor split::lower(Splitter &b, skp::ConvertOp op) {
  SplitTensor x = b.get(op.getX());
  return isSparse(op.getType()) ? convertSparse(b, x, Format::of(op.getType()))
                                : SplitTensor::dense(densify(b, x));
}

SplitTensor split::lower(Splitter &b, skp::CoordinatesOp op) {
  return SplitTensor::dense(
      locateEntries(b, b.get(op.getLike()), int64_t(op.getAxis())));
}

SplitTensor split::lower(Splitter &b, skp::OffsetsOp op) {
  Value offsets = getOffsets(b, b.get(op.getLike()).pattern, 1);
  return SplitTensor::dense(
      b.generate(b.getI64Type(), b.getShape(op), [&](Indices at) {
        return b.asElement(b.loadIndex(offsets, at));
      }));
}

SplitTensor split::lower(Splitter &b, skp::NonzerosOp op) {
  SplitTensor result = getEmptyResult(b, op);
  Value mask = reduceBuffer(b, b.get(op.getX()).values,
                            getIdentityMap(result.sparseRank),
                            skc::Combiner::Sum, b.getI1Type());
  result.pattern = b.pure<skc::NonzerosOp>(
      getPatternType(Format::of(op.getType())), mask, result.getSparseShape());
  return markEntries(b, result);
}

SplitTensor split::lower(Splitter &b, skp::MergeOp op) {
  SplitTensor x = b.get(op.getA()), y = b.get(op.getB());
  if (!haveSameEntries(x.pattern, y.pattern))
    x.pattern = b.pure<skc::MergeOp>(x.pattern.getType(), x.pattern, y.pattern,
                                     op.getIntersect());
  return markEntries(b, x);
}

SplitTensor split::lower(Splitter &b, skp::AssembleOp op) {
  SplitTensor result = getEmptyResult(b, op), given = b.get(op.getX());
  auto sorted =
      Derivation::assemble(b, b.get(op.getIndices()).values,
                           Format::of(op.getType()), result.getSparseShape());
  result.pattern = sorted.getPattern();
  Value blocks =
      gatherRows(b, given.values, sorted.getSources(b), given.shape.front());
  return result.withValues(
      reduceSegments(b, blocks, sorted.getOffsets(b), getNnz(b, result.pattern),
                     skc::Combiner::Sum, getElementType(blocks)));
}

SplitTensor split::lower(Splitter &b, skp::LookupOp op) {
  SplitTensor x = b.get(op.getX()), indices = b.get(op.getIndices()), cells = x;
  auto sorted = Derivation::assemble(
      b, indices.values, skc::getFormat(x.pattern), x.getSparseShape());
  cells.pattern = sorted.getPattern();
  return SplitTensor::dense(gatherRows(b, sampleValues(b, x, cells),
                                       sorted.getTargets(b), indices.shape[1]));
}
