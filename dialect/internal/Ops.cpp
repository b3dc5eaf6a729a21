#include "skerry/dialect/internal/Ops.h"

#include "skerry/ir/Inference.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::skc;

// A load's result types follow from its buffer's.
static ParseResult parsePartTypes(OpAsmParser &, Type buffer,
                                  SmallVectorImpl<Type> &parts) {
  parts = Element::getPartTypes(getElementTypeOrSelf(buffer));
  return success();
}
static void printPartTypes(OpAsmPrinter &, Operation *, Type, TypeRange) {}

#include "skerry/dialect/internal/Dialect.cpp.inc"
#include "skerry/dialect/internal/Enums.cpp.inc"
#include "skerry/dialect/internal/Interfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "skerry/dialect/internal/Attrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "skerry/dialect/internal/Types.cpp.inc"
#define GET_OP_CLASSES
#include "skerry/dialect/internal/Ops.cpp.inc"

void SkcDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "skerry/dialect/internal/Attrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "skerry/dialect/internal/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "skerry/dialect/internal/Ops.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// Buffers and patterns
//===----------------------------------------------------------------------===//

ValueRange skc::getExtents(Value buffer) {
  auto op = buffer.getDefiningOp<BufferOpInterface>();
  return op ? ValueRange(op.getExtents()) : ValueRange();
}

Value skc::getViewed(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewOp>())
    buffer = view.getSource();
  return buffer;
}

Value skc::getLongest(Value offsets) {
  return offsets.getDefiningOp()->getResult(1);
}

Format skc::getFormat(Value patternOrMap) {
  if (auto map = dyn_cast<MapType>(patternOrMap.getType()))
    return Format::of(map.getEncoding());
  return Format::of(cast<PatternType>(patternOrMap.getType()).getEncoding());
}

static LogicalResult verifyAccess(Operation *op, MemRefType buffer,
                                  ValueRange indices, TypeRange parts) {
  if (std::ssize(indices) != buffer.getRank())
    return op->emitOpError("needs an index for each axis of ") << buffer;
  if (parts != TypeRange(Element::getPartTypes(buffer.getElementType())))
    return op->emitOpError("has the wrong types for an element of ") << buffer;
  return success();
}

LogicalResult LoadOp::verify() {
  return verifyAccess(*this, getBuffer().getType(), getIndices(),
                      getParts().getTypes());
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getBuffer().getType(), getIndices(),
                      getParts().getTypes());
}

//===----------------------------------------------------------------------===//
// LoopOp
//===----------------------------------------------------------------------===//

static ArrayAttr makeCombiners(Builder &b, ArrayRef<Combiner> combiners) {
  return b.getArrayAttr(
      llvm::map_to_vector(combiners, [&](Combiner combiner) -> Attribute {
        return CombinerAttr::get(b.getContext(), combiner);
      }));
}

LoopOp skc::createLoop(OpBuilder &b, Location loc, Value extent, Value offsets,
                       Value row, TypeRange types,
                       ArrayRef<Combiner> combiners) {
  auto loop = LoopOp::create(b, loc, types, extent, offsets, row,
                             makeCombiners(b, combiners));
  loop.getRegion().emplaceBlock().addArgument(b.getI64Type(), loc);
  return loop;
}

YieldOp LoopOp::getYield() { return cast<YieldOp>(getBody()->back()); }

Combiner LoopOp::getCombiner(unsigned result) {
  return cast<CombinerAttr>(getCombiners()[result]).getValue();
}

bool LoopOp::isLeaf() { return getOps<LoopOp>().empty(); }

LoopOp LoopOp::getOnlyLoop() {
  auto loops = getOps<LoopOp>();
  return llvm::hasSingleElement(loops) ? *loops.begin() : nullptr;
}

LoopOp LoopOp::getOuterLoop() {
  return dyn_cast<LoopOp>((*this)->getParentOp());
}

bool LoopOp::isOutside(Value value) {
  return !getRegion().isAncestor(value.getParentRegion());
}

bool skc::isFloatSum(OpResult result) {
  return isa<FloatType>(result.getType()) &&
         cast<LoopOp>(result.getOwner())
                 .getCombiner(result.getResultNumber()) == Combiner::Sum;
}

SmallVector<LoopOp> skc::getSummedLoops(LoopOp kept) {
  SmallVector<LoopOp> loops;
  for (LoopOp loop = kept; !loop.getPanels(); loops.push_back(loop)) {
    loop = loop.getOnlyLoop();
    assert(loop && "the schedule gave no loop in it panels");
  }
  return loops;
}

LogicalResult LoopOp::verifyRegions() {
  if (getBody()->getNumArguments() != 1 || !getIndex().getType().isInteger(64))
    return emitOpError("needs one i64 index");
  if (getCombiners().size() != getNumResults() ||
      getYield().getOperandTypes() != getResultTypes())
    return emitOpError("needs a combiner and a yielded value for each result");
  if (isRagged() &&
      !isa_and_present<OffsetsOp, MapOffsetsOp>(getOffsets().getDefiningOp()))
    return emitOpError("needs the offsets of a pattern or a map");
  return success();
}

ParseResult LoopOp::parse(OpAsmParser &parser, OperationState &state) {
  Builder &b = parser.getBuilder();
  auto parseIndex = [&] {
    OpAsmParser::UnresolvedOperand operand;
    return failure(
        parser.parseOperand(operand) ||
        parser.resolveOperand(operand, b.getI64Type(), state.operands));
  };
  OpAsmParser::Argument index = {{}, b.getI64Type(), {}, {}};
  if (parser.parseArgument(index) || parser.parseLess() || failed(parseIndex()))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("in"))) {
    OpAsmParser::UnresolvedOperand offsets, row;
    Type type;
    if (parser.parseOperand(offsets) || parser.parseLSquare() ||
        parser.parseOperand(row) || parser.parseRSquare() ||
        parser.parseColonType(type) ||
        parser.resolveOperand(offsets, type, state.operands) ||
        parser.resolveOperand(row, b.getI64Type(), state.operands))
      return failure();
  }

  SmallVector<Combiner> combiners;
  auto parseResult = [&]() -> ParseResult {
    StringRef keyword;
    if (parser.parseKeyword(&keyword))
      return failure();
    std::optional<Combiner> combiner = symbolizeCombiner(keyword);
    if (!combiner)
      return parser.emitError(parser.getCurrentLocation())
             << "unknown combiner '" << keyword << "'";
    combiners.push_back(*combiner);
    return parser.parseType(state.types.emplace_back());
  };
  if (succeeded(parser.parseOptionalArrow()) &&
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseResult))
    return failure();
  state.addAttribute(getCombinersAttrName(state.name),
                     makeCombiners(b, combiners));

  Region *body = state.addRegion();
  if (parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*body, index))
    return failure();
  ensureTerminator(*body, b, state.location);
  return success();
}

void LoopOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getIndex() << " < " << getExtent();
  if (isRagged())
    printer << " in " << getOffsets() << '[' << getRow()
            << "] : " << getOffsets().getType();
  if (getNumResults() > 0) {
    printer << " -> (";
    llvm::interleaveComma(getResults(), printer, [&](OpResult result) {
      printer << stringifyCombiner(getCombiner(result.getResultNumber())) << ' '
              << result.getType();
    });
    printer << ')';
  }
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(),
                                           {getCombinersAttrName()});
  printer << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false,
                      /*printBlockTerminators=*/getNumResults() > 0);
}
