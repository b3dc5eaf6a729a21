// The type rules of the ops that run functions.

#include "skerry/ir/Callees.h"

#include "skerry/dialect/Ops.h"
#include "skerry/ir/TensorTypes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;

using Positions = ArrayRef<int64_t>;

LogicalResult skerry::verifyCaller(Operation *op,
                                   SymbolTableCollection &symbols) {
  Callees callees(op, symbols);
  FailureOr<Types> results =
      cast<CallerOpInterface>(op).inferResults(op->getOperands(), callees);
  return failed(results)
             ? failure()
             : callees.check("result", op->getResultTypes(), *results);
}

/// `verb` and `noun` make a phrase such as "maps argument".
static LogicalResult checkPositions(Operation *op, Positions positions,
                                    size_t count, StringRef verb,
                                    StringRef noun) {
  SmallVector<bool> seen(count);
  for (int64_t position : positions) {
    if (position < 0 || size_t(position) >= count)
      return op->emitOpError() << verb << " " << noun << " " << position
                               << ", but there are " << count;
    if (std::exchange(seen[position], true))
      return op->emitOpError() << verb << " twice " << noun << " " << position;
  }
  return success();
}

/// The types of the arguments `wrt`.
static FailureOr<Types> pickInexact(Operation *op, Positions wrt,
                                    TypeRange arguments) {
  if (failed(checkPositions(op, wrt, arguments.size(), "asks",
                            "for the gradient of argument")))
    return failure();
  Types picked;
  for (int64_t position : wrt) {
    if (!isInexact(arguments[position]))
      return op->emitOpError("asks for the gradient of argument ")
             << position << ", but " << arguments[position]
             << " holds integers";
    picked.push_back(arguments[position]);
  }
  return picked;
}

static Types getInexact(ArrayRef<Type> types) {
  return llvm::filter_to_vector(types, isInexact);
}

/// For tensors that are read by coordinate, so that no format matters.
static LogicalResult checkCells(Callees &callees, StringRef noun,
                                TypeRange given, TypeRange wanted) {
  auto getDense = [](TypeRange types) {
    return llvm::map_to_vector(types, [](Type type) -> Type {
      return cast<RankedTensorType>(type).dropEncoding();
    });
  };
  return callees.check(noun, getDense(given), getDense(wanted));
}

//===----------------------------------------------------------------------===//
// Transformations
//===----------------------------------------------------------------------===//

namespace {
/// The operands of `grad` or `jvp`, taken apart.
struct Derivative {
  template <typename OpT>
  LogicalResult infer(OpT op, ValueRange operands, Callees &callees) {
    FunctionType type = callees.getType(op.getCalleeAttr());
    if (!type)
      return failure();
    ValueRange arguments = operands.take_front(type.getNumInputs());
    directions = operands.drop_front(arguments.size()).getTypes();
    if (failed(results = callees.call(op.getCalleeAttr(), arguments)))
      return failure();
    return wrt = pickInexact(op, op.getWrt(), arguments.getTypes());
  }

  FailureOr<Types> results, wrt;
  TypeRange directions;
};
} // namespace

FailureOr<Types> GradOp::inferResults(ValueRange operands, Callees &callees) {
  Derivative types;
  if (failed(types.infer(*this, operands, callees)) ||
      (!types.directions.empty() &&
       failed(checkCells(callees, "seed", types.directions,
                         getInexact(*types.results)))))
    return failure();
  types.results->append(*types.wrt);
  return types.results;
}

FailureOr<Types> JvpOp::inferResults(ValueRange operands, Callees &callees) {
  Derivative types;
  if (failed(types.infer(*this, operands, callees)) ||
      failed(checkCells(callees, "tangent", types.directions, *types.wrt)))
    return failure();
  types.results->append(getInexact(*types.results));
  return types.results;
}

