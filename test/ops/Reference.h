// Skerry's ops. Each function adds its op to the operands' program, and works
// out the expected value with Eigen, <cmath> or <complex>.
#pragma once

#include "skerry/test/ops/Program.h"

#include <functional>

namespace skerry::testing {

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

/// An op's value, from its first operand's type and one number per operand.
using Formula = std::function<Number(Element, const Number *)>;

struct Unary {
  std::string name;
  Kinds kinds;
  Formula formula;
  /// An interval, and the disc over it, far from any pole or branch cut.
  Real low = -2, high = 2;
  std::string attributes = {};
};

/// Every unary op but `cast`; some with several choices of attributes.
const std::vector<Unary> &getUnaryOps();
Value unary(const Unary &op, Value x);
Value unary(std::string_view name, Value x);
Value scale(Value x, Real factor, Real bias);
Value cast(Value x, Element element, std::optional<Element> index = {});
Value bitcast(Value x, Element element);
Value stopGradient(Value x);
Value failIf(Value x);

/// Any op of two operands that has no attribute.
Value binary(const std::string &name, Value x, Value y);
Value compare(const std::string &predicate, Value x, Value y);
Value select(Value condition, Value x, Value y);
/// rank_loss, log_loss or hinge_loss.
Value loss(const std::string &name, const Values &operands);

Value constant(Value like, Element element, Real value);
Value literal(Program &program, const Array &array);

/// The results of the `_grad` op of the op that gave y; none if it has none.
Values applyGradOp(Value y, Value dout);

//===----------------------------------------------------------------------===//
// Shapes, sums and indexing
//===----------------------------------------------------------------------===//

Value transpose(Value x, const Shape &perm);
Value reshape(Value x, const Shape &shape, bool widenIndex = false);
Value slice(Value x, const Shape &axes, const Shape &starts, const Shape &ends);
Value stridedSlice(Value x, int64_t axis, int64_t start, int64_t stop,
                   int64_t step);
Value concatenate(const Values &parts, int64_t axis);
Value iota(Program &program, int64_t count);
Value reverse(Value x, const Shape &axes);
Value roll(Value x, const Shape &shifts, const Shape &axes);
Value pad(Value x, const Shape &low, const Shape &high, Real value = 0);
Value tile(Value x, const Shape &repeats);

struct SumOptions {
  bool keepDim = false;
  /// The default is that of x.
  std::optional<Element> element = {};
  Layout layout = dense;
};
Value reduceSum(Value x, const Shape &axes = {}, SumOptions options = {});
Value l1Norm(Value x);

/// The shape of x[indices].
Shape getIndexedShape(Value x, const Values &indices);
Value indexBy(Value x, Values indices);
Value indexPut(Value x, Value value, Values indices, bool accumulate);
/// index_max or index_min.
Value indexExtreme(const std::string &name, Value x, Value value,
                   Values indices);

//===----------------------------------------------------------------------===//
// Extremes, running totals and sorting
//===----------------------------------------------------------------------===//

/// reduce_max or reduce_min.
Value reduceExtreme(const std::string &name, Value x, int64_t axis,
                    bool keepDim = false);
/// cumsum or cumprod.
Value accumulate(const std::string &name, Value x, int64_t axis);
Value argsort(Value x, bool descending = false);
Value searchsorted(Value sorted, Value x, bool right = false);

//===----------------------------------------------------------------------===//
// Sparse construction and products
//===----------------------------------------------------------------------===//

Value toDense(Value x);
Value toSparse(Value x, Layout layout);
Value values(Value x);
Value coordinates(Value x, int64_t axis);
Value offsets(Value x);
Value withValues(Value x, Value values);
Value fromCoo(Value indices, Value values, Value shapeOf, Layout layout);
Value maskAs(Value x, Value mask);
Value matmul(Value a, Value b);
Value maskedMatmul(Value a, Value b, Value mask);
/// softmax or log_softmax.
Value softmax(const std::string &name, Value x);

//===----------------------------------------------------------------------===//
// For the reference itself
//===----------------------------------------------------------------------===//

Shape broadcastShapes(Shape a, Shape b);
Array broadcastTo(Array array, const Shape &shape);
/// x, cast if need be so that each extent that must stretch is a static 1.
Value makeStretchable(Value x, const Shape &shape);
Array castArray(const Array &x, Element element);
/// Makes `best` the greater or lesser of the two. Tells whether rounding could
/// change which that is.
bool keepExtreme(Cell &best, const Cell &other, bool greatest);
/// Wraps an integer. For a float, allows for the rounding of arithmetic on
/// numbers whose magnitudes add up to `size`, and for that of the result.
void allowRounding(Cell &cell, Element element, Real size);

} // namespace skerry::testing
