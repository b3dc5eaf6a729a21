// The tensor ops that gradient rules need beyond the public ones.

#ifndef SKERRY_DIALECT_INTERNAL_TENSOROPS_TD
#define SKERRY_DIALECT_INTERNAL_TENSOROPS_TD

include "skerry/dialect/OpBase.td"
include "skerry/dialect/internal/Base.td"

def Skc_SampleOp : Skerry_InferredOp<"sample", [], Skc_Dialect> {
  let summary = "x in the format of `like`, and on its pattern if it has one";
  let details = "    The two must have one shape. The values of `like` are not read.";
  let example = "%y = skc.sample(%x, %like) : tensor<?xf32>";

  let arguments = (ins Skerry_Tensor<>:$x, Skerry_Tensor<>:$like);
  let results = (outs Skerry_Tensor<>:$result);
  let inference = "infer.sample(op.getX(), op.getLike())";
}

def Skc_FullLikeOp : Skerry_InferredOp<"full_like", [], Skc_Dialect> {
  let summary = "`like` with every stored value replaced by `value`";
  let example = "%y = skc.full_like(%like, value = 1) : tensor<?xf32>";

  let arguments = (ins Skerry_Tensor<>:$like, Skerry_Scalar:$value);
  let results = (outs Skerry_Tensor<>:$result);
  let inference = "op.getLike().getType()";
}

def Skc_LookupOp : Skerry_InferredOp<"lookup", [], Skc_Dialect> {
  let summary = "The values of x at coordinates laid out as for `from_coo`";
  let example = [{%v = skc.lookup(%x, %indices)
        : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<2x?xi64>) -> tensor<?xf32>}];

  let arguments = (ins Skerry_Sparse<>:$x, Skerry_Dense<>:$indices);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.values(op.getX())";
}

#endif // SKERRY_DIALECT_INTERNAL_TENSOROPS_TD
