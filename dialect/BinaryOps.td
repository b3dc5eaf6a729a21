#ifndef SKERRY_DIALECT_BINARYOPS_TD
#define SKERRY_DIALECT_BINARYOPS_TD

include "skerry/dialect/OpBase.td"

class Skerry_BinaryOp<string mnemonic, Type operand, string pairing,
                      dag attributes = (ins)>
    : Skerry_ElementwiseOp<mnemonic, ["x", "y"], pairing> {
  let arguments = !con((ins operand:$x, operand:$y), attributes);
  let results = (outs Skerry_Tensor<>:$result);
  let example = "%z = skerry." # mnemonic # "(%x, %y) : " #
                "(tensor<4x8xf32>, tensor<8xf32>) -> tensor<4x8xf32>";
}

class Skerry_ArithmeticOp<string mnemonic, string symbol, string pairing>
    : Skerry_BinaryOp<mnemonic, Skerry_Tensor<Skerry_Number>, pairing> {
  let summary = "x " # symbol # " y";
  let formula = summary;
}

let details = [{
    Dense operands broadcast. Sparse ones have one shape and encoding, and give
    the union of their patterns.
  }] in {
def Skerry_AddOp : Skerry_ArithmeticOp<"add", "+", "Union">;
def Skerry_SubOp : Skerry_ArithmeticOp<"sub", "-", "Union">;
}

def Skerry_MulOp : Skerry_ArithmeticOp<"mul", "*", "Intersection"> {
  let details = [{
    Dense operands broadcast. One sparse operand keeps its pattern. Two have one
    shape and encoding, and give the intersection of their patterns.
  }];
}

def Skerry_DivOp : Skerry_ArithmeticOp<"div", "/", "First"> {
  let details = [{
    Dense operands broadcast. A sparse `x` keeps its pattern, and may have a
    sparse divisor, which is 0 where it stores nothing. An integer quotient is
    truncated toward zero, and an integer division by zero is an error.
  }];
}

def Skerry_MaximumOp
    : Skerry_BinaryOp<"maximum", Skerry_Dense<Skerry_Ordered>, "Broadcast"> {
  let summary = "The greater of x and y";
  let details = [{
    The operands broadcast. NaN wins. In a tie, each operand gets half of the
    gradient.
  }];
  let formula = [{select(isNan(x) + compare("gt", x, y), x, y)}];
}

def Skerry_MinimumOp
    : Skerry_BinaryOp<"minimum", Skerry_Dense<Skerry_Ordered>, "Broadcast"> {
  let summary = "The lesser of x and y";
  let details = Skerry_MaximumOp.details;
  let formula = [{select(isNan(x) + compare("lt", x, y), x, y)}];
}

def Skerry_RemOp
    : Skerry_BinaryOp<"rem", Skerry_Dense<Skerry_Ordered>, "Broadcast"> {
  let summary = "The exact remainder of x / y, with the sign of x";
  let details = [{
    The operands broadcast. An integer division by zero is an error.
  }];
  let formula = "x % y";
}

class Skerry_BinaryMathOp<string mnemonic, string name, string function = mnemonic>
    : Skerry_BinaryOp<mnemonic, Skerry_Dense<Skerry_Float>, "Broadcast"> {
  let summary = name;
  let details = "    The operands broadcast. It has C's special values.";
  let formula = function # "(x, y)";
}

def Skerry_PowerOp : Skerry_BinaryMathOp<"power", "x to the power y", "pow">;
def Skerry_Atan2Op
    : Skerry_BinaryMathOp<"atan2", "The inverse tangent of x / y, in its quadrant">;
def Skerry_CopysignOp : Skerry_BinaryMathOp<"copysign", "x with the sign of y">;

class Skerry_BitOp<string mnemonic, string symbol, Type types>
    : Skerry_BinaryOp<mnemonic, Skerry_Dense<types>, "Broadcast"> {
  let summary = "x " # symbol # " y";
  let details = "    The operands broadcast.";
  let example = "%z = skerry." # mnemonic # "(%x, %y) : tensor<4x8xi32>";
  let formula = summary;
}

def Skerry_BitwiseAndOp : Skerry_BitOp<"bitwise_and", "&", Skerry_Bits>;
def Skerry_BitwiseOrOp : Skerry_BitOp<"bitwise_or", "|", Skerry_Bits> {
  let summary = "The bits that x or y has";
  let formula = "x | y";
}
def Skerry_BitwiseXorOp : Skerry_BitOp<"bitwise_xor", "^", Skerry_Bits>;

let details = [{
    The operands broadcast. A signed x keeps its sign as it moves right. A y that
    is negative, or not below the width, shifts out every bit.
  }] in {
def Skerry_ShiftLeftOp : Skerry_BitOp<"shift_left", "<<", Skerry_Integer>;
def Skerry_ShiftRightOp : Skerry_BitOp<"shift_right", ">>", Skerry_Integer>;
}

def Skerry_Predicate : StringBasedAttr<
    CPred<[{::llvm::isa<::mlir::StringAttr>($_self) &&
            ::llvm::is_contained({"eq", "ne", "lt", "le", "gt", "ge"},
                ::llvm::cast<::mlir::StringAttr>($_self).getValue())}]>,
    "one of the strings eq, ne, lt, le, gt and ge">;

def Skerry_CompareOp : Skerry_BinaryOp<"compare", Skerry_Dense<>, "Broadcast",
                                       (ins Skerry_Predicate:$predicate)> {
  let summary = "Comparison";
  let details = [{
    The operands broadcast. Only "ne" holds of a NaN. Complex numbers take only
    "eq" and "ne".
  }];
  let example = [{%z = skerry.compare(%x, %y, predicate = "lt")
        : (tensor<4xf32>, tensor<f32>) -> tensor<4xi1>}];
  let formula = "compare(getPredicate(), x, y)";
  let inference = "infer.compare(op.getX(), op.getY(), op.getPredicate())";
}

def Skerry_SelectOp
    : Skerry_ElementwiseOp<"select", ["condition", "x", "y"], "Broadcast"> {
  let summary = "x where the condition holds, and y elsewhere";
  let details = [{
    The operands broadcast. The branch that is not taken gets a gradient of
    exactly 0.
  }];
  let example = [{%z = skerry.select(%condition, %x, %y)
        : (tensor<4xi1>, tensor<4xf32>, tensor<f32>) -> tensor<4xf32>}];

  let arguments = (ins Skerry_Dense<AnyTypeOf<[I1], "i1">>:$condition,
                       Skerry_Dense<>:$x, Skerry_Dense<>:$y);
  let results = (outs Skerry_Dense<>:$result);
  let formula = "select(condition, x, y)";
  let inference = "infer.select(op.getCondition(), op.getX(), op.getY())";
}

def Skerry_ComplexOp : Skerry_ElementwiseOp<"complex", ["re", "im"], "Broadcast"> {
  let summary = "A complex number from its parts";
  let example = [{%z = skerry.complex(%re, %im)
        : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xcomplex<f32>>}];

  defvar Part = Skerry_Dense<AnyTypeOf<[F32, F64], "f32 or f64">>;
  let arguments = (ins Part:$re, Part:$im);
  let results = (outs Skerry_Dense<>:$result);
  let formula = "makeComplex(re, im)";
  let inference =
      "infer.asComplex(infer.elementwise(operands, Pairing::Broadcast))";
}

#endif // SKERRY_DIALECT_BINARYOPS_TD
