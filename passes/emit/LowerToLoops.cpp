// Turns a function into an entry point, op by op.

#include "skerry/passes/Explain.h"
#include "skerry/passes/Passes.h"
#include "skerry/passes/emit/ControlFlow.h"
#include "skerry/passes/emit/Task.h"
#include "skerry/runtime/Solvers.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "skerry-lower-to-loops"

namespace skerry {
#define GEN_PASS_DEF_LOWERTOLOOPS
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

namespace {
class EntryBuilder {
public:
  EntryBuilder(Symbols &symbols, func::FuncOp entry)
      : b(entry.getLoc(), entry.getContext()), runtime(symbols, b, entry),
        e(b) {}

  LogicalResult build(Block &body);

private:
  void takeArgument(BlockArgument argument);
  LogicalResult lowerOp(Operation *op);
  LogicalResult lowerPatternOp(Operation *op);
  LogicalResult lowerKernel(skc::KernelOp kernel);
  /// Lowers a kernel or a pattern op, and times it if the module asks for that.
  LogicalResult lowerStep(Operation *op);
  void giveResult(skc::PackOp pack);

  Value get(Value source) { return e.getUniform(source); }
  Values get(ValueRange sources) {
    return llvm::map_to_vector(sources,
                               [&](Value source) { return get(source); });
  }
  Value getOrNull(Value source) {
    return source ? get(source) : LLVM::ZeroOp::create(b, getPointerType(b));
  }
  /// The address of a SkerryType.
  Value describe(Type type);
  Value getLiteral(DenseElementsAttr value);

