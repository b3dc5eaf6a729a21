// Compiled functions, and the tensors of one call.
#pragma once

#include "skerry/codegen/Function.h"
#include "skerry/tools/python/core/Structure.h"

namespace skerry::python {

/// Native leaves, as the runtime's tensors.
struct Inputs {
  Inputs() = default;
  /// Raises unless all are native.
  explicit Inputs(const Leaves &leaves);

  /// False if a leaf is not native.
  bool append(const Leaves &leaves);
  std::vector<Tensor> passTo(const Function &function) const;
  /// Each row's figures, the table's cells, and its text.
  nb::tuple profile(const Function &function) const;
  /// A result in a donated array's memory keeps that array alive.
  Leaves exportResults(std::vector<Tensor> results) const;

  std::vector<Tensor> tensors;
  /// The arrays whose values they borrow.
  Leaves owners;
};

void defineFunctions(nb::module_ &module);

} // namespace skerry::python
