#ifndef SKERRY_DIALECT_INTERNAL_KERNELOPS_TD
#define SKERRY_DIALECT_INTERNAL_KERNELOPS_TD

include "mlir/IR/EnumAttr.td"
include "skerry/dialect/internal/Base.td"

let cppNamespace = "::skerry::skc" in {
def Skc_Combiner : I32EnumAttr<"Combiner", "how a loop combines what it yields", [
  // Within a bound that does not grow with the length. On i1, a disjunction.
  I32EnumAttrCase<"Sum", 0, "sum">,
  // Likewise, but with no care for rounding: for products.
  I32EnumAttrCase<"Add", 1, "add">,
  // Integers are signed. A NaN may be lost.
  I32EnumAttrCase<"Max", 2, "max">,
  I32EnumAttrCase<"Min", 3, "min">]>;

def Skc_Schedule : I32EnumAttr<"Schedule", "how a loop is run", [
  // In the lanes of vectors, if it holds no loop and none around it is so run.
  I32EnumAttrCase<"Plain", 0, "plain">,
  // In the lanes of vectors, which step through the loops inside together.
  I32EnumAttrCase<"Vector", 1, "vector">,
  // As the rows of register tiles. It holds a vector loop over the columns of
  // a matrix product, and that holds the loop that adds the terms.
  I32EnumAttrCase<"Tiled", 2, "tiled">]>;
}

def Skc_KernelOp : Skc_Op<"kernel", [SingleBlock, NoTerminator,
                                     NoRegionArguments, RecursiveMemoryEffects]> {
  let summary = "One pass over memory";
  let description = [{
    The body is a tree of loops over scalar `arith` and `math` ops. The outermost
    loop is shared among threads. A loop may read what earlier loops beside it
    have yielded or stored, so a row can be visited in stages while it is in the
    cache. This kernel divides each entry by the sum of its row:

    ```mlir
    skc.kernel {
      skc.loop %row < %rows {
        %sum = skc.loop %e < %nnz in %offsets[%row] : memref<?xi32> -> (sum f32) {
          %x = skc.load %in[%e] : memref<?xf32>
          skc.yield %x : f32
        }
        skc.loop %e < %nnz in %offsets[%row] : memref<?xi32> {
          %x = skc.load %in[%e] : memref<?xf32>
          %y = arith.divf %x, %sum : f32
          skc.store %y : f32 into %out[%e] : memref<?xf32>
        }
      }
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

def Skc_YieldOp : Skc_Op<"yield", [Pure, Terminator,
                                   ParentOneOf<["LoopOp", "ScatterOp"]>]> {
  let summary = "What one iteration gives";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ /* It yields nothing. */ }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Skc_LoopOp : Skc_Op<"loop", [SingleBlockImplicitTerminator<"YieldOp">,
                                 SameVariadicOperandSize,
                                 RecursiveMemoryEffects]> {
  let summary = "Independent iterations, and their reductions";
  let description = [{
    The index runs from 0 up to `extent`. A ragged loop runs over only one
    segment of that range, from `offsets[row]` up to `offsets[row + 1]`. Each
    result combines one of the yielded values over all iterations.
  }];
  let arguments = (ins I64:$extent, Optional<Skc_Array>:$offsets,
                       Optional<I64>:$row,
                       TypedArrayAttrBase<Skc_Combiner, "combiners">:$combiners,
                       Skc_Schedule:$schedule);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;

  let extraClassDeclaration = [{
    ::mlir::BlockArgument getIndex() { return getBody()->getArgument(0); }
    YieldOp getYield();
    Combiner getCombiner(unsigned result);
    bool isRagged() { return getOffsets() != nullptr; }
    /// Whether it holds no loop.
    bool isLeaf();
  }];
}

def Skc_LoadOp : Skc_Op<"load", [AttrSizedOperandSegments]> {
  let summary = "One element of a buffer, as it is computed with";
  let description = [{
    A half type gives an f32, and a complex type its two parts. Unless all the
    guards hold, nothing is read and the result is unspecified.
  }];
  let arguments = (ins Arg<Skc_Buffer, "", [MemRead]>:$buffer,
                       Variadic<I64>:$indices, Variadic<I1>:$guards);
  let results = (outs Variadic<AnyType>:$parts);
  let assemblyFormat = [{
    $buffer `[` $indices `]` (`if` $guards^)? attr-dict `:` type($buffer) ``
    custom<PartTypes>(ref(type($buffer)), type($parts))
  }];
  let hasVerifier = 1;
}

def Skc_StoreOp : Skc_Op<"store", [AttrSizedOperandSegments]> {
  let summary = "The inverse of `load`, which rounds to a half type";
  let arguments = (ins Variadic<AnyType>:$parts,
                       Arg<Skc_Buffer, "", [MemWrite]>:$buffer,
                       Variadic<I64>:$indices);
  let assemblyFormat = [{
    $parts `:` type($parts) `into` $buffer `[` $indices `]` attr-dict
    `:` type($buffer)
  }];
  let hasVerifier = 1;
}

def Skc_ScatterOp : Skc_Op<"scatter", [HasParent<"KernelOp">]> {
  let summary = "Writes to rows that the data choose";
  let description = [{
    Fills a matrix with `init(row, column)`. Then, for each `i` below `count` in
    order, sets or adds `update(i, column)` to the row `target(i)`. Each thread
    owns a range of rows, so the order of the writes to one is always the same.

    With `parts`, the writes are cut into that many even runs instead, and so are
    the rows. A run's targets then count from the first of its own rows.

    If the targets are `ascending`, each thread visits only its own writes.
  }];
  let arguments = (ins Arg<MemRefRankOf<[AnyType], [2]>, "", [MemWrite]>:$buffer,
                       I64:$count, Optional<I64>:$parts, UnitAttr:$accumulate,
                       UnitAttr:$ascending);
  let regions = (region SizedRegion<1>:$init, SizedRegion<1>:$target,
                        SizedRegion<1>:$update);
  let assemblyFormat = [{
    (`add` $accumulate^)? $count (`ascending` $ascending^)? (`in` $parts^)?
    `into` $buffer attr-dict `:` type($buffer)
    `init` $init `target` $target `update` $update
  }];
}

#endif // SKERRY_DIALECT_INTERNAL_KERNELOPS_TD
