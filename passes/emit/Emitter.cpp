// Values across lanes, and the ops that only compute.

#include "skerry/passes/emit/Emitter.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

Lanes Emitter::get(Value source) {
  if (auto found = values.find(source); found != values.end())
    return found->second;
  Lanes imported = {import(source)};
  bind(source, imported);
  return imported;
}

SmallVector<Lanes> Emitter::getAll(ValueRange sources) {
  return llvm::map_to_vector(sources,
                             [&](Value source) { return get(source); });
}

void Emitter::bind(ValueRange sources, ValueRange emitted) {
  for (auto [source, value] : llvm::zip(sources, emitted))
    bind(source, Lanes{value});
}

void Emitter::emit(Operation *op) {
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](skc::LoopOp loop) { emitLoop(loop); })
      .Case([&](skc::LoadOp load) { emitLoad(load); })
      .Case([&](skc::StoreOp store) { emitStore(store); })
      .Case([&](skc::ScratchOp scratch) { emitScratch(scratch); })
      .Default([&](Operation *) { emitElementwise(op); });
}

Values Emitter::emitBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    emit(&op);
  // These come last, as a branch would hide from LLVM that an index is narrow.
  for (skc::LoadOp load : block.getOps<skc::LoadOp>())
    if (load.getPrefetch())
      prefetchAhead(load);
  return llvm::map_to_vector(block.getTerminator()->getOperands(),
                             [&](Value value) { return widen(get(value)); });
}

void Emitter::emitBesideLoop(skc::LoopOp outer) {
  for (Operation &op : outer.getBody()->without_terminator())
    if (!isa<skc::LoopOp>(op))
      emit(&op);
}

SmallVector<Lanes> Emitter::evaluate(ValueRange wanted,
                                     const Bindings &bindings,
                                     Operation *scope) {
  DenseMap<Value, Lanes> shadowed;
  for (auto [source, lanes] : bindings) {
    shadowed[source] = values.lookup(source);
    bind(source, lanes);
  }
  auto visit = [&](auto &self, Value source) -> void {
    Operation *op = source.getDefiningOp();
    if (!op || !scope->isProperAncestor(op) || shadowed.contains(source))
      return;
    for (Value operand : op->getOperands())
      self(self, operand);
    for (Value result : op->getResults())
      shadowed.try_emplace(result, values.lookup(result));
    emit(op);
  };
  for (Value source : wanted)
    visit(visit, source);

  SmallVector<Lanes> results = getAll(wanted);
  for (auto [source, lanes] : shadowed) {
    if (lanes.value)
      bind(source, lanes);
    else
      values.erase(source);
  }
  return results;
}

//===----------------------------------------------------------------------===//
// Lanes
//===----------------------------------------------------------------------===//

Variation Lanes::getVariation() const {
  if (isVarying())
    return {isRun ? Variation::Periodic : Variation::Irregular};
  return stride ? Variation{Variation::Linear, getConstantIntValue(stride)}
                : Variation{};
}

Type Emitter::widen(Type type) const {
  return width ? VectorType::get(width, type) : type;
}

Value Emitter::getLaneNumbers(Type type) {
  SmallVector<APInt> numbers;
  for (int64_t lane = 0; lane < width; ++lane)
    numbers.emplace_back(type.getIntOrFloatBitWidth(), lane);
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(width, type), numbers));
}

Value Emitter::getHalf(Value all, int64_t which) {
  int64_t half = cast<VectorType>(all.getType()).getNumElements() / 2;
  return vector::ShuffleOp::create(
      b, all, all,
      llvm::to_vector(llvm::seq(which * half, (which + 1) * half)));
}

Value Emitter::widen(Lanes lanes) {
  if (!width || lanes.isVarying())
    return lanes.value;
  Type type = lanes.value.getType();
  Value all = b.createOrFold<vector::BroadcastOp>(widen(type), lanes.value);
  if (!lanes.stride)
    return all;
  return b.index(getLaneNumbers(type)) * widen(Lanes{lanes.stride}) + all;
}

Lanes Emitter::count(Value first) {
  return {first, width ? b.index(1) : Value()};
}

Lanes Emitter::add(Lanes x, Lanes y) {
  if (x.isVarying() || y.isVarying()) {
    Lanes sum = {b.index(widen(x)) + widen(y)};
    if (y.isRun && x.isUniform())
      return {sum.value, {}, y.isRun, b.index(y.runStart) + x.value};
    return sum;
  }
  Value stride = x.stride ? x.stride : y.stride;
  if (x.stride && y.stride)
    stride = b.index(x.stride) + y.stride;
  return {b.index(x.value) + y.value, stride};
}

Lanes Emitter::multiply(Lanes x, Value factor) {
  if (x.isVarying())
    return {b.index(x.value) * widen(Lanes{factor})};
  return {b.index(x.value) * factor,
          x.stride ? b.index(x.stride) * factor : Value()};
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Lanes Emitter::emitLinear(Operation *op, Lanes x, Lanes y) {
  if (isa<arith::AddIOp>(op))
    return add(x, y);
  if (isa<arith::SubIOp>(op))
    return add(x, multiply(y, b.index(-1)));
  assert(isa<arith::MulIOp>(op) && "no other op keeps a value linear");
  return x.stride ? multiply(x, y.value) : multiply(y, x.value);
}

Lanes Emitter::emitPeriodic(Lanes x, Lanes y) {
  // No CPU divides vectors of integers, so all but one division leave the loop.
  // Under a guard the first lane may be negative, while later ones are not.
  Index period = b.index(widen(y));
  Index first = b.index(b.fold<arith::RemSIOp>(x.value, y.value));
  first = (first < 0).select(first + y.value, first);
  Index sum =
      b.index(getLaneNumbers(b.getI64Type())) % period + widen(Lanes{first});
  return Lanes{(sum < period).select(sum, sum - period),
               {},
               first + width <= y.value,
               first};
}

void Emitter::emitElementwise(Operation *op) {
  if (certain.contains(op))
    return bind(op->getResult(0), {b.index(0).equals(0)});
  SmallVector<Lanes> operands = getAll(op->getOperands());
  if (isa<arith::ExtSIOp>(op) && operands[0].stride) {
    // Only a `column` counts up in a narrower type, and it cannot wrap.
    Value first = arith::ExtSIOp::create(b, b.getI64Type(), operands[0].value);
    return bind(op->getResult(0), count(first));
  }
  Variation::Kind kind =
      LaneAnalysis::infer(
          op, llvm::map_to_vector(operands,
                                  [](Lanes x) { return x.getVariation(); }))
          .kind;
  if (kind == Variation::Linear)
    return bind(op->getResult(0), emitLinear(op, operands[0], operands[1]));
  if (kind == Variation::Periodic)
    return bind(op->getResult(0), emitPeriodic(operands[0], operands[1]));
  bool uniform = kind == Variation::Uniform;
  Values inputs = llvm::map_to_vector(
      operands, [&](Lanes x) { return uniform ? x.value : widen(x); });
  Operation *copy = b.clone(*op);
  copy->setOperands(inputs);
  if (!uniform)
    for (Value result : copy->getResults())
      result.setType(widen(result.getType()));
  bind(op->getResults(), copy->getResults());
}
