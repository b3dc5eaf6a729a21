#ifndef SKERRY_DIALECT_SHAPEOPS_TD
#define SKERRY_DIALECT_SHAPEOPS_TD

include "skerry/dialect/OpBase.td"

// An op that moves or adds the elements of one tensor.
class Skerry_ShapeOp<string mnemonic, Type operand, dag attrs>
    : Skerry_InferredOp<mnemonic> {
  Type operandType = operand;
  dag attributes = attrs;

  let arguments = !con((ins operand:$x), attrs);
  let results = (outs operand:$result);
}

class Skerry_ShapeGradOp<Skerry_ShapeOp forward, string rule = "gradient">
    : Skerry_InferredOp<forward.opName # "_grad"> {
  let summary = "Gradient of `" # forward.opName # "`";
  let details = [{
    Only the shape and the pattern of `x` are read. `dout` may have any format
    and pattern.
  }];

  let arguments = !con((ins forward.operandType:$x, Skerry_Tensor<>:$dout),
                       forward.attributes);
  let results = (outs forward.operandType:$dx);
  let inference = "infer." # rule # "(op.getX(), op.getDout(), " #
                  forward.inference # ")";
}

def Skerry_TransposeOp : Skerry_ShapeOp<"transpose", Skerry_Tensor<>,
                                        (ins DenseI64ArrayAttr:$perm)> {
  let summary = "Permutation of the axes";
  let details = [{
    Axis i of the result is axis `perm[i]` of `x`. In a hybrid tensor, the sparse
    axes and the dense ones each move only among themselves.
  }];
  let example = [{%y = skerry.transpose(%x, perm = [1, 0])
        : (tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<8x4xf32, #skerry.csr<i32>>}];
  let inference = "infer.transpose(op.getX(), op.getPerm())";
  let hasFolder = 1;
}

def Skerry_TransposeGradOp : Skerry_InferredOp<"transpose_grad"> {
  let summary = "Gradient of `transpose`";
  let details = "    The inverse permutation of `dout`, whose pattern it keeps.";
  let example = [{%dx = skerry.transpose_grad(%dout, perm = [1, 0])
        : (tensor<8x4xf32>) -> tensor<4x8xf32>}];

  let arguments = (ins Skerry_Tensor<>:$dout, DenseI64ArrayAttr:$perm);
  let results = (outs Skerry_Tensor<>:$dx);
  let inference =
      "infer.transpose(op.getDout(), op.getPerm(), /*inverse=*/true)";
}

def Skerry_ReshapeOp : Skerry_ShapeOp<"reshape", Skerry_Tensor<>,
                                      (ins DenseI64ArrayAttr:$shape)> {
  let summary = "The same elements in row-major order, in another shape";
  let details = [{
    In `shape`, one −1 is inferred, and a 0 copies the extent of `x` at that
    position. A hybrid tensor keeps its dense axes. The result type may have a
    wider index type than `x`. A coordinate that does not fit is an error.
  }];
  let example = [{%y = skerry.reshape(%x, shape = [0, -1])
        : (tensor<4x2x3xf32>) -> tensor<4x6xf32>}];
  let inference = "infer.reshape(op.getX(), op.getShape())";
  let fits = "::skerry::fitsReshape";
}

def Skerry_ReshapeGradOp : Skerry_ShapeGradOp<Skerry_ReshapeOp> {
  let example = [{%dx = skerry.reshape_grad(%x, %dout)
        : (tensor<4x2x3xf32>, tensor<4x6xf32>) -> tensor<4x2x3xf32>}];
  let arguments = (ins Skerry_Tensor<>:$x, Skerry_Tensor<>:$dout,
                       OptionalAttr<DenseI64ArrayAttr>:$shape);
  let inference = "infer.reshapeGrad(op.getX(), op.getDout(), op.getShape())";
}

def Skerry_SliceOp : Skerry_ShapeOp<"slice", Skerry_Tensor<>,
                                    (ins DenseI64ArrayAttr:$axes,
                                         DenseI64ArrayAttr:$starts,
                                         DenseI64ArrayAttr:$ends)> {
  let summary = "A window, with step 1";
  let details = [{
    Each of `axes` has a start and an end, as in Python: a negative one counts
    from the end, both are clamped, and the window may be empty.
  }];
  let example = [{%y = skerry.slice(%x, axes = [1], starts = [2], ends = [-1])
        : (tensor<4x8xf32>) -> tensor<4x5xf32>}];
  let inference =
      "infer.slice(op.getX(), op.getAxes(), op.getStarts(), op.getEnds())";
}

def Skerry_SliceGradOp : Skerry_ShapeGradOp<Skerry_SliceOp> {
  let example = [{%dx = skerry.slice_grad(%x, %dout, axes = [1], starts = [2], ends = [-1])
        : (tensor<4x8xf32>, tensor<4x5xf32>) -> tensor<4x8xf32>}];
}

def Skerry_StridedSliceOp : Skerry_InferredOp<"strided_slice"> {
  let summary = "Python's `x[start:stop:step]` along one axis";
  let details = [{
    The bounds are numbers, so they may be computed. A negative one counts from
    the end, and both are clamped. A sparse `x` takes only a step of 1.
  }];
  let example = [{%y = skerry.strided_slice(%x, %start, %stop, axis = 1, step = -2)
        : (tensor<4x8xf32>, index, index) -> tensor<4x?xf32>}];

  let arguments = (ins Skerry_Tensor<>:$x, Index:$start, Index:$stop,
                       I64Attr:$axis,
                       DefaultValuedOptionalAttr<I64Attr, "1">:$step);
  let results = (outs Skerry_Tensor<>:$result);
  let tensors = "operands.take_front(1)";
  let inference = [{infer.stridedSlice(op.getX(), op.getStart(), op.getStop(),
                                       op.getAxis(), op.getStep())}];
}

def Skerry_ConcatenateOp : Skerry_InferredOp<"concatenate"> {
  let summary = "The `parts` one after another along `axis`";
  let details = "    They have one element type, and their other extents are equal.";
  let example = [{%z = skerry.concatenate(%x, %y, axis = 1)
        : (tensor<4x8xf32>, tensor<4x2xf32>) -> tensor<4x10xf32>}];

  let arguments = (ins Variadic<Skerry_Dense<>>:$parts, I64Attr:$axis);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.concatenate(op.getParts(), op.getAxis())";
}

def Skerry_ReverseOp : Skerry_ShapeOp<"reverse", Skerry_Dense<>,
                                      (ins DenseI64ArrayAttr:$axes)> {
  let summary = "The elements in reverse order along `axes`";
  let example = "%y = skerry.reverse(%x, axes = [0, -1]) : tensor<4x8xf32>";
  let inference = "infer.alongAxes(op.getX(), op.getAxes())";
  let hasFolder = 1;
}

def Skerry_RollOp : Skerry_ShapeOp<"roll", Skerry_Dense<>,
                                   (ins DenseI64ArrayAttr:$shifts,
                                        DenseI64ArrayAttr:$axes)> {
  let summary = "The elements moved along `axes`, as by `numpy.roll`";
  let details = "    What a shift pushes off one end comes in at the other.";
  let example = "%y = skerry.roll(%x, shifts = [3], axes = [1]) : tensor<4x8xf32>";
  let inference = "infer.alongAxes(op.getX(), op.getAxes(), op.getShifts())";
}

def Skerry_PadOp : Skerry_ShapeOp<"pad", Skerry_Dense<>,
                                  (ins DenseI64ArrayAttr:$low,
                                       DenseI64ArrayAttr:$high,
                                       Skerry_ScalarOr<"0">:$value)> {
  let summary = "x with a border of `value`";
  let details = "    `low` and `high` hold an amount of 0 or more for each axis.";
  let example = [{%y = skerry.pad(%x, low = [1, 0], high = [1, 2], value = 0.5)
        : (tensor<4x8xf32>) -> tensor<6x10xf32>}];
  let inference = "infer.pad(op.getX(), op.getLow(), op.getHigh())";
}

def Skerry_BroadcastOp : Skerry_ShapeOp<"broadcast", Skerry_Dense<>,
                                        (ins DenseI64ArrayAttr:$repeats)> {
  let summary = "Copies of x side by side, as `numpy.tile`";
  let details = "    `repeats` holds a count for each axis.";
  let example = [{%y = skerry.broadcast(%x, repeats = [2, 3])
        : (tensor<4x1xf32>) -> tensor<8x3xf32>}];
  let inference = "infer.tile(op.getX(), op.getRepeats())";
}

def Skerry_BroadcastGradOp : Skerry_ShapeGradOp<Skerry_BroadcastOp> {
  let example = [{%dx = skerry.broadcast_grad(%x, %dout, repeats = [2, 3])
        : (tensor<4x1xf32>, tensor<8x3xf32>) -> tensor<4x1xf32>}];
}

def Skerry_ReduceSumOp : Skerry_ShapeOp<"reduce_sum", Skerry_Tensor<>,
    (ins DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$axes,
         Skerry_FlagOr<"false">:$keep_dim)> {
  let summary = "The sum along `axes`, or along all if there are none";
  let details = [{
    Each element is converted to the result's element type and then added.
    Inference gives `i64` for integers and `i1`, whose own sum is "or". With
    `keep_dim`, the summed axes stay, with extent 1.

    For a sparse `x`, the result type may be dense or sparse, in any format. A
    sparse result stores the cells that an entry of `x` falls in.
  }];
  let example = [{%y = skerry.reduce_sum(%x, axes = [1])
        : (tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<4xf32>}];
  let inference = "infer.reduceSum(op.getX(), op.getAxes(), op.getKeepDim())";
  let fits = "::skerry::fitsSum";
  let hasVerifier = 1;
}

def Skerry_ReduceSumGradOp
    : Skerry_ShapeGradOp<Skerry_ReduceSumOp, "convertedGradient"> {
  let example = [{%dx = skerry.reduce_sum_grad(%x, %dout, axes = [1])
        : (tensor<4x8xf32>, tensor<4xf32>) -> tensor<4x8xf32>}];
}

def Skerry_ConstantOp : Skerry_Op<"constant"> {
  let summary = "A tensor filled with `value`";
  let details = [{
    There is one operand for each dynamic extent, from `tensor.dim` or
    `arith.constant`. A dense `arith.constant` is a tensor too.
  }];
  let example = "%y = skerry.constant(value = 0.5) : tensor<4x8xf32>";

  let arguments = (ins Variadic<Index>:$extents, Skerry_Scalar:$value);
  let results = (outs Skerry_Dense<>:$result);
  let hasVerifier = 1;
}

def Skerry_IotaOp : Skerry_InferredOp<"iota"> {
  let summary = "The integers from 0 up to `count`";
  let details = "    A negative count is an error.";
  let example = "%y = skerry.iota(%count) : (index) -> tensor<?xi64>";

  let arguments = (ins Index:$count);
  let results = (outs Skerry_Dense<>:$result);
  let tensors = "{}";
  let inference = "infer.iota(op.getCount())";
}

#endif // SKERRY_DIALECT_SHAPEOPS_TD
