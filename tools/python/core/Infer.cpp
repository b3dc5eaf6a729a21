#include "skerry/tools/python/core/Infer.h"

#include "skerry/ir/Dialect.h"
#include "skerry/ir/TensorTypes.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

using namespace mlir;
using namespace skerry;

static MLIRContext &getContext() {
  // Never destroyed: a daemon thread may be tracing when the process exits.
  static MLIRContext *context = [] {
    auto *created = new MLIRContext(MLIRContext::Threading::DISABLED);
    created->loadDialect<SkerryDialect>();
    created->printOpOnDiagnostic(false);
    return created;
  }();
  return *context;
}

static Type getElementType(int64_t element) {
  SkerryType scalar{};
  scalar.element = element;
  return getElementTypeOrSelf(parseType(toString(scalar), &getContext()));
}

static LogicalResult convertTypes(Location loc, ArrayRef<SkerryType> types,
                                  SmallVectorImpl<Type> &converted) {
  for (const SkerryType &type : types) {
    SmallVector<int64_t> shape(ArrayRef(type.shape, type.rank));
    llvm::replace(shape, int64_t{SKERRY_DYNAMIC}, ShapedType::kDynamic);
    Format format;
    if (type.format != SKERRY_DENSE)
      format = {static_cast<SkerryFormat>(type.format),
                getElementType(type.index), type.denseDims};
    converted.push_back(RankedTensorType::getChecked(
        [&] { return emitError(loc); }, ArrayRef(shape),
        getElementType(type.element), format.getEncoding()));
  }
  return failure(llvm::is_contained(converted, Type()));
}

/// Builds the op on new arguments of `block`. Null on failure.
static Operation *build(const python::OpSketch &sketch, Block &block) {
  OpBuilder b(&getContext());
  b.setInsertionPointToEnd(&block);
  OperationState state(b.getUnknownLoc(), sketch.name);
  SmallVector<Type> operands;
  auto attributes = dyn_cast_or_null<DictionaryAttr>(
      parseAttribute(sketch.attributes, b.getContext()));
  if (!attributes ||
      failed(convertTypes(state.location, sketch.operands, operands)) ||
      failed(convertTypes(state.location, sketch.results, state.types)))
    return nullptr;
  operands.append(sketch.extents, b.getIndexType());
  for (Type type : operands)
    state.addOperands(block.addArgument(type, state.location));
  state.addAttributes(attributes.getValue());

  Operation *op = b.create(state);
  auto inferring = dyn_cast<InferTypeOpInterface>(op);
  if (!inferring || !state.types.empty())
    return op;
  // Inference reads the properties, which only an op can hold.
  if (failed(inferring.inferReturnTypes(b.getContext(), state.location,
                                        state.operands, op->getAttrDictionary(),
                                        op->getPropertiesStorage(),
                                        op->getRegions(), state.types)))
    return nullptr;
  return b.create(state);
}

Result<std::vector<SkerryType>> python::inferTypes(const OpSketch &sketch) {
  std::string message;
  ScopedDiagnosticHandler handler(&getContext(), [&](Diagnostic &diagnostic) {
    message = diagnostic.str();
  });
  Block block;
  Operation *op = build(sketch, block);
  if (!op || failed(op->getName().verifyInvariants(op)))
    return Status(SKERRY_INVALID_PROGRAM, message);
  std::vector<SkerryType> types;
  for (Value result : op->getResults())
    types.push_back(getRuntimeType(getTensorType(result)));
  return types;
}
