!A = tensor<?x?xf32, #skerry.csr<i32>>
!v = tensor<?xf32>

// The header calls this model_predict.
func.func @predict(%a: !A, %x: !v) -> !v {
  %ax = skerry.matmul(%a, %x) : (!A, !v) -> !v
  %y = skerry.relu(%ax) : !v
  return %y : !v
}
