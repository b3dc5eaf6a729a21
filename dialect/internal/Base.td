#ifndef SKERRY_DIALECT_INTERNAL_BASE_TD
#define SKERRY_DIALECT_INTERNAL_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Skc_Dialect : Dialect {
  let name = "skc";
  let cppNamespace = "::skerry::skc";
  let summary = "Skerry's core: patterns, buffers and kernels";
  let description = [{
    Internal. It may change in any release.

    A tensor is taken apart into `i64` extents, a pattern if it is sparse, and a
    buffer of values. Patterns are immutable, and the ops on them are pure. A
    buffer's type gives only its rank: the extents are operands of the op that
    made it.

    The verifier holds every function to these rules:

    - A buffer has one writer: a `scatter`, or a `store` whose loops visit each
      element once. Its kernel stands in the block that made the buffer.
    - An element is read only after it is written. In the writer's own loops, an
      iteration reads only what that same iteration wrote.
    - A block owns what it allocates or derives, and what a loop or a branch
      carries into it. It may give each up once: to such an op, to a `pack`, a
      `reuse` or a `release`. What it reads from a tape is only borrowed. A
      carried buffer is used through a `view`, and an initial one is used by
      nothing else.

    It cannot see, and takes on trust, that loads are in bounds, that a view has
    as many elements as its source, and that the loops around a ragged loop
    visit all of its segments.
  }];
  let dependentDialects = ["::skerry::SkerryDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

class Skc_EncodedType<string name, string keyword> : TypeDef<Skc_Dialect, name> {
  let mnemonic = keyword;
  let parameters = (ins "::mlir::Attribute":$encoding);
  let assemblyFormat = "`<` $encoding `>`";
}

def Skc_Pattern : Skc_EncodedType<"Pattern", "pattern"> {
  let summary = "The stored cells of a tensor's sparse axes";
}

def Skc_Map : Skc_EncodedType<"Map", "map"> {
  let summary = "How some entries become those of a derived pattern";
}

def Skc_Tape : TypeDef<Skc_Dialect, "Tape"> {
  let summary = "A value for each trip of a loop, each with a shape of its own";
  let mnemonic = "tape";
  let parameters = (ins "::mlir::Type":$element);
  let assemblyFormat = "`<` $element `>`";
}

def Skc_Factors : TypeDef<Skc_Dialect, "Factors"> {
  let summary = "Matrices, made ready for solving";
  let mnemonic = "factors";
}

// As SkerryStructure.
def Skc_Structure : I32EnumAttr<"Structure", "the cells of a matrix that count", [
  I32EnumAttrCase<"General", 0, "general">,
  I32EnumAttrCase<"Lower", 1, "lower">,
  I32EnumAttrCase<"Upper", 2, "upper">,
  I32EnumAttrCase<"UnitLower", 3, "unit_lower">,
  I32EnumAttrCase<"UnitUpper", 4, "unit_upper">]> {
  let cppNamespace = "::skerry::skc";
}

def Skc_Combiner : I32EnumAttr<"Combiner", "how many values become one", [
  // Within a bound that does not grow with the length. On i1, a disjunction.
  I32EnumAttrCase<"Sum", 0, "sum">,
  // Integers are signed. NaN wins.
  I32EnumAttrCase<"Max", 1, "max">,
  I32EnumAttrCase<"Min", 2, "min">]> {
  let cppNamespace = "::skerry::skc";
}

defvar Skc_Buffer = AnyMemRef;
defvar Skc_Array = MemRefRankOf<[I32, I64], [1]>;

class Skc_Op<string mnemonic, list<Trait> traits = []>
    : Op<Skc_Dialect, mnemonic, traits>;

#endif // SKERRY_DIALECT_INTERNAL_BASE_TD
