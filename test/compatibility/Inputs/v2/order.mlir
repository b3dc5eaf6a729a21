!f64_coo_i64_2d = tensor<?x?xf64, #skerry.coo<i64>>
!f64_csr_i32_2d = tensor<?x?xf64, #skerry.csr<i32>>
!f64_2d = tensor<?x?xf64>
!i64_2d = tensor<?x?xi64>
!f64_1d = tensor<?xf64>
!i32_1d = tensor<?xi32>
!i64_1d = tensor<?xi64>
!f64_0d = tensor<f64>

func.func @main(%x: !f64_2d, %dout: !f64_2d, %rows: !i32_1d, %edges: !f64_1d, %csr: !f64_csr_i32_2d, %coo: !f64_coo_i64_2d) -> (!f64_0d, !f64_2d, !f64_2d, !f64_0d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !i64_2d, !i64_2d, !i64_2d, !i64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_csr_i32_2d, !i64_1d, !f64_1d, !i64_1d, !i64_1d) {
  %0 = skerry.reduce_max(%x) : (!f64_2d) -> !f64_0d
  %1 = skerry.reduce_max(%x, axes = [-1], keep_dim = true) : (!f64_2d) -> !f64_2d
  %2 = skerry.index_max(%x, %dout, %rows) : (!f64_2d, !f64_2d, !i32_1d) -> !f64_2d
  %3 = skerry.reduce_min(%x) : (!f64_2d) -> !f64_0d
  %4 = skerry.reduce_min(%x, axes = [-1], keep_dim = true) : (!f64_2d) -> !f64_2d
  %5 = skerry.index_min(%x, %dout, %rows) : (!f64_2d, !f64_2d, !i32_1d) -> !f64_2d
  %6 = skerry.cumsum(%x, axis = 0) : (!f64_2d) -> !f64_2d
  %7 = skerry.cumprod(%x, axis = -1) : (!f64_2d) -> !f64_2d
  %8 = skerry.argsort(%x) : (!f64_2d) -> !i64_2d
  %9 = skerry.argsort(%x, descending = true) : (!f64_2d) -> !i64_2d
  %10 = skerry.searchsorted(%edges, %x) : (!f64_1d, !f64_2d) -> !i64_2d
  %11 = skerry.searchsorted(%edges, %x, right = true) : (!f64_1d, !f64_2d) -> !i64_2d
  %12 = skerry.concatenate(%x, %dout, %x, axis = 1) : (!f64_2d, !f64_2d, !f64_2d) -> !f64_2d
  %13 = skerry.roll(%x, shifts = [1, -2], axes = [1, 0]) : (!f64_2d) -> !f64_2d
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %14 = skerry.strided_slice(%x, %three, %zero, axis = 1, step = -2) : (!f64_2d, index, index) -> !f64_2d
  %15 = skerry.strided_slice(%csr, %zero, %three, axis = 1) : (!f64_csr_i32_2d, index, index) -> !f64_csr_i32_2d
  %16 = skerry.iota(%three) : (index) -> !i64_1d
  %17 = skerry.index(%csr, %rows, %16) : (!f64_csr_i32_2d, !i32_1d, !i64_1d) -> !f64_1d
  %18 = skerry.coordinates(%csr, axis = 1) : (!f64_csr_i32_2d) -> !i64_1d
  %19 = skerry.offsets(%coo) : (!f64_coo_i64_2d) -> !i64_1d
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19 : !f64_0d, !f64_2d, !f64_2d, !f64_0d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !i64_2d, !i64_2d, !i64_2d, !i64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_csr_i32_2d, !i64_1d, !f64_1d, !i64_1d, !i64_1d
}
