#include "skerry/tools/python/core/ir/Builder.h"

#include "skerry/ir/Callees.h"
#include "skerry/ir/Interfaces.h"
#include "skerry/ir/TensorTypes.h"
#include "skerry/tools/python/core/ir/Programs.h"
#include "skerry/tools/python/core/ir/Sizes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::python;

namespace {

/// The ops between some inputs and some outputs.
struct Slice {
  /// It adds the other tensors that the ops use to `captured`. Any op from
  /// `first` on may be one of them, or if that is null, one that follows from
  /// the inputs.
  Slice(ValueRange inputs, ValueRange outputs, Operation *first,
        llvm::SetVector<Value> &captured);

  SmallVector<Value> inputs, outputs;
  /// In order.
  SmallVector<Operation *> ops;
};

class TraceBuilder final : public python::Builder {
public:
  TraceBuilder();

  Result<ValueId> addParameter(const SkerryType &type, int64_t nnz, bool fixed,
                               bool donated) override;
  ValueId addConstant(const SkerryType &type, std::string_view bytes) override;
  Result<ValueIds> addOp(const OpRequest &request) override;
  Result<ValueIds> addCall(const OpRequest &request,
                           const std::vector<Outline> &callees,
                           const ValueIds &trailing) override;
  ValueId countValues() const override { return values.size(); }
  Result<ValueIds> addProgram(std::string_view bytecode,
                              const ValueIds &operands) override;
  SkerryType getSizedType(ValueId value) const override;
  std::optional<ValueId> addExtent(ValueId tensor, size_t axis) override;
  ValueId addConstantSize(int64_t size) override;
  ValueId addArithmetic(const std::string &name, ValueId x, ValueId y,
                        const Place &place) override;
  ValueId convertSize(ValueId value) override;
  void fixSize(ValueId size) override { fixSize(values.at(size)); }
  ValueIds listFixed() override;
  TracedProgram finish(const ValueIds &results) override;

private:
  SmallVector<Value> lookUp(const ValueIds &ids) const;
  ValueIds number(ValueRange added);
  Status refuse() const { return {SKERRY_INVALID_PROGRAM, message}; }

  Location convert(const Place &place);
  Attribute convert(const AttributeValue &value);
  Type getElementType(int64_t element);
  Type makeType(ArrayRef<int64_t> shape, Type element, Format format);
  Type choose(ArrayRef<int64_t> shape, Type element, Format format,
              const ResultChoice &choice);
  LogicalResult addShapedType(const ResultChoice &choice,
                              OperationState &state);
  LogicalResult addInferredTypes(const ResultChoice &choice,
                                 OperationState &state);

  Result<ValueIds> insert(const OperationState &state);
  void fixExtent(Value value, size_t axis);
  void fixSize(Value size);
  /// Tells `sizes` of an op that cannot fail, and gives its result.
  Value track(Operation *op);
  OperationState describe(const OpRequest &request);
  void addCallee(func::FuncOp callee);
  func::FuncOp outline(const Slice &slice, ValueRange captured, Location loc);
  void prune();

  std::unique_ptr<MLIRContext> context = createContext();
  /// The last diagnostic.
  std::string message;
  OpBuilder b{context.get()};
  OwningOpRef<ModuleOp> module = ModuleOp::create(b.getUnknownLoc());
  Block *body;
  size_t calleeCount = 0;
  std::vector<Value> values;
  SmallVector<unsigned> donations;
  Sizes sizes;
};

} // namespace

Slice::Slice(ValueRange inputs, ValueRange outputs, Operation *first,
             llvm::SetVector<Value> &captured)
    : inputs(inputs), outputs(outputs) {
  llvm::DenseSet<Value> own(inputs.begin(), inputs.end());
  auto isOwn = [&](Value value) { return own.contains(value); };
  for (Operation *op = first || inputs.empty() ? first
                                               : inputs[0].getDefiningOp();
       op; op = op->getNextNode())
    if (first || llvm::any_of(op->getOperands(), isOwn))
      own.insert_range(op->getResults());

  llvm::SetVector<Operation *> needed;
  auto need = [&](Value value) {
    // A size is no tensor, and so cannot be a parameter. A constant is none
    // either, so that equal ones are seen to be equal.
    Operation *op = value.getDefiningOp();
    bool isConstant = op && op->getNumOperands() == 0;
    if (!isOwn(value) && isa<TensorType>(value.getType()) && !isConstant)
      captured.insert(value);
    else if (!llvm::is_contained(inputs, value))
      needed.insert(op);
  };
  llvm::for_each(outputs, need);
  for (size_t i = 0; i < needed.size(); ++i)
    llvm::for_each(needed[i]->getOperands(), need);
  ops.assign(needed.begin(), needed.end());
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
}

