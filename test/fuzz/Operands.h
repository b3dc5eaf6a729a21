// The values and attributes that a random op is given.
#pragma once

#include "skerry/test/fuzz/Generator.h"
#include "skerry/test/ops/Reference.h"

namespace skerry::testing {

/// Abandons a step whose choices do not go together.
struct Unsuitable {};

inline void require(bool condition) {
  if (!condition)
    throw Unsuitable();
}

inline int64_t getRank(Value x) { return std::ssize(x->type.shape); }

class Operands {
public:
  Operands(Program &program, uint64_t seed, GeneratorOptions options);

protected:
  Element pickElement(Kinds kinds);
  Layout pickLayout(size_t rank, bool sparse = false);
  Shape pickShape();
  /// Some axes in any order, each counted from either end.
  Shape pickAxes(int64_t rank, int64_t least, int64_t most);
  Shape pickAmounts(int64_t rank, const Shape &options);
  Shape pickStretchable(Shape shape);
  Values pickIndices(Value x);

  Value input(const Type &type);
  Value pick(Kinds kinds = Anything);
  Value pickDense(Kinds kinds = Anything) { return adapt(pick(kinds), dense); }
  Value pickSparse();
  /// A value of this type, an earlier one if possible.
  Value find(const Type &type);
  Value adapt(Value x, Layout layout);
  /// x, scaled if need be into the interval or the disc over it.
  Value confine(Value x, Real low, Real high);
  /// x, unless rounding could make it anything.
  Value vet(Value x);

  Program &program;
  GeneratorOptions options;
  Random random;
  /// Few of each, so that values often fit together.
  Shape extents;
  std::vector<Element> elements;
  Values pool;
};

} // namespace skerry::testing
