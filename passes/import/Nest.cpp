#include "skerry/passes/import/Nest.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::import;
using skc::Combiner;

/// All the labels, with those of a sparse operand or else the largest first.
static AxisMap unite(ArrayRef<Labelled> operands) {
  auto weigh = [](const Labelled &x) {
    return std::pair(x.labels.size(), x.tensor.isSparse());
  };
  AxisMap all = std::ranges::max(operands, {}, weigh).labels;
  for (const Labelled &x : operands)
    for (int64_t label : x.labels)
      if (!llvm::is_contained(all, label))
        all.push_back(label);
  return all;
}

static Labelled einsum(ArrayRef<Labelled> factors, Axes labels) {
  auto spell = [](Axes own) {
    std::string letters;
    for (int64_t label : own)
      letters += static_cast<char>(label < 26 ? 'a' + label : 'A' + label - 26);
    return letters;
  };
  if (factors.size() == 1 && factors.front().labels == labels)
    return factors.front();
  Values tensors;
  SmallVector<std::string> subscripts;
  for (const Labelled &x : factors) {
    // Its type must not say more of an extent than another's does.
    tensors.push_back(x.tensor.fit(skp::getDynamicType(x.tensor.getType())));
    subscripts.push_back(spell(x.labels));
  }
  Expr any = factors.front().tensor;
  return {any.wrap(EinsumOp::create(any.getBuilder(), tensors,
                                    llvm::join(subscripts, ",") + "->" +
                                        spell(labels))),
          AxisMap(labels)};
}

static bool isProduct(Operation *op) {
  return isa_and_present<arith::MulFOp>(op) ||
         (isa_and_present<arith::MulIOp>(op) &&
          !getElementTypeOrSelf(op->getResult(0)).isInteger(1));
}

static bool isSum(Operation *op) {
  return isa_and_present<arith::AddFOp, arith::SubFOp>(op) ||
         (isa_and_present<arith::AddIOp, arith::SubIOp>(op) &&
          !getElementTypeOrSelf(op->getResult(0)).isInteger(1));
}

static std::optional<Scalar> findSplat(Value x) {
  Operation *op = x.getDefiningOp();
  if (isa_and_present<skp::FitOp, CastOp>(op) &&
      getElementTypeOrSelf(op->getOperand(0)) == getElementTypeOrSelf(x))
    return findSplat(op->getOperand(0));
  return skp::getSplat(x);
}

bool import::isZeros(Value x) {
  Operation *op = x.getDefiningOp();
  if (isa_and_present<skp::FitOp, CastOp, skp::ConvertOp, skp::AssembleOp>(op))
    return isZeros(op->getOperand(0));
  std::optional<Scalar> number = skp::getSplat(x);
  return number && number->toDouble() == 0;
}

/// Whether `op` gives 0 where its sparse operands are absent, which takes any
/// others to be constants.
static bool keepsZeros(Operation *op, ArrayRef<Labelled> operands) {
  if (isa<CastOpInterface, math::CbrtOp>(op))
    return true;
  Block scratch;
  OpBuilder b(op->getContext());
  b.setInsertionPointToEnd(&scratch);
  OperationState state(op->getLoc(), op->getName());
  state.addAttributes(op->getAttrs());
  state.addTypes(getElementTypeOrSelf(op->getResult(0)));
  SmallVector<Attribute> numbers;
  for (auto [x, type] : llvm::zip(operands, op->getOperandTypes())) {
    std::optional<Scalar> known =
        x.tensor.isSparse() ? Scalar(0) : findSplat(x.tensor);
    Type element = getElementTypeOrSelf(type);
    if (!known || !element.isIntOrIndexOrFloat() ||
        (element.isIntOrIndex() && std::abs(known->toDouble()) > 0x1p31))
      return false;
    TypedAttr number =
        isa<FloatType>(element)
            ? TypedAttr(b.getFloatAttr(element, known->toDouble()))
            : b.getIntegerAttr(element, int64_t(known->toDouble()));
    numbers.push_back(number);
    state.addOperands(
        Value(arith::ConstantOp::create(b, op->getLoc(), number)));
  }
  SmallVector<OpFoldResult> folded;
  if (failed(b.create(state)->fold(numbers, folded)) || folded.empty())
    return false;
  auto result = dyn_cast<Attribute>(folded.front());
  if (!result &&
      !matchPattern(cast<Value>(folded.front()), m_Constant(&result)))
    return false;
  return matchPattern(result, m_Zero()) ||
         matchPattern(result, m_AnyZeroFloat());
}