TraceBuilder::TraceBuilder() {
  context->getDiagEngine().registerHandler(
      [this](Diagnostic &diagnostic) { message = diagnostic.str(); });
  auto main = func::FuncOp::create(b.getUnknownLoc(), "main",
                                   b.getFunctionType({}, {}));
  module->push_back(main);
  body = main.addEntryBlock();
  b.setInsertionPointToEnd(body);
}

SmallVector<Value> TraceBuilder::lookUp(const ValueIds &ids) const {
  return llvm::map_to_vector(ids, [&](ValueId id) { return values.at(id); });
}

ValueIds TraceBuilder::number(ValueRange added) {
  ValueIds ids;
  for (Value value : added) {
    ids.push_back(values.size());
    values.push_back(value);
  }
  return ids;
}

//===----------------------------------------------------------------------===//
// Attributes and types
//===----------------------------------------------------------------------===//

Location TraceBuilder::convert(const Place &place) {
  if (!place)
    return b.getUnknownLoc();
  return FileLineColLoc::get(context.get(), place->first, place->second, 1);
}

Attribute TraceBuilder::convert(const AttributeValue &value) {
  return std::visit(
      llvm::makeVisitor(
          [&](bool flag) -> Attribute { return b.getBoolAttr(flag); },
          [&](int64_t whole) -> Attribute {
            return b.getI64IntegerAttr(whole);
          },
          [&](double real) -> Attribute { return b.getF64FloatAttr(real); },
          [&](const std::string &text) -> Attribute {
            return b.getStringAttr(text);
          },
          [&](const std::vector<int64_t> &integers) -> Attribute {
            return b.getDenseI64ArrayAttr(integers);
          }),
      value);
}

Type TraceBuilder::getElementType(int64_t element) {
  switch (element) {
  case SKERRY_I1:
    return b.getI1Type();
  case SKERRY_UI8:
  case SKERRY_UI16:
  case SKERRY_UI32:
  case SKERRY_UI64:
    return b.getIntegerType(8 * skerryElementBytes(element),
                            /*isSigned=*/false);
  case SKERRY_F16:
    return b.getF16Type();
  case SKERRY_BF16:
    return b.getBF16Type();
  case SKERRY_F32:
    return b.getF32Type();
  case SKERRY_F64:
    return b.getF64Type();
  case SKERRY_COMPLEX_F32:
    return ComplexType::get(b.getF32Type());
  case SKERRY_COMPLEX_F64:
    return ComplexType::get(b.getF64Type());
  default:
    return b.getIntegerType(8 * skerryElementBytes(element));
  }
}

/// Null, after a diagnostic, if there is no such type.
Type TraceBuilder::makeType(ArrayRef<int64_t> shape, Type element,
                            Format format) {
  auto emit = [&] { return emitError(b.getUnknownLoc()); };
  if (shape.size() > SKERRY_MAX_RANK) {
    emit() << "rank " << shape.size() << " exceeds the limit of "
           << SKERRY_MAX_RANK;
    return {};
  }
  return RankedTensorType::getChecked(emit, shape, element,
                                      format.getEncoding());
}

Type TraceBuilder::choose(ArrayRef<int64_t> shape, Type element, Format format,
                          const ResultChoice &choice) {
  if (choice.format) {
    format.kind = static_cast<SkerryFormat>(*choice.format);
    format.denseDims = choice.denseDims;
  }
  if (choice.index)
    format.index = getElementType(*choice.index);
  return makeType(shape,
                  choice.element ? getElementType(*choice.element) : element,
                  format);
}

