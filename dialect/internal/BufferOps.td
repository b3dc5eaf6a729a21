// Buffers, the way to them from a function's tensors and back, and checks.

#ifndef SKERRY_DIALECT_INTERNAL_BUFFEROPS_TD
#define SKERRY_DIALECT_INTERNAL_BUFFEROPS_TD

include "skerry/dialect/internal/Base.td"
include "skerry/dialect/internal/Interfaces.td"

class Skc_BufferOp<string mnemonic, dag source, string sourceFormat,
                   list<Trait> traits = []>
    : Skc_Op<mnemonic, traits # [
        Skc_BufferOpInterface,
        PredOpTrait<"there is an extent for each axis", CPred<
          "getType().getRank() == std::ssize(getExtents())">>]> {
  let arguments = !con(source, (ins Variadic<I64>:$extents));
  let results = (outs Skc_Buffer:$result);
  let assemblyFormat = sourceFormat # "`[` $extents `]` attr-dict `:` type($result)";
}

let results = (outs Res<Skc_Buffer, "", [MemAlloc]>:$result) in {
def Skc_AllocOp : Skc_BufferOp<"alloc", (ins), ""> {
  let summary = "A buffer for a kernel to fill";
}

def Skc_ScratchOp : Skc_BufferOp<"scratch", (ins), ""> {
  let summary = "A buffer that lives for one iteration of the loop that holds it";
}
}

def Skc_ViewOp : Skc_BufferOp<"view", (ins Skc_Buffer:$source),
                              "$source `:` type($source) `as`",
                              [NoMemoryEffect]> {
  let summary = "The same elements, under other extents";
  let hasVerifier = 1;
}

def Skc_LiteralOp : Skc_BufferOp<"literal", (ins ElementsAttr:$value),
                                 "$value `as`", [NoMemoryEffect]> {
  let summary = "A constant buffer";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// What planning adds
//===----------------------------------------------------------------------===//

def Skc_ReuseOp : Skc_BufferOp<"reuse", (ins Arg<Skc_Buffer, "", [MemFree]>:$source),
                               "$source `:` type($source) `as`"> {
  let summary = "A buffer for a kernel to fill, in the memory of another";
  let description = [{
    The source's life ends with that kernel, which may read each of its elements
    only just before it writes the one in the same place.
  }];
  let hasVerifier = 1;
}

def Skc_RetainOp : Skc_Op<"retain", [AllTypesMatch<["pattern", "result"]>]> {
  let summary = "A further reference to a pattern, for a loop or a branch to carry";
  let arguments = (ins Skc_Pattern:$pattern);
  let results = (outs Res<Skc_Pattern, "", [MemAlloc]>:$result);
  let assemblyFormat = "$pattern attr-dict `:` qualified(type($pattern))";
}

def Skc_ReleaseOp : Skc_Op<"release"> {
  let summary = "Ends the life of something that its block owns";
  let arguments = (ins Arg<AnyType, "", [MemFree]>:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

//===----------------------------------------------------------------------===//
// Arguments and results
//===----------------------------------------------------------------------===//

def Skc_ExtentOfOp : Skc_Op<"extent_of", [NoMemoryEffect]> {
  let summary = "An extent of an argument";
  let arguments = (ins AnyRankedTensor:$tensor, I64Attr:$axis);
  let results = (outs I64:$result);
  let assemblyFormat = "$tensor `,` $axis attr-dict `:` type($tensor)";
  let hasVerifier = 1;
}

def Skc_PatternOfOp : Skc_Op<"pattern_of", [NoMemoryEffect]> {
  let summary = "The pattern of an argument";
  let arguments = (ins AnyRankedTensor:$tensor);
  let results = (outs Skc_Pattern:$result);
  let assemblyFormat =
      "$tensor attr-dict `:` type($tensor) `->` qualified(type($result))";
  let hasVerifier = 1;
}

def Skc_ValuesOfOp : Skc_BufferOp<"values_of", (ins AnyRankedTensor:$tensor),
                                  "$tensor `:` type($tensor) `as`",
                                  [NoMemoryEffect]> {
  let summary = "The stored values of an argument, which are only borrowed";
  let hasVerifier = 1;
}

def Skc_DonationOp : Skc_BufferOp<"donation", (ins AnyRankedTensor:$tensor),
                                  "$tensor `:` type($tensor) `as`"> {
  let summary = "The values of a donated argument, which the function owns";
  let description = [{
    Only a scatter in place may write over them, as its rows can be put back if
    the call fails.
  }];
  let results = (outs Res<Skc_Buffer, "", [MemAlloc]>:$result);
  let hasVerifier = 1;
}

def Skc_PackOp : Skc_Op<"pack", [AttrSizedOperandSegments]> {
  let summary = "A result, which takes over a buffer that the function owns";
  let arguments = (ins Arg<Skc_Buffer, "", [MemRead]>:$values,
                       Optional<Skc_Pattern>:$pattern, Variadic<I64>:$shape);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $values `:` type($values) (`on` $pattern^ `:` qualified(type($pattern)))?
    `as` `[` $shape `]` attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

def Skc_RequireOp : Skc_Op<"require"> {
  let summary = "Fails the call unless the condition holds";
  let description = [{
    Each `{}` in the message stands for the next value, and each `{:g}` for the
    `f64` that has its bits.
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<I64>:$values);
  let assemblyFormat = "$condition `,` $message `(` $values `)` attr-dict";
  let hasVerifier = 1;
}

def Skc_RequireEqualOp : Skc_Op<"require_equal"> {
  let summary = "Fails the call unless two extents are equal";
  let description = "From here on, either may stand for the other.";
  let arguments = (ins I64:$lhs, I64:$rhs, StrAttr:$message);
  let assemblyFormat = "$lhs `,` $rhs `,` $message attr-dict";
}

#endif // SKERRY_DIALECT_INTERNAL_BUFFEROPS_TD