Labelled Nest::fail(Operation *op, const Twine &why) {
  if (!std::exchange(hasFailed, true))
    b.refuse(op, why);
  return {b.asTensor(b.index(0)), {}};
}

void Nest::setExtent(int64_t loop, Value extent) {
  b.requireEqual(extents.try_emplace(loop, extent).first->second, extent,
                 "the extents of loop " + Twine(loop));
}

Expr Nest::spreadTo(const Labelled &x, Axes labels) {
  if (x.labels.size() == labels.size())
    return transpose(x.tensor, locate(x.labels, labels));
  AxisMap own = filter(labels, x.labels);
  return broadcast(transpose(convert(x.tensor, {}), locate(x.labels, own)),
                   locate(labels, own), getShape(labels));
}

Labelled Nest::onAll(ArrayRef<Labelled> operands,
                     function_ref<Expr(ArrayRef<Expr>)> formula) {
  AxisMap all = unite(operands);
  Exprs lined;
  for (const Labelled &x : operands)
    lined.push_back(x.labels.empty() ? x.tensor
                                     : convert(spreadTo(x, all), {}));
  Expr result = formula(lined);
  hasFailed = hasFailed || !result;
  return {result ? result : lined.front(), all};
}

Labelled Nest::onEntries(const Labelled &cells, ArrayRef<Labelled> operands,
                         function_ref<Expr(ArrayRef<Expr>)> formula) {
  Exprs stored;
  for (const Labelled &x : operands) {
    if (x.labels.empty())
      stored.push_back(x.tensor);
    else if (x.tensor.isSparse() && x.labels.size() == cells.labels.size())
      stored.push_back(
          getValues(sample(spreadTo(x, cells.labels), cells.tensor)));
    else
      stored.push_back(
          getValues(spread(convert(x.tensor, {}),
                           locate(cells.labels, x.labels), cells.tensor)));
  }
  Expr result = formula(stored);
  hasFailed = hasFailed || !result;
  return result ? Labelled{withValues(cells.tensor, result), cells.labels}
                : cells;
}

Labelled Nest::onUnion(ArrayRef<Labelled> operands,
                       function_ref<Expr(ArrayRef<Expr>)> formula) {
  AxisMap all = unite(operands);
  std::optional<Expr> cells;
  for (const Labelled &x : operands) {
    if (findSplat(x.tensor) && !x.tensor.isSparse())
      continue;
    if (!x.tensor.isSparse() || x.labels.size() < all.size())
      return onAll(operands, formula);
    Expr own = spreadTo(x, all);
    cells = cells ? merge(*cells, convert(own, cells->getFormat())) : own;
  }
  return cells ? onEntries({*cells, all}, operands, formula)
               : onAll(operands, formula);
}

Labelled Nest::multiply(ArrayRef<Labelled> factors) {
  AxisMap all = unite(factors);
  // Of a vector, einsum would give all cells.
  for (const Labelled &x : factors)
    if (x.tensor.isSparse() && all.size() == 1)
      return onEntries(x, factors, [](ArrayRef<Expr> values) {
        return std::accumulate(values.begin() + 1, values.end(), values.front(),
                               std::multiplies());
      });
  return einsum(factors, all);
}

Labelled Nest::apply(Operation *op, ArrayRef<Labelled> operands) {
  auto formula = [&](ArrayRef<Expr> dense) {
    if (!getRuntimeElement(
            getStoredType(getElementTypeOrSelf(op->getResult(0)))))
      return b.refuse(op, "has an element type that Skerry lacks");
    if (op->hasAttr("roundingmode"))
      return b.refuse(op,
                      "has a rounding mode, and Skerry rounds only to nearest");
    Expr result = applyArithmetic(op, dense);
    return result ? result : b.refuse(op);
  };
  if (hasFailed)
    return operands.front();
  if (llvm::none_of(operands,
                    [](const Labelled &x) { return x.tensor.isSparse(); }))
    return onAll(operands, formula);
  if (isProduct(op))
    return multiply(operands);
  // As upstream does, this takes 0 over anything for 0.
  const Labelled &first = operands.front();
  if (isa<arith::DivFOp, arith::DivSIOp, arith::DivUIOp, arith::AndIOp,
          arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
      first.tensor.isSparse() && first.labels.size() == unite(operands).size())
    return onEntries(first, operands, formula);
  return keepsZeros(op, operands) ? onUnion(operands, formula)
                                  : onAll(operands, formula);
}

