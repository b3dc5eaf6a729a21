// The arguments that a call may write over, and the way back if it fails.
#pragma once

#include "skerry/runtime/internal/Tensor.h"

namespace skerry::runtime {

class Donations {
public:
  void add(SkerryTensor &tensor) { tensors.push_back(&tensor); }
  /// The donated tensor whose own memory is at `values`, or null.
  SkerryTensor *find(const void *values) const;
  /// See skerryFrameSaveRows.
  void save(const Executor &executor, void *values, int64_t rows,
            int64_t rowBytes, std::span<const int64_t> targets);
  void restore() const;

private:
  struct Saved {
    char *values;
    int64_t rows, rowBytes, count;
    /// Null targets stand for all rows.
    Ref<Buffer> targets, contents;
  };

  std::vector<SkerryTensor *> tensors;
  std::vector<Saved> journal;
};

} // namespace skerry::runtime
