!f64_2d = tensor<?x?xf64>
!f64_1d = tensor<?xf64>
!f64_0d = tensor<f64>
!i1_0d = tensor<i1>

func.func private @sine(%x: !f64_2d) -> !f64_2d {
  %y = skerry.sin(%x) : !f64_2d
  return %y : !f64_2d
}
func.func private @pass_on(%y: !f64_2d, %g: !f64_2d, %x: !f64_2d) -> !f64_2d {
  return %g : !f64_2d
}
func.func private @straight(%x: !f64_2d) -> !f64_2d {
  %y = skerry.custom_vjp(%x, callee = @sine, backward = @pass_on, wrt = [0]) : !f64_2d
  return %y : !f64_2d
}
func.func private @add_row(%sum: !f64_1d, %row: !f64_1d) -> (!f64_1d, !f64_1d) {
  %next = skerry.add(%sum, %row) : !f64_1d
  return %next, %sum : !f64_1d, !f64_1d
}
func.func private @is_large(%x: !f64_2d) -> !i1_0d {
  %most = skerry.reduce_max(%x) : (!f64_2d) -> !f64_0d
  %half = skerry.constant(value = 0.5) : !f64_0d
  %y = skerry.compare(%most, %half, predicate = "gt") : (!f64_0d, !f64_0d) -> !i1_0d
  return %y : !i1_0d
}
func.func @main(%x: !f64_2d, %dout: !f64_2d) -> (!f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_1d, !f64_2d, !f64_1d, !f64_1d, !f64_2d, !f64_1d, !f64_2d, !f64_2d, !f64_2d, !f64_2d) {
  %0, %1 = skerry.jvp(%x, %dout, callee = @sine, wrt = [0]) : (!f64_2d, !f64_2d) -> (!f64_2d, !f64_2d)
  %2, %3 = skerry.grad(%x, %dout, callee = @straight, wrt = [0]) : (!f64_2d, !f64_2d) -> (!f64_2d, !f64_2d)
  %4 = skerry.checkpoint(%x, callee = @sine) : (!f64_2d) -> !f64_2d
  %5 = skerry.reduce_sum(%dout, axes = [0]) : (!f64_2d) -> !f64_1d
  %6, %7 = skerry.vmap(%5, %x, callee = @add_row, mapped = [1], shared = [1]) : (!f64_1d, !f64_2d) -> (!f64_2d, !f64_1d)
  %three = arith.constant 3 : index
  %8, %9 = skerry.scan(%three, %5, %x, callee = @add_row, carried = 1, scanned = 1) : (index, !f64_1d, !f64_2d) -> (!f64_1d, !f64_2d)
  %10, %11 = skerry.scan(%three, %5, %x, callee = @add_row, carried = 1, scanned = 1, reverse = true, checkpoints = 2) : (index, !f64_1d, !f64_2d) -> (!f64_1d, !f64_2d)
  %12 = skerry.while_loop(%x, condition = @is_large, callee = @sine, carried = 1) : (!f64_2d) -> !f64_2d
  %13 = skerry.after(%x, %dout) : (!f64_2d, !f64_2d) -> !f64_2d
  %yes = arith.constant dense<true> : !i1_0d
  %14 = skerry.cond(%yes, %x, on_true = @sine, on_false = @straight) : (!i1_0d, !f64_2d) -> !f64_2d
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14 : !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_2d, !f64_1d, !f64_2d, !f64_1d, !f64_1d, !f64_2d, !f64_1d, !f64_2d, !f64_2d, !f64_2d, !f64_2d
}
