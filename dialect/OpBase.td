#ifndef SKERRY_DIALECT_OPBASE_TD
#define SKERRY_DIALECT_OPBASE_TD

include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "skerry/ir/Dialect.td"
include "skerry/ir/Interfaces.td"

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

// Sets of element types, within those that Skerry has.
def Skerry_Any : Type<TruePred, "any element type">;
def Skerry_Float : Type<AnyFloat.predicate, "floats">;
def Skerry_Inexact : AnyTypeOf<[AnyFloat, AnyComplex],
                               "floats or complex numbers">;
def Skerry_Number : Type<Neg<I1.predicate>, "numbers">;
def Skerry_Ordered : Type<And<[Neg<I1.predicate>, Neg<AnyComplex.predicate>]>,
                          "floats or integers">;
def Skerry_Integer : Type<And<[AnyInteger.predicate, Neg<I1.predicate>]>, "integers">;
def Skerry_Bits : Type<AnyInteger.predicate, "integers or i1">;

class Skerry_TensorIf<Pred format, string noun, Type element>
    : Type<And<[CPred<"::skerry::isSupportedTensor($_self)">, format,
                SubstLeaves<"$_self", "::mlir::getElementTypeOrSelf($_self)",
                            element.predicate>]>,
           "a Skerry " # noun # " of " # element.summary,
           "::mlir::RankedTensorType">;

class Skerry_Tensor<Type element = Skerry_Any>
    : Skerry_TensorIf<TruePred, "tensor", element>;
class Skerry_Dense<Type element = Skerry_Any>
    : Skerry_TensorIf<CPred<"::skerry::isDense($_self)">, "dense tensor",
                      element>;
class Skerry_Sparse<Type element = Skerry_Any>
    : Skerry_TensorIf<CPred<"::skerry::isSparse($_self)">, "sparse tensor",
                      element>;

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

def Skerry_Scalar : Attr<CPred<"::skerry::Scalar::isScalar($_self)">,
                         "an f64 or i64 number"> {
  let storageType = "::mlir::TypedAttr";
  let returnType = "::skerry::Scalar";
  let convertFromStorage = "::skerry::Scalar($_self)";
  let constBuilderCall = "::skerry::Scalar($0).getAttr($_builder.getContext())";
}

class Skerry_ScalarOr<string value>
    : DefaultValuedOptionalAttr<Skerry_Scalar, value>;
class Skerry_FlagOr<string value> : DefaultValuedOptionalAttr<BoolAttr, value>;
defvar Skerry_Count = ConfinedAttr<I64Attr, [IntNonNegative]>;
defvar Skerry_PositiveCount = ConfinedAttr<I64Attr, [IntPositive]>;

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

class Skerry_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::skerry::trait";
}

// A tensor op, written like a call.
class Skerry_Op<string mnemonic, list<Trait> traits = [],
                Dialect dialect = Skerry_Dialect>
    : Op<dialect, mnemonic,
         [NoMemoryEffect, Skerry_Trait<"StrictAttributes">] # traits> {
  // The manual's text, and one use of the op.
  code details = "";
  code example = "";
  let description = details # "\n\n    ```mlir\n    " # example # "\n    ```\n";

  let hasCustomAssemblyFormat = 1;
  code definitions = "";
  let extraClassDefinition = [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &state) {
      return ::skerry::parseCall(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      ::skerry::printCall(printer, *this, {}] # !interleave(
          !foreach(i, !range(!size(arguments)),
                   "\"" # !getdagname(arguments, i) # "\""), ", ") # [{});
    }
  }] # definitions;
}

// A tensor op whose result types follow from its operands and attributes.
class Skerry_InferredOp<string mnemonic, list<Trait> traits = [],
                        Dialect dialect = Skerry_Dialect>
    : Skerry_Op<mnemonic, [DeclareOpInterfaceMethods<InferTypeOpInterface>,
                           Skerry_Trait<"FitsInference">] # traits, dialect> {
  // The result types, from the adaptor `op` and the Inference `infer`.
  code inference = ?;
  // The function that tells whether a written type fits an inferred one.
  code fits = "::skerry::areCompatible";
  // Those of the `operands` that must be tensors.
  code tensors = "operands";

  let extraClassDeclaration = [{
    static bool isCompatibleReturnTypes(::mlir::TypeRange inferred,
                                        ::mlir::TypeRange written);
  }];
  code moreDefinitions = "";
  let definitions = [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *, std::optional<::mlir::Location> loc,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange regions,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      Adaptor op(operands, attributes, properties, regions);
      ::skerry::Inference infer(getOperationName(), loc);
      if (!infer.checkOperands(}] # tensors # [{) ||
          (loc && ::mlir::failed(op.verify(*loc))))
        return ::mlir::failure();
      types.assign({}] # inference # [{});
      return ::mlir::success(!::llvm::is_contained(types, ::mlir::Type()));
    }
    bool $cppClass::isCompatibleReturnTypes(::mlir::TypeRange inferred,
                                            ::mlir::TypeRange written) {
      return ::llvm::all_of_zip(inferred, written, }] # fits # [{);
    }
  }] # moreDefinitions;
}

// A tensor op whose result types follow from the functions that it names.
class Skerry_CallerOp<string mnemonic>
    : Skerry_Op<mnemonic, [DeclareOpInterfaceMethods<CallerOpInterface>,
                           DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let results = (outs Variadic<Skerry_Tensor<>>:$outputs);
  let definitions = [{
    ::llvm::LogicalResult
    $cppClass::verifySymbolUses(::mlir::SymbolTableCollection &symbols) {
      return ::skerry::verifyCaller(*this, symbols);
    }
  }];
}

def Skerry_Elementwise : DeclareOpInterfaceMethods<ElementwiseOpInterface>;

// Defines the methods of Skerry_Elementwise. `formula` is a C++ expression in
// the language of Element.h, over the operands `names`.
class Skerry_Formula<list<string> names, code formula, string pairing> {
  code text = [{
    Element $cppClass::compute(::llvm::ArrayRef<Element> operands) {
  }] # !interleave(!foreach(i, !range(names), "      const Element &" #
                            names[i] # " = operands[" # i # "];\n"), "") # [{
      return }] # formula # [{;
    }
    Pairing $cppClass::getPairing() { return Pairing::}] # pairing # "; }";
}

class Skerry_ElementwiseOp<string mnemonic, list<string> names, string pairing>
    : Skerry_InferredOp<mnemonic, [Skerry_Elementwise]> {
  code formula = ?;
  let inference = "infer.elementwise(operands, Pairing::" # pairing # ")";
  let moreDefinitions = Skerry_Formula<names, formula, pairing>.text;
}

#endif // SKERRY_DIALECT_OPBASE_TD
