// Convolution and pooling. Each lists its pairs of cells as a pattern, and is
// then a contraction or a reduction over that. They are differentiated through
// those.

#include "skerry/dialect/rules/Rules.h"
#include "skerry/ir/Inference.h"

using namespace mlir;
using namespace skerry;

namespace {
/// How a kernel slides over a grid.
class Stencil {
public:
  Stencil(Expr grid, ValueRange kernel, const Strides &strides,
          bool ceilMode = false);

  /// True at each cell that an entry reaches.
  Expr reach() const;
  /// True at [o, t, i] if entry o of `outputs` takes the grid's entry i through
  /// tap t.
  Expr findPairs(Expr outputs) const;
  /// Requires a grid that this gives, with or without `ceilMode`.
  void requireOutput(Expr outputs) const;

private:
  void addAxis(Index kernel, int64_t stride, Index before, int64_t dilation) {
    numbers.append({kernel, b.index(stride), before, b.index(dilation)});
  }

  CheckBuilder &b;
  Expr grid;
  Index taps;
  Values numbers;
  /// The outputs' extents, but for the channels.
  Values rounded, roundedUp;
};
} // namespace

Stencil::Stencil(Expr grid, ValueRange kernel, const Strides &strides,
                 bool ceilMode)
    : b(grid.getBuilder()), grid(grid), taps(b.multiply(kernel)),
      rounded{grid.getExtent(0)}, roundedUp(rounded) {
  addAxis(b.index(1), 1, b.index(0), 1);
  for (auto [axis, count] : llvm::enumerate(kernel)) {
    auto pick = [&](Axes list, int64_t otherwise, size_t side = 0) {
      return list.empty()                  ? otherwise
             : list.size() == 1            ? list[0]
             : list.size() > kernel.size() ? list[2 * axis + side]
                                           : list[axis];
    };
    int64_t stride = pick(strides.stride, 1),
            dilation = pick(strides.dilation, 1);
    Index size = b.index(count), extent = grid.getExtent(int64_t(axis) + 1);
    b.require((size - 1).within(Strides::limit),
              "the kernel's extent must be from 1 to 2^31 - 1, but is {}",
              {size});
    Index span = (size - 1) * dilation + 1;
    b.require(extent <= INT64_MAX / 2 - 2 * Strides::limit,
              "the grid is too large: it has the extent {}", {extent});

    Index before = b.index(pick(strides.padding, 0));
    Index room = extent + before + pick(strides.padding, 0, 1) - span;
    Index fewest = room / stride + 1, most = room.ceilDiv(stride) + 1;
    if (strides.same) {
      fewest = most = extent.ceilDiv(stride);
      before = ((most - 1) * stride + span - extent).max(0) / 2;
    } else {
      fewest = (room < 0).select(0, fewest);
      most = ((most - 1) * stride >= extent + before)
                 .select(most - 1, most)
                 .max(fewest);
      b.require(ceilMode ? room > -stride : room >= 0,
                "the kernel spans {} cells along axis " + Twine(axis + 1) +
                    ", but the padded grid has only {}",
                {span, room + span});
    }
    addAxis(size, stride, before, dilation);
    rounded.push_back(fewest);
    roundedUp.push_back(most);
  }
  if (!ceilMode)
    roundedUp = rounded;
}

Expr Stencil::reach() const {
  Format format = {SKERRY_COO, grid.getFormat().index};
  Type type = skp::getDynamicType(std::ssize(roundedUp), b.getI1Type(),
                                  format.getEncoding());
  return {b, skp::ReachOp::create(b, type, grid, numbers, roundedUp)};
}

Expr Stencil::findPairs(Expr outputs) const {
  Format format = Format::plainCoo(b);
  Type type = skp::getDynamicType(3, b.getI1Type(), format.getEncoding());
  return {b, skp::PairsOp::create(b, type, grid, outputs, taps, numbers)};
}

void Stencil::requireOutput(Expr outputs) const {
  for (auto [axis, fewest, most] : llvm::enumerate(rounded, roundedUp)) {
    Index extent = outputs.getExtent(int64_t(axis));
    b.require(extent.equals(fewest) | extent.equals(most),
              "x has the extent {} along axis " + Twine(axis) +
                  ", but with this kernel, stride and padding, like gives {}",
              {extent, fewest});
  }
}

/// x with a block of channels at each entry.
static Expr asGrid(Expr x) {
  return convert(x, {SKERRY_COO, x.getFormat().index, 1});
}

static Values getKernel(Expr weight) {
  return Values(ArrayRef<Value>(weight.getShape()).drop_back(2));
}

