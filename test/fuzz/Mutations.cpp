// The slips that people and front ends make.

#include "skerry/test/fuzz/Properties.h"

#include "skerry/test/ops/Reference.h"

#include <algorithm>
#include <regex>

namespace skerry::testing {

void spoil(Program &program, Random &random) {
  Value x{&program, random.pick(program.results)};
  int64_t rank = std::ssize(x->type.shape);
  Shape axes = random.permutation(rank);
  Type type = x->type;
  auto add = [&](const char *name, Values operands, std::string attributes) {
    program.result(program.emit(name, operands, attributes, Array(type)));
  };
  switch (random.between(0, 7)) {
  case 0:
    return add("cast", {x}, "dtype = 1");
  case 1:
    return add("cats", {x}, "");
  case 2:
    return add("cast", {x, x}, "");
  case 3:
    axes.push_back(random.between(-rank - 1, rank));
    return add("reduce_sum", {x}, concat("axes = ", axes));
  case 4:
    axes.resize(rank ? rank - 1 : 1);
    return add("transpose", {x}, concat("perm = ", axes));
  case 5:
    type.shape.push_back(1);
    return add("cast", {x}, "");
  case 6:
    return add("add", {x, cast(x, type.element == f32 ? f64 : f32)}, "");
  default:
    type.element = type.element == i32 ? i64 : i32;
    return add("transpose", {x}, concat("perm = ", axes));
  }
}

/// Replaces, repeats or drops a number. Tells whether the new ones are small.
static bool changeNumber(std::string &text, Random &random) {
  static const std::regex number("-?[0-9]+(\\.[0-9]*)?");
  std::vector<std::smatch> matches(
      std::sregex_iterator(text.begin(), text.end(), number), {});
  if (matches.empty())
    return true;
  std::smatch match = random.pick(matches);
  auto other = random.pick<std::string>(
      {"0", "1", "2", "3", "-1", "-2", "-9", "70", "0.5", "1.0e300", "",
       match.str() + ", 1", "4611686018427387904", "9223372036854775807",
       "-9223372036854775808"});
  text.replace(match.position(), match.length(), other);
  return other.size() < 19;
}

static void changeType(Program &program, size_t id, Random &random) {
  Type type = program.arrays[id].type;
  int64_t axis = random.between(0, std::ssize(type.shape));
  switch (random.between(0, 5)) {
  case 0:
    type.element = random.pick(getElements(Anything));
    break;
  case 1:
    type.layout = random.pick(getLayouts(type.shape.size()));
    break;
  case 2:
    type.dynamic = random.next();
    break;
  default:
    if (axis < std::ssize(type.shape))
      type.shape[axis] = random.pick<int64_t>({0, 1, type.shape[axis] + 1});
    else if (axis > 0 && type.layout.holdsRank(axis - 1) && random.chance(0.5))
      type.shape.pop_back();
    else if (type.layout.holdsRank(axis + 1))
      type.shape.push_back(random.between(1, 2));
  }
  // As indices, some of these are out of range.
  program.arrays[id] = random.array(type, -3, 3);
}

bool mutate(Program &program, Random &random) {
  if (program.ops.empty() || random.chance(0.3)) {
    changeType(program, random.pick(program.arguments), random);
    return true;
  }
  Op &op = program.ops[random.next() % program.ops.size()];
  switch (random.between(0, 4)) {
  case 0:
    changeType(program, op.results[0], random);
    return true;
  case 1:
    if (!op.operands.empty())
      op.operands[random.next() % op.operands.size()] =
          random.pick(program.arguments);
    return true;
  case 2:
    if (op.name != "literal")
      op.name = random.pick<std::string>({op.name + "_grad",
                                          "add",
                                          "mul",
                                          "div",
                                          "matmul",
                                          "mask_as",
                                          "index",
                                          "with_values",
                                          "values",
                                          "to_sparse",
                                          "to_dense",
                                          "softmax",
                                          "cast",
                                          "reduce_sum",
                                          "reshape_grad",
                                          "reduce_sum_grad",
                                          "cast_grad",
                                          "sin_grad",
                                          "abs_grad",
                                          "index_put",
                                          "l1_norm",
                                          "index_max",
                                          "reduce_max",
                                          "argsort",
                                          "searchsorted",
                                          "bitcast",
                                          "offsets",
                                          "shift_left",
                                          "from_coo"});
    return true;
  default:
    return changeNumber(op.attributes, random) ||
           (op.name != "pad" && op.name != "broadcast");
  }
}

} // namespace skerry::testing