  IndexBuilder b;
  RuntimeCalls runtime;
  Emitter e;
  SmallVector<Values> argumentShapes;
};
} // namespace

Value EntryBuilder::describe(Type type) {
  SkerryType description = getRuntimeType(cast<RankedTensorType>(type));
  return runtime.getSymbols().getBytes(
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
  return runtime.getSymbols().getBytes(b, bytes, /*alignment=*/64);
}

void EntryBuilder::takeArgument(BlockArgument argument) {
  Value shape = runtime.getWords(SKERRY_MAX_RANK);
  e.bind(argument,
         {runtime.callChecked(SKERRY_RUNTIME(skerryFrameArgument),
                              {runtime.getArguments(),
                               b.index(argument.getArgNumber()),
                               describe(argument.getType()), shape})});
  Values &extents = argumentShapes.emplace_back();
  for (int64_t axis : llvm::seq(getTensorType(argument).getRank()))
    extents.push_back(
        LLVM::LoadOp::create(b, b.getI64Type(), getWord(b, shape, axis)));
}

void EntryBuilder::giveResult(skc::PackOp pack) {
  Value pattern = getOrNull(pack.getPattern());
  runtime.callChecked(SKERRY_RUNTIME(skerryFrameResult),
                      {describe(pack.getType()),
                       runtime.pass(get(pack.getShape())), pattern,
                       get(pack.getValues())});
}

LogicalResult EntryBuilder::lowerKernel(skc::KernelOp op) {
  if (!op.getName())
    return op.emitOpError("must go through skerry-schedule first");
  LDBG() << "emitting " << *op.getName();
  auto function = op->getParentOfType<func::FuncOp>();
  Kernel(op, runtime, e).launch(!function->hasAttr(skc::unoptimizedAttrName));
  return success();
}

LogicalResult EntryBuilder::lowerPatternOp(Operation *op) {
  auto number = [&](int64_t n) -> Value { return b.index(n); };
  auto array = [&](ValueRange sources) { return runtime.pass(get(sources)); };
  auto kind = [&] { return number(skc::getFormat(op->getResult(0)).kind); };
  auto index = [&] {
    return number(*getRuntimeElement(skc::getFormat(op->getResult(0)).index));
  };
  // Each function takes the first operand, then `rest`, and then where to put a
  // second result.
  auto call = [&](const RuntimeFunction &callee, ArrayRef<Value> rest = {}) {
    Values arguments = {get(op->getOperand(0))};
    llvm::append_range(arguments, rest);
    if (op->getNumResults() == 2)
      arguments.push_back(runtime.getWords(1));
    Values results = {runtime.callAt(callee, arguments)};
    if (op->getNumResults() == 2)
      results.push_back(
          LLVM::LoadOp::create(b, b.getI64Type(), arguments.back()));
    e.bind(op->getResults(), results);
    return success();
  };
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](skc::CoordinatesOp op) {
        return call(SKERRY_RUNTIME(skerryFrameCoordinates),
                    number(op.getAxis()));
      })
      .Case([&](skc::OffsetsOp op) {
        return call(SKERRY_RUNTIME(skerryFrameOffsets), number(op.getAxes()));
      })
      .Case([&](skc::SurveyOp op) {
        skc::RowsAttr plan = op.getRows();
        return call(SKERRY_RUNTIME(skerryFrameSurvey),
                    {get(op.getOffsets()), number(plan.getGap()),
                     number(plan.getBand()), number(plan.getLongest()),
                     number(plan.getRun())});
      })
      .Case([&](skc::AlignOp op) {
        return call(SKERRY_RUNTIME(skerryFrameAlign), get(op.getTo()));
      })
      .Case([&](skc::OrderOp op) {
        return call(SKERRY_RUNTIME(skerryFrameOrder),
                    {number(*getRuntimeElement(
                         op.getKeys().getType().getElementType())),
                     get(op.getRows()), get(op.getLength())});
      })
      .Case([&](skc::ReshapeOp op) {
        return call(SKERRY_RUNTIME(skerryFrameReshape),
                    {kind(), index(), number(std::ssize(op.getShape())),
                     array(op.getShape())});
      })
      .Case([&](skc::ExpandOp op) {
        return call(SKERRY_RUNTIME(skerryFrameExpand),
                    {number(std::ssize(op.getBlock())), array(op.getBlock())});
      })
      .Case([&](skc::MergeOp op) {
        return call(SKERRY_RUNTIME(skerryFrameMerge),
                    {get(op.getRhs()), number(op.getIntersect())});
      })
      .Case([&](skc::MultiplyOp op) {
        return call(
            SKERRY_RUNTIME(skerryFrameMultiply),
            {get(op.getRhs()), getOrNull(op.getMask()), kind(), index()});
      })
      .Case([&](skc::CompactOp op) {
        return call(
            SKERRY_RUNTIME(skerryFrameCompact),
            {get(op.getRhs()), get(op.getProduct()), number(op.getWhich())});
      })
      .Case([&](skc::ReachOp op) {
        ValueRange both = op.getStencilThenShape();
        Value stencil = array(both);
        return call(SKERRY_RUNTIME(skerryFrameReach),
                    {stencil, getWord(b, stencil, std::ssize(both) / 5 * 4)});
      })
      .Case([&](skc::PairsOp op) {
        return call(
            SKERRY_RUNTIME(skerryFramePairs),
            {get(op.getOutputs()), get(op.getTaps()), array(op.getStencil())});
      })
      .Case([&](skc::GroupsOp op) {
        return call(SKERRY_RUNTIME(skerryFrameGroups), number(op.getBlock()));
      })
      .Case([&](skc::FactorOp op) {
        return call(
            SKERRY_RUNTIME(skerrySolverFactor),
            {number(*getRuntimeElement(getElementTypeOrSelf(op.getValues()))),
             get(op.getCount()), get(op.getSize()), getOrNull(op.getPattern()),
             number(llvm::to_underlying(op.getStructure()))});
      })
      .Case([&](skc::SolveOp op) {
        return call(
            SKERRY_RUNTIME(skerrySolverSolve),
            {get(op.getRhs()), get(op.getColumns()), number(op.getAdjoint())});
      })
      .Case([&](skc::NonzerosOp op) {
        return call(SKERRY_RUNTIME(skerryFrameNonzeros),
                    {kind(), index(), number(std::ssize(op.getShape())),
                     array(op.getShape())});
      })
      .Case([&](skc::PermuteOp op) {
        return call(
            SKERRY_RUNTIME(skerryFramePermute),
            {kind(), runtime.pass(llvm::map_to_vector(op.getPerm(), number))});
      })
      .Case([&](skc::WindowOp op) {
        ValueRange both = op.getStartsThenShape();
        Value starts = array(both);
        return call(SKERRY_RUNTIME(skerryFrameWindow),
                    {starts, getWord(b, starts, std::ssize(both) / 2)});
      })
      .Case([&](skc::PrefixOp op) {
        return call(SKERRY_RUNTIME(skerryFramePrefix), number(op.getAxes()));
      })
      .Case([&](skc::AssembleOp op) {
        return call(SKERRY_RUNTIME(skerryFrameAssemble),
                    {get(op.getCount()), kind(), index(),
                     number(std::ssize(op.getShape())), array(op.getShape())});
      })
      .Case([&](skc::RetainOp) {
        return call(SKERRY_RUNTIME(skerryFrameRetain));
      })
      .Case([&](skc::MapPatternOp) {
        return call(SKERRY_RUNTIME(skerryFrameMapPattern));
      })
      .Case([&](skc::MapSourcesOp) {
        return call(SKERRY_RUNTIME(skerryFrameMapSources));
      })
      .Case([&](skc::MapTargetsOp) {
        return call(SKERRY_RUNTIME(skerryFrameMapTargets));
      })
      .Case([&](skc::MapOffsetsOp) {
        return call(SKERRY_RUNTIME(skerryFrameMapOffsets));
      })
      .Default([](Operation *op) {
        return op->emitOpError("cannot be lowered to loops");
      });
}

