// Convolution and pooling, of grids that store few cells.

#ifndef SKERRY_DIALECT_GRIDOPS_TD
#define SKERRY_DIALECT_GRIDOPS_TD

include "skerry/dialect/OpBase.td"

defvar Skerry_PerAxis = DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">;
defvar Skerry_Strides = (ins Skerry_PerAxis:$stride, Skerry_PerAxis:$padding,
                             Skerry_FlagOr<"false">:$same);

// `text` with a grid's type in place of each GRID.
class Skerry_GridExample<string text> {
  string result =
      !subst("GRID", "tensor<2x?x?x4xf32, #skerry.coo<i32, dense_dims = 1>>", text);
}

class Skerry_ConvolutionOp<string mnemonic, dag others, dag options>
    : Skerry_InferredOp<mnemonic> {
  let example = Skerry_GridExample<"%y = skerry." # mnemonic # [{(%x, %w, dilation = [2])
        : (GRID, tensor<3x3x4x4xf32>)
        -> GRID}]>.result;

  let arguments = !con(
      (ins Skerry_Sparse<Skerry_Inexact>:$x, Skerry_Dense<Skerry_Inexact>:$weight),
      others, (ins Optional<Skerry_Dense<Skerry_Inexact>>:$bias), options,
      (ins Skerry_PerAxis:$dilation,
           DefaultValuedOptionalAttr<Skerry_PositiveCount, "1">:$groups));
  let results = (outs Skerry_Sparse<>:$result);

  // The tensor whose cells the result has, if any, and the lists to check.
  code cells = ?;
  code strides = "{op.getStride(), op.getPadding(), op.getDilation(), op.getSame()}";
  let inference = "infer.convolution(op.getX(), op.getWeight(), op.getBias(), " #
                  cells # ", " # strides # ", op.getGroups())";
}

def Skerry_ConvOp : Skerry_ConvolutionOp<"conv", (ins), Skerry_Strides> {
  let summary = "A correlation, at every cell that an entry reaches";
  let details = [{
    x is a *grid*: a batch axis, 1 to 3 axes of space, and the channels. It is best
    hybrid COO with a block of channels at each entry, as the result is. `weight` has
    the kernel's extents, then the channels of one of the `groups` of x, and then all
    those of the result. `bias` is added to the stored cells.

    Cell o takes cell `o * stride - padding + t * dilation` through tap t. Each list has
    a number for each axis of space, or one for all. `padding` may also have two for
    each, before and after. With `same`, it is the least that gives
    ⌈extent / stride⌉ cells, and an odd one out goes after.
  }];
  let cells = "{}";
}

def Skerry_SubmConvOp : Skerry_ConvolutionOp<"subm_conv", (ins), (ins)> {
  let summary = "`conv` with `same`, but only at the cells that x stores";
  let cells = "op.getX()";
  let strides = "{{}, {}, op.getDilation()}";
}

def Skerry_ConvTransposeOp : Skerry_ConvolutionOp<"conv_transpose",
    (ins Skerry_Sparse<>:$like), Skerry_Strides> {
  let summary = "The way back from a `conv` or a pooling of `like`, to its stored cells";
  let details = [{
    Each pair of cells and each tap is as in that op, but x now holds the cell o. The
    channels of `like` do not matter.
  }];
  let example = Skerry_GridExample<[{%y = skerry.conv_transpose(%x, %w, %like, stride = [2])
        : (GRID, tensor<2x2x4x4xf32>,
        GRID)
        -> GRID}]>.result;
  let cells = "op.getLike()";
}

class Skerry_PoolOp<string mnemonic, string noun> : Skerry_InferredOp<mnemonic> {
  let summary = "The " # noun # " of the stored cells in each window that has one";
  let details = [{
    The windows are those of `conv`, but `stride` is by default the `kernel`. With
    `ceil_mode`, a last window may hang over the end, if it starts before the padding.
  }];
  let example = Skerry_GridExample<"%y = skerry." # mnemonic # [{(%x, kernel = [2])
        : GRID}]>.result;

  let arguments = !con((ins Skerry_Sparse<Skerry_Float>:$x, DenseI64ArrayAttr:$kernel),
                       Skerry_Strides,
                       (ins Skerry_PerAxis:$dilation, Skerry_FlagOr<"false">:$ceil_mode));
  let results = (outs Skerry_Sparse<>:$result);
  let inference = [{infer.pool(op.getX(), op.getKernel(),
      {op.getStride(), op.getPadding(), op.getDilation(), op.getSame()})}];
}

def Skerry_MaxPoolOp : Skerry_PoolOp<"max_pool", "greatest">;
def Skerry_AvgPoolOp : Skerry_PoolOp<"avg_pool", "mean">;

#endif // SKERRY_DIALECT_GRIDOPS_TD
