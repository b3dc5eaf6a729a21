#pragma once

// Emits the internal dialect into one function.

#include "skerry/ir/Element.h"
#include "skerry/passes/Index.h"
#include "skerry/passes/Kernels.h"

#include <map>

namespace skerry::split {

using Indices = llvm::ArrayRef<mlir::Value>;
using ElementAt = llvm::function_ref<Element(Indices)>;

/// What a loop runs over: [0, extent), or one row's segment of that.
struct Space {
  Space(mlir::Value extent, mlir::Value offsets = {}, mlir::Value row = {})
      : extent(extent), offsets(offsets), row(row) {}

  mlir::Value extent, offsets, row;
};

/// Outside of kernels, it never emits the same pure op twice. So extents and
/// patterns that were derived alike are one value, and can be compared.
class CoreBuilder : public IndexBuilder {
public:
  explicit CoreBuilder(mlir::Block &body);

  /// Goes on before `op`, whose location and name messages then carry.
  void startOp(mlir::Operation *op);

  mlir::Value share(mlir::Value value) override;
  /// A pure op, which is placed before the kernel that is being built.
  template <typename OpT, typename... Args>
  OpT pure(Args &&...args) {
    InsertionGuard guard(*this);
    if (getInsertionBlock() != &body)
      setInsertionPoint(
          body.findAncestorOpInBlock(*getInsertionBlock()->getParentOp()));
    return cast<OpT>(intern(OpT::create(*this, std::forward<Args>(args)...)));
  }
  /// Calls `make` only once for a `purpose` and its `inputs`.
  mlir::Value once(llvm::StringRef purpose, mlir::ValueRange inputs,
                   llvm::function_ref<mlir::Value()> make);

  void require(mlir::Value condition, const llvm::Twine &message,
               llvm::ArrayRef<mlir::Value> values = {});
  void requireEqual(mlir::Value a, mlir::Value b, const llvm::Twine &what);
  /// Requires two shapes to be equal. `firstAxis` numbers them in messages.
  void requireShape(mlir::ValueRange a, mlir::ValueRange b,
                    size_t firstAxis = 0);
  /// The product of extents, which must fit i64.
  Index multiply(mlir::ValueRange extents);

  static mlir::MemRefType getBufferType(mlir::Type element, size_t rank);
  mlir::Value alloc(mlir::Type element, mlir::ValueRange extents);
  void kernel(llvm::function_ref<void()> fill);
  /// A buffer, and a kernel that stores `element(indices)` all over it.
  mlir::Value generate(mlir::Type type, mlir::ValueRange extents,
                       ElementAt element);

  // A loop whose extent is the constant 1 is left out.
  void loop(Space space, llvm::function_ref<void(mlir::Value)> fill);
  Element reduce(Space space, skc::Combiner combiner, mlir::Type type,
                 llvm::function_ref<Element(mlir::Value)> term);
  /// A loop for each extent.
  void nest(mlir::ValueRange extents, llvm::function_ref<void(Indices)> fill);
  Element sumNest(mlir::ValueRange extents, mlir::Type type, ElementAt term);
  /// A matrix of `init`, whose rows `target(i)` then get `update(i, column)`.
  mlir::Value scatter(mlir::Type type, mlir::Value rows, mlir::Value columns,
                      mlir::Value count, bool accumulate, ElementAt init,
                      llvm::function_ref<mlir::Value(mlir::Value)> target,
                      ElementAt update);

  Element load(mlir::Value buffer, Indices indices, Indices guards = {});
  /// Likewise, but `otherwise` unless all the guards hold.
  Element loadOr(const Element &otherwise, mlir::Value buffer, Indices indices,
                 Indices guards);
  Index loadIndex(mlir::Value buffer, Indices indices, Indices guards = {});
  void store(const Element &element, mlir::Value buffer, Indices indices);
  Element constant(mlir::Type type, Scalar number);
  /// An index or a condition as an element.
  Element asElement(mlir::Value value);

private:
  mlir::Operation *intern(mlir::Operation *op);

  mlir::Block &body;
  llvm::StringRef opName;
  llvm::DenseSet<mlir::Operation *, SameComputation> known;
  std::map<std::pair<std::string, std::vector<void *>>, mlir::Value> made;
};

inline mlir::Type getElementType(mlir::Value buffer) {
  return mlir::cast<mlir::MemRefType>(buffer.getType()).getElementType();
}

/// The values of `a` and then those of `b`.
inline Values join(mlir::ValueRange a, mlir::ValueRange b) {
  Values all(a);
  llvm::append_range(all, b);
  return all;
}

} // namespace skerry::split