template <typename OpT>
static Strides getStrides(OpT op) {
  return {op.getStride(), op.getPadding(), op.getDilation(), op.getSame()};
}

/// A row for each of the pairs' first cells.
static Expr applyWeight(Expr rows, Expr weight, Expr pairs, int64_t groups) {
  enum : int64_t { In, Out, Group };
  CheckBuilder &b = rows.getBuilder();
  Index count = rows.getExtent(0), taps = pairs.getExtent(1);
  Index in = weight.getExtent(weight.getRank() - 2),
        out = weight.getExtent(weight.getRank() - 1);
  if (groups == 1) {
    b.requireEqual(rows.getExtent(1), in,
                   "the channels of x and of the weight");
    return contractRows({rows, {In}},
                        {reshape(weight, {taps, in, out}), {In, Out}}, {Out},
                        pairs);
  }

  Index parts = b.index(groups), each = out / groups;
  b.requireEqual(rows.getExtent(1), b.multiply({in, parts}),
                 "the channels of x and of all the weight's groups");
  b.require((out % groups).equals(0),
            "the weight's {} result channels do not divide into {} groups",
            {out, parts});
  // If each channel is a group, the lanes of vectors should run across those.
  if (weight.getType().getShape().end()[-2] == 1) {
    rows = reshape(broadcast(rows, {0, 1}, {count, rows.getExtent(1), each}),
                   {count, out});
    return contractRows({rows, {Out}}, {reshape(weight, {taps, out}), {Out}},
                        {Out}, pairs);
  }
  return reshape(
      contractRows({reshape(rows, {count, parts, in}), {Group, In}},
                   {reshape(weight, {taps, in, parts, each}), {In, Group, Out}},
                   {Group, Out}, pairs),
      {pairs.getExtent(0), out});
}

template <typename OpT>
static Expr convolve(OpT op, Expr x, Expr pairs, Expr cells) {
  Expr rows =
      applyWeight(getValues(x), x.wrap(op.getWeight()), pairs, op.getGroups());
  if (Expr bias = x.wrap(op.getBias())) {
    x.getBuilder().requireEqual(bias.getExtent(0), rows.getExtent(1),
                                "the channels of the bias and of the result");
    rows = rows + broadcast(bias, {1}, rows.getShape());
  }
  return withBlocks(cells, rows);
}

template <typename OpT>
static Expr pool(OpT op, Expr x, skc::Combiner combiner) {
  CheckBuilder &b = x.getBuilder();
  Axes extents = op.getKernel();
  Values kernel;
  for (int64_t axis : llvm::seq(x.getRank() - 2))
    kernel.push_back(b.index(extents[extents.size() > 1 ? axis : 0]));
  Strides strides = getStrides(op);
  if (strides.stride.empty())
    strides.stride = extents;
  Stencil stencil(x, kernel, strides, op.getCeilMode());
  Expr cells = stencil.reach(), pairs = stencil.findPairs(cells);
  Expr taken =
      gather(getValues(x).promote(), {{getCoordinates(pairs, 2)}, {0}});
  Expr rows = reduce(withBlocks(pairs, taken), {0, 3}, combiner);
  if (combiner == skc::Combiner::Sum) {
    Expr counts = reduce(pairs.castTo(rows.getElementType()), {0});
    rows = rows / broadcast(counts, {0}, rows.getShape());
  }
  return withBlocks(cells, rows);
}

void skerry::addGridRules(Rules &rules) {
  rules.composite([](ConvOp op, Expr x, Expr weight) {
    x = asGrid(x);
    Stencil stencil(x, getKernel(weight), getStrides(op));
    Expr cells = stencil.reach();
    return convolve(op, x, stencil.findPairs(cells), cells);
  });
  rules.composite([](SubmConvOp op, Expr x, Expr weight) {
    x = asGrid(x);
    Stencil stencil(x, getKernel(weight),
                    {{}, {}, op.getDilation(), /*same=*/true});
    return convolve(op, x, stencil.findPairs(x), x);
  });
  rules.composite([](ConvTransposeOp op, Expr x, Expr weight, Expr like) {
    x = asGrid(x);
    like = asGrid(like);
    Stencil stencil(like, getKernel(weight), getStrides(op), /*ceilMode=*/true);
    stencil.requireOutput(x);
    return convolve(op, x, transpose(stencil.findPairs(x), {2, 1, 0}), like);
  });
  rules.composite([](MaxPoolOp op, Expr x) {
    return pool(op, asGrid(x), skc::Combiner::Max);
  });
  rules.composite([](AvgPoolOp op, Expr x) {
    return pool(op, asGrid(x), skc::Combiner::Sum);
  });
}
