#include "skerry/test/ops/Program.h"

#include <algorithm>

namespace skerry::testing {

Value Program::define(Array array) {
  array.type.dynamic = extents == Extents::Mixed     ? random.next()
                       : extents == Extents::Dynamic ? ~0U
                                                     : 0;
  arrays.push_back(std::move(array));
  return {this, arrays.size() - 1};
}

Value Program::argument(Array array) {
  arguments.push_back(arrays.size());
  return define(std::move(array));
}

Value Program::emit(std::string name, const Values &operands,
                    std::string attributes, Array result) {
  ops.push_back({std::move(name), {}, {}, std::move(attributes)});
  for (Value operand : operands)
    ops.back().operands.push_back(operand.id);
  return addResult(std::move(result));
}

Value Program::addResult(Array result) {
  ops.back().results.push_back(arrays.size());
  return define(std::move(result));
}

size_t Program::result(Value value) {
  results.push_back(value.id);
  return results.size() - 1;
}

void Program::revert(Mark mark) {
  arrays.erase(arrays.begin() + mark[0], arrays.end());
  ops.resize(mark[1]);
  arguments.resize(mark[2]);
  std::erase_if(results, [&](size_t id) { return id >= arrays.size(); });
}

const Op &Program::getDefinition(size_t id) const {
  static const Op none;
  auto found = std::ranges::find_if(
      ops, [&](const Op &op) { return std::ranges::count(op.results, id); });
  return found == ops.end() ? none : *found;
}

void Program::removeUnusedOps() {
  std::vector<bool> used(arrays.size());
  for (size_t id : results)
    used[id] = true;
  for (size_t i = ops.size(); i--;) {
    if (std::ranges::none_of(ops[i].results,
                             [&](size_t id) -> bool { return used[id]; })) {
      ops.erase(ops.begin() + i);
      continue;
    }
    for (size_t id : ops[i].operands)
      used[id] = true;
    if (ops[i].shapeOf)
      used[*ops[i].shapeOf] = true;
  }
}

static void append(std::string &list, const std::string &item) {
  list += (list.empty() || item.empty() ? "" : ", ") + item;
}

namespace {
/// Values as two lists with commas.
struct List {
  List(const Program &program, const std::vector<size_t> &ids) {
    for (size_t id : ids) {
      append(names, concat("%v", id));
      append(types, program.arrays[id].type.toString());
    }
  }
  std::string names, types;
};
} // namespace

std::string Program::print(const Op &op) const {
  if (op.name == "text")
    return op.attributes;
  List in(*this, op.operands), out(*this, op.results);
  if (op.name == "literal")
    return concat("  ", out.names, " = arith.constant ", op.attributes, " : ",
                  out.types, "\n");
  std::string text;
  for (size_t axis = 0; op.shapeOf && axis < SKERRY_MAX_RANK; ++axis) {
    const Type &type = arrays[op.results[0]].type;
    if (axis >= type.shape.size() || !(type.dynamic >> axis & 1))
      continue;
    List source(*this, {*op.shapeOf});
    std::string name = concat(out.names, "_", axis);
    text += concat("  ", name, "_axis = arith.constant ", axis, " : index\n  ",
                   name, " = tensor.dim ", source.names, ", ", name,
                   "_axis : ", source.types, "\n");
    append(in.names, name);
    append(in.types, "index");
  }
  for (size_t i = 0; i < op.numbers.size(); ++i) {
    std::string name = concat(out.names, "_", i);
    text +=
        concat("  ", name, " = arith.constant ", op.numbers[i], " : index\n");
    append(in.names, name);
    append(in.types, "index");
  }
  append(in.names, op.attributes);
  return concat(text, "  ", out.names, " = skerry.", op.name, "(", in.names,
                ") : (", in.types, ") -> (", out.types, ")\n");
}

std::string Program::print(const std::string &header) const {
  std::string parameters, body;
  for (size_t id : arguments)
    append(parameters, concat("%v", id, ": ", arrays[id].type.toString()));
  for (const Op &op : ops)
    body += print(op);
  List out(*this, results);
  return concat(callees, "func.func ", header, "(", parameters, ") -> (",
                out.types, ") {\n", body, "  return ", out.names, " : ",
                out.types, "\n}\n");
}

Array forgetValues(Array array) {
  for (Cell &cell : array.cells)
    cell.error = unknown;
  return array;
}

Program Program::differentiate() const {
  Program next(extents, Random(random).next());
  std::string callee = concat("@order", order);
  next.order = order + 1;
  next.callees = print("private " + callee);
  next.claims = claims;
  Claim &claim = next.claims.emplace_back();

  Values operands;
  Shape wrt;
  for (size_t id : arguments) {
    if (isIn(arrays[id].type.element, Inexact))
      wrt.push_back(std::ssize(operands));
    operands.push_back(next.argument(arrays[id]));
  }
  for (size_t position = 0; position < results.size(); ++position) {
    Type type = arrays[results[position]].type;
    if (!isIn(type.element, Inexact))
      continue;
    if (next.random.chance(0.5))
      type.layout = next.random.pick(getLayouts(type.shape.size()));
    claim.outputs.emplace_back(position, operands.size());
    operands.push_back(next.argument(type, -1, 1, 0.8));
  }

  next.result(next.emit("grad", operands,
                        concat("callee = ", callee, ", wrt = ", wrt),
                        arrays[results.at(0)]));
  for (size_t id : std::span(results).subspan(1))
    next.result(next.addResult(arrays[id]));
  for (int64_t input : wrt)
    claim.gradients.emplace_back(
        next.result(next.addResult(forgetValues(*operands[input]))), input);
  return next;
}

} // namespace skerry::testing
