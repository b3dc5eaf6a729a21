#include "skerry/test/fuzz/Generator.h"

#include "skerry/test/fuzz/Steps.h"

namespace skerry::testing {

Value Steps::addUnary() {
  Unary op = random.pick(getUnaryOps());
  Number zeros[2];
  require(!options.zeroPreserving ||
          (op.formula(f64, zeros) == 0.L && op.low == -op.high));
  return unary(op, confine(pick(op.kinds), op.low, op.high));
}

Value Steps::addBinary() {
  auto name = random.pick<std::string>({"add", "sub", "mul", "mul", "div"});
  Value x = pick(Numbers);
  Type type = x->type;
  bool scales = name == "mul" || name == "div";
  if (!type.layout.isSparse() || (scales && random.chance(0.6)))
    type = {type.element, pickStretchable(type.shape)};
  Value y = find(type);
  if (name == "div") {
    require(!options.zeroPreserving);
    y = isIn(type.element, Inexact) ? confine(y, 0.5, 2.5) : scale(y, 2, 1);
    for (size_t i = 0; type.layout.isSparse() && i < y->cells.size(); ++i)
      require(y->cells[i].stored || !x->cells[i].stored);
  } else if (random.chance(0.5)) {
    std::swap(x, y);
  }
  return binary(name, x, y);
}

Value Steps::addChoice() {
  Value x = pickDense(Ordered);
  Element element = x->type.element;
  auto other = [&](Element element) {
    return find({element, pickStretchable(x->type.shape)});
  };
  Value y = other(element);
  switch (random.between(0, 3)) {
  case 0:
    return binary("maximum", x, y);
  case 1:
    require(element == f32 || element == f64);
    return binary("complex", y, x);
  case 2:
    return select(other(i1), y, x);
  default:
    auto predicate =
        random.pick<std::string>({"eq", "ne", "lt", "le", "gt", "ge"});
    // No point near a tie is itself one, unless it is exact.
    vet(compare("lt", x, y));
    Value condition = vet(compare(predicate, x, y));
    return random.chance(0.3) ? condition : select(condition, x, y);
  }
}

Value Steps::addCast() {
  Value x = pick();
  Element element =
      pickElement(random.pick<Kinds>({Anything, Floats, Complexes, Integers}));
  return cast(x, element, random.pick<Element>({i32, i64}));
}

Value Steps::addTranspose() {
  Value x = pick();
  int64_t denseDims = x->type.layout.denseDims, first = getRank(x) - denseDims;
  Shape perm = random.permutation(first);
  for (int64_t axis : random.permutation(denseDims))
    perm.push_back(axis - denseDims);
  return transpose(x, perm);
}

Value Steps::addReshape() {
  Value x = pick();
  Shape shape = x->type.shape;
  int64_t denseDims = x->type.layout.denseDims;
  int64_t axis = random.between(0, getRank(x) - denseDims);
  int64_t room = getRank(x) - denseDims - axis;
  int64_t factor = random.pick<int64_t>({1, 2, 3, random.pick(extents)});
  if (room > 1 && random.chance(0.5)) {
    shape[axis + 1] *= shape[axis];
    shape.erase(shape.begin() + axis);
  } else if (room > 0 && factor > 0 && shape[axis] % factor == 0) {
    shape[axis] /= factor;
    shape.insert(shape.begin() + axis + random.between(0, 1), factor);
  } else if (room > 1) {
    std::swap(shape[axis], shape[axis + 1]);
  } else {
    shape.insert(shape.begin() + axis, 1);
  }
  require(shape.size() < 6 && x->type.layout.holdsRank(shape.size()));

  bool inferred = false;
  for (int64_t i = 0; i < std::ssize(shape); ++i) {
    bool same = i < getRank(x) && shape[i] == x->type.shape[i];
    require(shape[i] > 0 || same);
    if (same && random.chance(0.4))
      shape[i] = 0;
    else if (!x->cells.empty() && !inferred && (inferred = random.chance(0.4)))
      shape[i] = -1;
  }
  return reshape(x, shape, random.chance(0.2));
}

Value Steps::addSlice() {
  Value x = pick();
  Shape axes = pickAxes(getRank(x), 1, 3);
  constexpr int64_t most = std::numeric_limits<int64_t>::max();
  return slice(
      x, axes,
      pickAmounts(std::ssize(axes), {0, 0, 1, 1, 2, -3, -20, -most - 1}),
      pickAmounts(std::ssize(axes), {-1, -1, -2, 3, 9, 40, most}));
}

Value Steps::addSum() {
  Value x = pick();
  Shape axes = pickAxes(getRank(x), random.chance(0.85), 2);
  SumOptions sum{.keepDim = random.chance(0.5)};
  if (random.chance(0.15))
    sum.element = pickElement(Anything);
  if (x->type.layout.isSparse())
    sum.layout = pickLayout(sum.keepDim    ? getRank(x)
                            : axes.empty() ? 0
                                           : getRank(x) - axes.size());
  Value y = reduceSum(x, axes, sum);
  if (!sum.keepDim || !isIn(y->type.element, Numbers) || random.chance(0.5))
    return y;
  require(y->type.element == x->type.element);
  return binary("mul", x, adapt(vet(y), dense));
}

Value Steps::addConversion() {
  Value x = pick();
  Layout layout = pickLayout(getRank(x));
  if (x->type.layout.isSparse() || !layout.isSparse() || random.chance(0.5))
    return adapt(x, layout);
  Value kept = find({i1, x->type.shape});
  return adapt(select(kept, x, constant(x, x->type.element, 0)), layout);
}

Value Steps::addProduct() {
  Value x = pick(Inexact);
  Shape shape = x->type.shape;
  require(shape.size() == 2 || shape.size() == 3);
  Element element = x->type.element;
  bool onLeft = random.chance(0.6);
  int64_t extent = random.pick(extents);
  require(extent * std::ssize(x->cells) < 3'000'000);
  shape.end()[onLeft ? -2 : -1] = shape.end()[onLeft ? -1 : -2];
  shape.end()[onLeft ? -1 : -2] = extent;
  if (onLeft && random.chance(0.25))
    shape = {x->type.shape.back()};
  bool mayBeSparse = shape.size() > 1 || getRank(x) == 2;
  Value y =
      find({element, shape, mayBeSparse ? pickLayout(shape.size()) : dense});
  if (!onLeft)
    std::swap(x, y);
  Value product = vet(matmul(x, y));
  if (options.zeroPreserving || getRank(y) == 1 || random.chance(0.6))
    return product;
  if (product->type.layout.isSparse() && random.chance(0.5))
    return binary("mul", random.chance(0.5) ? unary("sin", product) : product,
                  find(product->type));
  Value mask = find({pickElement(Anything), product->type.shape,
                     pickLayout(getRank(x), true)});
  return random.chance(0.3) ? maskAs(scale(product, 2, 1), mask)
                            : maskedMatmul(x, y, mask);
}

Value Steps::addDenseMove() {
  Value x = pickDense();
  int64_t rank = getRank(x);
  switch (random.between(0, 3)) {
  case 0:
    return reverse(x, pickAxes(rank, 1, 3));
  case 3: {
    Shape axes = pickAxes(rank, 1, 2);
    return roll(x, pickAmounts(std::ssize(axes), {0, 1, -1, 5, -70}), axes);
  }
  case 1: {
    Shape low = pickAmounts(rank, {0, 0, 1, 2, 9});
    Shape high = pickAmounts(rank, {0, 0, 1, 3});
    return pad(x, low, high, random.between(0, 1));
  }
  default:
    return tile(x, pickAmounts(rank, {1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 5, 0}));
  }
}

Value Steps::addIndexing() {
  Value x = pickDense();
  Values indices = pickIndices(x);
  if (random.chance(0.5))
    return indexBy(x, indices);
  Value value =
      find({x->type.element, pickStretchable(getIndexedShape(x, indices))});
  return indexPut(x, value, indices, random.chance(0.5));
}

Value Steps::addConstruction() {
  Value x = pickSparse();
  Type type = x->type;
  Element element = pickElement(Anything);
  switch (random.between(0, 3)) {
  case 0:
    return values(x);
  case 1:
    return withValues(x, find({element, values(x)->type.shape}));
  case 2:
    return maskAs(find({element, type.shape, pickLayout(getRank(x))}), x);
  default:
    require(!x->cells.empty());
    int64_t count = random.pick(extents);
    int64_t rank = getRank(x) - type.layout.denseDims;
    std::vector<Number> coordinates;
    for (int64_t i = 0; i < rank * count; ++i)
      coordinates.emplace_back(random.between(0, type.shape[i / count] - 1));
    Value indices = program.argument(
        Array(random.pick<Element>({i32, i64}), {rank, count}, coordinates));
    type.shape.erase(type.shape.begin() + 1, type.shape.begin() + rank);
    type.shape[0] = count;
    return fromCoo(indices, find({element, type.shape}), x, type.layout);
  }
}

Value Steps::addRowOp() {
  Value x = pick(Floats);
  require(getRank(x) > 0);
  return softmax(random.chance(0.6) ? "softmax" : "log_softmax", x);
}

Value Steps::addLoss() {
  if (random.chance(0.3))
    return l1Norm(pick(Floats));
  Value x = confine(pickDense(Floats), 0.125, 0.875);
  auto name = random.pick<std::string>({"rank_loss", "log_loss", "hinge_loss"});
  Values operands = {x, confine(find(x->type), 0, 1)};
  if (name == "rank_loss")
    operands.push_back(confine(find(x->type), -8, 8));
  return loss(name, operands);
}

Value Steps::addConstant() {
  Value x = pick();
  if (getRank(x) != 1 || x->cells.empty() || x->cells.size() > 100)
    return constant(x, x->type.element, random.between(0, 1));
  return literal(program, random.array({x->type.element, x->type.shape}));
}

/// Enough terms to be accumulated in one tensor, or for their gradients to be.
Value Steps::addLongSum() {
  Value x = pick(Numbers), total = x;
  require(getRank(x) > 0);
  int64_t axis = random.between(0, getRank(x) - 1);
  bool ofWindows = !x->type.layout.isSparse();
  if (ofWindows)
    total = reduceSum(slice(x, {axis}, {0}, {1}));
  for (int64_t i = 1; i < 10; ++i) {
    Value term =
        ofWindows ? reduceSum(unary("square", slice(x, {axis}, {i}, {i + 2})))
                  : find(x->type);
    total = random.chance(0.2)
                ? binary("add", term, total)
                : binary(random.chance(0.2) ? "sub" : "add", total, term);
  }
  return total;
}

Steps::Steps(Program &program, uint64_t seed, GeneratorOptions options)
    : Operands(program, seed, options) {
  // A program with few kinds of steps has deeper chains of each.
  Real share = random.pick<Real>({0.15, 0.3, 1});
  auto offer = [&](Value (Steps::*step)(), size_t weight) {
    if (random.chance(share))
      steps.insert(steps.end(), weight, step);
  };
  steps = {&Steps::addBinary};
  offer(&Steps::addUnary, 4);
  offer(&Steps::addBinary, 4);
  offer(&Steps::addCast, 1);
  offer(&Steps::addTranspose, 2);
  offer(&Steps::addReshape, 2);
  offer(&Steps::addSlice, 2);
  offer(&Steps::addSum, 4);
  offer(&Steps::addConversion, 1);
  offer(&Steps::addProduct, 3);
  if (options.zeroPreserving)
    return;
  offer(&Steps::addChoice, 2);
  offer(&Steps::addDenseMove, 5);
  offer(&Steps::addIndexing, 3);
  offer(&Steps::addConstruction, 2);
  offer(&Steps::addRowOp, 2);
  offer(&Steps::addLoss, 1);
  offer(&Steps::addConstant, 1);
  offer(&Steps::addLongSum, 1);
  offer(&Steps::addBinaryMath, 2);
  offer(&Steps::addIdentity, 1);
  offer(&Steps::addJoin, 2);
  offer(&Steps::addStridedSlice, 1);
  offer(&Steps::addExtreme, 2);
  offer(&Steps::addRunningTotal, 1);
  offer(&Steps::addSorting, 1);
  offer(&Steps::addSparseReading, 1);
  if (options.controlFlow)
    steps.insert(steps.end(), 1 + steps.size() / 3, &Steps::addControlFlow);
  if (options.checked)
    return;
  offer(&Steps::addSteppedWindow, 2);
  offer(&Steps::addReduction, 2);
  offer(&Steps::addSpread, 1);
  offer(&Steps::addContraction, 3);
  offer(&Steps::addAnyIndexing, 3);
}

void Steps::step(uint64_t seed) {
  random = Random(seed);
  for (int attempt = 0; attempt < 8; ++attempt) {
    Program::Mark mark = program.mark();
    size_t known = pool.size();
    try {
      Value y = vet((this->*random.pick(steps))());
      pool.push_back(y);
      if (random.chance(0.15))
        program.result(y);
      if (options.smooth && !options.precise && !options.zeroPreserving &&
          isIn(y->type.element, Inexact) && random.chance(0.1))
        for (Value gradient :
             applyGradOp(y, input({y->type.element, y->type.shape,
                                   pickLayout(getRank(y))})))
          program.result(gradient);
      return;
    } catch (const Unsuitable &) {
      program.revert(mark);
      pool.erase(pool.begin() + known, pool.end());
    }
  }
}

void Steps::finish() {
  if (pool.empty())
    input({pickElement(Anything), {}});
  std::vector<bool> used(program.arrays.size());
  for (const Op &op : program.ops)
    for (size_t id : op.operands)
      used[id] = true;
  for (Value x : pool)
    if (!used[x.id] || x.id == pool.back().id)
      program.result(x);
  program.removeUnusedOps();
}

std::unique_ptr<Program> generate(const Recipe &recipe,
                                  GeneratorOptions options) {
  auto program = std::make_unique<Program>(Extents::Mixed, recipe.seed);
  Steps steps(*program, recipe.seed, options);
  for (uint64_t step : recipe.steps)
    steps.step(step);
  steps.finish();
  return program;
}

} // namespace skerry::testing
