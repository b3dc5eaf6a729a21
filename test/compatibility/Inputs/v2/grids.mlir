!f64_coo_i32_dense_3d = tensor<?x?x?xf64, #skerry.coo<i32, dense_dims = 1>>
!f64_3d = tensor<?x?x?xf64>
!f64_csr_i32_2d = tensor<?x?xf64, #skerry.csr<i32>>
!f64_1d = tensor<?xf64>

func.func @main(%line: !f64_coo_i32_dense_3d, %taps: !f64_3d, %bias: !f64_1d, %csr: !f64_csr_i32_2d) -> (!f64_coo_i32_dense_3d, !f64_coo_i32_dense_3d, !f64_3d, !f64_coo_i32_dense_3d, !f64_coo_i32_dense_3d, !f64_coo_i32_dense_3d, !f64_coo_i32_dense_3d, !f64_csr_i32_2d) {
  %0 = skerry.subm_conv(%line, %taps, %bias) : (!f64_coo_i32_dense_3d, !f64_3d, !f64_1d) -> !f64_coo_i32_dense_3d
  %1 = skerry.conv(%line, %taps, stride = [2], padding = [1]) : (!f64_coo_i32_dense_3d, !f64_3d) -> !f64_coo_i32_dense_3d
  %2 = skerry.slice(%taps, axes = [1], starts = [0], ends = [1]) : (!f64_3d) -> !f64_3d
  %3 = skerry.conv(%line, %2, same = true, groups = 2) : (!f64_coo_i32_dense_3d, !f64_3d) -> !f64_coo_i32_dense_3d
  %4 = skerry.conv_transpose(%1, %taps, %line, stride = [2], same = true) : (!f64_coo_i32_dense_3d, !f64_3d, !f64_coo_i32_dense_3d) -> !f64_coo_i32_dense_3d
  %5 = skerry.max_pool(%line, kernel = [3], stride = [1], padding = [1, 1]) : (!f64_coo_i32_dense_3d) -> !f64_coo_i32_dense_3d
  %6 = skerry.avg_pool(%line, kernel = [3], ceil_mode = true) : (!f64_coo_i32_dense_3d) -> !f64_coo_i32_dense_3d
  %7 = skerry.softmax(%csr, axis = 0) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  return %0, %1, %2, %3, %4, %5, %6, %7 : !f64_coo_i32_dense_3d, !f64_coo_i32_dense_3d, !f64_3d, !f64_coo_i32_dense_3d, !f64_coo_i32_dense_3d, !f64_coo_i32_dense_3d, !f64_coo_i32_dense_3d, !f64_csr_i32_2d
}
