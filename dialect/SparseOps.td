#ifndef SKERRY_DIALECT_SPARSEOPS_TD
#define SKERRY_DIALECT_SPARSEOPS_TD

include "skerry/dialect/OpBase.td"

def Skerry_ToDenseOp : Skerry_InferredOp<"to_dense"> {
  let summary = "x with zeros where it stores nothing";
  let example = [{%y = skerry.to_dense(%x)
        : (tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<4x8xf32>}];

  let arguments = (ins Skerry_Tensor<>:$x);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.toDense(op.getX())";
}

def Skerry_ToSparseOp : Skerry_Op<"to_sparse"> {
  let summary = "x in the result's format";
  let details = [{
    A sparse `x` keeps every entry. Of a dense one, the values that are not 0
    are stored, or in a hybrid result the blocks that hold such a value.
  }];
  let example = [{%y = skerry.to_sparse(%x)
        : (tensor<4x8xf32>) -> tensor<4x8xf32, #skerry.coo<i64>>}];

  let arguments = (ins Skerry_Tensor<>:$x);
  let results = (outs Skerry_Sparse<>:$result);
  let hasVerifier = 1;
}

def Skerry_ValuesOp : Skerry_InferredOp<"values"> {
  let summary = "The stored values, in row-major order";
  let details = "    The result's shape is nnz, followed by the dense axes.";
  let example = [{%v = skerry.values(%x)
        : (tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<?xf32>}];

  let arguments = (ins Skerry_Sparse<>:$x);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.values(op.getX())";
}

def Skerry_CoordinatesOp : Skerry_InferredOp<"coordinates"> {
  let summary = "Each entry's coordinate along a sparse axis, in row-major order";
  let example = [{%rows = skerry.coordinates(%x, axis = 0)
        : (tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<?xi64>}];

  let arguments = (ins Skerry_Sparse<>:$x, I64Attr:$axis);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.coordinates(op.getX(), op.getAxis())";
}

def Skerry_OffsetsOp : Skerry_InferredOp<"offsets"> {
  let summary = "Where the entries of each cell of the first axis start, and nnz last";
  let example = [{%starts = skerry.offsets(%x)
        : (tensor<4x8xf32, #skerry.csr<i32>>) -> tensor<5xi64>}];

  let arguments = (ins Skerry_Sparse<>:$x);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "infer.offsets(op.getX())";
}

def Skerry_WithValuesOp : Skerry_InferredOp<"with_values"> {
  let summary = "The pattern of x, with other values";
  let details = "    `v` has the shape of `values(x)`, and any element type.";
  let example = [{%y = skerry.with_values(%x, %v)
        : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<?xf64>)
        -> tensor<4x8xf64, #skerry.csr<i32>>}];

  let arguments = (ins Skerry_Sparse<>:$x, Skerry_Dense<>:$v);
  let results = (outs Skerry_Sparse<>:$result);
  let inference = "infer.withValues(op.getX(), op.getV())";
}

def Skerry_FromCooOp : Skerry_Op<"from_coo"> {
  let summary = "A sparse tensor from coordinates and values";
  let details = [{
    `indices` has a row for each sparse axis and a column for each entry. The
    entries may come in any order; repeats are added, and each gets its cell's
    gradient. A coordinate out of range is an error. There is one further operand
    for each dynamic extent.
  }];
  let example = [{%y = skerry.from_coo(%indices, %values)
        : (tensor<2x?xi64>, tensor<?xf32>) -> tensor<4x8xf32, #skerry.csr<i32>>}];

  let arguments = (ins Skerry_Dense<AnyTypeOf<[I32, I64], "i32 or i64">>:$indices,
                       Skerry_Dense<>:$values, Variadic<Index>:$extents);
  let results = (outs Skerry_Sparse<>:$result);
  let hasVerifier = 1;
}

def Skerry_MaskAsOp : Skerry_InferredOp<"mask_as"> {
  let summary = "x sampled at the pattern of `mask`";
  let details = [{
    The result is 0 where a sparse `x` stores nothing. The values of `mask` are
    not read.
  }];
  let example = [{%y = skerry.mask_as(%x, %mask)
        : (tensor<4x8xf32>, tensor<4x8xi1, #skerry.csr<i32>>)
        -> tensor<4x8xf32, #skerry.csr<i32>>}];

  let arguments = (ins Skerry_Tensor<>:$x, Skerry_Sparse<>:$mask);
  let results = (outs Skerry_Sparse<>:$result);
  let inference = "infer.sample(op.getX(), op.getMask())";
}

def Skerry_PruneOp : Skerry_InferredOp<"prune"> {
  let summary = "x with only the entries for which `keep` is true";
  let details = "    `keep` has a cell for each entry, in row-major order.";
  let example = [{%y = skerry.prune(%x, %keep)
        : (tensor<4x8xf32, #skerry.csr<i32>>, tensor<?xi1>)
        -> tensor<4x8xf32, #skerry.csr<i32>>}];

  let arguments = (ins Skerry_Sparse<>:$x, 1DTensorOf<[I1]>:$keep);
  let results = (outs Skerry_Sparse<>:$result);
  let inference = "op.getX().getType()";
}

#endif // SKERRY_DIALECT_SPARSEOPS_TD
