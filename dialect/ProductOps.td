#ifndef SKERRY_DIALECT_PRODUCTOPS_TD
#define SKERRY_DIALECT_PRODUCTOPS_TD

include "skerry/dialect/OpBase.td"

def Skerry_MatmulOp : Skerry_InferredOp<"matmul"> {
  let summary = "Matrix product";
  let details = [{
    The operands are two matrices or two batches of them, or `b` is a vector. The
    gradient of a sparse one is computed only at its pattern.

    The result is dense, unless both are sparse. Then it has the format of `a` and
    the wider index type, and stores each cell in which two entries meet, even if
    their products cancel.
  }];
  let example = [{%c = skerry.matmul(%a, %b)
        : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<8x16xf32>) -> tensor<4x16xf32>}];

  let arguments = (ins Skerry_Tensor<Skerry_Inexact>:$a,
                       Skerry_Tensor<Skerry_Inexact>:$b);
  let results = (outs Skerry_Tensor<Skerry_Inexact>:$result);
  let inference = "infer.matmul(op.getA(), op.getB())";
}

def Skerry_MaskedMatmulOp : Skerry_InferredOp<"masked_matmul"> {
  let summary = "Matrix product, computed only at a pattern (SDDMM)";
  let details = [{
    The values of `mask` are not read. A dense `b` is fastest as a transpose, which
    is then read in place.
  }];
  let example = [{%c = skerry.masked_matmul(%a, %b, %mask)
        : (tensor<4x16xf32>, tensor<16x8xf32>, tensor<4x8xf32, #skerry.csr<i32>>)
        -> tensor<4x8xf32, #skerry.csr<i32>>}];

  let arguments = (ins Skerry_Tensor<Skerry_Inexact>:$a,
                       Skerry_Tensor<Skerry_Inexact>:$b, Skerry_Sparse<>:$mask);
  let results = (outs Skerry_Sparse<Skerry_Inexact>:$result);
  let inference = "infer.maskedMatmul(op.getA(), op.getB(), op.getMask())";
}

def Skerry_EinsumOp : Skerry_InferredOp<"einsum"> {
  let summary = "A sum of products, in Einstein's notation";
  let details = [{
    `subscripts` has a letter for each axis of each operand, and after `->` those of
    the result. Axes with one letter have one extent.

    Time and memory follow the entries of sparse operands. The result is sparse if it
    has two axes or more and a sparse operand has each of them. It is then CSR if it
    is a matrix and the first sparse operand is CSR, and otherwise COO.
  }];
  let example = [{%y = skerry.einsum(%t, %b, %c, subscripts = "ijk,jr,kr->ir")
        : (tensor<4x5x6xf32, #skerry.coo<i64>>, tensor<5x8xf32>, tensor<6x8xf32>)
        -> tensor<4x8xf32>}];

  let arguments = (ins Variadic<Skerry_Tensor<>>:$factors, StrAttr:$subscripts);
  let results = (outs Skerry_Tensor<>:$result);
  let inference = "infer.einsum(op.getFactors(), op.getSubscripts())";
}

class Skerry_SoftmaxLikeOp<string mnemonic> : Skerry_InferredOp<mnemonic> {
  let details = [{
    It never overflows. In a sparse tensor, only the stored entries take part,
    and the pattern stays.
  }];
  let example = "%y = skerry." # mnemonic #
                "(%x) : tensor<4x8xf32, #skerry.csr<i32>>";

  let arguments = (ins Skerry_Tensor<Skerry_Float>:$x,
                       DefaultValuedOptionalAttr<I64Attr, "-1">:$axis);
  let results = (outs Skerry_Tensor<Skerry_Float>:$result);
  let inference = "infer.softmax(op.getX(), op.getAxis())";
}

def Skerry_SoftmaxOp : Skerry_SoftmaxLikeOp<"softmax"> {
  let summary = "Softmax along `axis`";
}

def Skerry_LogSoftmaxOp : Skerry_SoftmaxLikeOp<"log_softmax"> {
  let summary = "Logarithm of the softmax along `axis`";
}

#endif // SKERRY_DIALECT_PRODUCTOPS_TD
