// A program under construction, with its arguments and the expected values.
#pragma once

#include "skerry/test/ops/Array.h"

#include <array>
#include <deque>
#include <optional>

namespace skerry::testing {

struct Program;

struct Value {
  const Array &operator*() const;
  const Array *operator->() const { return &**this; }
  std::string name() const { return concat("%v", id); }

  Program *program;
  size_t id;
};

using Values = std::vector<Value>;

struct Op {
  /// Without the dialect. "literal" is a dense arith.constant, and "text" is
  /// whatever the attributes spell out.
  std::string name;
  std::vector<size_t> operands, results;
  std::string attributes;
  /// The value that gives the result's dynamic extents, as further operands.
  std::optional<size_t> shapeOf = {};
  /// Last operands of the type `index`.
  Shape numbers = {};
};

/// A statement that some results are the gradients of others. Each pair holds
/// the positions of a result and of an argument.
struct Claim {
  /// Each output with its seed.
  std::vector<std::pair<size_t, size_t>> outputs;
  /// Each gradient with its input.
  std::vector<std::pair<size_t, size_t>> gradients;
};

/// How types are written.
enum class Extents { Static, Dynamic, Mixed };

struct Program {
  explicit Program(Extents extents = Extents::Dynamic, uint64_t seed = 0)
      : extents(extents), random(seed) {}

  Value argument(Array array);
  Value argument(const Type &type, Real low = -2, Real high = 2,
                 Real density = 0.5) {
    return argument(random.array(type, low, high, density));
  }
  /// A value that nothing defines yet.
  Value define(Array array);
  /// Adds an op, and the value that it should give.
  Value emit(std::string name, const Values &operands, std::string attributes,
             Array result);
  /// Gives the latest op one more result.
  Value addResult(Array result);
  /// Returns `value`, and gives its position.
  size_t result(Value value);

  /// The numbers of values, ops and arguments, to go back to.
  using Mark = std::array<size_t, 3>;
  Mark mark() const { return {arrays.size(), ops.size(), arguments.size()}; }
  void revert(Mark mark);

  const Op &getDefinition(size_t id) const;
  void removeUnusedOps();
  std::string print(const Op &op) const;
  std::string print(const std::string &header = "@main") const;

  /// A program that also takes seeds, in any format, and also returns the
  /// gradient of each float or complex argument.
  Program differentiate() const;

  Extents extents;
  Random random;
  /// By id.
  std::deque<Array> arrays;
  std::vector<Op> ops;
  std::vector<size_t> arguments, results;
  std::vector<Claim> claims;
  /// How often it was differentiated, and the text of what it calls.
  int order = 0;
  std::string callees;
};

inline const Array &Value::operator*() const { return program->arrays[id]; }

/// The type and the pattern of `array`, with any values.
Array forgetValues(Array array);

} // namespace skerry::testing