LogicalResult EntryBuilder::lowerStep(Operation *op) {
  auto kernel = dyn_cast<skc::KernelOp>(op);
  bool isTimed = op->getParentOfType<ModuleOp>()->hasAttr(profileAttrName) &&
                 !isa<skc::MapPatternOp, skc::RetainOp>(op);
  if (isTimed)
    runtime.call(SKERRY_RUNTIME(skerryFrameBeginStep), {});
  if (failed(kernel ? lowerKernel(kernel) : lowerPatternOp(op)))
    return failure();
  if (!isTimed)
    return success();
  Index bytes = b.index(kernel ? 0 : -1);
  if (kernel) {
    BufferSet buffers = getReads(kernel);
    buffers.insert_range(getWrites(kernel));
    for (Value buffer : buffers)
      if (!buffer.getDefiningOp<skc::ScratchOp>())
        bytes = bytes + e.getBytes(buffer);
  }
  Symbols &symbols = runtime.getSymbols();
  runtime.call(SKERRY_RUNTIME(skerryFrameEndStep),
               {symbols.getText(b, kernel ? *kernel.getName()
                                          : op->getName().stripDialect()),
                symbols.getText(b, describeLines(op)), bytes});
  return success();
}

LogicalResult EntryBuilder::lowerOp(Operation *op) {
  b.setLoc(op->getLoc());
  if (skc::isControlFlow(op))
    return emitControlFlow(op, runtime, e,
                           [&](Operation *nested) { return lowerOp(nested); });
  Symbols &symbols = runtime.getSymbols();
  auto getPosition = [](Value argument) {
    return cast<BlockArgument>(argument).getArgNumber();
  };
  auto define = [&](Value value) { e.bind(op->getResults(), value); };
  LogicalResult result = success();
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](skc::KernelOp op) { result = lowerStep(op); })
      .Case([&](skc::ExtentOfOp op) {
        define(argumentShapes[getPosition(op.getTensor())][op.getAxis()]);
      })
      .Case([&](skc::PatternOfOp op) {
        define(symbols.call(
            b, SKERRY_RUNTIME(skerryArgumentPattern),
            {runtime.getArguments(), b.index(getPosition(op.getTensor()))}));
      })
      .Case([&](skc::NnzOp op) {
        define(symbols.call(b, SKERRY_RUNTIME(skerryPatternNnz),
                            get(op.getPattern())));
      })
      .Case<skc::ValuesOfOp, skc::ViewOp, skc::ReuseOp>(
          [&](Operation *op) { define(get(op->getOperand(0))); })
      .Case([&](skc::DonationOp op) {
        define(runtime.callAt(
            SKERRY_RUNTIME(skerryFrameDonation),
            {runtime.getArguments(), b.index(std::ssize(argumentShapes)),
             b.index(getPosition(op.getTensor())), get(op.getTensor())}));
      })
      .Case([&](skc::LiteralOp op) {
        define(getLiteral(cast<DenseElementsAttr>(op.getValue())));
      })
      .Case([&](skc::AllocOp op) {
        define(runtime.allocate(getElementBytes(op.getType().getElementType()),
                                get(op.getExtents())));
      })
      .Case(
          [&](skc::EmptyOp op) { define(emitEmpty(runtime, b, op.getType())); })
      .Case([&](skc::ReleaseOp op) { runtime.release(get(op.getValue())); })
      .Case([&](skc::RequireOp op) {
        runtime.require(get(op.getCondition()), op.getMessage(),
                        get(op.getValues()));
      })
      .Case([&](skc::RequireEqualOp op) {
        Values both = get(op.getOperands());
        runtime.require(b.index(both[0]).equals(both[1]), op.getMessage(),
                        both);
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
        if (isa<skc::LoadOp>(op) ||
            isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
          e.emit(op);
        else
          result = lowerStep(op);
      });
  return result;
}

LogicalResult EntryBuilder::build(Block &body) {
  for (BlockArgument argument : body.getArguments())
    takeArgument(argument);
  for (Operation &op : body)
    if (failed(lowerOp(&op)))
      return failure();
  runtime.finish();
  return success();
}

static LogicalResult lowerFunction(Symbols &symbols, func::FuncOp function) {
  if (!function.getBody().hasOneBlock() ||
      !llvm::all_of(function.getArgumentTypes(), isSupportedTensor))
    return function.emitOpError("must go through skerry-split-sparse first");

  OpBuilder b(function.getContext());
  Type pointer = getPointerType(b);
  OwningOpRef<func::FuncOp> entry = func::FuncOp::create(
      b, function.getLoc(), function.getName(),
      b.getFunctionType({pointer, pointer, pointer}, pointer));
  if (failed(EntryBuilder(symbols, *entry).build(function.front())))
    return failure();
  if (function->hasAttr(skc::unoptimizedAttrName))
    (*entry)->setAttr("passthrough",
                      b.getStrArrayAttr({"noinline", "optnone"}));
  entry->setVisibility(function.getVisibility());
  symbols.erase(function);
  symbols.insert(entry.release());
  return success();
}

namespace {
struct LowerToLoopsPass : skerry::impl::LowerToLoopsBase<LowerToLoopsPass> {
  void runOnOperation() override {
    Symbols symbols(getOperation());
    for (auto function : getOwnFunctions(getOperation()))
      if (failed(lowerFunction(symbols, function)))
        return signalPassFailure();
  }
};
} // namespace
