!complex_f32_2d = tensor<?x?xcomplex<f32>>
!complex_f64_2d = tensor<?x?xcomplex<f64>>
!f64_coo_i64_2d = tensor<?x?xf64, #skerry.coo<i64>>
!f64_csr_i32_2d = tensor<?x?xf64, #skerry.csr<i32>>
!f64_2d = tensor<?x?xf64>
!i1_2d = tensor<?x?xi1>
!f64_1d = tensor<?xf64>
!f64_0d = tensor<f64>

func.func @main(%coo: !f64_coo_i64_2d, %csr: !f64_csr_i32_2d, %row: !f64_1d, %x: !f64_2d, %dout: !f64_2d, %label: !f64_2d, %pred: !f64_2d) -> (!f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_2d, !i1_2d, !i1_2d, !i1_2d, !i1_2d, !i1_2d, !i1_2d, !f64_2d, !complex_f64_2d, !complex_f64_2d, !f64_2d, !f64_2d, !f64_2d, !complex_f64_2d, !complex_f32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_0d, !f64_csr_i32_2d) {
  %0 = skerry.to_sparse(%coo) : (!f64_coo_i64_2d) -> !f64_csr_i32_2d
  %1 = skerry.add(%csr, %0) : (!f64_csr_i32_2d, !f64_csr_i32_2d) -> !f64_csr_i32_2d
  %2 = skerry.sub(%csr, %0) : (!f64_csr_i32_2d, !f64_csr_i32_2d) -> !f64_csr_i32_2d
  %3 = skerry.mul(%csr, %0) : (!f64_csr_i32_2d, !f64_csr_i32_2d) -> !f64_csr_i32_2d
  %4 = skerry.div(%csr, %row) : (!f64_csr_i32_2d, !f64_1d) -> !f64_csr_i32_2d
  %5 = skerry.maximum(%x, %row) : (!f64_2d, !f64_1d) -> !f64_2d
  %6 = skerry.compare(%x, %row, predicate = "eq") : (!f64_2d, !f64_1d) -> !i1_2d
  %7 = skerry.compare(%x, %row, predicate = "ne") : (!f64_2d, !f64_1d) -> !i1_2d
  %8 = skerry.compare(%x, %row, predicate = "lt") : (!f64_2d, !f64_1d) -> !i1_2d
  %9 = skerry.compare(%x, %row, predicate = "le") : (!f64_2d, !f64_1d) -> !i1_2d
  %10 = skerry.compare(%x, %row, predicate = "gt") : (!f64_2d, !f64_1d) -> !i1_2d
  %11 = skerry.compare(%x, %row, predicate = "ge") : (!f64_2d, !f64_1d) -> !i1_2d
  %12 = skerry.select(%11, %x, %dout) : (!i1_2d, !f64_2d, !f64_2d) -> !f64_2d
  %13 = skerry.complex(%x, %dout) : (!f64_2d, !f64_2d) -> !complex_f64_2d
  %14 = skerry.conj(%13) : (!complex_f64_2d) -> !complex_f64_2d
  %15 = skerry.real(%13) : (!complex_f64_2d) -> !f64_2d
  %16 = skerry.imag(%13) : (!complex_f64_2d) -> !f64_2d
  %17 = skerry.abs(%13) : (!complex_f64_2d) -> !f64_2d
  %18 = skerry.sin_grad(%13, %13) : (!complex_f64_2d, !complex_f64_2d) -> !complex_f64_2d
  %19 = skerry.cast(%13) : (!complex_f64_2d) -> !complex_f32_2d
  %20 = skerry.rank_loss(%label, %x, %pred) : (!f64_2d, !f64_2d, !f64_2d) -> !f64_2d
  %21, %22 = skerry.rank_loss_grad(%label, %x, %pred, %dout) : (!f64_2d, !f64_2d, !f64_2d, !f64_2d) -> (!f64_2d, !f64_2d)
  %23 = skerry.log_loss(%pred, %label) : (!f64_2d, !f64_2d) -> !f64_2d
  %24 = skerry.log_loss_grad(%pred, %label, %dout, epsilon = 0.01) : (!f64_2d, !f64_2d, !f64_2d) -> !f64_2d
  %25 = skerry.scale(%x, scale = 3) : (!f64_2d) -> !f64_2d
  %26 = skerry.hinge_loss(%25, %label) : (!f64_2d, !f64_2d) -> !f64_2d
  %27 = skerry.hinge_loss_grad(%25, %label, %dout) : (!f64_2d, !f64_2d, !f64_2d) -> !f64_2d
  %28 = skerry.l1_norm(%csr) : (!f64_csr_i32_2d) -> !f64_0d
  %29 = skerry.l1_norm_grad(%csr, %28) : (!f64_csr_i32_2d, !f64_0d) -> !f64_csr_i32_2d
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29 : !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_2d, !i1_2d, !i1_2d, !i1_2d, !i1_2d, !i1_2d, !i1_2d, !f64_2d, !complex_f64_2d, !complex_f64_2d, !f64_2d, !f64_2d, !f64_2d, !complex_f64_2d, !complex_f32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_0d, !f64_csr_i32_2d
}
