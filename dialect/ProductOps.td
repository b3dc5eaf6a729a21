#ifndef SKERRY_DIALECT_PRODUCTOPS_TD
#define SKERRY_DIALECT_PRODUCTOPS_TD

include "skerry/dialect/OpBase.td"

def Skerry_MatmulOp : Skerry_InferredOp<"matmul"> {
  let summary = "Matrix product, with a dense result";
  let details = [{
    The operands are two matrices or two batches of them, or `b` is a vector.
    One of them may be sparse, and its gradient is computed only at its pattern.
  }];
  let example = [{%c = skerry.matmul(%a, %b)
        : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<8x16xf32>) -> tensor<4x16xf32>}];

  let arguments = (ins Skerry_Tensor<Skerry_Inexact>:$a,
                       Skerry_Tensor<Skerry_Inexact>:$b);
  let results = (outs Skerry_Dense<Skerry_Inexact>:$result);
  let inference = "infer.matmul(op.getA(), op.getB())";
}

def Skerry_MaskedMatmulOp : Skerry_InferredOp<"masked_matmul"> {
  let summary = "Product of dense matrices, computed only at a pattern (SDDMM)";
  let details = [{
    The values of `mask` are not read. It is fastest if `b` is a transpose, which
    is then read in place.
  }];
  let example = [{%c = skerry.masked_matmul(%a, %b, %mask)
        : (tensor<4x16xf32>, tensor<16x8xf32>, tensor<4x8xf32, #skerry.csr<i32>>)
        -> tensor<4x8xf32, #skerry.csr<i32>>}];

  let arguments = (ins Skerry_Dense<Skerry_Inexact>:$a,
                       Skerry_Dense<Skerry_Inexact>:$b, Skerry_Sparse<>:$mask);
  let results = (outs Skerry_Sparse<Skerry_Inexact>:$result);
  let inference = "infer.maskedMatmul(op.getA(), op.getB(), op.getMask())";
}

class Skerry_SoftmaxLikeOp<string mnemonic> : Skerry_InferredOp<mnemonic> {
  let details = [{
    It never overflows. In a sparse tensor, only each row's stored entries take
    part, and the pattern stays.
  }];
  let example = "%y = skerry." # mnemonic #
                "(%x) : tensor<4x8xf32, #skerry.csr<i32>>";

  let arguments = (ins Skerry_Tensor<Skerry_Float>:$x);
  let results = (outs Skerry_Tensor<Skerry_Float>:$result);
  let inference = "infer.softmax(op.getX())";
}

def Skerry_SoftmaxOp : Skerry_SoftmaxLikeOp<"softmax"> {
  let summary = "Softmax over the last axis";
}

def Skerry_LogSoftmaxOp : Skerry_SoftmaxLikeOp<"log_softmax"> {
  let summary = "Logarithm of the softmax over the last axis";
}

#endif // SKERRY_DIALECT_PRODUCTOPS_TD
