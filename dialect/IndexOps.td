#ifndef SKERRY_DIALECT_INDEXOPS_TD
#define SKERRY_DIALECT_INDEXOPS_TD

include "skerry/dialect/OpBase.td"

defvar Skerry_Indices =
    Variadic<Skerry_Dense<AnyTypeOf<[I1, I32, I64], "i1, i32 or i64">>>;

def Skerry_IndexOp : Skerry_InferredOp<"index"> {
  let summary = "NumPy's `x[indices]`";
  let details = [{
    The indices address the leading axes of `x`, and broadcast together. A
    negative one has the extent added; one that is out of range is an error. An
    `i1` mask of rank r stands for the r coordinate lists of its true cells.

    A sparse `x` takes an index for each of its sparse axes, and gives 0 where it
    stores nothing.
  }];
  let example = [{%y = skerry.index(%x, %rows)
        : (tensor<4x8xf32>, tensor<3xi32>) -> tensor<3x8xf32>}];

  let arguments = (ins Skerry_Tensor<>:$x, Skerry_Indices:$indices);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.index(op.getX(), op.getIndices())";
}

def Skerry_IndexPutOp : Skerry_InferredOp<"index_put"> {
  let summary = "A copy of x after `x[indices] = value`";
  let details = [{
    The indices are as for `index`, and `value` broadcasts to the shape that it
    would give. Of repeated targets the last wins, or with `accumulate` all are
    added. If no cell is addressed, the result is `x` and `value` goes unchecked.
  }];
  let example = [{%y = skerry.index_put(%x, %value, %rows, accumulate = true)
        : (tensor<4x8xf32>, tensor<3x8xf32>, tensor<3xi32>) -> tensor<4x8xf32>}];

  let arguments = (ins Skerry_Dense<>:$x, Skerry_Dense<>:$value,
                       Skerry_Indices:$indices,
                       Skerry_FlagOr<"false">:$accumulate);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.indexPut(op.getX(), op.getValue(), op.getIndices())";
}

class Skerry_IndexExtremeOp<string mnemonic, string adjective>
    : Skerry_InferredOp<mnemonic> {
  let summary = "A copy of x in which each of `x[indices]` is the " # adjective #
                " of itself and its values";
  let details = [{
    The operands are as for `index_put`, but `value` must fit even if nothing
    is written. NaN wins. Those that tie share the gradient evenly.
  }];
  let example = "%y = skerry." # mnemonic # [{(%x, %value, %rows)
        : (tensor<4x8xf32>, tensor<3x8xf32>, tensor<3xi32>) -> tensor<4x8xf32>}];

  let arguments = (ins Skerry_Dense<Skerry_Ordered>:$x, Skerry_Dense<>:$value,
                       Skerry_Indices:$indices);
  let results = (outs Skerry_Dense<>:$result);
  let inference = Skerry_IndexPutOp.inference;
}

def Skerry_IndexMaxOp : Skerry_IndexExtremeOp<"index_max", "greatest">;
def Skerry_IndexMinOp : Skerry_IndexExtremeOp<"index_min", "least">;

def Skerry_IndexPutGradOp : Skerry_InferredOp<"index_put_grad"> {
  let summary = "Gradients of `index_put`";
  let details = [{
    Only the shapes of `x` and `value` are read. Every repeated write gets its
    cell's gradient, as in Paddle. With `last_write_only`, one that was
    overwritten gets none, which is the true derivative.
  }];
  let example = [{%dx, %dvalue = skerry.index_put_grad(%x, %value, %dout, %rows)
        : (tensor<4x8xf32>, tensor<8xf32>, tensor<4x8xf32>, tensor<3xi32>)
        -> (tensor<4x8xf32>, tensor<8xf32>)}];

  let arguments = (ins Skerry_Dense<>:$x, Skerry_Dense<>:$value,
                       Skerry_Dense<>:$dout, Skerry_Indices:$indices,
                       Skerry_FlagOr<"false">:$accumulate,
                       Skerry_FlagOr<"false">:$last_write_only);
  let results = (outs Skerry_Dense<>:$dx, Skerry_Dense<>:$dvalue);
  let inference = !strconcat("infer.gradient(op.getX(), op.getDout(), ",
                             Skerry_IndexPutOp.inference,
                             "), op.getValue().getType()");
}

#endif // SKERRY_DIALECT_INDEXOPS_TD
