// Kernels: trees of loops over scalar code.

#ifndef SKERRY_DIALECT_INTERNAL_KERNELOPS_TD
#define SKERRY_DIALECT_INTERNAL_KERNELOPS_TD

include "skerry/dialect/internal/ScheduleAttrs.td"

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

    `apart` says why fusion did not make it one with its neighbour. The schedule
    gives it the `name` that it keeps in machine code, and the `line_bytes` of the
    caches that it is laid out for. It may add the results of a `survey`.
  }];
  let arguments = (ins Variadic<AnyType>:$survey,
                       OptionalAttr<StrAttr>:$name, OptionalAttr<StrAttr>:$apart,
                       OptionalAttr<I64Attr>:$line_bytes);
  let builders = [OpBuilder<(ins), [{ $_state.addRegion(); }]>];
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ($name^)? (`survey` `(` $survey^ `:` type($survey) `)`)?
    attr-dict-with-keyword $region
  }];
  let hasRegionVerifier = 1;
}

def Skc_YieldOp : Skc_Op<"yield", [Pure, Terminator,
                                   ParentOneOf<["LoopOp", "ProductOp", "ScanOp",
                                                "ScatterOp"]>]> {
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

    The other attributes are the schedule, and without them it runs one iteration
    at a time. Its sums are compensated after each `run` of iterations. If it is
    `mostly_short`, it has a second copy for when there is only one run.
  }];
  let arguments = (ins I64:$extent, Optional<Skc_Array>:$offsets,
                       Optional<I64>:$row,
                       TypedArrayAttrBase<Skc_Combiner, "combiners">:$combiners,
                       OptionalAttr<Skc_Lanes>:$lanes, OptionalAttr<I64Attr>:$run,
                       UnitAttr:$mostly_short,
                       OptionalAttr<Skc_Tiles>:$tiles, OptionalAttr<Skc_Sweep>:$sweep,
                       OptionalAttr<Skc_Panels>:$panels,
                       OptionalAttr<Skc_Transpose>:$transpose,
                       OptionalAttr<Skc_Rows>:$rows,
                       OptionalAttr<Skc_Work>:$work, OptionalAttr<Skc_Chunks>:$chunks,
                       OptionalAttr<Skc_Cut>:$cut, OptionalAttr<Skc_Parts>:$parts);
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types, "::mlir::Value":$extent,
                                 "::mlir::Value":$offsets, "::mlir::Value":$row,
                                 "::mlir::ArrayAttr":$combiners), [{
    build($_builder, $_state, types, extent, offsets, row, combiners,
          {}, {}, ::mlir::UnitAttr(), {}, {}, {}, {}, {}, {}, {}, {}, {});
  }]>];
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
    /// The one loop directly in it, or null.
    LoopOp getOnlyLoop();
    /// The loop directly around it, or null.
    LoopOp getOuterLoop();
    /// Whether `value` is defined outside of it.
    bool isOutside(::mlir::Value value);
  }];
}

def Skc_LoadOp : Skc_Op<"load", [AttrSizedOperandSegments]> {
  let summary = "One element of a buffer, as it is computed with";
  let description = [{
    A half type gives an f32, and a complex type its two parts. Unless all the
    guards hold, nothing is read and the result is unspecified.
  }];
  let arguments = (ins Arg<Skc_Buffer, "", [MemRead]>:$buffer,
                       Variadic<I64>:$indices, Variadic<I1>:$guards,
                       OptionalAttr<Skc_Picks>:$picks, UnitAttr:$column,
                       OptionalAttr<Skc_Prefetch>:$prefetch, UnitAttr:$transposed);
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$parts, "::mlir::Value":$buffer,
                                 "::mlir::ValueRange":$indices,
                                 "::mlir::ValueRange":$guards), [{
    build($_builder, $_state, parts, buffer, indices, guards, PicksAttr(),
          /*column=*/false, PrefetchAttr());
  }]>];
  let results = (outs Variadic<AnyType>:$parts);
  let assemblyFormat = [{
    $buffer `[` $indices `]` (`if` $guards^)? attr-dict `:` type($buffer) ``
    custom<PartTypes>(ref(type($buffer)), type($parts))
  }];
  let hasVerifier = 1;
}

