// slice, its gradient, and pad.

#include "skerry/passes/split/Rules.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

namespace {
struct Window {
  template <typename OpT>
  Window(Splitter &b, OpT op, const Parts &x)
      : starts(x.shape.size(), b.index(0)), shape(x.shape) {
    for (auto [axis, start, end] :
         llvm::zip(normalizeAxes(op.getAxes(), x.shape.size()), op.getStarts(),
                   op.getEnds())) {
      Index extent = b.index(x.shape[axis]);
      auto clamp = [&](int64_t bound) {
        return bound < 0 ? (extent + bound).max(0) : extent.min(bound);
      };
      if (start != 0)
        starts[axis] = clamp(start);
      shape[axis] =
          start == 0 ? clamp(end) : (clamp(end) - starts[axis]).max(0);
    }
  }

  /// The starts along the axes of a sparse tensor's values.
  Values getBlockStarts(Splitter &b, const Parts &x) const {
    return join(Value(b.index(0)), Indices(starts).drop_front(x.sparseRank));
  }

  Values starts, shape;
};
} // namespace

/// What a window takes from a row of CSR is one run of entries, so the values
/// are copied with no gather.
static Value copyRuns(Splitter &b, Value x, const Parts &result,
                      Value sources) {
  Value nnz = getNnz(b, result.pattern);
  Value offsets = getOffsets(b, result.pattern, result.sparseRank - 1);
  Value rows = b.multiply(Indices(result.shape).drop_back());
  Value values = b.alloc(getElementType(x), nnz);
  b.kernel([&] {
    b.loop(rows, [&](Value row) {
      Index first = b.loadIndex(offsets, row);
      Index shift = b.loadIndex(sources, {first}, {first < nnz}) - first;
      b.loop({nnz, offsets, row}, [&](Value entry) {
        b.store(b.load(x, {shift + entry}), values, entry);
      });
    });
  });
  return values;
}

static Parts splitSlice(Splitter &b, SliceOp op) {
  Parts x = b.get(op.getX());
  Window window(b, op, x);
  if (!x.pattern)
    return Parts::dense(sliceBuffer(b, x.values, window.starts, window.shape));

  auto inside = Derivation::window(b, x, window.starts, window.shape);
  Parts result = {window.shape, inside.getPattern(), x.sparseRank, {}};
  Value sources = inside.getSources(b);
  if (sources && skc::getFormat(x.pattern).kind == SKERRY_CSR)
    return result.withValues(copyRuns(b, x.values, result, sources));
  Value blocks =
      sliceBuffer(b, x.values, window.getBlockStarts(b, x),
                  join(getExtents(x.values).front(), result.getBlockShape()));
  return result.withValues(
      gatherRows(b, blocks, sources, getNnz(b, result.pattern)));
}

static Parts splitSliceGrad(Splitter &b, SliceGradOp op) {
  Parts x = b.get(op.getX()), dout = b.get(op.getDout());
  Window window(b, op, x);
  Parts out = {window.shape, {}, x.sparseRank, {}};
  if (!x.pattern)
    return Parts::dense(
        embedBuffer(b, sample(b, dout, out), window.starts, x.shape, 0));

  auto inside = Derivation::window(b, x, window.starts, window.shape);
  out.pattern = inside.getPattern();
  Value blocks = sample(b, dout, out);
  if (Value sources = inside.getSources(b)) {
    Value nnz = getNnz(b, x.pattern);
    blocks = viewBuffer(b, scatterRows(b, blocks, sources, nnz),
                        join(nnz, out.getBlockShape()));
  }
  return x.withValues(
      embedBuffer(b, blocks, window.getBlockStarts(b, x),
                  join(getExtents(blocks).front(), x.getBlockShape()), 0));
}

static Parts splitPad(Splitter &b, PadOp op) {
  Parts x = b.get(op.getX());
  Values starts, shape;
  for (auto [extent, low, high] :
       llvm::zip(x.shape, op.getLow(), op.getHigh())) {
    starts.push_back(b.index(low));
    shape.push_back(b.index(extent) + low + high);
    int64_t room = std::numeric_limits<int64_t>::max() - low - high;
    if (low > 0 || high > 0)
      b.require(b.index(extent) <= room,
                "the shape is too large: padding {} overflows i64", {extent});
  }
  return Parts::dense(embedBuffer(b, x.values, starts, shape, op.getValue()));
}

void split::addWindowRules(Rules &rules) {
  rules.add(splitSlice);
  rules.add(splitSliceGrad);
  rules.add(splitPad);
}