Labelled Nest::evaluate(AffineExpr index) {
  if (auto loop = dyn_cast<AffineDimExpr>(index))
    return getPositions(loop.getPosition());
  if (auto number = dyn_cast<AffineConstantExpr>(index))
    return {constant(b, b.getI64Type(), number.getValue()), {}};
  auto both = cast<AffineBinaryOpExpr>(index);
  return onAll(
      {evaluate(both.getLHS()), evaluate(both.getRHS())},
      [&](ArrayRef<Expr> sides) {
        Expr x = sides[0], y = sides[1];
        if (both.getKind() == AffineExprKind::Add ||
            both.getKind() == AffineExprKind::Mul)
          return both.getKind() == AffineExprKind::Add ? x + y : x * y;
        if (both.getKind() == AffineExprKind::CeilDiv)
          x = x + y + -1;
        Expr rest = (x.apply<RemOp>(Value(y)) + y).apply<RemOp>(Value(y));
        return both.getKind() == AffineExprKind::Mod ? rest : (x - rest) / y;
      });
}

/// `x[indices]`, which have one shape. None may count from the end.
static Expr pick(Expr x, ArrayRef<Expr> indices) {
  CheckBuilder &b = x.getBuilder();
  for (Expr index : indices) {
    Value isBelow = toNumber(reduce(index < 0, {}));
    b.require(b.index(isBelow).select(0, 1) > 0, "an index is negative");
  }
  return x.apply<IndexOp>(llvm::to_vector_of<Value>(indices));
}

