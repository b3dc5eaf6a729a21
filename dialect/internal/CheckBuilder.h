#pragma once

// Index arithmetic, and the run-time checks of its results.

#include "skerry/dialect/internal/Ops.h"
#include "skerry/ir/Index.h"

namespace skerry {

/// The location of `op`, under the name of the op that the program itself has
/// there. What `op` is rewritten into takes it, so that messages name that op.
mlir::Location getNamedLocation(mlir::Operation *op);

/// A failed check's message starts with the name that the location has.
class CheckBuilder : public IndexBuilder {
public:
  using IndexBuilder::IndexBuilder;

  /// Each `{}` in `message` stands for the next of `values`.
  void require(mlir::Value condition, const llvm::Twine &message,
               llvm::ArrayRef<mlir::Value> values = {});
  void requireEqual(mlir::Value a, mlir::Value b, const llvm::Twine &what);
  /// Requires two shapes to be equal. `firstAxis` numbers them in messages.
  void requireShape(mlir::ValueRange a, mlir::ValueRange b,
                    size_t firstAxis = 0);
  /// The product of extents, which must fit i64.
  Index multiply(mlir::ValueRange extents);

protected:
  /// Whether `condition` is still to be checked.
  virtual bool isUnchecked(mlir::Value condition);

private:
  std::string withOpName(const llvm::Twine &message) const;
};

/// The values of `a` and then those of `b`.
inline Values join(mlir::ValueRange a, mlir::ValueRange b) {
  Values all(a);
  llvm::append_range(all, b);
  return all;
}

} // namespace skerry
