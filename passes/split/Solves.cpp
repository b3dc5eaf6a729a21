// solve. Its factorization is a pure op, so all solves with one matrix share
// it.

#include "skerry/passes/split/Splitter.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

SplitTensor split::lower(Splitter &b, skp::SolveOp op) {
  SplitTensor a = b.get(op.getA()), rhs = b.get(op.getB());
  Value size = a.pattern ? a.shape.front() : a.shape.back();
  Value values = a.values, pattern;
  Indices batch = a.pattern ? a.getBlockShape() : Indices(a.shape).drop_back(2);
  if (a.pattern) {
    pattern = reshapeSparse(b, a, a.shape,
                            {SKERRY_CSR, skc::getFormat(a.pattern).index})
                  .pattern;
    values = b.once("matrix by matrix", values, [&] {
      AxisMap perm = getIdentityMap(std::ssize(batch) + 1);
      std::rotate(perm.begin(), perm.begin() + 1, perm.end());
      return transposeBuffer(b, values, perm);
    });
  }
  Value factors = b.pure<skc::FactorOp>(b.getType<skc::FactorsType>(), values,
                                        Value(b.multiply(batch)), size, pattern,
                                        op.getStructure());
  Type element = getElementType(values);
  Value solution =
      b.pure<skc::SolveOp>(b.getBufferType(element, 1), factors, rhs.values,
                           rhs.shape.back(), op.getAdjoint());
  return SplitTensor::dense(b.generate(element, rhs.shape, [&](Indices at) {
    return b.load(solution, Value(linearize(b, at, rhs.shape)));
  }));
}