Labelled Nest::read(Expr x, AffineMap map) {
  // A block's axes could not trade places with the others.
  if (x.getFormat().denseDims > 0)
    x = convert(x, Format::plainCoo(b));
  // The axes that the loops only walk stay as they are.
  AxisMap computed, plain, labels;
  SmallVector<Labelled> indices;
  for (auto [axis, index] : llvm::enumerate(map.getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    (loop ? plain : computed).push_back(int64_t(axis));
    if (loop)
      labels.push_back(loop.getPosition());
    else
      indices.push_back(evaluate(index));
  }
  if (!computed.empty()) {
    computed.append(plain);
    Labelled picked = onAll(indices, [&](ArrayRef<Expr> lined) {
      return pick(transpose(convert(x, {}), computed), lined);
    });
    x = picked.tensor;
    labels.insert(labels.begin(), picked.labels.begin(), picked.labels.end());
  }
  llvm::SetVector<int64_t> distinct(llvm::from_range, labels);
  return einsum(Labelled{x, labels}, distinct.getArrayRef());
}

Labelled Nest::evaluateOp(Operation *op) {
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return getPositions(int64_t(index.getDim()));
  if (auto number = dyn_cast<arith::ConstantOp>(op)) {
    Expr x = import::importConstant(b, number);
    hasFailed = hasFailed || !x;
    return {x ? x : b.asTensor(b.index(0)), {}};
  }
  auto extract = dyn_cast<tensor::ExtractOp>(op);
  if (op->getNumResults() != 1 ||
      (!extract &&
       !isa<arith::ArithDialect, math::MathDialect>(op->getDialect())))
    return fail(op, "is not an op that Skerry can compile for each cell");
  SmallVector<Labelled> operands;
  for (Value operand : op->getOperands().drop_front(extract ? 1 : 0))
    operands.push_back(evaluate(operand));
  if (!extract)
    return apply(op, operands);
  Expr table(b, extract->getOperand(0));
  if (operands.empty() || hasFailed)
    return {table, {}};
  return onAll(operands,
               [&](ArrayRef<Expr> indices) { return pick(table, indices); });
}

/// Whether `value` is made in the body of a nest, and not before it.
static bool isOfCell(Value value) {
  return isa<linalg::LinalgOp, tensor::GenerateOp>(
      value.getParentBlock()->getParentOp());
}

Labelled Nest::evaluate(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Labelled x = isOfCell(value) ? evaluateOp(value.getDefiningOp())
                               : Labelled{b.asTensor(value), {}};
  bind(value, x);
  return x;
}

void Nest::listFactors(Value product, SmallVectorImpl<Labelled> &factors) {
  Operation *op = product.getDefiningOp();
  // One that is used again is computed once.
  if (!isOfCell(product) || !isProduct(op) || !product.hasOneUse())
    return factors.push_back(evaluate(product));
  for (Value operand : op->getOperands())
    listFactors(operand, factors);
}

/// Whether `total` is `out` plus or minus other terms.
static bool addsTo(Value total, Value out) {
  Operation *op = total.getDefiningOp();
  if (total == out || !isOfCell(total) || !isSum(op) || !total.hasOneUse())
    return total == out;
  return addsTo(op->getOperand(0), out) ||
         (isa<arith::AddFOp, arith::AddIOp>(op) &&
          addsTo(op->getOperand(1), out));
}

std::optional<Labelled> Nest::addUp(Value term, Value out, Axes kept,
                                    Axes summed) {
  if (term == out) {
    Labelled start = evaluate(out);
    return isZeros(start.tensor) ? std::nullopt : std::optional(start);
  }
  if (addsTo(term, out)) {
    Operation *op = term.getDefiningOp();
    std::optional<Labelled> x = addUp(op->getOperand(0), out, kept, summed),
                            y = addUp(op->getOperand(1), out, kept, summed);
    if (!y || (!x && isa<arith::AddFOp, arith::AddIOp>(op)))
      return y ? y : x;
    return apply(op, {x.value_or(Labelled{y->tensor.scalar(0), {}}), *y});
  }

  SmallVector<Labelled> factors;
  listFactors(term, factors);
  if (hasFailed)
    return factors.front();
  AxisMap present = unite(factors);
  for (int64_t loop : summed)
    if (!llvm::is_contained(present, loop))
      factors.push_back({fromNumber(b, extents.at(loop))
                             .castTo(factors.front().tensor.getElementType()),
                         {}});
  if (present.size() == filter(kept, present).size() && factors.size() > 1)
    return multiply(factors);
  return einsum(factors, filter(kept, present));
}

Labelled Nest::combine(Operation *op, Value out, Axes kept, Axes summed) {
  using namespace arith;
  bool isBit = out.getType().isInteger(1);
  bool takesMost =
      isa_and_present<MaximumFOp, MaxNumFOp, MaxSIOp, MaxUIOp>(op) ||
      (isBit && isa_and_present<OrIOp>(op));
  bool takesLeast =
      isa_and_present<MinimumFOp, MinNumFOp, MinSIOp, MinUIOp>(op) ||
      (isBit && isa_and_present<AndIOp>(op));
  bool multiplies = !isBit && isProduct(op);
  if (!(takesMost || takesLeast || multiplies) || out.getDefiningOp() ||
      !llvm::is_contained(op->getOperands(), out) || !out.hasOneUse() ||
      !op->hasOneUse() || (isBit && !isa<OrIOp, AndIOp>(op)))
    return fail(
        out.getParentBlock()->getParentOp(),
        "must combine each result with one term, by a sum, a product, a "
        "maximum, a minimum, or an and or an or of i1, from `arith`");
  Labelled term = evaluate(op->getOperand(op->getOperand(0) == out ? 1 : 0));
  if (hasFailed)
    return term;
  AxisMap own = filter(kept, term.labels), all = own;
  all.append(summed.begin(), summed.end());
  Expr x = convert(spreadTo(term, all), {});
  Type element = x.getElementType();
  if (multiplies) {
    Values shape = join(getShape(own), Value(b.multiply(getShape(summed))));
    auto axis = std::ssize(own);
    Window ends(b, shape);
    ends.starts[axis] = b.index(1);
    Values padded = shape;
    padded.back() = b.index(shape.back()) + 1;
    Expr running =
        pad(reshape(x, shape), ends, padded, 1).apply<CumprodOp>(axis);
    return apply(op,
                 {evaluate(out),
                  {reshape(cropAlong(running, axis, shape.back(), b.index(1)),
                           getShape(own)),
                   own}});
  }

  if (isBit || isa<MaxUIOp, MinUIOp>(op))
    x = x.castTo(
        b.getIntegerType(std::max(element.getIntOrFloatBitWidth(), 8U), false));
  Combiner combiner = takesMost ? Combiner::Max : Combiner::Min;
  Expr isReal = x;
  if (isa<MaxNumFOp, MinNumFOp>(op)) {
    isReal = compare(x, "eq", x);
    x = select(isReal, x, x.scalar(takesMost ? -INFINITY : INFINITY));
  }
  AxisMap leading = getIdentityMap(std::ssize(own));
  Expr best = fromSignedOrder(reduce(toSignedOrder(x), leading, combiner),
                              x.getElementType());
  if (isa<MaxNumFOp, MinNumFOp>(op))
    best = select(reduce(isReal, leading), best, x.scalar(NAN));
  return apply(op, {evaluate(out), {best.castTo(element), own}});
}

Labelled Nest::finish(Value yielded, Value out, Axes kept, Axes summed) {
  if (out && out.hasOneUse() && addsTo(yielded, out))
    return addUp(yielded, out, kept, summed).value_or(evaluate(out));
  if (!summed.empty())
    return combine(isOfCell(yielded) ? yielded.getDefiningOp() : nullptr, out,
                   kept, summed);
  SmallVector<Labelled> factors;
  listFactors(yielded, factors);
  return factors.size() > 1 && !hasFailed ? multiply(factors) : factors.front();
}