FailureOr<Types> VmapOp::inferResults(ValueRange operands, Callees &callees) {
  FunctionType type = callees.getType(getCalleeAttr());
  if (!type ||
      failed(checkPositions(*this, getMapped(), operands.size(), "maps",
                            "argument")) ||
      failed(checkPositions(*this, getShared(), type.getNumResults(), "shares",
                            "result")))
    return failure();
  if (getMapped().empty())
    return emitOpError("maps no argument");

  int64_t size = ShapedType::kDynamic;
  SmallVector<Value> arguments(operands);
  for (int64_t position : getMapped()) {
    RankedTensorType batch = getTensorType(operands[position]);
    Format format = Format::of(batch);
    if (isSparse(batch) ? format.denseDims == 0 : batch.getRank() == 0)
      return emitOpError("needs a dense axis to map in argument ")
             << position << ", but got " << batch;
    SmallVector<int64_t> shape(batch.getShape());
    int64_t *extent = isSparse(batch) ? &shape.back() : &shape.front();
    if (failed(verifyCompatibleDims({size, *extent})))
      return emitOpError("maps axes of the extents ")
             << size << " and " << *extent;
    size = std::max(size, *extent);
    shape.erase(extent);
    format.denseDims -= isSparse(batch);
    // The members may be in any sparse format that has their blocks.
    if (position < type.getNumInputs() && isSparse(batch))
      if (auto own = cast<RankedTensorType>(type.getInput(position));
          isSparse(own) && own.getRank() == std::ssize(shape) &&
          Format::of(own).denseDims == format.denseDims)
        format = Format::of(own);
    arguments[position] = callees.make(RankedTensorType::get(
        shape, batch.getElementType(), format.getEncoding()));
  }
  FailureOr<Types> results = callees.call(getCalleeAttr(), arguments);
  if (failed(results))
    return failure();
  for (auto [position, result] : llvm::enumerate(*results)) {
    if (llvm::is_contained(getShared(), int64_t(position)))
      continue;
    if (cast<RankedTensorType>(result).getRank() == SKERRY_MAX_RANK)
      return emitOpError("would give a rank above the limit of ")
             << SKERRY_MAX_RANK;
    result = getBatchType(result, size);
  }
  return results;
}

FailureOr<Types> CustomVjpOp::inferResults(ValueRange operands,
                                           Callees &callees) {
  FailureOr<Types> results = callees.call(getCalleeAttr(), operands), wrt;
  if (failed(results) ||
      failed(wrt = pickInexact(*this, getWrt(), operands.getTypes())))
    return failure();
  SmallVector<Value> arguments;
  for (const Types &types : {*results, getInexact(*results)})
    for (Type type : types)
      arguments.push_back(callees.make(type));
  llvm::append_range(arguments, operands);
  FailureOr<Types> gradients = callees.call(getBackwardAttr(), arguments);
  if (failed(gradients) ||
      failed(checkCells(callees, "gradient", *gradients, *wrt)))
    return failure();
  return results;
}

FailureOr<Types> CheckpointOp::inferResults(ValueRange operands,
                                            Callees &callees) {
  return callees.call(getCalleeAttr(), operands);
}

//===----------------------------------------------------------------------===//
// Loops and branches
//===----------------------------------------------------------------------===//

/// Calls a function on a state, which is the first `carried` arguments, and
/// checks that its first results can be the next one.
static FailureOr<Types> callStep(Callees &callees, FlatSymbolRefAttr name,
                                 SmallVector<Value> arguments, size_t carried) {
  Types state(ValueRange(arguments).take_front(carried).getTypes());
  for (auto [argument, type] : llvm::zip(arguments, state))
    argument = callees.make(type);
  FailureOr<Types> results = callees.call(name, arguments);
  if (failed(results) ||
      failed(callees.check("carried result",
                           ArrayRef(*results).take_front(carried), state)))
    return failure();
  llvm::copy(state, results->begin());
  return results;
}

static LogicalResult checkCount(Operation *op, uint64_t wanted, size_t count) {
  if (wanted <= count)
    return success();
  return op->emitOpError("needs at least ")
         << wanted << " tensors, but has " << count;
}

