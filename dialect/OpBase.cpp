#include "skerry/dialect/OpBase.h"

#include "skerry/ir/Scalar.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace mlir;
using namespace skerry;

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

/// The float at `text` if it has no point, as in 1e-3, -2E5, inf or nan.
static StringRef findFloatWithoutPoint(const char *text) {
  const char *end = text + (*text == '-');
  auto skip = [&](auto belongs) {
    const char *start = end;
    while (belongs(*end))
      ++end;
    return StringRef(start, end - start);
  };
  if (skip(llvm::isDigit).empty()) {
    if (!llvm::is_contained<StringRef>({"inf", "nan"}, skip(llvm::isAlpha)))
      return {};
  } else {
    if (llvm::toLower(*end) != 'e')
      return {};
    end += end[1] == '-' || end[1] == '+' ? 2 : 1;
    if (skip(llvm::isDigit).empty())
      return {};
  }
  bool goesOn = llvm::isAlnum(*end) || StringRef("._$").contains(*end);
  return goesOn ? StringRef() : StringRef(text, end - text);
}

/// Any attribute. MLIR's lexer insists on a point, and sees 1e-3 as 1, e and
/// -3.
static ParseResult parseValue(OpAsmParser &parser, Attribute &value) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef text = findFloatWithoutPoint(loc.getPointer());
  if (text.empty())
    return parser.parseAttribute(value);
  while (parser.getCurrentLocation().getPointer() < text.end()) {
    StringRef word;
    APInt digits;
    if (failed(parser.parseOptionalMinus()) &&
        failed(parser.parseOptionalPlus()) &&
        failed(parser.parseOptionalKeyword(&word)) &&
        parser.parseInteger(digits))
      return failure();
  }
  FloatType type = parser.getBuilder().getF64Type();
  if (succeeded(parser.parseOptionalColon()) && parser.parseType(type))
    return failure();
  double number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc())
    return parser.emitError(loc) << text << " is out of range";
  value = FloatAttr::get(type, number);
  return success();
}

static ParseResult addAttribute(OpAsmParser &parser, SMLoc loc, StringRef name,
                                Attribute value, NamedAttrList &attributes) {
  if (attributes.set(name, value))
    return parser.emitError(loc) << "'" << name << "' is given twice";
  return success();
}

/// One entry of MLIR's attribute dictionary.
static ParseResult parseNamedAttribute(OpAsmParser &parser,
                                       NamedAttrList &attributes) {
  SMLoc loc = parser.getCurrentLocation();
  std::string name;
  Attribute value = parser.getBuilder().getUnitAttr();
  if (parser.parseKeywordOrString(&name) ||
      (succeeded(parser.parseOptionalEqual()) && parseValue(parser, value)))
    return failure();
  if (name.empty())
    return parser.emitError(loc, "expected an attribute's name");
  return addAttribute(parser, loc, name, value, attributes);
}

static ParseResult parseKeywordArgument(OpAsmParser &parser,
                                        NamedAttrList &attributes) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name) || parser.parseEqual())
    return failure();

  Attribute value;
  if (succeeded(parser.parseOptionalLSquare())) {
    SmallVector<int64_t> numbers;
    auto parseNumber = [&] {
      return parser.parseInteger(numbers.emplace_back());
    };
    if (failed(parser.parseOptionalRSquare()) &&
        (parser.parseCommaSeparatedList(parseNumber) || parser.parseRSquare()))
      return failure();
    value = parser.getBuilder().getDenseI64ArrayAttr(numbers);
  } else if (parseValue(parser, value)) {
    return failure();
  }
  return addAttribute(parser, loc, name, value, attributes);
}

