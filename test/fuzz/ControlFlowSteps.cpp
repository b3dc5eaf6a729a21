// The steps that write loops and branches. A body runs once for each trip, so
// all its choices are made beforehand, and it keeps the types of what it
// carries.

#include "skerry/test/fuzz/Steps.h"

namespace skerry::testing {

/// A change to `state[n]` that may give it another shape.
Steps::Change Steps::pickReshaping(const Values &state, size_t n) {
  Value x = state[n];
  int64_t rank = getRank(x),
          axis = random.between(0, std::max<int64_t>(rank, 1) - 1);
  require(rank > 0);
  Shape more(rank), perm = random.permutation(rank);
  more[axis] = random.between(1, 9);
  if (x->type.layout.denseDims == 0 && random.chance(0.4))
    return [=](Values &now) { now[n] = transpose(now[n], perm); };
  if (!x->type.layout.isSparse() && random.chance(0.5))
    return [=](Values &now) { now[n] = pad(now[n], more, Shape(rank), 1); };
  return [=](Values &now) { now[n] = slice(now[n], {0}, {1}, {1 << 30}); };
}

/// A change to `state[n]` that keeps its shape, but maybe not its pattern.
Steps::Change Steps::pickUpdate(const Values &state, size_t n) {
  Type type = state[n]->type;
  size_t other = random.next() % state.size();
  const Type &otherType = state[other]->type;
  bool alike = otherType.element == type.element &&
               otherType.shape == type.shape && otherType.layout == type.layout;
  auto name = random.pick<std::string>({"add", "sub", "mul"});
  switch (random.between(0, 7)) {
  case 0: {
    require(alike);
    bool swaps = random.chance(0.5);
    return [=](Values &now) {
      if (swaps)
        std::swap(now[n], now[other]);
      else
        now[n] = now[other];
    };
  }
  case 1:
    require(alike && isIn(type.element, Numbers));
    return [=](Values &now) { now[n] = binary(name, now[n], now[other]); };
  case 2: {
    Value outer = find(type);
    if (!isIn(type.element, Numbers) || random.chance(0.2))
      return [=](Values &now) { now[n] = outer; };
    return [=](Values &now) { now[n] = binary(name, outer, now[n]); };
  }
  case 3: {
    require(isIn(type.element, Inexact) && type.shape.size() == 2);
    bool sparse = type.layout.isSparse();
    // A sparse product changes the pattern, and must keep the format.
    bool grows = sparse && type.layout.denseDims == 0 && random.chance(0.5);
    Value square = find({type.element,
                         {type.shape[0], type.shape[0]},
                         grows    ? type.layout
                         : sparse ? dense
                                  : pickLayout(2)});
    return [=](Values &now) {
      Value product = scale(matmul(square, now[n]), 0.125, 0);
      now[n] = sparse && !grows ? maskAs(product, now[n]) : product;
    };
  }
  case 4:
    require(isIn(type.element, Floats) && !type.shape.empty());
    return [=](Values &now) { now[n] = softmax("softmax", now[n]); };
  case 5: {
    require(!type.layout.isSparse());
    Values indices = pickIndices(state[n]);
    Value value = find({type.element, getIndexedShape(state[n], indices)});
    bool accumulates = random.chance(0.5);
    return [=](Values &now) {
      now[n] = indexPut(now[n], value, indices, accumulates);
    };
  }
  case 6:
    require(isIn(type.element, Numbers) && otherType.shape.size() < 3);
    return [=, this](Values &now) {
      Value total = reduceSum(now[other], {}, {.element = type.element});
      now[n] = binary("mul", now[n],
                      isIn(type.element, Floats) ? unary("tanh", vet(total))
                                                 : total);
    };
  default:
    require(isIn(type.element, Numbers));
    return [=](Values &now) { now[n] = scale(now[n], 2, 1); };
  }
}

/// Makes a loop or a branch of some changes.
Steps::Change Steps::pickFlow(const Values &state, int depth, bool reshapes) {
  auto pickBody = [&]() -> Body {
    std::vector<Change> changes;
    for (int64_t i = random.between(0, 6); i > 0; --i) {
      size_t n = random.next() % state.size();
      try {
        changes.push_back(depth < 2 && random.chance(0.2)
                              ? pickFlow(state, depth + 1, reshapes)
                          : reshapes ? pickReshaping(state, n)
                                     : pickUpdate(state, n));
      } catch (const Unsuitable &) {
        // The other changes are body enough.
      }
    }
    size_t count = state.size();
    bool counts = random.chance(0.3) && isIn(state[0]->type.element, Numbers);
    return [=, this](Values now) {
      if (counts && now.size() > count)
        now[0] = binary("mul", now[0], cast(now.back(), now[0]->type.element));
      now.resize(count, now[0]);
      for (const Change &change : changes) {
        change(now);
        for (Value x : now)
          vet(x);
      }
      return now;
    };
  };

  Body body = pickBody();
  if (random.chance(0.3)) {
    Value condition =
        program.argument(Array(i1, {}, {Real(random.chance(0.5))}));
    return [=, otherwise = pickBody()](Values &now) {
      now = branch(condition, now, body, otherwise);
    };
  }
  Value trips = program.argument(Array(i64, {}, {Real(random.between(0, 4))}));
  return [=, loop = random.chance(0.5) ? forLoop : whileLoop](Values &now) {
    now = loop(trips, now, body);
  };
}

Value Steps::addControlFlow() {
  // Where extents change from trip to trip, no type may state them.
  bool reshapes = random.chance(0.25);
  std::unique_ptr<Program, std::function<void(Program *)>> restore(
      &program,
      [written = program.extents](Program *p) { p->extents = written; });
  Values state = {pick()};
  while (state.size() < 3 && random.chance(0.5))
    state.push_back(random.chance(0.6) ? find(state[0]->type) : pick());
  if (reshapes) {
    program.extents = Extents::Dynamic;
    for (Value &x : state)
      x = cast(x, x->type.element);
  }
  pickFlow(state, 0, reshapes)(state);
  for (Value x : std::span(state).subspan(1))
    pool.push_back(vet(x));
  return state[0];
}

} // namespace skerry::testing
