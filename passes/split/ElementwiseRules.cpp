// Elementwise ops, and the ops that make tensors or change their format.

#include "skerry/passes/split/Rules.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

/// The shape and the pattern of an elementwise op's result.
static Parts getLayout(Splitter &b, ElementwiseOpInterface op,
                       ArrayRef<Parts> operands) {
  Pairing pairing = op.getPairing();
  const auto *sparse =
      llvm::find_if(operands, [](const Parts &x) { return x.pattern; });
  if (sparse == operands.end() && pairing != Pairing::Same)
    return {broadcastShapes(
                b, op->getOperandTypes(),
                llvm::map_to_vector(operands, [](Parts x) { return x.shape; })),
            {},
            0,
            {}};
  if (pairing == Pairing::Same)
    return operands.front();

  Parts layout = *sparse;
  const Parts &x = operands[0], &y = operands[1];
  if (x.pattern && y.pattern && pairing != Pairing::First &&
      !haveSameEntries(x.pattern, y.pattern)) {
    b.requireShape(x.shape, y.shape);
    layout.pattern =
        b.pure<skc::MergeOp>(x.pattern.getType(), x.pattern, y.pattern,
                             pairing == Pairing::Intersection);
  }
  return layout;
}

static void requireNoZero(Splitter &b, Value divisors, const AxisMap &map,
                          ValueRange extents) {
  Value found = b.generate(b.getI1Type(), {}, [&](Indices) {
    return b.sumNest(extents, b.getI1Type(), [&](Indices at) {
      Element divisor = b.load(divisors, applyMap(b, map, at));
      return compare("eq", divisor, divisor.like(0));
    });
  });
  b.require(b.loadIndex(found, {}).equals(0), "integer division by zero");
}

Parts split::splitElementwise(Splitter &b, ElementwiseOpInterface op) {
  auto operands =
      llvm::map_to_vector(op->getOperands(), [&](Value x) { return b.get(x); });
  Parts layout = getLayout(b, op, operands);
  Values extents = getValueExtents(b, layout);

  Values buffers;
  SmallVector<AxisMap> maps;
  for (auto [operand, x] : llvm::zip(op->getOperands(), operands)) {
    AxisMap identity = llvm::to_vector(llvm::seq(std::ssize(extents)));
    if (x.pattern || op.getPairing() == Pairing::Same) {
      buffers.push_back(sample(b, x, layout));
      maps.push_back(identity);
      continue;
    }
    AxisMap map = getBroadcastMap(getTensorType(operand), layout.shape.size());
    if (layout.pattern)
      for (auto [axis, extent] : llvm::zip(map, x.shape))
        if (axis != stretched)
          b.requireShape(layout.shape[axis], extent, axis);
    buffers.push_back(layout.pattern ? sampleDense(b, x.values, map, layout)
                                     : x.values);
    maps.push_back(layout.pattern ? identity : map);
  }

  Type element = getElementTypeOrSelf(op->getResult(0));
  if (isa<DivOp>(op.getOperation()) && !isInexact(element))
    requireNoZero(b, buffers[1], maps[1], extents);
  return layout.withValues(b.generate(element, extents, [&](Indices at) {
    SmallVector<Element> elements;
    for (auto [buffer, map] : llvm::zip(buffers, maps))
      elements.push_back(b.load(buffer, applyMap(b, map, at)));
    return op.compute(elements);
  }));
}

//===----------------------------------------------------------------------===//
// Construction
//===----------------------------------------------------------------------===//

static Parts splitToSparse(Splitter &b, ToSparseOp op) {
  Parts x = b.get(op.getX());
  if (x.pattern)
    return x;
  Format format = Format::of(op.getType());
  Parts result = {x.shape, {}, x.shape.size() - format.denseDims, {}};
  SmallVector<bool> inBlock(result.sparseRank, false);
  inBlock.resize(x.shape.size(), true);
  // What counts is the value that would be stored, so a half one is rounded.
  Value nonzero = b.generate(b.getI1Type(), x.shape, [&](Indices at) {
    return b.load(x.values, at)
        .castTo(op.getType().getElementType())
        .castTo(b.getI1Type());
  });
  Value mask = sumBuffer(b, nonzero, inBlock, b.getI1Type());
  result.pattern = b.pure<skc::NonzerosOp>(getPatternType(format), mask,
                                           result.getSparseShape());
  return result.withValues(sample(b, x, result));
}

static Parts splitFromCoo(Splitter &b, FromCooOp op) {
  Format format = Format::of(op.getType());
  Values shape = b.getShape(op.getType(), op.getExtents());
  Parts result = {shape, {}, shape.size() - format.denseDims, {}};
  Parts indices = b.get(op.getIndices()), given = b.get(op.getValues());
  Value count = given.shape.front();
  b.requireEqual(indices.shape[1], count, "the numbers of indices and values");
  b.requireShape(Indices(given.shape).drop_front(), result.getBlockShape(),
                 result.sparseRank);

  auto sorted =
      Derivation::assemble(b, indices.values, format, result.getSparseShape());
  result.pattern = sorted.getPattern();
  return result.withValues(
      sumSegments(b, gatherRows(b, given.values, sorted.getSources(b), count),
                  sorted.getOffsets(b), getNnz(b, result.pattern),
                  op.getType().getElementType()));
}

static Parts splitLookup(Splitter &b, skc::LookupOp op) {
  Parts x = b.get(op.getX()), indices = b.get(op.getIndices()), cells = x;
  auto sorted = Derivation::assemble(
      b, indices.values, skc::getFormat(x.pattern), x.getSparseShape());
  cells.pattern = sorted.getPattern();
  return Parts::dense(gatherRows(b, sample(b, x, cells), sorted.getTargets(b),
                                 indices.shape[1]));
}

static Parts sampleParts(Splitter &b, Value x, Value like) {
  return b.get(like).withValues(sample(b, b.get(x), b.get(like)));
}

void split::addConstructionRules(Rules &rules) {
  rules.add(splitToSparse);
  rules.add(splitFromCoo);
  rules.add(splitLookup);
  rules.add([](Splitter &b, MaskAsOp op) {
    return sampleParts(b, op.getX(), op.getMask());
  });
  rules.add([](Splitter &b, skc::SampleOp op) {
    return sampleParts(b, op.getX(), op.getLike());
  });
  rules.add([](Splitter &b, ToDenseOp op) {
    return Parts::dense(densify(b, b.get(op.getX())));
  });
  rules.add([](Splitter &b, ValuesOp op) {
    return Parts::dense(b.get(op.getX()).values);
  });
  rules.add([](Splitter &b, WithValuesOp op) {
    Parts x = b.get(op.getX()), values = b.get(op.getV());
    b.requireShape(getValueExtents(b, x), values.shape);
    return x.withValues(values.values);
  });
  rules.add([](Splitter &b, ConstantOp op) {
    return Parts::dense(fillBuffer(b, op.getType().getElementType(),
                                   b.getShape(op.getType(), op.getExtents()),
                                   op.getValue()));
  });
  rules.add([](Splitter &b, skc::FullLikeOp op) {
    Parts like = b.get(op.getLike());
    return like.withValues(fillBuffer(b, op.getType().getElementType(),
                                      getValueExtents(b, like), op.getValue()));
  });
}
