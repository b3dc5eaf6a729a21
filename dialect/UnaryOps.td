#ifndef SKERRY_DIALECT_UNARYOPS_TD
#define SKERRY_DIALECT_UNARYOPS_TD

include "skerry/dialect/OpBase.td"

// A function of each stored value. `sample` holds the example's attributes.
class Skerry_UnaryOp<string mnemonic, Type types, dag attrs = (ins),
                     string sample = "">
    : Skerry_ElementwiseOp<mnemonic, ["x"], "Same"> {
  Type elements = types;
  dag attributes = attrs;
  string sampleAttributes = sample;

  let arguments = !con((ins Skerry_Tensor<types>:$x), attrs);
  let results = (outs Skerry_Tensor<>:$result);
  let formula = mnemonic # "(x)";
  let example = "%y = skerry." # mnemonic # "(%x" # sample #
                ") : tensor<4x8xf32, #skerry.csr<i32>>";
}

// A function from complex numbers to real ones.
class Skerry_RealOfOp<string mnemonic, Type types>
    : Skerry_UnaryOp<mnemonic, types> {
  let inference = "infer.asReal(getTensorType(op.getX()))";
  let example = "%y = skerry." # mnemonic #
                "(%x) : (tensor<4xcomplex<f32>>) -> tensor<4xf32>";
}

// The gradient of `forward`, from its operand "x" or from its result "out".
class Skerry_UnaryGradOp<Skerry_UnaryOp forward, string saved>
    : Skerry_InferredOp<forward.opName # "_grad"> {
  let summary = "Gradient of `" # forward.opName # "`, from its " #
                !if(!eq(saved, "x"), "operand", "result");
  let details = "    `dout` may have any format and pattern. It is sampled " #
                "where `" # saved # "` stores its values.";
  let example = "%dx = skerry." # opName # "(%" # saved # ", %dout" #
                forward.sampleAttributes #
                ") : tensor<4x8xf32, #skerry.csr<i32>>";

  let arguments = !con(
      !dag(ins, [Skerry_Tensor<forward.elements>, Skerry_Tensor<>],
           [saved, "dout"]),
      forward.attributes);
  let results = (outs Skerry_Tensor<>:$dx);
  let inference =
      "infer.gradient(operands[0], op.getDout(), getTensorType(operands[0]))";
}

//===----------------------------------------------------------------------===//
// The functions of C
//===----------------------------------------------------------------------===//

class Skerry_MathOp<string mnemonic, string name, Type types = Skerry_Inexact>
    : Skerry_UnaryOp<mnemonic, types> {
  let summary = name;
  let details = "    It has C's special values.";
}

def Skerry_SinOp : Skerry_MathOp<"sin", "Sine">;
def Skerry_CosOp : Skerry_MathOp<"cos", "Cosine">;
def Skerry_TanOp : Skerry_MathOp<"tan", "Tangent">;
def Skerry_AsinOp : Skerry_MathOp<"asin", "Inverse sine">;
def Skerry_AtanOp : Skerry_MathOp<"atan", "Inverse tangent">;
def Skerry_SinhOp : Skerry_MathOp<"sinh", "Hyperbolic sine">;
def Skerry_CoshOp : Skerry_MathOp<"cosh", "Hyperbolic cosine">;
def Skerry_TanhOp : Skerry_MathOp<"tanh", "Hyperbolic tangent">;
def Skerry_AsinhOp : Skerry_MathOp<"asinh", "Inverse hyperbolic sine">;
def Skerry_AtanhOp : Skerry_MathOp<"atanh", "Inverse hyperbolic tangent">;
def Skerry_ExpOp : Skerry_MathOp<"exp", "Exponential">;
def Skerry_Expm1Op : Skerry_MathOp<"expm1", "exp(x) − 1">;
def Skerry_LogOp : Skerry_MathOp<"log", "Natural logarithm">;
def Skerry_Log1pOp : Skerry_MathOp<"log1p", "log(1 + x)">;
def Skerry_SqrtOp : Skerry_MathOp<"sqrt", "Square root">;
def Skerry_ErfOp : Skerry_MathOp<"erf", "Error function", Skerry_Float>;
def Skerry_ErfcOp : Skerry_MathOp<"erfc", "1 − erf(x)", Skerry_Float>;
def Skerry_AcosOp : Skerry_MathOp<"acos", "Inverse cosine", Skerry_Float>;
def Skerry_AcoshOp
    : Skerry_MathOp<"acosh", "Inverse hyperbolic cosine", Skerry_Float>;
def Skerry_Log2Op : Skerry_MathOp<"log2", "Logarithm to base 2", Skerry_Float>;
def Skerry_Log10Op
    : Skerry_MathOp<"log10", "Logarithm to base 10", Skerry_Float>;
def Skerry_CbrtOp : Skerry_MathOp<"cbrt", "Cube root", Skerry_Float>;
def Skerry_FloorOp
    : Skerry_MathOp<"floor", "The greatest whole number up to x", Skerry_Float>;
def Skerry_RintOp
    : Skerry_MathOp<"rint", "The nearest whole number, or the even one of two",
                    Skerry_Float>;

