// sum(log1p(square(tanh(1.5 x)))) over the stored entries of a sparse matrix.
//
//   skerry run examples/chain.mlir examples/matrix.mtx --grad=0

!Matrix = tensor<?x?xf32, #skerry.csr<i32>>

func.func @main(%x: !Matrix) -> tensor<f32> {
  %scaled = skerry.scale(%x, scale = 1.5) : !Matrix
  %tanh = skerry.tanh(%scaled) : !Matrix
  %square = skerry.square(%tanh) : !Matrix
  %log = skerry.log1p(%square) : !Matrix
  %sum = skerry.reduce_sum(%log) : (!Matrix) -> tensor<f32>
  return %sum : tensor<f32>
}
