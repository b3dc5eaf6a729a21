#ifndef SKERRY_IR_FORMATS_TD
#define SKERRY_IR_FORMATS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/TensorEncoding.td"
include "skerry/ir/Dialect.td"

class Skerry_Format<string name, string keyword>
    : AttrDef<Skerry_Dialect, name,
              [DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let mnemonic = keyword;
  let genVerifyDecl = 1;
}

def Skerry_CsrAttr : Skerry_Format<"Csr", "csr"> {
  let summary = "Compressed sparse rows";
  let description = [{
    The encoding of a matrix, or of a batch of matrices that may differ in their
    number of entries. The index type is `i32` or `i64`.

    ```mlir
    tensor<?x?xf32, #skerry.csr<i32>>
    ```
  }];
  let parameters = (ins "::mlir::Type":$indexType);
  let assemblyFormat = "`<` $indexType `>`";
}

def Skerry_CooAttr : Skerry_Format<"Coo", "coo"> {
  let summary = "A list of coordinates";
  let description = [{
    The encoding of a tensor of rank 1 or more. With `dense_dims` it is hybrid:
    each entry is a dense block over that many trailing axes. The index type is
    `i32` or `i64`.

    ```mlir
    tensor<?x?x16xf32, #skerry.coo<i64, dense_dims = 1>>
    ```
  }];
  let parameters = (ins "::mlir::Type":$indexType,
                        DefaultValuedParameter<"int64_t", "0">:$denseDims);
  let assemblyFormat = "`<` $indexType (`,` `dense_dims` `=` $denseDims^)? `>`";
}

#endif // SKERRY_IR_FORMATS_TD
