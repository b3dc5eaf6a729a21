!f16_2d = tensor<?x?xf16>
!f32_csr_i64_2d = tensor<?x?xf32, #skerry.csr<i64>>
!f64_coo_i64_2d = tensor<?x?xf64, #skerry.coo<i64>>
!f64_csr_i32_2d = tensor<?x?xf64, #skerry.csr<i32>>
!f64_2d = tensor<?x?xf64>
!i1_csr_i32_2d = tensor<?x?xi1, #skerry.csr<i32>>
!i16_2d = tensor<?x?xi16>
!i8_2d = tensor<?x?xi8>
!ui8_2d = tensor<?x?xui8>

func.func @main(%csr: !f64_csr_i32_2d, %coo: !f64_coo_i64_2d, %dout: !f64_2d, %x: !f64_2d) -> (!f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !i1_csr_i32_2d, !f32_csr_i64_2d, !f64_csr_i32_2d, !f16_2d, !ui8_2d, !i8_2d, !i16_2d, !i16_2d) {
  %0 = skerry.sin(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %1 = skerry.sin_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %2 = skerry.tan(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %3 = skerry.tan_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %4 = skerry.asin(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %5 = skerry.asin_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %6 = skerry.atan(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %7 = skerry.atan_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %8 = skerry.sinh(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %9 = skerry.sinh_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %10 = skerry.asinh(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %11 = skerry.asinh_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %12 = skerry.atanh(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %13 = skerry.atanh_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %14 = skerry.log1p(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %15 = skerry.log1p_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %16 = skerry.square(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %17 = skerry.square_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %18 = skerry.abs(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %19 = skerry.abs_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %20 = skerry.erf(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %21 = skerry.erf_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %22 = skerry.leaky_relu(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %23 = skerry.leaky_relu_grad(%csr, %coo) : (!f64_csr_i32_2d, !f64_coo_i64_2d) -> !f64_csr_i32_2d
  %24 = skerry.leaky_relu(%csr, alpha = 0.2) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %25 = skerry.pow(%csr, factor = 3) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %26 = skerry.pow_grad(%csr, %dout, factor = 3) : (!f64_csr_i32_2d, !f64_2d) -> !f64_csr_i32_2d
  %27 = skerry.scale(%x, scale = 10.0) : (!f64_2d) -> !f64_2d
  %28 = skerry.add_scalar(%27, value = 9) : (!f64_2d) -> !f64_2d
  %29 = skerry.tanh(%x) : (!f64_2d) -> !f64_2d
  %30 = skerry.tanh_grad(%29, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %31 = skerry.expm1(%x) : (!f64_2d) -> !f64_2d
  %32 = skerry.expm1_grad(%31, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %33 = skerry.sqrt(%28) : (!f64_2d) -> !f64_2d
  %34 = skerry.sqrt_grad(%33, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %35 = skerry.relu(%27) : (!f64_2d) -> !f64_2d
  %36 = skerry.relu_grad(%35, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %37 = skerry.relu6(%27) : (!f64_2d) -> !f64_2d
  %38 = skerry.relu6_grad(%37, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %39 = skerry.log(%28) : (!f64_2d) -> !f64_2d
  %40 = skerry.sigmoid(%27) : (!f64_2d) -> !f64_2d
  %41 = skerry.cos(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %42 = skerry.cosh(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %43 = skerry.exp(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %44 = skerry.sign(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %45 = skerry.neg(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %46 = skerry.scale(%csr, bias = 0.1) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %47 = skerry.scale(%csr, scale = 2, bias = 1, bias_after_scale = false) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %48 = skerry.sqrt(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %49 = skerry.isnan(%48) : (!f64_csr_i32_2d) -> !i1_csr_i32_2d
  %50 = skerry.cast(%csr) : (!f64_csr_i32_2d) -> !f32_csr_i64_2d
  %51 = skerry.cast_grad(%csr, %50) : (!f64_csr_i32_2d, !f32_csr_i64_2d) -> !f64_csr_i32_2d
  %52 = skerry.cast(%27) : (!f64_2d) -> !f16_2d
  %53 = skerry.cast(%27) : (!f64_2d) -> !ui8_2d
  %54 = skerry.cast(%27) : (!f64_2d) -> !i8_2d
  %55 = skerry.cast(%27) : (!f64_2d) -> !i16_2d
  %56 = skerry.div_scalar(%55, value = 2) : (!i16_2d) -> !i16_2d
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56 : !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !f64_csr_i32_2d, !i1_csr_i32_2d, !f32_csr_i64_2d, !f64_csr_i32_2d, !f16_2d, !ui8_2d, !i8_2d, !i16_2d, !i16_2d
}