LogicalResult TraceBuilder::addShapedType(const ResultChoice &choice,
                                          OperationState &state) {
  SmallVector<int64_t> shape;
  for (const Extent &extent : *choice.shape) {
    if (const auto *size = std::get_if<int64_t>(&extent)) {
      shape.push_back(*size);
      continue;
    }
    shape.push_back(ShapedType::kDynamic);
    state.addOperands(values.at(std::get<0>(std::get<1>(extent))));
  }
  state.addTypes(choose(shape, {}, {}, choice));
  return success();
}

LogicalResult TraceBuilder::addInferredTypes(const ResultChoice &choice,
                                             OperationState &state) {
  // Inference reads the properties, which only an op can hold.
  OwningOpRef<Operation *> sketch = Operation::create(state);
  FailureOr<SmallVector<Type>> types = inferTypes(*sketch, state.operands);
  if (failed(types)) {
    // It fails again, with the sizes in its message.
    (void)sizes.visit(*sketch);
    return failure();
  }
  for (Type type : *types) {
    auto tensor = cast<RankedTensorType>(type);
    state.addTypes(choose(tensor.getShape(), tensor.getElementType(),
                          Format::of(tensor), choice));
  }
  return success();
}

SkerryType TraceBuilder::getSizedType(ValueId id) const {
  Value value = values.at(id);
  return getRuntimeType(getTensorType(value).clone(sizes.get(value)));
}

void TraceBuilder::fixExtent(Value value, size_t axis) {
  RankedTensorType type = getTensorType(value);
  if (!type.isDynamicDim(axis))
    return;
  Operation *op = value.getDefiningOp();
  if (auto extents = op ? getExtentOperands(op) : std::nullopt)
    return fixSize((*extents)[type.getDynamicDimIndex(axis)]);
  // A type may be more static than inference says.
  SmallVector<int64_t> shape(type.getShape());
  shape[axis] = sizes.get(value)[axis];
  value.setType(type.clone(shape));
}

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

void TraceBuilder::fixSize(Value size) {
  llvm::SetVector<Value> terms;
  terms.insert(size);
  for (size_t i = 0; i < terms.size(); ++i) {
    Operation *op = terms[i].getDefiningOp();
    if (auto dim = dyn_cast<tensor::DimOp>(op))
      fixExtent(dim.getSource(), *dim.getConstantIndex());
    else
      terms.insert_range(op->getOperands());
  }
}

ValueIds TraceBuilder::listFixed() {
  llvm::SetVector<Value> sources;
  for (auto dim : body->getOps<tensor::DimOp>())
    if (dim.getSource().getDefiningOp() &&
        !dim.getSource().getType().isDynamicDim(*dim.getConstantIndex()))
      sources.insert(dim.getSource());
  return number(sources.getArrayRef());
}

Value TraceBuilder::track(Operation *op) {
  (void)sizes.visit(op);
  return op->getResult(0);
}

std::optional<ValueId> TraceBuilder::addExtent(ValueId tensor, size_t axis) {
  Value source = values.at(tensor);
  if (!getTensorType(source).isDynamicDim(axis))
    return std::nullopt;
  Value position = values.at(addConstantSize(static_cast<int64_t>(axis)));
  return number(track(tensor::DimOp::create(b, b.getUnknownLoc(), source,
                                            position)))
      .front();
}

ValueId TraceBuilder::addConstantSize(int64_t size) {
  context->loadDialect<arith::ArithDialect, tensor::TensorDialect>();
  return number(
             track(arith::ConstantIndexOp::create(b, b.getUnknownLoc(), size)))
      .front();
}

ValueId TraceBuilder::addArithmetic(const std::string &name, ValueId x,
                                    ValueId y, const Place &place) {
  return number(track(b.create(convert(place), b.getStringAttr("arith." + name),
                               lookUp({x, y}), b.getIndexType())))
      .front();
}