def Skerry_PowOp : Skerry_UnaryOp<"pow", Skerry_Float,
                                  (ins Skerry_Scalar:$factor),
                                  ", factor = 1.5"> {
  let summary = "x to the power `factor`";
  let details = "    As in C. The gradient is 0 if `factor` is.";
  let formula = "pow(x, getFactor())";
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

def Skerry_NegOp : Skerry_UnaryOp<"neg", Skerry_Number> {
  let summary = "Negation";
  let formula = "-x";
  let hasFolder = 1;
}

def Skerry_SquareOp : Skerry_UnaryOp<"square", Skerry_Number> {
  let summary = "x·x";
  let formula = "x * x";
}

def Skerry_AbsOp : Skerry_RealOfOp<"abs", Skerry_Number> {
  let summary = "Absolute value";
  let details = "    It is real for a complex `x`. The gradient is 0 at 0.";
}

def Skerry_SignOp : Skerry_UnaryOp<"sign", Skerry_Number> {
  let summary = "x / abs(x), and 0 at 0";
  let details = "    NaN stays NaN. For real numbers, the gradient is 0.";
}

def Skerry_ScaleOp : Skerry_UnaryOp<"scale", Skerry_Number,
                                    (ins Skerry_ScalarOr<"1">:$scale,
                                         Skerry_ScalarOr<"0">:$bias,
                                         Skerry_FlagOr<"true">:$bias_after_scale),
                                    ", scale = 1.5, bias = 0.25"> {
  let summary = "scale·x + bias";
  let details = [{
    With `bias_after_scale = false`, it is scale·(x + bias). A sparse tensor gets
    the bias only where it stores a value.
  }];
  let formula = [{getBiasAfterScale() ? getScale() * x + getBias()
                                      : getScale() * (x + getBias())}];
  let hasFolder = 1;
}

def Skerry_AddScalarOp : Skerry_UnaryOp<"add_scalar", Skerry_Number,
                                        (ins Skerry_Scalar:$value),
                                        ", value = 2"> {
  let summary = "x + value, for each stored x";
  let formula = "x + getValue()";
}

def Skerry_DivScalarOp : Skerry_UnaryOp<"div_scalar", Skerry_Number,
                                        (ins Skerry_Scalar:$value),
                                        ", value = 2"> {
  let summary = "x / value";
  let details = "    An integer quotient is truncated toward zero.";
  let formula = "x / getValue()";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

def Skerry_ReluOp : Skerry_UnaryOp<"relu", Skerry_Float> {
  let summary = "max(x, 0)";
  let details = "    NaN stays NaN. The gradient is 0 at 0.";
  let formula = "select(x < 0, x.like(0), x)";
}

def Skerry_Relu6Op : Skerry_UnaryOp<"relu6", Skerry_Float> {
  let summary = "x clamped to [0, 6]";
  let details = "    NaN stays NaN. The gradient is 0 at 0 and at 6.";
  let formula = "select(x < 0, x.like(0), select(x > 6, x.like(6), x))";
}

def Skerry_LeakyReluOp : Skerry_UnaryOp<"leaky_relu", Skerry_Float,
                                        (ins Skerry_ScalarOr<"0.01">:$alpha),
                                        ", alpha = 0.2"> {
  let summary = "x, times `alpha` where it is negative";
  let details = "    The derivative at 0 is 1.";
  let formula = "select(x < 0, getAlpha() * x, x)";
}

def Skerry_SigmoidOp : Skerry_UnaryOp<"sigmoid", Skerry_Float> {
  let summary = "1 / (1 + exp(−x))";
  let details = "    It never overflows.";
  let formula = "select(x < 0, exp(-abs(x)), x.like(1)) / (exp(-abs(x)) + 1)";
}

//===----------------------------------------------------------------------===//
// Changes of type
//===----------------------------------------------------------------------===//

def Skerry_ConjOp : Skerry_UnaryOp<"conj", Skerry_Inexact> {
  let summary = "Complex conjugate";
  let hasFolder = 1;
}

def Skerry_RealOp : Skerry_RealOfOp<"real", Skerry_Inexact> {
  let summary = "Real part";
}

def Skerry_ImagOp : Skerry_RealOfOp<"imag", Skerry_Inexact> {
  let summary = "Imaginary part, which is 0 for a real number";
}

def Skerry_IsNanOp : Skerry_UnaryOp<"isnan", Skerry_Number> {
  let summary = "Whether a value, or either of its parts, is NaN";
  let details = "    A sparse result stores its false values too.";
  let example = "%y = skerry.isnan(%x) : (tensor<4xf32>) -> tensor<4xi1>";
  let formula = "isNan(x)";
  let inference = "infer.asBoolean(getTensorType(op.getX()))";
}

def Skerry_CastOp : Skerry_Op<"cast", [Skerry_Elementwise]> {
  let summary = "Conversion to the result's element type and index type";
  let details = [{
    A float is truncated toward zero and saturates, with NaN giving 0. An integer
    wraps. A complex number gives its real part. An `i1` tells whether the value
    is not 0. A cast to a half type rounds even inside a fused kernel.
  }];
  let example = [{%y = skerry.cast(%x) : (tensor<4x8xf32, #skerry.csr<i32>>)
        -> tensor<4x8xf64, #skerry.csr<i64>>}];

  let arguments = (ins Skerry_Tensor<>:$x);
  let results = (outs Skerry_Tensor<>:$result);
  let definitions = Skerry_Formula<["x"], "x.castTo(getType().getElementType())",
                                   "Same">.text;
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Skerry_BitcastOp : Skerry_Op<"bitcast", [Skerry_Elementwise]> {
  let summary = "The same bits, as the result's element type";
  let details = [{
    The two types are integers, `f32` or `f64`, and have one width. There is no
    gradient.
  }];
  let example = "%y = skerry.bitcast(%x) : (tensor<4xf32>) -> tensor<4xi32>";

  defvar Plain = Skerry_Dense<AnyTypeOf<[Skerry_Integer, F32, F64],
                                        "integers, f32 or f64">>;
  let arguments = (ins Plain:$x);
  let results = (outs Plain:$result);
  let definitions =
      Skerry_Formula<["x"], "x.bitcastTo(getType().getElementType())",
                     "Same">.text;
  let hasVerifier = 1;
}

def Skerry_StopGradientOp : Skerry_UnaryOp<"stop_gradient", Skerry_Any> {
  let summary = "x, as a constant";
  let details = "    No gradient passes through it, at any order.";
  let formula = "x";
}

def Skerry_FailIfOp : Skerry_InferredOp<"fail_if"> {
  let summary = "Fails the call with `message` if any cell of x is true";
  let details = [{
    The result is x. Like any op it is dropped, with its check, unless that is
    used.
  }];
  let example =
      "%y = skerry.fail_if(%x, message = \"a weight is negative\") : tensor<4xi1>";

  let arguments = (ins Skerry_Dense<AnyTypeOf<[I1], "i1">>:$x, StrAttr:$message);
  let results = (outs Skerry_Dense<>:$result);
  let inference = "op.getX().getType()";
}

//===----------------------------------------------------------------------===//
// Gradients
//===----------------------------------------------------------------------===//

def Skerry_SinGradOp : Skerry_UnaryGradOp<Skerry_SinOp, "x">;
def Skerry_TanGradOp : Skerry_UnaryGradOp<Skerry_TanOp, "x">;
def Skerry_AsinGradOp : Skerry_UnaryGradOp<Skerry_AsinOp, "x">;
def Skerry_AtanGradOp : Skerry_UnaryGradOp<Skerry_AtanOp, "x">;
def Skerry_SinhGradOp : Skerry_UnaryGradOp<Skerry_SinhOp, "x">;
def Skerry_AsinhGradOp : Skerry_UnaryGradOp<Skerry_AsinhOp, "x">;
def Skerry_AtanhGradOp : Skerry_UnaryGradOp<Skerry_AtanhOp, "x">;
def Skerry_Log1pGradOp : Skerry_UnaryGradOp<Skerry_Log1pOp, "x">;
def Skerry_SquareGradOp : Skerry_UnaryGradOp<Skerry_SquareOp, "x">;
def Skerry_PowGradOp : Skerry_UnaryGradOp<Skerry_PowOp, "x">;
def Skerry_LeakyReluGradOp : Skerry_UnaryGradOp<Skerry_LeakyReluOp, "x">;
def Skerry_ErfGradOp : Skerry_UnaryGradOp<Skerry_ErfOp, "x">;
def Skerry_TanhGradOp : Skerry_UnaryGradOp<Skerry_TanhOp, "out">;
def Skerry_Expm1GradOp : Skerry_UnaryGradOp<Skerry_Expm1Op, "out">;
def Skerry_SqrtGradOp : Skerry_UnaryGradOp<Skerry_SqrtOp, "out">;
def Skerry_ReluGradOp : Skerry_UnaryGradOp<Skerry_ReluOp, "out">;
def Skerry_Relu6GradOp : Skerry_UnaryGradOp<Skerry_Relu6Op, "out">;

def Skerry_AbsGradOp : Skerry_UnaryGradOp<Skerry_AbsOp, "x"> {
  let inference = [{infer.gradient(op.getX(), op.getDout(),
                                   infer.asReal(getTensorType(op.getX())))}];
}

def Skerry_CastGradOp : Skerry_InferredOp<"cast_grad"> {
  let summary = "Gradient of `cast`";
  let details = "    `dout` on the pattern of `x`, and in its types.";
  let example = [{%dx = skerry.cast_grad(%x, %dout)
        : (tensor<4xf32>, tensor<4xf64>) -> tensor<4xf32>}];

  let arguments = (ins Skerry_Tensor<>:$x, Skerry_Tensor<>:$dout);
  let results = (outs Skerry_Tensor<>:$dx);
  let inference = [{infer.convertedGradient(op.getX(), op.getDout(),
                                            getTensorType(op.getX()))}];
}

#endif // SKERRY_DIALECT_UNARYOPS_TD
