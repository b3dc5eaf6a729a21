// Turns a function into an entry point, op by op.

#include "skerry/passes/Passes.h"
#include "skerry/passes/lower/Prepare.h"
#include "skerry/passes/lower/Task.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace skerry {
#define GEN_PASS_DEF_LOWERTOLOOPS
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;
using namespace skerry::lower;

namespace {
class EntryBuilder {
public:
  EntryBuilder(Symbols &symbols, const Tuning &tuning, func::FuncOp entry)
      : b(entry.getLoc(), entry.getContext()), frame(symbols, b, entry),
        e(b, tuning) {}

  LogicalResult build(Block &body);

private:
  void takeArgument(BlockArgument argument);
  LogicalResult lowerOp(Operation *op);
  LogicalResult lowerPatternOp(Operation *op);
  void lowerKernel(skc::KernelOp kernel);
  void giveResult(skc::PackOp pack);

  Value get(Value source) { return e.getScalar(source); }
  Values get(ValueRange sources) {
    return llvm::map_to_vector(sources,
                               [&](Value source) { return get(source); });
  }
  /// The address of a SkerryType.
  Value describe(Type type);
  Value getLiteral(DenseElementsAttr value);

  IndexBuilder b;
  Frame frame;
  Emitter e;
  SmallVector<Values> argumentShapes;
};
} // namespace

Value EntryBuilder::describe(Type type) {
  SkerryType description = getRuntimeType(cast<RankedTensorType>(type));
  return frame.getSymbols().getBytes(
      b,
      StringRef(reinterpret_cast<const char *>(&description),
                sizeof description),
      alignof(SkerryType));
}

Value EntryBuilder::getLiteral(DenseElementsAttr value) {
  std::string bytes(value.getRawData().begin(), value.getRawData().end());
  // MLIR packs these into bits.
  if (value.getElementType().isInteger(1))
    bytes.assign(value.value_begin<bool>(), value.value_end<bool>());
  return frame.getSymbols().getBytes(b, bytes, /*alignment=*/64);
}

void EntryBuilder::takeArgument(BlockArgument argument) {
  Value shape = frame.getWords(SKERRY_MAX_RANK);
  e.bind(argument, {frame.callChecked("skerryFrameArgument",
                                      {frame.getArguments(),
                                       b.index(argument.getArgNumber()),
                                       describe(argument.getType()), shape})});
  Values &extents = argumentShapes.emplace_back();
  for (int64_t axis : llvm::seq(getTensorType(argument).getRank()))
    extents.push_back(
        LLVM::LoadOp::create(b, b.getI64Type(), getWord(b, shape, axis)));
}

void EntryBuilder::giveResult(skc::PackOp pack) {
  Value pattern = pack.getPattern()
                      ? get(pack.getPattern())
                      : LLVM::ZeroOp::create(b, getPointerType(b));
  frame.callChecked("skerryFrameResult",
                    {describe(pack.getType()), frame.pass(get(pack.getShape())),
                     pattern, get(pack.getValues())});
}

void EntryBuilder::lowerKernel(skc::KernelOp kernel) {
  for (Operation &op : *kernel.getBody())
    llvm::TypeSwitch<Operation *>(&op)
        .Case<skc::LoopOp, skc::ScatterOp>(
            [&](auto work) { emitParallel(frame, e, work); })
        .Default([&](Operation *scalar) { e.emit(scalar); });
}

LogicalResult EntryBuilder::lowerPatternOp(Operation *op) {
  // The runtime's function takes the first operand, and then these.
  Values arguments;
  auto addNumber = [&](int64_t number) {
    arguments.push_back(b.index(number));
  };
  auto addArray = [&](ValueRange sources) {
    arguments.push_back(frame.pass(get(sources)));
  };
  auto addShape = [&](ValueRange shape) {
    addNumber(std::ssize(shape));
    addArray(shape);
  };
  auto addFormat = [&] {
    Format format = skc::getFormat(op->getResult(0));
    addNumber(format.kind);
    addNumber(*getRuntimeElement(format.index));
  };
  bool known = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](skc::CoordinatesOp op) { addNumber(op.getAxis()); })
      .Case<skc::OffsetsOp, skc::PrefixOp>(
          [&](auto op) { addNumber(op.getAxes()); })
      .Case([&](skc::AlignOp op) { arguments.push_back(get(op.getTo())); })
      .Case<skc::ReshapeOp, skc::NonzerosOp>([&](auto op) {
        addFormat();
        addShape(op.getShape());
      })
      .Case([&](skc::ExpandOp op) { addShape(op.getBlock()); })
      .Case([&](skc::MergeOp op) {
        arguments.push_back(get(op.getRhs()));
        addNumber(op.getIntersect());
      })
      .Case([&](skc::PermuteOp op) {
        addNumber(skc::getFormat(op).kind);
        Values perm;
        for (int64_t axis : op.getPerm())
          perm.push_back(b.index(axis));
        arguments.push_back(frame.pass(perm));
      })
      .Case([&](skc::WindowOp op) {
        ValueRange both = op.getStartsThenShape();
        addArray(both);
        arguments.push_back(getWord(b, arguments.back(), std::ssize(both) / 2));
      })
      .Case([&](skc::AssembleOp op) {
        arguments.push_back(get(op.getCount()));
        addFormat();
        addShape(op.getShape());
      })
      .Default([&](Operation *) {
        known = isa<skc::MapPatternOp, skc::MapSourcesOp, skc::MapTargetsOp,
                    skc::MapOffsetsOp>(op);
      });
  if (!known)
    return op->emitOpError("cannot be lowered to loops");

  arguments.insert(arguments.begin(), get(op->getOperand(0)));
  if (op->getNumResults() == 2)
    arguments.push_back(frame.getWords(1));
  Values results = {frame.callAt(
      "skerryFrame" +
          llvm::convertToCamelFromSnakeCase(op->getName().stripDialect(),
                                            /*capitalizeFirst=*/true),
      arguments)};
  if (op->getNumResults() == 2)
    results.push_back(
        LLVM::LoadOp::create(b, b.getI64Type(), arguments.back()));
  e.bind(op->getResults(), results);
  return success();
}

