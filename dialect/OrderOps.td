// The ops that depend on the order of values, or go through them in order.

#ifndef SKERRY_DIALECT_ORDEROPS_TD
#define SKERRY_DIALECT_ORDEROPS_TD

include "skerry/dialect/OpBase.td"

class Skerry_ExtremeOp<string mnemonic, string adjective>
    : Skerry_InferredOp<mnemonic> {
  let summary = "The " # adjective # " value along `axes`, or along all if there are none";
  let details = [{
    NaN wins. Those that tie share the gradient evenly. One of `axes` that is
    empty is an error. With `keep_dim`, they stay, with extent 1.
  }];
  let example = "%y = skerry." # mnemonic #
                "(%x, axes = [1]) : (tensor<4x8xf32>) -> tensor<4xf32>";

  let arguments = (ins Skerry_Dense<Skerry_Ordered>:$x,
                       DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$axes,
                       Skerry_FlagOr<"false">:$keep_dim);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.reduce(op.getX(), op.getAxes(), op.getKeepDim())";
}

def Skerry_ReduceMaxOp : Skerry_ExtremeOp<"reduce_max", "greatest">;
def Skerry_ReduceMinOp : Skerry_ExtremeOp<"reduce_min", "least">;

class Skerry_RunningOp<string mnemonic, string noun> : Skerry_InferredOp<mnemonic> {
  let summary = "The " # noun # " of each element and those before it along `axis`";
  let details = [{
    Floats are combined in order, in `f64`, and each result is rounded once.
    Integers wrap.
  }];
  let example = "%y = skerry." # mnemonic # "(%x, axis = 1) : tensor<4x8xf32>";

  let arguments = (ins Skerry_Dense<Skerry_Number>:$x, I64Attr:$axis);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.alongAxes(op.getX(), int64_t(op.getAxis()))";
}

def Skerry_CumsumOp : Skerry_RunningOp<"cumsum", "sum">;
def Skerry_CumprodOp : Skerry_RunningOp<"cumprod", "product">;

def Skerry_ArgsortOp : Skerry_InferredOp<"argsort"> {
  let summary = "The positions that put each row in order";
  let details = [{
    The rows lie along the last axis. Equal values keep their order, even if it is
    `descending`. NaN is the greatest, and −0 equals 0.
  }];
  let example = "%y = skerry.argsort(%x) : (tensor<4x8xf32>) -> tensor<4x8xi64>";

  let arguments = (ins Skerry_Dense<Skerry_Ordered>:$x,
                       Skerry_FlagOr<"false">:$descending);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.asPositions(infer.alongAxes(op.getX(), -1))";
}

def Skerry_SearchsortedOp : Skerry_InferredOp<"searchsorted"> {
  let summary = "For each of x, how many of the vector `sorted` are less";
  let details = [{
    With `right`, those that are equal count too. The order is that of `argsort`.
    If `sorted` is not in it, the result is some position in it, or its length.
  }];
  let example = [{%y = skerry.searchsorted(%sorted, %x)
        : (tensor<8xf32>, tensor<4x2xf32>) -> tensor<4x2xi64>}];

  let arguments = (ins Skerry_Dense<Skerry_Ordered>:$sorted, Skerry_Dense<>:$x,
                       Skerry_FlagOr<"false">:$right);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.searchsorted(op.getSorted(), op.getX())";
}

#endif // SKERRY_DIALECT_ORDEROPS_TD
