// Loops and branches. The reference runs a body for each trip, and the ops of
// its first run become the text of the region.

#include "skerry/test/ops/Primitives.h"

namespace skerry::testing {

template <typename Describe>
static std::string list(const Values &values, Describe describe) {
  std::string text;
  for (size_t i = 0; i < values.size(); ++i)
    text += (i > 0 ? ", " : "") + describe(values[i], i);
  return text;
}

static std::string listNames(const Values &values) {
  return list(values, [](Value x, size_t) { return x.name(); });
}

static std::string listTypes(const Values &values) {
  return list(values, [](Value x, size_t) { return x->type.toString(); });
}

static std::string listBoth(const Values &values) {
  return listNames(values) + " : " + listTypes(values);
}

/// New values that no op defines, which hold what `values` do under the types
/// of `like`.
static Values alias(const Values &values, const Values &like) {
  Values aliases;
  for (size_t i = 0; i < values.size(); ++i) {
    Program &program = *values[i].program;
    aliases.push_back(program.define(*values[i]));
    program.arrays.back().type.dynamic = like[i]->type.dynamic;
  }
  return aliases;
}

namespace {
/// A statement with regions, while it is being written.
class Regions {
public:
  explicit Regions(const Values &used)
      : program(*used[0].program), used(used) {}

  /// Runs `body`, and gives its values under the types of `like`. Its ops leave
  /// the program, and are added to `text` if there is one.
  Values run(const Body &body, const Values &given, const Values &like,
             std::string *text) {
    size_t first = program.ops.size();
    Values results = body(given);
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = cast(results[i], results[i]->type.element);
      program.arrays[results[i].id].type.dynamic = like[i]->type.dynamic;
    }
    for (size_t i = first; text && i < program.ops.size(); ++i) {
      *text += program.print(program.ops[i]);
      for (size_t id : program.ops[i].operands)
        used.push_back({&program, id});
    }
    program.ops.resize(first);
    return results;
  }

  /// Adds the statement that defines `results`.
  Values finish(const Values &results, const std::string &text) {
    Op &op = program.ops.emplace_back(Op{"text", {}, {}, text});
    for (Value x : used)
      op.operands.push_back(x.id);
    for (Value x : results)
      op.results.push_back(x.id);
    return results;
  }

private:
  Program &program;
  Values used;
};

/// What the two kinds of loop have in common.
struct Loop : Regions {
  Loop(Value trips, const Values &initial, const Body &body);

  /// The trip's number, and the carried values, as the region has them.
  Value number;
  Values carried, yielded, results;
  std::string text, bindings;
};
} // namespace

static Values append(Values values, Value last) {
  values.push_back(last);
  return values;
}

Loop::Loop(Value trips, const Values &initial, const Body &body)
    : Regions(append(initial, trips)),
      number(trips.program->define(Array(Type{i64, {}}))),
      carried(alias(initial, initial)) {
  yielded = run(body, append(carried, number), initial, &text);
  Values state = carried;
  for (int64_t trip = 0; trip < trips->cells[0].value.real(); ++trip) {
    Value now = trips.program->define(Array(i64, {}, {Real(trip)}));
    state =
        trip == 0 ? yielded : run(body, append(state, now), initial, nullptr);
  }
  results = alias(state, initial);
  bindings = list(carried, [&](Value x, size_t i) {
    return x.name() + " = " + initial[i].name();
  });
}

/// Each `@` in a statement's text stands for a prefix of its own names.
static std::string withPrefix(std::string text, Value result) {
  for (size_t at; (at = text.find('@')) != std::string::npos;)
    text.replace(at, 1, result.name() + "_");
  return text;
}

Values forLoop(Value trips, const Values &initial, const Body &body) {
  Loop loop(trips, initial, body);
  std::string text = concat(
      "  @0 = arith.constant 0 : index\n  @1 = arith.constant 1 : index\n",
      "  @count = tensor.extract ", trips.name(), "[] : tensor<i64>\n",
      "  @end = arith.index_cast @count : i64 to index\n  ",
      listNames(loop.results), " = scf.for @i = @0 to @end step @1 iter_args(",
      loop.bindings, ") -> (", listTypes(initial), ") {\n",
      "  @trip = arith.index_cast @i : index to i64\n  ", loop.number.name(),
      " = tensor.from_elements @trip : tensor<i64>\n", loop.text,
      "  scf.yield ", listBoth(loop.yielded), "\n  }\n");
  return loop.finish(loop.results, withPrefix(text, loop.results[0]));
}

Values whileLoop(Value trips, const Values &initial, const Body &body) {
  Loop loop(trips, initial, body);
  std::string types = listTypes(initial) + ", tensor<i64>";
  std::string number = loop.number.name();
  std::string text = concat(
      "  @0 = skerry.constant(value = 0) : tensor<i64>\n  ",
      listNames(loop.results), ", @last = scf.while (", loop.bindings, ", ",
      number, " = @0) : (", types, ") -> (", types, ") {\n",
      "  @more = skerry.compare(", number, ", ", trips.name(),
      ", predicate = \"lt\") : (tensor<i64>, tensor<i64>) -> tensor<i1>\n",
      "  @go = tensor.extract @more[] : tensor<i1>\n  scf.condition(@go) ",
      listBoth(append(loop.carried, loop.number)), "\n  } do {\n  ^bb0(",
      list(
          append(loop.carried, loop.number),
          [](Value x, size_t) { return x.name() + ": " + x->type.toString(); }),
      "):\n", loop.text, "  @next = skerry.add_scalar(", number,
      ", value = 1) : tensor<i64>\n  scf.yield ", listNames(loop.yielded),
      ", @next : ", types, "\n  }\n");
  return loop.finish(loop.results, withPrefix(text, loop.results[0]));
}

Values branch(Value condition, const Values &given, const Body &then,
              const Body &otherwise) {
  Regions regions({condition});
  std::string texts[2];
  Values first = regions.run(then, given, given, &texts[0]);
  Values second = regions.run(otherwise, given, given, &texts[1]);
  Values results =
      alias(condition->cells[0].value != 0.L ? first : second, given);
  std::string text = concat(
      "  @go = tensor.extract ", condition.name(), "[] : tensor<i1>\n  ",
      listNames(results), " = scf.if @go -> (", listTypes(given), ") {\n",
      texts[0], "  scf.yield ", listBoth(first), "\n  } else {\n", texts[1],
      "  scf.yield ", listBoth(second), "\n  }\n");
  return regions.finish(results, withPrefix(text, results[0]));
}

} // namespace skerry::testing