ValueId TraceBuilder::convertSize(ValueId id) {
  context->loadDialect<arith::ArithDialect, tensor::TensorDialect>();
  Value value = values.at(id);
  Location loc = b.getUnknownLoc();
  auto castTo = [&](Type type, Value x) {
    return track(arith::IndexCastOp::create(b, loc, type, x));
  };
  if (!value.getType().isIndex())
    return number(castTo(b.getIndexType(), track(tensor::ExtractOp::create(
                                               b, loc, value, ValueRange()))))
        .front();
  return number(track(tensor::FromElementsOp::create(
                    b, loc, RankedTensorType::get({}, b.getI64Type()),
                    castTo(b.getI64Type(), value))))
      .front();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

Result<ValueId> TraceBuilder::addParameter(const SkerryType &type, int64_t nnz,
                                           bool fixed, bool donated) {
  ArrayRef<int64_t> actual(type.shape, type.rank);
  auto shape = llvm::map_to_vector(actual, [&](int64_t size) {
    return fixed || size == 1 ? size : ShapedType::kDynamic;
  });
  Format format;
  if (type.format != SKERRY_DENSE)
    format = {static_cast<SkerryFormat>(type.format),
              getElementType(type.index), type.denseDims};
  Type converted = makeType(shape, getElementType(type.element), format);
  if (!converted)
    return refuse();
  Value parameter = body->addArgument(converted, b.getUnknownLoc());
  sizes.addParameter(parameter, actual, nnz);
  if (donated)
    donations.push_back(body->getNumArguments() - 1);
  return number(parameter).front();
}

ValueId TraceBuilder::addConstant(const SkerryType &given,
                                  std::string_view bytes) {
  context->loadDialect<arith::ArithDialect>();
  auto type = RankedTensorType::get(ArrayRef(given.shape, given.rank),
                                    getElementType(given.element));
  DenseElementsAttr cells =
      given.element == SKERRY_I1
          ? DenseElementsAttr::get(
                type, SmallVector<bool>(bytes.begin(), bytes.end()))
          : DenseElementsAttr::getFromRawBuffer(type,
                                                {bytes.data(), bytes.size()});
  return number(track(arith::ConstantOp::create(b, b.getUnknownLoc(), cells)))
      .front();
}

Result<ValueIds> TraceBuilder::insert(const OperationState &state) {
  if (llvm::is_contained(state.types, Type()))
    return refuse();
  Operation *op = b.create(state);
  if (failed(op->getName().verifyInvariants(op)) || failed(sizes.visit(op))) {
    op->erase();
    return refuse();
  }
  for (Value result : op->getResults())
    for (size_t axis : llvm::seq(sizes.get(result).size()))
      if (sizes.mustBeStatic(result, axis))
        fixExtent(result, axis);
  return number(op->getResults());
}

OperationState TraceBuilder::describe(const OpRequest &request) {
  OperationState state(convert(request.place), "skerry." + request.name);
  state.addOperands(lookUp(request.operands));
  for (const auto &[name, value] : request.attributes)
    state.addAttribute(name, convert(value));
  return state;
}

Result<ValueIds> TraceBuilder::addOp(const OpRequest &request) {
  OperationState state = describe(request);
  if (!state.name.isRegistered())
    return Status(SKERRY_INVALID_PROGRAM, "there is no op " + request.name);
  if (failed(request.result.shape ? addShapedType(request.result, state)
                                  : addInferredTypes(request.result, state)))
    return refuse();
  return insert(state);
}

void TraceBuilder::addCallee(func::FuncOp callee) {
  callee.setName("callee" + std::to_string(calleeCount++));
  callee.setPrivate();
  module->push_back(callee);
}

func::FuncOp TraceBuilder::outline(const Slice &slice, ValueRange captured,
                                   Location loc) {
  SmallVector<Value> parameters = slice.inputs;
  llvm::append_range(parameters, captured);
  auto callee = func::FuncOp::create(
      loc, "callee",
      b.getFunctionType(ValueRange(parameters).getTypes(),
                        ValueRange(slice.outputs).getTypes()));
  addCallee(callee);
  OpBuilder inner = OpBuilder::atBlockEnd(callee.addEntryBlock());
  IRMapping copies;
  copies.map(parameters, callee.getArguments());
  for (Operation *op : slice.ops)
    inner.clone(*op, copies);
  func::ReturnOp::create(inner, loc,
                         llvm::map_to_vector(slice.outputs, [&](Value output) {
                           return copies.lookup(output);
                         }));
  return callee;
}

Result<ValueIds> TraceBuilder::addCall(const OpRequest &request,
                                       const std::vector<Outline> &callees,
                                       const ValueIds &trailing) {
  OperationState state = describe(request);
  llvm::SetVector<Value> captured;
  std::vector<Slice> slices;
  for (const Outline &callee : callees) {
    Operation *first = nullptr;
    for (ValueId id = callee.start.value_or(values.size());
         !first && id < values.size(); ++id)
      first = values[id].getDefiningOp();
    slices.emplace_back(lookUp(callee.inputs), lookUp(callee.outputs), first,
                        captured);
  }
  for (auto [callee, slice] : llvm::zip(callees, slices))
    state.addAttribute(callee.role,
                       SymbolRefAttr::get(outline(slice, captured.getArrayRef(),
                                                  state.location)));
  state.addOperands(captured.getArrayRef());
  state.addOperands(lookUp(trailing));

  auto sketch = cast<CallerOpInterface>(b.create(state));
  SymbolTableCollection symbols;
  Callees stated(sketch, symbols);
  FailureOr<Types> types = sketch.inferResults(state.operands, stated);
  sketch->erase();
  if (failed(types))
    return refuse();
  state.addTypes(*types);
  return insert(state);
}

Result<ValueIds> TraceBuilder::addProgram(std::string_view bytecode,
                                          const ValueIds &operands) {
  OwningOpRef<ModuleOp> program = readProgram(bytecode, *context);
  if (!program)
    return refuse();
  func::FuncOp main = getMain(*program);
  DenseMap<Attribute, Attribute> renamed;
  auto rename = [&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrDictionary())
      if (isa<SymbolRefAttr>(attribute.getValue()))
        op->setAttr(attribute.getName(), renamed.at(attribute.getValue()));
  };
  while (auto callee = cast_if_present<func::FuncOp>(main->getNextNode())) {
    Attribute oldName = SymbolRefAttr::get(callee);
    callee->remove();
    callee.walk(rename);
    addCallee(callee);
    renamed[oldName] = SymbolRefAttr::get(callee);
  }
  main.walk(rename);

  IRMapping copies;
  for (auto [parameter, operand] :
       llvm::zip_equal(main.getArguments(), lookUp(operands))) {
    RankedTensorType type = getTensorType(parameter);
    for (int64_t axis = 0; axis < type.getRank(); ++axis)
      if (!type.isDynamicDim(axis))
        fixExtent(operand, axis);
    copies.map(parameter, operand);
  }
  Block &source = main.getBody().front();
  for (Operation &op : source.without_terminator())
    if (failed(sizes.visit(b.clone(op, copies))))
      return refuse();
  return number(
      llvm::map_to_vector(source.getTerminator()->getOperands(),
                          [&](Value result) { return copies.lookup(result); }));
}

