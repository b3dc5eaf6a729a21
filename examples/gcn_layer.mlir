// One layer of a graph convolutional network: relu(A · (X · W) + bias). The
// gradient of the adjacency matrix A is computed only at its stored entries.
//
//   skerry explain examples/gcn_layer.mlir --grad=2,3

!Graph = tensor<?x?xf32, #skerry.csr<i32>>
!Matrix = tensor<?x?xf32>

func.func @main(%adjacency: !Graph, %features: !Matrix, %weights: !Matrix,
                %bias: tensor<?xf32>) -> !Matrix {
  %messages = skerry.matmul(%features, %weights) : !Matrix
  %gathered = skerry.matmul(%adjacency, %messages) : (!Graph, !Matrix) -> !Matrix
  %shifted = skerry.add(%gathered, %bias) : (!Matrix, tensor<?xf32>) -> !Matrix
  %out = skerry.relu(%shifted) : !Matrix
  return %out : !Matrix
}
