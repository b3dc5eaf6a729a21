// The one place where Python's ops become IR. This header is free of MLIR.
#pragma once

#include "skerry/runtime/Handles.h"

#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

namespace skerry::python {

/// Names a tensor or a size of one builder.
using ValueId = size_t;
using ValueIds = std::vector<ValueId>;

/// The user's file and line.
using Place = std::optional<std::pair<std::string, int>>;
using AttributeValue =
    std::variant<bool, int64_t, double, std::string, std::vector<int64_t>>;
/// A number, or a size that is computed at run time.
using Extent = std::variant<int64_t, std::tuple<ValueId>>;

/// What the caller says of an op's result type. Inference gives the rest.
struct ResultChoice {
  std::optional<int64_t> element, format, index;
  int64_t denseDims = 0;
  /// For an op that has a shape of its own, and then with `element`.
  std::optional<std::vector<Extent>> shape;
};

struct OpRequest {
  /// Without the dialect's prefix.
  std::string name;
  ValueIds operands;
  std::map<std::string, AttributeValue> attributes;
  ResultChoice result;
  Place place;
};

/// Some of the ops that were added, which become a function.
struct Outline {
  /// The attribute that names it.
  std::string role;
  /// The first value that it may compute. Without one, it has only the ops that
  /// follow from its inputs.
  std::optional<ValueId> start;
  /// Results of ops, which become its first parameters.
  ValueIds inputs;
  ValueIds outputs;
};

/// A finished trace, as bytecode.
struct TracedProgram {
  /// Every op, even one that only had its extents read.
  std::string whole;
  /// Only what the results need.
  std::string pruned;
};

/// Builds one function, and knows the sizes of its values in the call that is
/// being traced. Every op is verified. Not for concurrent use.
class Builder {
public:
  static std::unique_ptr<Builder> create();
  virtual ~Builder() = default;

  /// `type` has the argument's sizes. Unless they are `fixed`, only those of 1
  /// are compiled in.
  virtual Result<ValueId> addParameter(const SkerryType &type, int64_t nnz,
                                       bool fixed, bool donated) = 0;
  /// A dense tensor whose row-major `bytes` become part of the program.
  virtual ValueId addConstant(const SkerryType &type,
                              std::string_view bytes) = 0;
  virtual Result<ValueIds> addOp(const OpRequest &request) = 0;
  /// An op that runs functions. Whatever else any of them uses, all take as
  /// their last parameters, and the op after the request's operands and before
  /// `trailing`.
  virtual Result<ValueIds> addCall(const OpRequest &request,
                                   const std::vector<Outline> &callees,
                                   const ValueIds &trailing) = 0;
  /// The next value will have this number.
  virtual ValueId countValues() const = 0;
  /// Copies in a finished program that accepts the operands.
  virtual Result<ValueIds> addProgram(std::string_view bytecode,
                                      const ValueIds &operands) = 0;

  /// With its sizes in this call. Those that depend on the data are dynamic.
  virtual SkerryType getSizedType(ValueId value) const = 0;

  /// A size: an extent of a tensor, or none if that is compiled in.
  virtual std::optional<ValueId> addExtent(ValueId tensor, size_t axis) = 0;
  virtual ValueId addConstantSize(int64_t number) = 0;
  /// `name` is that of a binary op of `arith` on integers.
  virtual ValueId addArithmetic(const std::string &name, ValueId x, ValueId y,
                                const Place &place) = 0;
  /// A size as a tensor of rank 0 and type i64, or the other way.
  virtual ValueId convertSize(ValueId value) = 0;
  /// Compiles in the extents that a known size follows from, so that the
  /// program serves no others.
  virtual void fixSize(ValueId size) = 0;

  /// The tensors that have such extents. A program that keeps them checks
  /// those.
  virtual ValueIds listFixed() = 0;

  /// The builder is of no further use.
  virtual TracedProgram finish(const ValueIds &results) = 0;
};

/// A finished program as text, with or without its source `locations`.
std::string printProgram(std::string_view bytecode, bool locations);

} // namespace skerry::python
