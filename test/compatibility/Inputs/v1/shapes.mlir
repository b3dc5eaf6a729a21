!f64_3d = tensor<?x?x?xf64>
!f64_coo_i64_2d = tensor<?x?xf64, #skerry.coo<i64>>
!f64_csr_i32_2d = tensor<?x?xf64, #skerry.csr<i32>>
!f64_2d = tensor<?x?xf64>
!i1_2d = tensor<?x?xi1>
!f64_coo_i64_1d = tensor<?xf64, #skerry.coo<i64>>
!f64_1d = tensor<?xf64>
!i32_1d = tensor<?xi32>
!i64_1d = tensor<?xi64>
!f64_0d = tensor<f64>
!i64_0d = tensor<i64>

func.func @main(%csr: !f64_csr_i32_2d, %coo: !f64_coo_i64_2d, %x: !f64_2d, %rows: !i32_1d, %dout: !f64_2d, %mask: !i1_2d) -> (!f64_csr_i32_2d, !f64_csr_i32_2d, !f64_coo_i64_1d, !f64_2d, !f64_3d, !f64_3d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !i64_0d, !f64_0d, !f64_1d, !f64_csr_i32_2d, !f64_coo_i64_2d, !f64_2d, !f64_1d, !i64_1d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d) {
  %0 = skerry.transpose(%csr, perm = [1, 0]) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %1 = skerry.transpose_grad(%0, perm = [1, 0]) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %2 = skerry.reshape(%coo, shape = [-1]) : (!f64_coo_i64_2d) -> !f64_coo_i64_1d
  %3 = skerry.reshape_grad(%x, %2) : (!f64_2d, !f64_coo_i64_1d) -> !f64_2d
  %4 = skerry.reshape(%x, shape = [0, 2, -1]) : (!f64_2d) -> !f64_3d
  %5 = skerry.transpose(%4, perm = [1, -1, 0]) : (!f64_3d) -> !f64_3d
  %6 = skerry.slice(%csr, axes = [-1], starts = [1], ends = [-1]) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %7 = skerry.slice_grad(%csr, %6, axes = [-1], starts = [1], ends = [-1]) : (!f64_csr_i32_2d, !f64_csr_i32_2d) -> !f64_csr_i32_2d
  %8 = skerry.reverse(%x, axes = [1]) : (!f64_2d) -> !f64_2d
  %9 = skerry.pad(%x, low = [1, 2], high = [0, 1]) : (!f64_2d) -> !f64_2d
  %10 = skerry.pad(%x, low = [0, 0], high = [1, 0], value = 0.5) : (!f64_2d) -> !f64_2d
  %11 = skerry.broadcast(%x, repeats = [2, 3]) : (!f64_2d) -> !f64_2d
  %12 = skerry.broadcast_grad(%x, %11, repeats = [2, 3]) : (!f64_2d, !f64_2d) -> !f64_2d
  %13 = skerry.constant(value = 9007199254740993) : () -> !i64_0d
  %14 = skerry.reduce_sum(%x) : (!f64_2d) -> !f64_0d
  %15 = skerry.reduce_sum(%csr, axes = [0]) : (!f64_csr_i32_2d) -> !f64_1d
  %16 = skerry.reduce_sum_grad(%csr, %15, axes = [0]) : (!f64_csr_i32_2d, !f64_1d) -> !f64_csr_i32_2d
  %17 = skerry.reduce_sum(%coo, axes = [1], keep_dim = true) : (!f64_coo_i64_2d) -> !f64_coo_i64_2d
  %18 = skerry.index(%x, %rows) : (!f64_2d, !i32_1d) -> !f64_2d
  %19 = skerry.index(%dout, %mask) : (!f64_2d, !i1_2d) -> !f64_1d
  %20 = skerry.reduce_sum(%mask, axes = [1]) : (!i1_2d) -> !i64_1d
  %21 = skerry.index_put(%x, %dout, %rows) : (!f64_2d, !f64_2d, !i32_1d) -> !f64_2d
  %22 = skerry.index_put(%x, %dout, %rows, accumulate = true) : (!f64_2d, !f64_2d, !i32_1d) -> !f64_2d
  %23, %24 = skerry.index_put_grad(%x, %x, %dout, %rows) : (!f64_2d, !f64_2d, !f64_2d, !i32_1d) -> (!f64_2d, !f64_2d)
  %25, %26 = skerry.index_put_grad(%x, %x, %dout, %rows, accumulate = true) : (!f64_2d, !f64_2d, !f64_2d, !i32_1d) -> (!f64_2d, !f64_2d)
  %27, %28 = skerry.index_put_grad(%x, %x, %dout, %rows, last_write_only = true) : (!f64_2d, !f64_2d, !f64_2d, !i32_1d) -> (!f64_2d, !f64_2d)
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28 : !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_coo_i64_1d, !f64_2d, !f64_3d, !f64_3d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !i64_0d, !f64_0d, !f64_1d, !f64_csr_i32_2d, !f64_coo_i64_2d, !f64_2d, !f64_1d, !i64_1d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d
}
