// The primitives. One more is not here: any op with a scalar formula, on dense
// operands that each have rank 0 or the result's shape.

#ifndef SKERRY_DIALECT_PRIMITIVE_OPS_TD
#define SKERRY_DIALECT_PRIMITIVE_OPS_TD

include "skerry/dialect/OpBase.td"
include "skerry/dialect/internal/Base.td"
include "skerry/dialect/primitive/Base.td"

// Unlike a public op, a primitive may have a dense tensor of any rank.
class Skp_TensorIf<code format, string noun>
    : Type<And<[CPred<"::skerry::skp::isTensor($_self)">, CPred<format>]>, noun,
           "::mlir::RankedTensorType">;
def Skp_Tensor : Skp_TensorIf<"true", "a Skerry tensor">;
def Skp_Dense : Skp_TensorIf<"!::skerry::isSparse($_self)", "a dense tensor">;
def Skp_Sparse : Skp_TensorIf<"::skerry::isSparse($_self)", "a sparse tensor">;
defvar Skp_Indices = Skerry_Dense<AnyTypeOf<[I32, I64]>>;
defvar Skp_Number = AnyTypeOf<[I1, I8, I16, I32, I64, F32, F64]>;

class Skp_Op<string mnemonic, list<Trait> traits = []>
    : Op<Skp_Dialect, mnemonic, [NoMemoryEffect] # traits> {
  // What stands before the types of x and the result, and after them.
  code syntax = "$x";
  code suffix = "";
  let assemblyFormat = syntax # " attr-dict `:` type($x) `->` type($result) " # suffix;
}

class Skp_TensorOp<string mnemonic, list<Trait> traits = []>
    : Skp_Op<mnemonic,
             [DeclareOpInterfaceMethods<Skp_PrimitiveOpInterface>] # traits> {
  // The source of the result's extent along `axis`. By default, that of x.
  code extent = "{getX(), axis}";
  let extraClassDefinition = [{
    ExtentSource $cppClass::getExtentSource(int64_t axis) {
      return }] # extent # [{;
    }
  }];
}

defvar Skp_KeepsElements = AllElementTypesMatch<["x", "result"]>;

//===----------------------------------------------------------------------===//
// Between tensors and numbers
//===----------------------------------------------------------------------===//

def Skp_ExtentOp : Skp_Op<"extent"> {
  let summary = "An extent of x or, without an axis, its number of entries";
  let arguments = (ins Skp_Tensor:$x, OptionalAttr<I64Attr>:$axis);
  let results = (outs I64:$result);
  let assemblyFormat = "$x (`,` $axis^)? attr-dict `:` type($x)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Skp_ToNumberOp : Skp_Op<"to_number", [Skp_KeepsElements]> {
  let summary = "The one element of x";
  let arguments = (ins 0DTensorOf<[Skp_Number]>:$x);
  let results = (outs Skp_Number:$result);
  let hasFolder = 1;
}

let extent = "{}" in {
def Skp_FromNumberOp : Skp_TensorOp<"from_number", [Skp_KeepsElements]> {
  let summary = "A tensor whose one element is x";
  let arguments = (ins Skp_Number:$x);
  let results = (outs 0DTensorOf<[Skp_Number]>:$result);
}

def Skp_ConstantOp : Skp_TensorOp<"constant"> {
  let summary = "A tensor whose one element is `value`, rounded once";
  let arguments = (ins Skerry_Scalar:$value);
  let results = (outs Skp_Dense:$result);
  let assemblyFormat = "`(` $value `)` attr-dict `:` type($result)";
  let hasVerifier = 1;
}
}

def Skp_IotaOp : Skp_TensorOp<"iota"> {
  let summary = "The integers from 0 up to `count`, modulo a positive `period`";
  let arguments = (ins I64:$count, Optional<I64>:$period);
  let results = (outs 1DTensorOf<[I64]>:$result);
  let assemblyFormat = "$count (`mod` $period^)? attr-dict `:` type($result)";
  let extent = "{getCount()}";
}

