// Patterns, and the maps between them. Each op is one call of the runtime, whose
// Runtime.h describes it in full.

#ifndef SKERRY_DIALECT_INTERNAL_PATTERNOPS_TD
#define SKERRY_DIALECT_INTERNAL_PATTERNOPS_TD

include "skerry/dialect/internal/ScheduleAttrs.td"

class Skc_PatternOp<string mnemonic, string text, dag inputs, dag outputs>
    : Skc_Op<mnemonic, [NoMemoryEffect]> {
  let summary = text;
  let arguments = inputs;
  let results = outputs;
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

// An array of offsets always comes with the length of its longest segment.
defvar Skc_Segments = (outs Skc_Array:$offsets, I64:$longest);

def Skc_NnzOp : Skc_PatternOp<"nnz", "The number of entries",
    (ins Skc_Pattern:$pattern), (outs I64:$result)>;

def Skc_CoordinatesOp : Skc_PatternOp<"coordinates",
    "Each entry's coordinate along an axis",
    (ins Skc_Pattern:$pattern, I64Attr:$axis), (outs Skc_Array:$result)>;

def Skc_OffsetsOp : Skc_PatternOp<"offsets",
    "Where the entries of each cell of the leading axes start",
    (ins Skc_Pattern:$pattern, I64Attr:$axes), Skc_Segments>;

def Skc_SurveyOp : Skc_PatternOp<"survey",
    "Which of the forms in `rows` suits a loop over the first axis",
    (ins Skc_Pattern:$pattern, Skc_Array:$offsets, Skc_Rows:$rows),
    (outs Skc_Array:$array, I64:$finding)>;

def Skc_GroupsOp : Skc_PatternOp<"groups",
    "The entries of each `block` of rows, by their second coordinates",
    (ins Skc_Pattern:$pattern, I64Attr:$block), (outs Skc_Array:$result)>;

def Skc_AlignOp : Skc_PatternOp<"align",
    "Where each entry of `to` is in `from`, unless the two are the same",
    (ins Skc_Pattern:$from, Skc_Pattern:$to),
    (outs Skc_Array:$positions, I64:$same)>;

def Skc_OrderOp : Skc_PatternOp<"order",
    "The positions that sort each row of keys",
    (ins MemRefOf<[I32, I64]>:$keys, I64:$rows, I64:$length),
    (outs Skc_Array:$result)>;

//===----------------------------------------------------------------------===//
// New patterns
//===----------------------------------------------------------------------===//

def Skc_ReshapeOp : Skc_PatternOp<"reshape",
    "The same entries under another shape, format or index type",
    (ins Skc_Pattern:$pattern, Variadic<I64>:$shape),
    (outs Skc_Pattern:$result)>;

def Skc_ExpandOp : Skc_PatternOp<"expand",
    "Each entry as a full block over more axes",
    (ins Skc_Pattern:$pattern, Variadic<I64>:$block),
    (outs Skc_Pattern:$result)>;

def Skc_MergeOp : Skc_PatternOp<"merge", "A union or an intersection",
    (ins Skc_Pattern:$lhs, Skc_Pattern:$rhs, BoolAttr:$intersect),
    (outs Skc_Pattern:$result)>;

def Skc_NonzerosOp : Skc_PatternOp<"nonzeros", "The true cells of a mask",
    (ins MemRefOf<[I1]>:$mask, Variadic<I64>:$shape),
    (outs Skc_Pattern:$result)>;

def Skc_MultiplyOp : Skc_PatternOp<"multiply",
    "The cells of a matrix product, or those of them that a mask has",
    (ins Skc_Pattern:$lhs, Skc_Pattern:$rhs, Optional<Skc_Pattern>:$mask),
    (outs Skc_Pattern:$result)>;

def Skc_ReachOp : Skc_PatternOp<"reach", "The cells that a stencil takes entries to",
    (ins Skc_Pattern:$pattern, Variadic<I64>:$stencilThenShape),
    (outs Skc_Pattern:$result)>;

def Skc_PairsOp : Skc_PatternOp<"pairs", "The entries that each tap of a stencil joins",
    (ins Skc_Pattern:$inputs, Skc_Pattern:$outputs, I64:$taps, Variadic<I64>:$stencil),
    (outs Skc_Pattern:$result)>;

def Skc_CompactOp : Skc_PatternOp<"compact",
    "One of the three patterns of a product, as a matrix with few empty lines",
    (ins Skc_Pattern:$lhs, Skc_Pattern:$rhs, Skc_Pattern:$product, I64Attr:$which),
    (outs Skc_Pattern:$result, I64:$extent)>;

//===----------------------------------------------------------------------===//
// Maps
//===----------------------------------------------------------------------===//

def Skc_PermuteOp : Skc_PatternOp<"permute", "A permutation of the axes",
    (ins Skc_Pattern:$pattern, DenseI64ArrayAttr:$perm), (outs Skc_Map:$result)>;

def Skc_WindowOp : Skc_PatternOp<"window", "The entries inside a window",
    (ins Skc_Pattern:$pattern, Variadic<I64>:$startsThenShape),
    (outs Skc_Map:$result)>;

def Skc_PrefixOp : Skc_PatternOp<"prefix",
    "The cells of the leading axes that hold an entry",
    (ins Skc_Pattern:$pattern, I64Attr:$axes), (outs Skc_Map:$result)>;

def Skc_AssembleOp : Skc_PatternOp<"assemble",
    "Coordinates in any order, checked, sorted and merged",
    (ins MemRefOf<[I64]>:$coordinates, I64:$count, Variadic<I64>:$shape),
    (outs Skc_Map:$result)>;

def Skc_MapPatternOp : Skc_PatternOp<"map_pattern", "A map's derived pattern",
    (ins Skc_Map:$map), (outs Skc_Pattern:$result)>;

def Skc_MapSourcesOp : Skc_PatternOp<"map_sources",
    "The source entries, in the derived order",
    (ins Skc_Map:$map), (outs Skc_Array:$result)>;

def Skc_MapTargetsOp : Skc_PatternOp<"map_targets",
    "The derived entry that each source entry went to, or -1",
    (ins Skc_Map:$map), (outs Skc_Array:$result)>;

def Skc_MapOffsetsOp : Skc_PatternOp<"map_offsets",
    "Where the sources of each derived entry start",
    (ins Skc_Map:$map), Skc_Segments>;

//===----------------------------------------------------------------------===//
// Linear systems, which Solvers.h describes
//===----------------------------------------------------------------------===//

def Skc_FactorOp : Skc_PatternOp<"factor", "The factors of `count` square matrices",
    (ins Skc_Buffer:$values, I64:$count, I64:$size, Optional<Skc_Pattern>:$pattern,
         Skc_Structure:$structure),
    (outs Skc_Factors:$result)>;

def Skc_SolveOp : Skc_PatternOp<"solve", "The solutions for right-hand sides",
    (ins Skc_Factors:$factors, Skc_Buffer:$rhs, I64:$columns, BoolAttr:$adjoint),
    (outs Skc_Buffer:$result)>;

#endif // SKERRY_DIALECT_INTERNAL_PATTERNOPS_TD
