!f64_coo_i32_dense_3d = tensor<?x?x?xf64, #skerry.coo<i32, dense_dims = 1>>
!f64_csr_i64_3d = tensor<?x?x?xf64, #skerry.csr<i64>>
!f64_coo_i32_2d = tensor<?x?xf64, #skerry.coo<i32>>
!f64_coo_i64_2d = tensor<?x?xf64, #skerry.coo<i64>>
!f64_csr_i32_2d = tensor<?x?xf64, #skerry.csr<i32>>
!f64_2d = tensor<?x?xf64>
!i64_2d = tensor<?x?xi64>
!f32_1d = tensor<?xf32>
!f64_coo_i32_1d = tensor<?xf64, #skerry.coo<i32>>
!f64_1d = tensor<?xf64>
!f64_0d = tensor<f64>

func.func private @sine(%x: !f64_2d) -> !f64_2d {
  %y = skerry.sin(%x) : !f64_2d
  return %y : !f64_2d
}

func.func private @model(%a: !f64_csr_i32_2d, %x: !f64_2d) -> !f64_0d {
  %s = call @sine(%x) : (!f64_2d) -> !f64_2d
  %p = skerry.mul(%a, %s) : (!f64_csr_i32_2d, !f64_2d) -> !f64_csr_i32_2d
  %sum = skerry.reduce_sum(%p) : (!f64_csr_i32_2d) -> !f64_0d
  return %sum : !f64_0d
}

func.func private @slope(%x: !f64_2d) -> !f64_2d {
  %y, %dx = skerry.grad(%x, callee = @sine, wrt = [0]) : (!f64_2d) -> (!f64_2d, !f64_2d)
  return %dx : !f64_2d
}

func.func @main(%csr: !f64_csr_i32_2d, %x: !f64_2d, %dout: !f64_2d, %coo: !f64_coo_i64_2d, %blocks: !f64_coo_i32_dense_3d, %batch: !f64_csr_i64_3d, %weights: !f64_2d, %at: !i64_2d, %terms: !f64_1d) -> (!f64_0d, !f64_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_coo_i64_2d, !f64_1d, !f64_1d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_coo_i32_2d, !f64_coo_i32_dense_3d, !f64_csr_i64_3d, !f64_2d, !f64_2d, !f64_coo_i64_2d, !f64_csr_i32_2d, !f64_2d, !f64_coo_i32_1d, !f32_1d) {
  %0, %1, %2 = skerry.grad(%csr, %x, callee = @model, wrt = [1, 0]) : (!f64_csr_i32_2d, !f64_2d) -> (!f64_0d, !f64_2d, !f64_csr_i32_2d)
  %3, %4 = skerry.grad(%x, %dout, callee = @slope, wrt = [0]) : (!f64_2d, !f64_2d) -> (!f64_2d, !f64_2d)
  %5 = skerry.to_dense(%coo) : (!f64_coo_i64_2d) -> !f64_2d
  %6 = skerry.to_sparse(%5) : (!f64_2d) -> !f64_coo_i64_2d
  %7 = skerry.values(%csr) : (!f64_csr_i32_2d) -> !f64_1d
  %8 = skerry.neg(%7) : (!f64_1d) -> !f64_1d
  %9 = skerry.with_values(%csr, %8) : (!f64_csr_i32_2d, !f64_1d) -> !f64_csr_i32_2d
  %10 = skerry.mask_as(%coo, %csr) : (!f64_coo_i64_2d, !f64_csr_i32_2d) -> !f64_csr_i32_2d
  %11 = skerry.reduce_sum(%blocks, axes = [2]) : (!f64_coo_i32_dense_3d) -> !f64_coo_i32_2d
  %12 = skerry.exp(%blocks) : (!f64_coo_i32_dense_3d) -> !f64_coo_i32_dense_3d
  %13 = skerry.transpose(%batch, perm = [0, 2, 1]) : (!f64_csr_i64_3d) -> !f64_csr_i64_3d
  %14 = skerry.matmul(%csr, %weights) : (!f64_csr_i32_2d, !f64_2d) -> !f64_2d
  %15 = skerry.matmul(%x, %weights) : (!f64_2d, !f64_2d) -> !f64_2d
  %16 = skerry.masked_matmul(%x, %weights, %coo) : (!f64_2d, !f64_2d, !f64_coo_i64_2d) -> !f64_coo_i64_2d
  %17 = skerry.softmax(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %18 = skerry.log_softmax(%x) : (!f64_2d) -> !f64_2d
  %one = arith.constant 1 : index
  %n = tensor.dim %x, %one : !f64_2d
  %19 = skerry.from_coo(%at, %terms, %n) : (!i64_2d, !f64_1d, index) -> !f64_coo_i32_1d
  %20 = skerry.constant(%n, value = 0.1) : (index) -> !f32_1d
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20 : !f64_0d, !f64_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_coo_i64_2d, !f64_1d, !f64_1d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_coo_i32_2d, !f64_coo_i32_dense_3d, !f64_csr_i64_3d, !f64_2d, !f64_2d, !f64_coo_i64_2d, !f64_csr_i32_2d, !f64_2d, !f64_coo_i32_1d, !f32_1d
}
