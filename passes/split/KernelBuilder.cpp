#include "skerry/passes/split/KernelBuilder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

KernelBuilder::KernelBuilder(Block &function)
    : CheckBuilder(function.getParentOp()->getLoc(), &function, function.end()),
      function(function), body(&function) {}

//===----------------------------------------------------------------------===//
// Sharing
//===----------------------------------------------------------------------===//

void KernelBuilder::emitInto(Block &inner, function_ref<void()> fill) {
  InsertionGuard guard(*this);
  llvm::SaveAndRestore outer(body, &inner);
  size_t knownOutside = interned.size(), madeOutside = made.size();
  setInsertionPointToEnd(&inner);
  fill();
  while (interned.size() > knownOutside)
    known.erase(interned.pop_back_val());
  while (made.size() > madeOutside)
    made.pop_back();
}

Operation *KernelBuilder::intern(Operation *op) {
  auto [first, isNew] = known.insert(op);
  if (isNew)
    interned.push_back(op);
  else if (*first != op && op->use_empty())
    op->erase();
  return *first;
}

Value KernelBuilder::share(Value value) {
  Operation *op = value.getDefiningOp();
  if (auto constant = dyn_cast_if_present<arith::ConstantOp>(op)) {
    // At the top, a constant is older than any extent that it may replace.
    auto [first, isNew] = constants.try_emplace(constant.getValue(), value);
    if (isNew)
      op->moveBefore(&function, function.begin());
    else if (first->second != value && op->use_empty())
      op->erase();
    return first->second;
  }
  if (!op || op->getBlock() != body || op->getNumRegions() > 0 ||
      !isMemoryEffectFree(op))
    return value;
  unsigned position = cast<OpResult>(value).getResultNumber();
  return intern(op)->getResult(position);
}

Value KernelBuilder::once(StringRef purpose, Value input,
                          function_ref<Value()> make) {
  if (Value result = made.lookup({purpose, input}))
    return result;
  Value result = make();
  return made[{purpose, input}] = result;
}

bool KernelBuilder::isUnchecked(Value condition) {
  return CheckBuilder::isUnchecked(condition) &&
         made.try_emplace({"check", condition}, condition).second;
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

MemRefType KernelBuilder::getBufferType(Type element, size_t rank) {
  return MemRefType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                         element);
}

Value KernelBuilder::alloc(Type element, ValueRange extents) {
  return skc::AllocOp::create(*this, getBufferType(element, extents.size()),
                              extents);
}

void KernelBuilder::kernel(function_ref<void()> fill) {
  auto op = skc::KernelOp::create(*this);
  InsertionGuard guard(*this);
  setInsertionPointToStart(&op.getRegion().emplaceBlock());
  fill();
}

Value KernelBuilder::generate(Type type, ValueRange extents,
                              ElementAt element) {
  Value buffer = alloc(type, extents);
  kernel([&] {
    nest(extents, [&](Indices at) { store(element(at), buffer, at); });
  });
  return buffer;
}

Value KernelBuilder::scatter(Type type, const Writes &writes) {
  Value buffer = alloc(type, {writes.rows, writes.columns});
  kernel([&] {
    auto op = skc::ScatterOp::create(*this, buffer, writes.count,
                                     writes.combiner, writes.ascending);
    auto fill = [&](Region &region, size_t rank, ElementAt element) {
      Block *block =
          createBlock(&region, {}, SmallVector<Type>(rank, getI64Type()),
                      SmallVector(rank, getLoc()));
      skc::YieldOp::create(*this,
                           element(Values(block->getArguments())).getParts());
    };
    fill(op.getInit(), 2, writes.init);
    fill(op.getTarget(), 1,
         [&](Indices at) { return asElement(writes.target(at[0])); });
    fill(op.getUpdate(), 2, writes.update);
  });
  return buffer;
}

Value KernelBuilder::scan(
    Type type, ValueRange extents, Type carried,
    function_ref<Element(Indices, const Element &)> next) {
  Value buffer = alloc(type, extents);
  kernel([&] {
    SmallVector<Type> types(extents.size(), getI64Type());
    types.append(Element::getPartTypes(carried));
    Block *step = createBlock(&skc::ScanOp::create(*this, buffer).getStep(), {},
                              types, SmallVector(types.size(), getLoc()));
    ValueRange given = step->getArguments();
    Element state =
        next(Values(given.take_front(extents.size())),
             Element(*this, carried, given.drop_front(extents.size())));
    skc::YieldOp::create(*this,
                         join(state.getParts(), state.castTo(type).getParts()));
  });
  return buffer;
}

static bool isSingle(Space space) {
  return !space.offsets && isConstant(space.extent, 1);
}

void KernelBuilder::loop(Space space, function_ref<void(Value)> fill) {
  if (isSingle(space))
    return fill(index(0));
  skc::LoopOp op =
      skc::createLoop(*this, getLoc(), space.extent, space.offsets, space.row);
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  fill(op.getIndex());
  skc::YieldOp::create(*this);
}

Element KernelBuilder::reduce(Space space, skc::Combiner combiner, Type type,
                              function_ref<Element(Value)> term) {
  if (isSingle(space))
    return term(index(0));
  SmallVector<Type, 2> parts = Element::getPartTypes(type);
  skc::LoopOp op =
      skc::createLoop(*this, getLoc(), space.extent, space.offsets, space.row,
                      parts, SmallVector(parts.size(), combiner));
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  skc::YieldOp::create(*this, term(op.getIndex()).getParts());
  return {*this, type, op.getResults()};
}

void KernelBuilder::nest(ValueRange extents, function_ref<void(Indices)> fill) {
  if (extents.empty())
    return fill({});
  loop(extents.front(), [&](Value i) {
    nest(extents.drop_front(), [&](Indices rest) { fill(join(i, rest)); });
  });
}

Element KernelBuilder::reduceNest(ValueRange extents, skc::Combiner combiner,
                                  Type type, ElementAt term) {
  if (extents.empty())
    return term({});
  return reduce(extents.front(), combiner, type, [&](Value i) {
    return reduceNest(extents.drop_front(), combiner, type,
                      [&](Indices rest) { return term(join(i, rest)); });
  });
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

Element KernelBuilder::load(Value buffer, Indices indices, Indices guards) {
  Type type = getElementType(buffer);
  auto op = skc::LoadOp::create(*this, Element::getPartTypes(type), buffer,
                                indices, guards);
  return {*this, type, op.getParts()};
}

Element KernelBuilder::loadOr(const Element &otherwise, Value buffer,
                              Indices indices, Indices guards) {
  Element element = load(buffer, indices, guards);
  if (guards.empty())
    return element;
  Index all = index(guards.front());
  for (Value guard : guards.drop_front())
    all = all & guard;
  return select(asElement(all), element, otherwise);
}

Index KernelBuilder::loadIndex(Value buffer, Indices indices, Indices guards) {
  return index(
      load(buffer, indices, guards).castTo(getI64Type()).getParts()[0]);
}

void KernelBuilder::store(const Element &element, Value buffer,
                          Indices indices) {
  skc::StoreOp::create(*this, element.getParts(), buffer, indices);
}

Element KernelBuilder::constant(Type type, Scalar number) {
  return Element::constant(*this, type, number);
}

Element KernelBuilder::asElement(Value value) {
  return {*this, value.getType(), value};
}