LogicalResult EntryBuilder::lowerOp(Operation *op) {
  Symbols &symbols = frame.getSymbols();
  auto getPosition = [](Value argument) {
    return cast<BlockArgument>(argument).getArgNumber();
  };
  auto define = [&](Value value) { e.bind(op->getResults(), value); };
  LogicalResult result = success();
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](skc::KernelOp op) { lowerKernel(op); })
      .Case([&](skc::ExtentOfOp op) {
        define(argumentShapes[getPosition(op.getTensor())][op.getAxis()]);
      })
      .Case([&](skc::PatternOfOp op) {
        define(symbols.call(
            b, "skerryArgumentPattern", getPointerType(b),
            {frame.getArguments(), b.index(getPosition(op.getTensor()))}));
      })
      .Case([&](skc::NnzOp op) {
        define(symbols.call(b, "skerryPatternNnz", b.getI64Type(),
                            get(op.getPattern())));
      })
      .Case<skc::ValuesOfOp, skc::ViewOp, skc::ReuseOp>(
          [&](Operation *op) { define(get(op->getOperand(0))); })
      .Case([&](skc::LiteralOp op) {
        define(getLiteral(cast<DenseElementsAttr>(op.getValue())));
      })
      .Case([&](skc::AllocOp op) {
        define(frame.callAt(
            "skerryFrameAllocate",
            {b.index(getElementBytes(op.getType().getElementType())),
             b.index(op.getType().getRank()),
             frame.pass(get(op.getExtents()))}));
      })
      .Case([&](skc::ReleaseOp op) {
        frame.call("skerryFrameRelease", {}, get(op.getValue()));
      })
      .Case([&](skc::RequireOp op) {
        frame.require(get(op.getCondition()), op.getMessage(),
                      get(op.getValues()));
      })
      .Case([&](skc::RequireEqualOp op) {
        Values both = get(op.getOperands());
        frame.require(b.index(both[0]).equals(both[1]), op.getMessage(), both);
      })
      .Case([&](skc::PackOp) {})
      .Case([&](func::ReturnOp op) {
        for (Value operand : op.getOperands()) {
          if (auto pack = operand.getDefiningOp<skc::PackOp>())
            giveResult(pack);
          else
            result =
                op.emitOpError("must go through skerry-split-sparse first");
        }
      })
      .Default([&](Operation *op) {
        if (isa<skc::LoadOp>(op) || isa<arith::ArithDialect>(op->getDialect()))
          e.emit(op);
        else
          result = lowerPatternOp(op);
      });
  return result;
}

LogicalResult EntryBuilder::build(Block &body) {
  for (BlockArgument argument : body.getArguments())
    takeArgument(argument);
  for (Operation &op : body) {
    b.setLoc(op.getLoc());
    if (failed(lowerOp(&op)))
      return failure();
  }
  frame.finish();
  return success();
}

static LogicalResult lowerFunction(Symbols &symbols, func::FuncOp function,
                                   Tuning tuning) {
  if (!function.getBody().hasOneBlock() ||
      !llvm::all_of(function.getArgumentTypes(), isSupportedTensor))
    return function.emitOpError("must go through skerry-split-sparse first");
  int64_t kernels = 0;
  for (skc::KernelOp kernel : function.getOps<skc::KernelOp>()) {
    prepareKernel(kernel);
    ++kernels;
  }
  tuning.compact = getSize(function) > 1500;

  OpBuilder b(function.getContext());
  Type pointer = getPointerType(b);
  OwningOpRef<func::FuncOp> entry = func::FuncOp::create(
      b, function.getLoc(), function.getName(),
      b.getFunctionType({pointer, pointer, pointer}, pointer));
  if (failed(EntryBuilder(symbols, tuning, *entry).build(function.front())))
    return failure();
  // The entry point only calls, and optimizing a long one takes quadratic time.
  if (kernels > 32)
    (*entry)->setAttr("passthrough",
                      b.getStrArrayAttr({"noinline", "optnone"}));
  entry->setVisibility(function.getVisibility());
  symbols.erase(function);
  symbols.insert(entry.release());
  return success();
}

namespace {
struct LowerToLoopsPass : skerry::impl::LowerToLoopsBase<LowerToLoopsPass> {
  using Base::Base;

  void runOnOperation() override {
    Symbols symbols(getOperation());
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (failed(
              lowerFunction(symbols, function, {vectorBits, vectorRegisters})))
        return signalPassFailure();
  }
};
} // namespace