def Skp_FitOp : Skp_TensorOp<"fit"> {
  let summary = "x under a type that states more or fewer of its extents";
  let description = [{
    It stands wherever primitives meet an argument, a result or any other op.
  }];
  let arguments = (ins Skp_Tensor:$x);
  let results = (outs Skp_Tensor:$result);
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Layout
//===----------------------------------------------------------------------===//

let hasVerifier = 1 in {
def Skp_BroadcastOp : Skp_TensorOp<"broadcast", [Skp_KeepsElements]> {
  let summary = "x repeated along the axes that the axis map leaves out";
  let description = [{
    The map ascends. The extents that it pairs are equal, unless the result is
    empty along its first axis.
  }];
  let arguments = (ins Skp_Dense:$x, DenseI64ArrayAttr:$axes,
                       Variadic<I64>:$shape);
  let results = (outs Skp_Dense:$result);
  let syntax = "$x `along` $axes `as` `[` $shape `]`";
  let extent = "{getShape()[axis]}";
  let hasFolder = 1;
}

def Skp_TransposeOp : Skp_TensorOp<"transpose", [Skp_KeepsElements]> {
  let summary = "x with its axis `perm[i]` as axis i";
  let arguments = (ins Skp_Tensor:$x, DenseI64ArrayAttr:$perm);
  let results = (outs Skp_Tensor:$result);
  let syntax = "$x `by` $perm";
  let extent = "{getX(), getPerm()[axis]}";
  let hasFolder = 1;
}

def Skp_ReshapeOp : Skp_TensorOp<"reshape", [Skp_KeepsElements]> {
  let summary = "The same cells in row-major order, in another shape";
  let description = "A sparse x keeps its blocks, and may change its format.";
  let arguments = (ins Skp_Tensor:$x, Variadic<I64>:$shape);
  let results = (outs Skp_Tensor:$result);
  let syntax = "$x `as` `[` $shape `]`";
  let extent = "{getShape()[axis]}";
  let hasFolder = 1;
}

def Skp_WindowOp
    : Skp_TensorOp<"window", [Skp_KeepsElements, AttrSizedOperandSegments]> {
  let summary = "`x[start + i * step]` along each axis, for each i in `shape`";
  let description = [{
    Those cells lie inside x. A step may be negative. A sparse x has steps of 1.
  }];
  let arguments = (ins Skp_Tensor:$x, Variadic<I64>:$starts,
                       Variadic<I64>:$steps, Variadic<I64>:$shape);
  let results = (outs Skp_Tensor:$result);
  let syntax = [{
    $x `at` `[` $starts `]` `by` `[` $steps `]` `as` `[` $shape `]`
  }];
  let extent = "{getShape()[axis]}";
}

def Skp_PadOp
    : Skp_TensorOp<"pad", [Skp_KeepsElements, AttrSizedOperandSegments]> {
  let summary = "The tensor whose window is x, with `border` in its other cells";
  let description = [{
    No step is 0. With `like`, the result is on its pattern, the steps are 1 and
    the border is 0.
  }];
  let arguments = (ins Skp_Tensor:$x, Variadic<I64>:$starts,
                       Variadic<I64>:$steps, Variadic<I64>:$shape,
                       Optional<Skp_Sparse>:$like, Skerry_Scalar:$border);
  let results = (outs Skp_Tensor:$result);
  let syntax = [{
    $x `at` `[` $starts `]` `by` `[` $steps `]` `as` `[` $shape `]`
    `with` `(` $border `)`
  }];
  let suffix = "(`on` $like^ `:` type($like))?";
  let extent = "{getShape()[axis]}";
}

//===----------------------------------------------------------------------===//
// Combining
//===----------------------------------------------------------------------===//

def Skp_ReduceOp : Skp_TensorOp<"reduce", [Skp_KeepsElements]> {
  let summary = "x combined along the axes that the result's axis map leaves out";
  let description = [{
    The map ascends. Only the stored values of a sparse x take part, and the map
    then either has no -1 or keeps every axis in its place. A sparse result stores
    the cells that an entry falls in.
  }];
  let arguments = (ins Skp_Tensor:$x, Skc_Combiner:$combiner,
                       DenseI64ArrayAttr:$axes);
  let results = (outs Skp_Tensor:$result);
  let syntax = "$combiner $x `keeping` $axes";
  let extent = [{getAxes()[axis] == unitAxis
                     ? ExtentSource() : ExtentSource{getX(), getAxes()[axis]} }];
  let hasFolder = 1;
}

def Skp_ScanOp : Skp_TensorOp<"scan", [Skp_KeepsElements]> {
  let summary = "`y[i] = x[i] + factors[i] * y[i - 1]` along `axis`, from `y[0] = x[0]`";
  let description = "The factors have the shape of x. Without any, they are 1.";
  let arguments = (ins Skp_Dense:$x, Optional<Skp_Dense>:$factors, I64Attr:$axis);
  let results = (outs Skp_Dense:$result);
  let syntax = "$x `along` $axis";
  let suffix = "(`times` $factors^ `:` type($factors))?";
}

def Skp_ContractOp
    : Skp_TensorOp<"contract", [AllElementTypesMatch<["a", "b", "result"]>]> {
  let summary = "A sum of products, as in Einstein's notation";
  let description = [{
    Each axis of an operand has a label. Those below the result's rank are its
    axes. The others are summed over, and both operands have them. Axes with one
    label have one extent. A matrix product is `%a [0, 2], %b [2, 1]`.

    With `like`, only its pattern is computed. Two sparse operands need one, and
    two dense ones are floats or complex numbers.
  }];
  let arguments = (ins Skerry_Tensor<>:$a,
                       DenseI64ArrayAttr:$a_labels, Skerry_Tensor<>:$b,
                       DenseI64ArrayAttr:$b_labels, Optional<Skp_Sparse>:$like);
  let results = (outs Skerry_Tensor<>:$result);
  let assemblyFormat = [{
    $a $a_labels `,` $b $b_labels attr-dict
    `:` type($a) `,` type($b) `->` type($result) (`on` $like^ `:` type($like))?
  }];
  let extent = "getContractedExtent(*this, axis)";
  let hasFolder = 1;
}

def Skp_ContractRowsOp
    : Skp_TensorOp<"contract_rows", [AllElementTypesMatch<["a", "b", "result"]>]> {
  let summary = "For each entry [r, j, i] of `pairs`, adds `contract(a[i], b[j])` to row r";
  let description = [{
    The labels are those of the operands' other axes, and the result's rows have the
    label 0. `pairs` has no blocks, and its values are not read.
  }];
  let arguments = (ins Skerry_Dense<Skerry_Inexact>:$a, DenseI64ArrayAttr:$a_labels,
                       Skerry_Dense<>:$b, DenseI64ArrayAttr:$b_labels, Skp_Sparse:$pairs);
  let results = (outs Skerry_Dense<>:$result);
  let assemblyFormat = [{
    $a $a_labels `,` $b $b_labels attr-dict
    `:` type($a) `,` type($b) `->` type($result) `over` $pairs `:` type($pairs)
  }];
  let extent = "getRowsExtent(*this, axis)";
}

def Skp_SolveOp : Skp_TensorOp<"solve", [AllElementTypesMatch<["a", "b", "result"]>]> {
  let summary = "The x for which a · x = b, or with `adjoint` aᴴ · x = b";
  let description = [{
    `b` is a batch of matrices, with any number of leading axes. A dense `a` has the
    same. A sparse one has them last, as its dense axes. The parts of the elements are
    `f32` or `f64`. This primitive does check that `a` is regular.
  }];
  let arguments = (ins Skerry_Tensor<Skerry_Inexact>:$a, Skerry_Dense<>:$b,
                       Skc_Structure:$structure, UnitAttr:$adjoint);
  let results = (outs Skerry_Dense<>:$result);
  let assemblyFormat = [{
    (`adjoint` $adjoint^)? $structure $a `,` $b attr-dict
    `:` type($a) `,` type($b) `->` type($result)
  }];
  let extent = "{getB(), axis}";
}

//===----------------------------------------------------------------------===//
// Indexing
//===----------------------------------------------------------------------===//

def Skp_GatherOp : Skp_TensorOp<"gather", [Skp_KeepsElements]> {
  let summary = "x at the coordinates that `indices` give along `axes`";
  let description = [{
    The indices have one shape, which in the result takes the place of the first
    of `axes`; the others go. The indices are in range. If they are `guarded`, they
    may be -1 too, which gives 0.
  }];
  let arguments = (ins Skp_Dense:$x, Variadic<Skp_Indices>:$indices,
                       DenseI64ArrayAttr:$axes, UnitAttr:$guarded);
  let results = (outs Skp_Dense:$result);
  let syntax = [{
    $x `[` $indices `:` type($indices) `]` `along` $axes (`guarded` $guarded^)?
  }];
  let extent = "getGatheredExtent(*this, axis)";
}

def Skp_ScatterOp : Skp_TensorOp<"scatter", [
    AllElementTypesMatch<["x", "updates", "result"]>]> {
  let summary = "x after `updates` are written where `gather` would read them";
  let description = [{
    Each is combined with what is there. Without a combiner, the last one in
    row-major order wins. If the indices are `guarded`, a -1 writes nothing, and
    the shape of updates that are never written does not matter.
  }];
  let arguments = (ins Skp_Dense:$x, Skp_Dense:$updates,
                       Variadic<Skp_Indices>:$indices, DenseI64ArrayAttr:$axes,
                       OptionalAttr<Skc_Combiner>:$combiner, UnitAttr:$guarded);
  let results = (outs Skp_Dense:$result);
  let syntax = [{
    ($combiner^)? $updates `:` type($updates) `into`
    $x `[` $indices `:` type($indices) `]` `along` $axes (`guarded` $guarded^)?
  }];
}

def Skp_OrderOp : Skp_TensorOp<"order"> {
  let summary = "The positions that sort each row of x, with equal keys in order";
  let arguments = (ins Skp_Indices:$x);
  let results = (outs Skerry_Dense<I64>:$result);
}

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

def Skp_ValuesOp : Skp_TensorOp<"values", [Skp_KeepsElements]> {
  let summary = "The stored values: a block for each entry";
  let arguments = (ins Skp_Sparse:$x);
  let results = (outs Skp_Dense:$result);
  let extent = "getValuesExtent(getX(), axis)";
  let hasFolder = 1;
}

def Skp_WithValuesOp : Skp_TensorOp<"with_values", [Skp_KeepsElements]> {
  let summary = "The tensor on the pattern of `like` whose stored values are x";
  let arguments = (ins Skp_Dense:$x, Skp_Sparse:$like);
  let results = (outs Skp_Sparse:$result);
  let suffix = "`on` $like `:` type($like)";
  let extent = "{getLike(), axis}";
  let hasFolder = 1;
}

def Skp_WithBlocksOp : Skp_TensorOp<"with_blocks", [Skp_KeepsElements]> {
  let summary = "`with_values` for blocks of any shape, and a result in any format";
  let arguments = (ins Skp_Dense:$x, Skp_Sparse:$like);
  let results = (outs Skp_Sparse:$result);
  let suffix = "`on` $like `:` type($like)";
  let extent = "getBlockedExtent(*this, axis)";
  let hasFolder = 1;
}

def Skp_SampleOp : Skp_TensorOp<"sample", [Skp_KeepsElements]> {
  let summary = "`broadcast`, but only at the pattern of `like`";
  let description = [{
    The axis map of a dense x may be in any order. That of a sparse x is as for
    `reduce`, and where x stores nothing the result stores 0.
  }];
  let arguments = (ins Skp_Tensor:$x, DenseI64ArrayAttr:$axes, Skp_Sparse:$like);
  let results = (outs Skp_Sparse:$result);
  let syntax = "$x `along` $axes";
  let suffix = "`on` $like `:` type($like)";
  let extent = "{getLike(), axis}";
  let hasFolder = 1;
}

def Skp_ConvertOp : Skp_TensorOp<"convert", [Skp_KeepsElements]> {
  let summary = "x in the result's format, which may be dense";
  let arguments = (ins Skp_Sparse:$x);
  let results = (outs Skp_Tensor:$result);
  let hasFolder = 1;
}

def Skp_CoordinatesOp : Skp_TensorOp<"coordinates"> {
  let summary = "Each entry's coordinate along a sparse axis";
  let arguments = (ins Skp_Sparse:$like, I64Attr:$axis);
  let results = (outs 1DTensorOf<[I64]>:$result);
  let assemblyFormat =
      "$like `,` $axis attr-dict `:` type($like) `->` type($result)";
  let extent = "getValuesExtent(getLike(), axis)";
}

def Skp_OffsetsOp : Skp_TensorOp<"offsets"> {
  let summary = "Where the entries of each cell of the first axis start, and nnz last";
  let description = "`count` is one more than the extent of that axis.";
  let arguments = (ins Skp_Sparse:$like, I64:$count);
  let results = (outs 1DTensorOf<[I64]>:$result);
  let assemblyFormat =
      "$like `as` `[` $count `]` attr-dict `:` type($like) `->` type($result)";
  let extent = "{getCount()}";
  let hasVerifier = 0;
}

def Skp_NonzerosOp : Skp_TensorOp<"nonzeros", [Skp_KeepsElements]> {
  let summary = "True on the pattern of the blocks of x that hold a true cell";
  let arguments = (ins Skerry_Dense<I1>:$x);
  let results = (outs Skp_Sparse:$result);
}

def Skp_MergeOp : Skp_TensorOp<"merge"> {
  let summary = "True on the union of two patterns, or on their intersection";
  let description = "They have one shape and one encoding.";
  let arguments = (ins Skp_Sparse:$a, Skp_Sparse:$b, UnitAttr:$intersect);
  let results = (outs Skerry_Sparse<I1>:$result);
  let assemblyFormat = [{
    (`intersect` $intersect^)? $a `,` $b attr-dict
    `:` type($a) `,` type($b) `->` type($result)
  }];
  let extent = "{getA(), axis}";
  let hasFolder = 1;
}

def Skp_MultiplyOp : Skp_TensorOp<"multiply"> {
  let summary = "True on the cells in which `contract` would meet two entries";
  let description = "With `like`, only on those that it stores too, and in its format.";
  let arguments = (ins Skp_Sparse:$a, DenseI64ArrayAttr:$a_labels, Skp_Sparse:$b,
                       DenseI64ArrayAttr:$b_labels, Optional<Skp_Sparse>:$like);
  let results = (outs Skerry_Sparse<I1>:$result);
  let assemblyFormat = Skp_ContractOp.assemblyFormat;
  let extent = "getContractedExtent(*this, axis)";
  let hasFolder = 1;
}

def Skp_ReachOp : Skp_TensorOp<"reach", [AttrSizedOperandSegments]> {
  let summary = "True on the cells within `shape` that take an entry of `like`";
  let description = [{
    The `stencil` has four numbers for each sparse axis: the kernel's extent, the stride,
    the padding before, and the dilation.
  }];
  let arguments = (ins Skp_Sparse:$like, Variadic<I64>:$stencil, Variadic<I64>:$shape);
  let results = (outs Skerry_Sparse<I1>:$result);
  let assemblyFormat = [{
    $like `by` `[` $stencil `]` `as` `[` $shape `]` attr-dict
    `:` type($like) `->` type($result)
  }];
  let extent = "{getShape()[axis]}";
  let hasFolder = 1;
}

def Skp_PairsOp : Skp_TensorOp<"pairs"> {
  let summary = "True at [o, t, i] if entry o of `outputs` takes entry i through tap t";
  let description = "The stencil is as for `reach`, and has so many `taps` in all.";
  let arguments = (ins Skp_Sparse:$inputs, Skp_Sparse:$outputs, I64:$taps,
                       Variadic<I64>:$stencil);
  let results = (outs Skerry_Sparse<I1>:$result);
  let assemblyFormat = [{
    $inputs `,` $outputs `,` $taps `by` `[` $stencil `]` attr-dict
    `:` type($inputs) `,` type($outputs) `->` type($result)
  }];
  let extent = "{std::array<::mlir::Value, 3>{getOutputs(), getTaps(), getInputs()}[axis]}";
  let hasFolder = 1;
}

def Skp_AssembleOp : Skp_TensorOp<"assemble", [Skp_KeepsElements]> {
  let summary = "The sum of the blocks x, each at a column of `indices`";
  let description = "This primitive does check that the indices are in range.";
  let arguments = (ins Skp_Dense:$x, Skp_Indices:$indices, Variadic<I64>:$shape);
  let results = (outs Skp_Sparse:$result);
  let syntax = "$x `[` $indices `:` type($indices) `]` `as` `[` $shape `]`";
  let extent = "{getShape()[axis]}";
}

def Skp_LookupOp : Skp_TensorOp<"lookup", [Skp_KeepsElements]> {
  let summary = "The blocks of x at the columns of `indices`, or zeros";
  let description = "It checks the indices too.";
  let arguments = (ins Skp_Sparse:$x, Skp_Indices:$indices);
  let results = (outs Skp_Dense:$result);
  let syntax = "$x `[` $indices `:` type($indices) `]`";
  let extent = [{axis == 0 ? ExtentSource{getIndices(), 1}
                           : getValuesExtent(getX(), axis)}];
}
}

#endif // SKERRY_DIALECT_PRIMITIVE_OPS_TD