def Skc_StoreOp : Skc_Op<"store", [AttrSizedOperandSegments]> {
  let summary = "The inverse of `load`, which rounds to a half type";
  let description = [{
    With `spills`, the lanes that are off at the end of a row are stored too,
    wherever later rows of the same chunk will overwrite them.
  }];
  let arguments = (ins Variadic<AnyType>:$parts,
                       Arg<Skc_Buffer, "", [MemWrite]>:$buffer,
                       Variadic<I64>:$indices, OptionalAttr<Skc_Stream>:$stream,
                       UnitAttr:$spills);
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$parts, "::mlir::Value":$buffer,
                                 "::mlir::ValueRange":$indices), [{
    build($_builder, $_state, parts, buffer, indices, StreamAttr(), /*spills=*/false);
  }]>];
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
    order, writes `update(i, column)` to the row `target(i)`, if there is such a
    row. A write is combined with what is there, or without a combiner replaces
    it. `ascending` states that the targets never decrease.
  }];
  let arguments = (ins Arg<MemRefRankOf<[AnyType], [2]>, "", [MemWrite]>:$buffer,
                       I64:$count, OptionalAttr<Skc_Combiner>:$combiner,
                       UnitAttr:$ascending,
                       // The schedule. Its work is that of one cell.
                       OptionalAttr<Skc_Lanes>:$lanes,
                       OptionalAttr<I64Attr>:$fill_work,
                       OptionalAttr<I64Attr>:$write_work,
                       OptionalAttr<Skc_Chunks>:$chunks,
                       OptionalAttr<Skc_Copies>:$copies,
                       OptionalAttr<Skc_Buckets>:$buckets);
  let builders = [OpBuilder<(ins "::mlir::Value":$buffer, "::mlir::Value":$count,
                                 "std::optional<Combiner>":$combiner,
                                 CArg<"bool", "false">:$ascending), [{
    build($_builder, $_state, buffer, count,
          combiner ? CombinerAttr::get($_builder.getContext(), *combiner) : nullptr,
          ascending, {}, {}, {}, {}, {}, {});
  }]>];
  let regions = (region SizedRegion<1>:$init, SizedRegion<1>:$target,
                        SizedRegion<1>:$update);
  let assemblyFormat = [{
    ($combiner^)? $count (`ascending` $ascending^)?
    `into` $buffer attr-dict `:` type($buffer)
    `init` $init `target` $target `update` $update
  }];
}

def Skc_ScanOp : Skc_Op<"scan", [HasParent<"KernelOp">]> {
  let summary = "Fills a buffer in order along its middle axis";
  let description = [{
    `step` takes three indices and then a state, which starts as zeros. It yields
    the next state and then the element.
  }];
  let arguments = (ins Arg<MemRefRankOf<[AnyType], [3]>, "", [MemWrite]>:$buffer,
                       // The schedule. Its work is that of one element.
                       OptionalAttr<Skc_Lanes>:$lanes,
                       OptionalAttr<I64Attr>:$work,
                       OptionalAttr<Skc_Chunks>:$chunks);
  let builders = [OpBuilder<(ins "::mlir::Value":$buffer), [{
    build($_builder, $_state, buffer, {}, {}, {});
  }]>];
  let regions = (region SizedRegion<1>:$step);
  let assemblyFormat = "`into` $buffer attr-dict `:` type($buffer) $step";
}

def Skc_ProductOp : Skc_Op<"product", [HasParent<"KernelOp">]> {
  let summary = "Fills a buffer with entries of a product of two sparse matrices";
  let description = [{
    Each matrix is its offsets and its columns, and `left` and `right` give an
    entry's value. The result has `rows` by `columns` cells, of which it stores any.
    It takes about `terms` multiplications.

    Each row's sums are made in a table with a place for each column. A row of more
    than `run` entries has compensated sums. A row of the right matrix that is
    `search` times as long as the result's is searched, and not walked.
  }];
  let arguments = (ins Arg<MemRefRankOf<[AnyType], [1]>, "", [MemWrite]>:$buffer,
                       Skc_Array:$left_offsets, Skc_Array:$left_columns,
                       Skc_Array:$right_offsets, Skc_Array:$right_columns,
                       Skc_Array:$result_offsets, Skc_Array:$result_columns,
                       I64:$rows, I64:$columns, I64:$terms,
                       // The schedule. Its work is that of one term.
                       OptionalAttr<I64Attr>:$run, OptionalAttr<I64Attr>:$search,
                       OptionalAttr<I64Attr>:$work, OptionalAttr<Skc_Chunks>:$chunks);
  let regions = (region SizedRegion<1>:$left, SizedRegion<1>:$right);
  let assemblyFormat =
      "operands attr-dict `:` type(operands) `left` $left `right` $right";
}

#endif // SKERRY_DIALECT_INTERNAL_KERNELOPS_TD