FailureOr<Types> ScanOp::inferResults(ValueRange operands, Callees &callees) {
  int64_t length =
      getConstantIntValue(operands.front()).value_or(ShapedType::kDynamic);
  if (length < 0 && ShapedType::isStatic(length))
    return emitOpError("has a negative length");
  SmallVector<Value> arguments(operands.drop_front());
  if (failed(checkCount(*this, getCarried() + getScanned(), arguments.size())))
    return failure();
  for (Value &rows :
       MutableArrayRef(arguments).slice(getCarried(), getScanned())) {
    RankedTensorType type = getTensorType(rows);
    if (isSparse(type) || type.getRank() == 0 ||
        failed(verifyCompatibleDims({length, type.getDimSize(0)})))
      return emitOpError("needs a dense tensor with a row for each call, but "
                         "got ")
             << type;
    rows = callees.make(type.clone(type.getShape().drop_front()));
  }
  FailureOr<Types> results =
      callStep(callees, getCalleeAttr(), arguments, getCarried());
  if (failed(results))
    return failure();
  for (Type &row : llvm::drop_begin(*results, getCarried())) {
    if (isSparse(row) ||
        cast<RankedTensorType>(row).getRank() == SKERRY_MAX_RANK)
      return emitOpError("can stack only dense tensors of a rank below ")
             << SKERRY_MAX_RANK << ", but got " << row;
    row = getBatchType(row, length);
  }
  return results;
}

FailureOr<Types> WhileLoopOp::inferResults(ValueRange operands,
                                           Callees &callees) {
  if (failed(checkCount(*this, getCarried(), operands.size())))
    return failure();
  Type flag = RankedTensorType::get({}, IntegerType::get(getContext(), 1));
  FailureOr<Types> condition = callees.call(getConditionAttr(), operands), next;
  if (failed(condition) ||
      failed(callees.check("condition", *condition, flag)) ||
      failed(next =
                 callStep(callees, getCalleeAttr(), operands, getCarried())) ||
      failed(callees.check("carried result", *next,
                           ArrayRef(*next).take_front(getCarried()))))
    return failure();
  return next;
}

FailureOr<Types> CondOp::inferResults(ValueRange operands, Callees &callees) {
  FailureOr<Types> first = callees.call(getOnTrueAttr(), operands.drop_front()),
                   second;
  if (failed(first) ||
      failed(second = callees.call(getOnFalseAttr(), operands.drop_front())) ||
      failed(callees.check("result", *second, *first)))
    return failure();
  for (auto [one, other] : llvm::zip(*first, *second)) {
    SmallVector<int64_t> shape(cast<RankedTensorType>(one).getShape());
    for (auto [extent, same] :
         llvm::zip(shape, cast<RankedTensorType>(other).getShape()))
      extent = extent == same ? extent : ShapedType::kDynamic;
    one = cast<RankedTensorType>(one).clone(shape);
  }
  return first;
}

//===----------------------------------------------------------------------===//
// Iterative solvers
//===----------------------------------------------------------------------===//

template <typename OpT>
static FailureOr<Types> inferSolution(OpT op, ValueRange operands,
                                      Callees &callees) {
  size_t first = !op.getCallee(), given = first + 1 + op.getGuess();
  if (failed(checkCount(op, given, operands.size())))
    return failure();
  RankedTensorType b = getTensorType(operands[first]);
  Type element = b.getElementType();
  if (isSparse(b) || !isInexact(element) || isHalf(element))
    return op.emitOpError(
               "needs a dense right-hand side of f32, f64 or complex "
               "numbers, but got ")
           << b;
  for (Scalar tolerance : {op.getRtol(), op.getAtol()})
    if (!(tolerance.toDouble() >= 0))
      return op.emitOpError("needs tolerances that are not negative");
  if (op.getGuess() &&
      failed(callees.check("guess", operands[first + 1].getType(), b)))
    return failure();
  if (!op.getCallee()) {
    RankedTensorType a = getTensorType(operands.front());
    if (a.getElementType() != element || a.getRank() != 2 || b.getRank() != 1 ||
        failed(verifyCompatibleDims(
            {a.getDimSize(0), a.getDimSize(1), b.getDimSize(0)})))
      return op.emitOpError("needs a square matrix and a vector that go "
                            "together, but got ")
             << a << " and " << b;
  }

  SmallVector<Value> arguments = {callees.make(b)};
  llvm::append_range(arguments, operands.drop_front(given));
  for (FlatSymbolRefAttr name :
       {op.getCalleeAttr(), op.getPreconditionerAttr()}) {
    FailureOr<Types> image = name ? callees.call(name, arguments) : Types{b};
    if (failed(image) || failed(callees.check("product", *image, b)))
      return failure();
  }
  return Types{b};
}

FailureOr<Types> CgOp::inferResults(ValueRange operands, Callees &callees) {
  return inferSolution(*this, operands, callees);
}

FailureOr<Types> GmresOp::inferResults(ValueRange operands, Callees &callees) {
  return inferSolution(*this, operands, callees);
}
