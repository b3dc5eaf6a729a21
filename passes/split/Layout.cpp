// The primitives that move elements. On a sparse tensor, each is an op on the
// pattern, the dense op on the blocks, and a gather or a scatter.

#include "skerry/passes/split/Splitter.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

SplitTensor split::lower(Splitter &b, skp::BroadcastOp op) {
  return SplitTensor::dense(
      spreadBuffer(b, b.get(op.getX()).values, op.getAxes(), b.getShape(op)));
}

SplitTensor split::lower(Splitter &b, skp::TransposeOp op) {
  SplitTensor x = b.get(op.getX());
  if (!x.pattern)
    return SplitTensor::dense(transposeBuffer(b, x.values, op.getPerm()));
  return transposeSparse(b, x, op.getPerm(), skc::getFormat(x.pattern).kind);
}

SplitTensor split::lower(Splitter &b, skp::ReshapeOp op) {
  SplitTensor x = b.get(op.getX());
  Values shape = b.getShape(op);
  if (x.pattern)
    return reshapeSparse(b, x, shape, Format::of(op.getType()));
  // Messages are split into heads by arithmetic, as a view needs a buffer.
  if (x.shape.size() == 2 && shape.size() > 2 && shape[0] == x.shape[0] &&
      isMessages(op.getX()))
    return SplitTensor::dense(
        b.generate(getElementType(x.values), shape, [&](Indices at) {
          Value column =
              linearize(b, at.drop_front(), Indices(shape).drop_front());
          return b.load(x.values, {at.front(), column});
        }));
  return SplitTensor::dense(reshapeBuffer(b, x.values, shape));
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

namespace {
/// Where the cells of a window lie in the whole: at `start + i * step`.
struct Placement {
  template <typename OpT>
  Placement(Splitter &b, OpT op)
      : starts(b.getNumbers(op.getStarts())),
        steps(b.getNumbers(op.getSteps())) {}

  /// The same along the axes of the values of a sparse tensor.
  Placement inBlocks(Splitter &b, const SplitTensor &x) const {
    Placement blocks = *this;
    blocks.starts =
        join(Value(b.index(0)), Indices(starts).drop_front(x.sparseRank));
    blocks.steps =
        join(Value(b.index(1)), Indices(steps).drop_front(x.sparseRank));
    return blocks;
  }
  /// Whether the window has all of an axis, in order.
  bool covers(size_t axis, Value inner, Value outer) const {
    return inner == outer && isConstant(starts[axis], 0) &&
           isConstant(steps[axis], 1);
  }
  bool covers(ValueRange inner, ValueRange outer) const {
    return llvm::all_of(llvm::seq(inner.size()), [&](size_t axis) {
      return covers(axis, inner[axis], outer[axis]);
    });
  }

  Values starts, steps;
};
} // namespace

static Value cropBuffer(Splitter &b, Value x, const Placement &window,
                        Indices extents) {
  if (window.covers(extents, getExtents(x)))
    return x;
  return b.generate(getElementType(x), extents, [&](Indices at) {
    Values source;
    for (auto [i, start, step] : llvm::zip(at, window.starts, window.steps))
      source.push_back(isConstant(step, -1) ? b.index(start) - i
                                            : b.index(i) * step + start);
    return b.load(x, source);
  });
}

static Value padBuffer(Splitter &b, Value x, const Placement &window,
                       Indices extents, Scalar border) {
  ValueRange inner = getExtents(x);
  if (window.covers(inner, extents))
    return x;
  for (Value step : window.steps)
    b.require((b.index(step) < 0) | (b.index(step) > 0), "a step is 0");
  return b.generate(getElementType(x), extents, [&](Indices at) {
    Values source, inside;
    for (auto [axis, i, start, step] :
         llvm::enumerate(at, window.starts, window.steps)) {
      Index offset =
          isConstant(step, -1) ? b.index(start) - i : b.index(i) - start;
      Index own = offset;
      if (!isConstant(step, 1) && !isConstant(step, -1)) {
        own = b.index(b.fold<arith::DivSIOp>(Value(offset), step));
        inside.push_back((own * step).equals(offset));
      }
      if (!window.covers(axis, inner[axis], extents[axis]))
        inside.push_back(own.within(inner[axis]));
      source.push_back(own);
    }
    return b.loadOr(b.constant(getElementType(x), border), x, source, inside);
  });
}

/// What a window takes from a row of CSR is one run of entries, so the values
/// are copied with no gather.
static Value copyRuns(Splitter &b, Value x, const SplitTensor &result,
                      Value sources) {
  Rows rows(b, result, result.sparseRank - 1);
  Value values = b.alloc(getElementType(x), getNnz(b, result.pattern));
  b.kernel([&] {
    b.loop(rows.getCount(), [&](Value row) {
      Space entries = rows.getEntries(row);
      Index first = b.loadIndex(entries.offsets, row);
      Index shift =
          b.loadIndex(sources, {first}, {first < entries.extent}) - first;
      b.loop(entries, [&](Value entry) {
        b.store(b.load(x, {shift + entry}), values, entry);
      });
    });
  });
  return values;
}

SplitTensor split::lower(Splitter &b, skp::WindowOp op) {
  SplitTensor x = b.get(op.getX());
  Placement window(b, op);
  Values shape = b.getShape(op);
  if (!x.pattern)
    return SplitTensor::dense(cropBuffer(b, x.values, window, shape));

  auto inside = Derivation::window(b, x, window.starts, shape);
  SplitTensor result = {shape, inside.getPattern(), x.sparseRank, {}};
  Value sources = inside.getSources(b);
  if (sources && skc::getFormat(x.pattern).kind == SKERRY_CSR)
    return result.withValues(copyRuns(b, x.values, result, sources));
  Value blocks =
      cropBuffer(b, x.values, window.inBlocks(b, x),
                 join(getExtents(x.values).front(), result.getBlockShape()));
  return result.withValues(
      gatherRows(b, blocks, sources, getNnz(b, result.pattern)));
}

SplitTensor split::lower(Splitter &b, skp::PadOp op) {
  SplitTensor x = b.get(op.getX());
  Placement window(b, op);
  if (!op.getLike())
    return SplitTensor::dense(
        padBuffer(b, x.values, window, b.getShape(op), op.getBorder()));

  SplitTensor like = b.get(op.getLike());
  auto inside = Derivation::window(b, like, window.starts, x.shape);
  SplitTensor part = {x.shape, inside.getPattern(), like.sparseRank, {}};
  Value blocks = sampleValues(b, x, part), nnz = getNnz(b, like.pattern);
  if (Value sources = inside.getSources(b))
    blocks = viewBuffer(b, scatterRows(b, blocks, sources, nnz),
                        join(nnz, part.getBlockShape()));
  return like.withValues(
      padBuffer(b, blocks, window.inBlocks(b, like),
                join(getExtents(blocks).front(), like.getBlockShape()), 0));
}
