// The primitives that do more than any public op, and loops and branches. As in
// Reference.h, each function adds its op and works out the expected value.
#pragma once

#include "skerry/test/ops/Reference.h"

namespace skerry::testing {

/// `x[start + i * step]` along each axis, for each i in `shape`.
Value window(Value x, const Shape &starts, const Shape &steps,
             const Shape &shape);
/// The tensor of `shape` whose window is x, with `border` elsewhere.
Value padWindow(Value x, const Shape &starts, const Shape &steps,
                const Shape &shape, Real border);

/// `combiner` is sum, max or min. `kept` ascends.
Value reduce(const std::string &combiner, Value x, const Shape &kept,
             Layout layout = dense);
/// The dense x on the pattern of `like`, with its axis i along `axes[i]`.
Value sampleAlong(Value x, const Shape &axes, Value like);
/// Labels below `rank` are the result's axes.
Value contract(Value a, const Shape &aLabels, Value b, const Shape &bLabels,
               int64_t rank, std::optional<Value> like = {});

/// The indices have one shape, and a -1 among them addresses nothing.
Shape getGatheredShape(Value x, const Values &indices, const Shape &axes);
Value gather(Value x, const Values &indices, const Shape &axes);
/// `combiner` is as above, or empty to overwrite.
Value scatter(const std::string &combiner, Value x, Value updates,
              const Values &indices, const Shape &axes);

/// Gives the next values from the present ones. It is called once for each
/// trip, and must add the same ops each time, and no argument.
using Body = std::function<Values(const Values &carried)>;
/// `scf.for`, up to the number in `trips`, which has rank 0. The body gets the
/// trip's number after the carried values.
Values forLoop(Value trips, const Values &initial, const Body &body);
/// The same as an `scf.while`.
Values whileLoop(Value trips, const Values &initial, const Body &body);
/// `scf.if`. Each body gets `given`, and gives values of the same types.
Values branch(Value condition, const Values &given, const Body &then,
              const Body &otherwise);

} // namespace skerry::testing
