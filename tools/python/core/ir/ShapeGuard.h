#pragma once

#include "skerry/runtime/Handles.h"

#include <map>
#include <memory>
#include <vector>

namespace skerry::python {

/// Tells whether tracing a function on tensors of other sizes would give the
/// program that it gave before: each extent that was read is the same, and so
/// are those that are 1. Not for concurrent use.
class ShapeGuard {
public:
  /// `program` is a whole trace, which was made on `inputs`.
  ShapeGuard(std::string program, std::span<const Tensor> inputs);
  ShapeGuard(ShapeGuard &&);
  ~ShapeGuard();

  /// The inputs differ from the traced ones only in their sizes.
  bool accepts(std::span<const Tensor> inputs);

private:
  struct Parsed;

  void setSizes(std::span<const Tensor> inputs);
  bool check(std::span<const Tensor> inputs);

  std::string program;
  /// Null until other sizes come.
  std::unique_ptr<Parsed> parsed;
  /// The extents and nnz of the last inputs.
  std::vector<int64_t> sizes;
  std::map<std::vector<int64_t>, bool> verdicts;
};

} // namespace skerry::python
