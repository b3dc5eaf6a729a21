// The one loop that tensor programs are differentiated, batched and lowered with.

#ifndef SKERRY_DIALECT_INTERNAL_CONTROLOPS_TD
#define SKERRY_DIALECT_INTERNAL_CONTROLOPS_TD

include "skerry/dialect/internal/Base.td"

def Skc_RepeatOp : Skc_Op<"repeat", [SingleBlock, AttrSizedOperandSegments,
                                     RecursiveMemoryEffects]> {
  let summary = "Trips in order, which pass on a state and read and write sequences";
  let description = [{
    A sequence has an element for each trip. It is a tape, or else a dense tensor or
    a buffer whose rows are the elements.

    The body takes an index below `count`, the carried values, and that element of
    each input. It gives the next carried values and an element of each output. The
    results are the last carried values and the outputs. So the gradient of a loop is
    a loop, in which inputs and outputs have changed places.

    If it is `conditional`, the first carried value is an `i1`, and the loop ends
    once that is false. Its outputs are then tapes, and it is not `reversed`.

    ```mlir
    %last, %states = skc.repeat %n (%first : f64) -> f64, !skc.tape<f64> {
    ^bb0(%i: i64, %x: f64):
      %next = arith.mulf %x, %x : f64
      skc.next %next, %x : f64, f64
    }
    ```
  }];
  let arguments = (ins I64:$count, Variadic<AnyType>:$inits, Variadic<AnyType>:$inputs,
                       UnitAttr:$conditional, UnitAttr:$reversed);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`conditional` $conditional^)? (`reversed` $reversed^)? $count
    (` ` `(` $inits^ `:` type($inits) `)`)? (`over` `(` $inputs^ `:` type($inputs) `)`)?
    (`->` type($results)^)? attr-dict-with-keyword $region
  }];
  let hasRegionVerifier = 1;

  let extraClassDeclaration = [{
    size_t getNumCarried() { return getInits().size(); }
    ::mlir::BlockArgument getIndex() { return getBody()->getArgument(0); }
    ::mlir::Block::BlockArgListType getCarried() {
      return getBody()->getArguments().slice(1, getNumCarried());
    }
    ::mlir::Block::BlockArgListType getElements() {
      return getBody()->getArguments().drop_front(1 + getNumCarried());
    }
    /// What the body gives, for each result.
    ::mlir::OperandRange getNext() { return getBody()->back().getOperands(); }
    ::mlir::ResultRange getOutputs() { return getResults().drop_front(getNumCarried()); }
  }];
}

def Skc_NextOp : Skc_Op<"next", [Pure, Terminator, HasParent<"RepeatOp">]> {
  let summary = "What one trip gives";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Skc_EmptyOp : Skc_Op<"empty"> {
  let summary = "The output of a loop that made no trip";
  let results = (outs Res<AnyTypeOf<[Skc_Tape, Skc_Buffer]>, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

#endif // SKERRY_DIALECT_INTERNAL_CONTROLOPS_TD
