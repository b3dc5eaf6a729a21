#include "skerry/passes/split/CoreBuilder.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

CoreBuilder::CoreBuilder(Block &body)
    : IndexBuilder(body.getParentOp()->getLoc(), &body, body.begin()),
      body(body) {}

void CoreBuilder::startOp(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
  opName = op->getName().getStringRef();
}

//===----------------------------------------------------------------------===//
// Sharing
//===----------------------------------------------------------------------===//

Operation *CoreBuilder::intern(Operation *op) {
  Operation *first = *known.insert(op).first;
  if (first != op && op->use_empty())
    op->erase();
  return first;
}

Value CoreBuilder::share(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return value;
  unsigned position = cast<OpResult>(value).getResultNumber();
  if (isa<arith::ConstantOp>(op)) {
    // At the top, a constant is older than any extent that it may replace.
    Operation *first = intern(op);
    if (first == op)
      op->moveBefore(&body, body.begin());
    return first->getResult(0);
  }
  if (op->getBlock() != &body || !isMemoryEffectFree(op))
    return value;
  return intern(op)->getResult(position);
}

Value CoreBuilder::once(StringRef purpose, ValueRange inputs,
                        function_ref<Value()> make) {
  std::vector<void *> key;
  for (Value input : inputs)
    key.push_back(input.getAsOpaquePointer());
  Value &result = made[{purpose.str(), key}];
  if (!result)
    result = make();
  return result;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

void CoreBuilder::require(Value condition, const Twine &message,
                          ArrayRef<Value> values) {
  if (matchPattern(condition, m_One()))
    return;
  once("require", condition, [&] {
    skc::RequireOp::create(*this, condition, (opName + ": " + message).str(),
                           values);
    return condition;
  });
}

void CoreBuilder::requireEqual(Value a, Value b, const Twine &what) {
  if (a != b)
    skc::RequireEqualOp::create(
        *this, a, b,
        (opName + ": " + what + " must be equal, but are {} and {}").str());
}

void CoreBuilder::requireShape(ValueRange a, ValueRange b, size_t firstAxis) {
  for (auto [axis, x, y] : llvm::enumerate(a, b))
    requireEqual(x, y, "the extents of axis " + Twine(firstAxis + axis));
}

Index CoreBuilder::multiply(ValueRange extents) {
  Index product = index(1), empty = product.equals(0);
  for (Value extent : extents)
    empty = empty | index(extent).equals(0);
  for (Value extent : extents) {
    if (!isConstant(product, 1) && !isConstant(extent, 1)) {
      Index most = index(std::numeric_limits<int64_t>::max()) / product.max(1);
      require(empty | (index(extent) <= most),
              "the shape is too large: {} times {} overflows i64",
              {product, extent});
    }
    product = product * extent;
  }
  return product;
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

MemRefType CoreBuilder::getBufferType(Type element, size_t rank) {
  return MemRefType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                         element);
}

Value CoreBuilder::alloc(Type element, ValueRange extents) {
  return skc::AllocOp::create(*this, getBufferType(element, extents.size()),
                              extents);
}

void CoreBuilder::kernel(function_ref<void()> fill) {
  auto op = skc::KernelOp::create(*this);
  InsertionGuard guard(*this);
  setInsertionPointToStart(&op.getRegion().emplaceBlock());
  fill();
}

Value CoreBuilder::generate(Type type, ValueRange extents, ElementAt element) {
  Value buffer = alloc(type, extents);
  kernel([&] {
    nest(extents, [&](Indices at) { store(element(at), buffer, at); });
  });
  return buffer;
}

static bool isSingle(Space space) {
  return !space.offsets && isConstant(space.extent, 1);
}

void CoreBuilder::loop(Space space, function_ref<void(Value)> fill) {
  if (isSingle(space))
    return fill(index(0));
  skc::LoopOp op =
      skc::createLoop(*this, getLoc(), space.extent, space.offsets, space.row);
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  fill(op.getIndex());
  skc::YieldOp::create(*this);
}

Element CoreBuilder::reduce(Space space, skc::Combiner combiner, Type type,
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

void CoreBuilder::nest(ValueRange extents, function_ref<void(Indices)> fill) {
  if (extents.empty())
    return fill({});
  loop(extents.front(), [&](Value i) {
    nest(extents.drop_front(), [&](Indices rest) { fill(join(i, rest)); });
  });
}

Element CoreBuilder::sumNest(ValueRange extents, Type type, ElementAt term) {
  if (extents.empty())
    return term({});
  return reduce(extents.front(), skc::Combiner::Sum, type, [&](Value i) {
    return sumNest(extents.drop_front(), type,
                   [&](Indices rest) { return term(join(i, rest)); });
  });
}

Value CoreBuilder::scatter(Type type, Value rows, Value columns, Value count,
                           bool accumulate, ElementAt init,
                           function_ref<Value(Value)> target,
                           ElementAt update) {
  Value buffer = alloc(type, {rows, columns});
  kernel([&] {
    auto op = skc::ScatterOp::create(
        *this, buffer, count,
        accumulate ? std::optional(skc::Combiner::Sum) : std::nullopt);
    auto fill = [&](Region &region, size_t rank, ElementAt element) {
      Block *block =
          createBlock(&region, {}, SmallVector<Type>(rank, getI64Type()),
                      SmallVector(rank, getLoc()));
      skc::YieldOp::create(*this,
                           element(Values(block->getArguments())).getParts());
    };
    fill(op.getInit(), 2, init);
    fill(op.getTarget(), 1,
         [&](Indices at) { return asElement(target(at[0])); });
    fill(op.getUpdate(), 2, update);
  });
  return buffer;
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

Element CoreBuilder::load(Value buffer, Indices indices, Indices guards) {
  Type type = getElementType(buffer);
  auto op = skc::LoadOp::create(*this, Element::getPartTypes(type), buffer,
                                indices, guards);
  return {*this, type, op.getParts()};
}

Element CoreBuilder::loadOr(const Element &otherwise, Value buffer,
                            Indices indices, Indices guards) {
  Element element = load(buffer, indices, guards);
  if (guards.empty())
    return element;
  Index all = index(guards.front());
  for (Value guard : guards.drop_front())
    all = all & guard;
  return select(asElement(all), element, otherwise);
}

Index CoreBuilder::loadIndex(Value buffer, Indices indices, Indices guards) {
  return index(
      load(buffer, indices, guards).castTo(getI64Type()).getParts()[0]);
}

void CoreBuilder::store(const Element &element, Value buffer, Indices indices) {
  skc::StoreOp::create(*this, element.getParts(), buffer, indices);
}

Element CoreBuilder::constant(Type type, Scalar number) {
  return Element::constant(*this, type, number);
}

Element CoreBuilder::asElement(Value value) {
  return {*this, value.getType(), value};
}
