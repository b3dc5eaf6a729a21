#ifndef SKERRY_IR_DIALECT_TD
#define SKERRY_IR_DIALECT_TD

include "mlir/IR/DialectBase.td"

def Skerry_Dialect : Dialect {
  let name = "skerry";
  let cppNamespace = "::skerry";
  let summary = "Differentiable operators on sparse and dense tensors";
  let description = [{
    Every op works on builtin ranked tensors of rank 0 to 9. A tensor is sparse
    if its encoding is `#skerry.csr` or `#skerry.coo`.

    All ops share one syntax, that of a call with keyword arguments. One type
    stands for all, if the operands and the result have the same:

    ```mlir
    %y = skerry.scale(%x, scale = 1.5) : tensor<4x8xf32>
    %s = skerry.reduce_sum(%y, axes = [0]) : (tensor<4x8xf32>) -> tensor<8xf32>
    ```

    A result type may be more or less static than inference says. What cannot
    be proved is checked at run time.
  }];

  let useDefaultAttributePrinterParser = 1;
  // Properties drop an unknown key silently, and a misspelling must not run.
  let usePropertiesForAttributes = 0;

  let extraClassDeclaration = [{
  private:
    void registerAttributes();

  public:
  }];
}

#endif // SKERRY_IR_DIALECT_TD
