!f64_coo_i64_2d = tensor<?x?xf64, #skerry.coo<i64>>
!f64_csr_i32_2d = tensor<?x?xf64, #skerry.csr<i32>>
!f64_2d = tensor<?x?xf64>
!f64_1d = tensor<?xf64>
!i1_1d = tensor<?xi1>

func.func @main(%csr: !f64_csr_i32_2d, %coo: !f64_coo_i64_2d, %x: !f64_2d, %dout: !f64_2d, %keep: !i1_1d) -> (!f64_csr_i32_2d, !f64_csr_i32_2d, !f64_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_1d, !f64_1d, !f64_1d) {
  %0 = skerry.transpose(%csr, perm = [1, 0]) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %1 = skerry.matmul(%csr, %0) : (!f64_csr_i32_2d, !f64_csr_i32_2d) -> !f64_csr_i32_2d
  %2 = skerry.einsum(%coo, %x, %dout, subscripts = "ij,kj,kl->il") : (!f64_coo_i64_2d, !f64_2d, !f64_2d) -> !f64_2d
  %3 = skerry.prune(%csr, %keep) : (!f64_csr_i32_2d, !i1_1d) -> !f64_csr_i32_2d
  %4 = skerry.solve(%1, %x) : (!f64_csr_i32_2d, !f64_2d) -> !f64_2d
  %5 = skerry.solve_triangular(%1, %x) : (!f64_csr_i32_2d, !f64_2d) -> !f64_2d
  %6 = skerry.solve_triangular(%1, %x, lower = true, unit_diagonal = true) : (!f64_csr_i32_2d, !f64_2d) -> !f64_2d
  %7 = skerry.reduce_sum(%x, axes = [1]) : (!f64_2d) -> !f64_1d
  %8 = skerry.cg(%1, %7, rtol = 1e-14, maxiter = 20) : (!f64_csr_i32_2d, !f64_1d) -> !f64_1d
  %9 = skerry.gmres(%1, %7, %7, guess = true, rtol = 1e-14, restart = 3) : (!f64_csr_i32_2d, !f64_1d, !f64_1d) -> !f64_1d
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_1d, !f64_1d, !f64_1d
}