ParseResult skerry::parseCall(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  auto parseArgument = [&]() -> ParseResult {
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult parsed = parser.parseOptionalOperand(operand);
    if (!parsed.has_value())
      return parseKeywordArgument(parser, state.attributes);
    operands.push_back(operand);
    return *parsed;
  };
  SMLoc loc = parser.getCurrentLocation();
  Type type;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                     parseArgument) ||
      parser.parseCommaSeparatedList(
          AsmParser::Delimiter::OptionalBraces,
          [&] { return parseNamedAttribute(parser, state.attributes); }) ||
      parser.parseColonType(type))
    return failure();

  if (auto signature = dyn_cast<FunctionType>(type)) {
    state.addTypes(signature.getResults());
    return parser.resolveOperands(operands, signature.getInputs(), loc,
                                  state.operands);
  }
  state.addTypes(type);
  return parser.resolveOperands(operands, type, state.operands);
}

static void printKeywordValue(OpAsmPrinter &printer, Attribute value) {
  if (auto numbers = dyn_cast<DenseI64ArrayAttr>(value)) {
    printer << '[' << numbers.asArrayRef() << ']';
    return;
  }
  auto real = dyn_cast<FloatAttr>(value);
  if (!Scalar::isScalar(value) || (real && !real.getValue().isFinite())) {
    printer << value;
    return;
  }
  if (!real) {
    printer.printAttributeWithoutType(value);
    return;
  }
  // The fewest digits that read back, with the point that MLIR insists on.
  char buffer[32];
  const char *end =
      std::to_chars(buffer, std::end(buffer), real.getValueAsDouble()).ptr;
  auto [digits, exponent] = StringRef(buffer, end - buffer).split('e');
  printer << digits << (digits.contains('.') ? "" : ".0")
          << (exponent.empty() ? "" : "e") << exponent;
}

void skerry::printCall(OpAsmPrinter &printer, Operation *op,
                       ArrayRef<StringRef> argumentNames) {
  printer << '(' << op->getOperands();
  SmallVector<StringRef> printed;
  for (StringRef name : argumentNames) {
    Attribute value = op->getAttr(name);
    if (!value)
      continue;
    if (op->getNumOperands() > 0 || !printed.empty())
      printer << ", ";
    printer << name << " = ";
    printKeywordValue(printer, value);
    printed.push_back(name);
  }
  printer << ')';
  printer.printOptionalAttrDict(op->getAttrs(), printed);

  printer << " : ";
  if (op->getNumResults() == 1 &&
      llvm::count(op->getOperandTypes(), op->getResult(0).getType()) ==
          op->getNumOperands())
    printer << op->getResult(0).getType();
  else
    printer.printFunctionalType(op);
}

//===----------------------------------------------------------------------===//
// Traits
//===----------------------------------------------------------------------===//

LogicalResult skerry::verifyStrictAttributes(Operation *op) {
  ArrayRef<StringAttr> known = op->getName().getAttributeNames();
  for (NamedAttribute attr : op->getAttrs()) {
    if (attr.getName().getValue().contains('.'))
      continue;
    if (!llvm::is_contained(known, attr.getName())) {
      InFlightDiagnostic error = op->emitOpError("has no attribute ")
                                 << attr.getName();
      if (!known.empty())
        error << "; it takes " << known;
      return error;
    }
    if (!Scalar::isScalar(attr.getValue()) || attr.getName() == "axis" ||
        attr.getName() == "step" || isa<SymbolUserOpInterface>(op))
      continue;
    auto type = dyn_cast<IntegerType>(getElementTypeOrSelf(op->getResult(0)));
    if (type && !Scalar(attr.getValue()).fits(type))
      return op->emitOpError("needs a whole number that fits ")
             << type << " for " << attr.getName() << ", but got "
             << attr.getValue();
  }
  return success();
}

LogicalResult skerry::verifyFitsInference(Operation *op) {
  auto inferring = cast<InferTypeOpInterface>(op);
  SmallVector<Type> inferred;
  if (failed(inferring.inferReturnTypes(
          op->getContext(), op->getLoc(), op->getOperands(),
          op->getAttrDictionary(), op->getPropertiesStorage(), op->getRegions(),
          inferred)))
    return failure();
  if (inferring.isCompatibleReturnTypes(inferred, op->getResultTypes()))
    return success();
  return op->emitOpError("gives ")
         << inferred << ", but its type says " << op->getResultTypes();
}