void TraceBuilder::prune() {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(*body))))
    if (op.use_empty())
      op.erase();

  llvm::DenseSet<Attribute> called;
  auto addCalls = [&](Operation *function) {
    function->walk([&](Operation *op) {
      for (NamedAttribute attribute : op->getAttrs())
        if (isa<SymbolRefAttr>(attribute.getValue()))
          called.insert(attribute.getValue());
    });
  };
  addCalls(getMain(*module));
  auto functions = llvm::to_vector(module->getOps<func::FuncOp>());
  for (func::FuncOp callee : llvm::reverse(llvm::drop_begin(functions)))
    if (called.contains(SymbolRefAttr::get(callee)))
      addCalls(callee);
    else
      callee.erase();
}

TracedProgram TraceBuilder::finish(const ValueIds &results) {
  auto end = func::ReturnOp::create(b, b.getUnknownLoc(), lookUp(results));
  getMain(*module).setType(
      b.getFunctionType(body->getArgumentTypes(), end.getOperandTypes()));
  for (unsigned position : donations)
    getMain(*module).setArgAttr(position, donatedAttrName, b.getUnitAttr());
  std::string whole = writeProgram(*module);
  values.clear();
  prune();
  return {std::move(whole), writeProgram(*module)};
}

std::unique_ptr<python::Builder> python::Builder::create() {
  return std::make_unique<TraceBuilder>();
}
