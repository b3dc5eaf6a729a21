#pragma once

#include "skerry/dialect/internal/Ops.h"

namespace skerry {

/// What the values in a product's loop over `rows` depend on.
class ProductRoles {
public:
  enum : unsigned { OnRow = 1, OnColumn = 2 };

  /// An entry of a row counts as that row, but its second coordinate does not:
  /// the entries that share it are taken together.
  explicit ProductRoles(skc::LoopOp rows);

  unsigned get(mlir::ValueRange values) const;

private:
  llvm::DenseMap<mlir::Value, unsigned> roles;
};

} // namespace skerry
