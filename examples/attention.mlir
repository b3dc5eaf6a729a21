// Sparse attention: softmax(Q · Kᵀ / 8) · V, where a query sees only the keys
// that its row of the mask stores. The mask's values are not read, and the
// factor suits 64 features.
//
//   skerry explain examples/attention.mlir --grad=1,2,3

!Scores = tensor<?x?xf32, #skerry.csr<i32>>
!Matrix = tensor<?x?xf32>

func.func @main(%mask: !Scores, %q: !Matrix, %k: !Matrix, %v: !Matrix) -> !Matrix {
  %kt = skerry.transpose(%k, perm = [1, 0]) : !Matrix
  %scores = skerry.masked_matmul(%q, %kt, %mask) : (!Matrix, !Matrix, !Scores) -> !Scores
  %scaled = skerry.scale(%scores, scale = 0.125) : !Scores
  %weights = skerry.softmax(%scaled) : !Scores
  %out = skerry.matmul(%weights, %v) : (!Scores, !Matrix) -> !Matrix
  return %out : !Matrix
}
