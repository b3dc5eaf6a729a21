!f64_csr_i32_2d = tensor<?x?xf64, #skerry.csr<i32>>
!f64_2d = tensor<?x?xf64>
!i1_2d = tensor<?x?xi1>
!ui16_2d = tensor<?x?xui16>
!ui32_2d = tensor<?x?xui32>
!ui64_2d = tensor<?x?xui64>
!ui64_1d = tensor<?xui64>

func.func @main(%x: !f64_2d, %csr: !f64_csr_i32_2d, %dout: !f64_2d, %counts: !ui64_1d) -> (!f64_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_csr_i32_2d, !i1_2d, !i1_2d, !ui64_2d, !ui64_2d, !ui64_2d, !ui64_2d, !ui64_2d, !ui64_2d, !ui32_2d, !ui16_2d) {
  %0 = skerry.add_scalar(%x, value = 2) : (!f64_2d) -> !f64_2d
  %1 = skerry.erfc(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %2 = skerry.acosh(%0) : (!f64_2d) -> !f64_2d
  %3 = skerry.log2(%0) : (!f64_2d) -> !f64_2d
  %4 = skerry.log10(%0) : (!f64_2d) -> !f64_2d
  %5 = skerry.cbrt(%0) : (!f64_2d) -> !f64_2d
  %6 = skerry.floor(%0) : (!f64_2d) -> !f64_2d
  %7 = skerry.rint(%0) : (!f64_2d) -> !f64_2d
  %8 = skerry.acos(%x) : (!f64_2d) -> !f64_2d
  %9 = skerry.rem(%x, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %10 = skerry.atan2(%x, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %11 = skerry.copysign(%x, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %12 = skerry.minimum(%x, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %13 = skerry.power(%0, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %14 = skerry.stop_gradient(%csr) : (!f64_csr_i32_2d) -> !f64_csr_i32_2d
  %15 = skerry.isnan(%x) : (!f64_2d) -> !i1_2d
  %16 = skerry.fail_if(%15, message = "a NaN") : (!i1_2d) -> !i1_2d
  %17 = skerry.bitcast(%x) : (!f64_2d) -> !ui64_2d
  %18 = skerry.bitwise_and(%17, %counts) : (!ui64_2d, !ui64_1d) -> !ui64_2d
  %19 = skerry.bitwise_or(%17, %counts) : (!ui64_2d, !ui64_1d) -> !ui64_2d
  %20 = skerry.bitwise_xor(%17, %counts) : (!ui64_2d, !ui64_1d) -> !ui64_2d
  %21 = skerry.shift_left(%17, %counts) : (!ui64_2d, !ui64_1d) -> !ui64_2d
  %22 = skerry.shift_right(%17, %counts) : (!ui64_2d, !ui64_1d) -> !ui64_2d
  %23 = skerry.cast(%17) : (!ui64_2d) -> !ui32_2d
  %24 = skerry.cast(%17) : (!ui64_2d) -> !ui16_2d
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24 : !f64_2d, !f64_csr_i32_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_csr_i32_2d, !i1_2d, !i1_2d, !ui64_2d, !ui64_2d, !ui64_2d, !ui64_2d, !ui64_2d, !ui64_2d, !ui32_2d, !ui16_2d
}
