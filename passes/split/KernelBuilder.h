#pragma once

// Emits the `skc` dialect into one function.

#include "skerry/dialect/internal/CheckBuilder.h"
#include "skerry/ir/Element.h"
#include "skerry/passes/Kernels.h"

#include "llvm/ADT/MapVector.h"

namespace skerry::split {

using Indices = llvm::ArrayRef<mlir::Value>;
using ElementAt = llvm::function_ref<Element(Indices)>;

/// What a loop runs over: [0, extent), or one row's segment of that.
struct Space {
  Space(mlir::Value extent, mlir::Value offsets = {}, mlir::Value row = {})
      : extent(extent), offsets(offsets), row(row) {}

  mlir::Value extent, offsets, row;
};

/// What a scatter does: it fills `rows` by `columns` with `init`, and then for
/// each i below `count` writes `update(i, column)` to the row `target(i)`.
struct Writes {
  mlir::Value rows, columns, count;
  ElementAt init;
  llvm::function_ref<mlir::Value(mlir::Value)> target;
  ElementAt update;
  std::optional<skc::Combiner> combiner = {};
  bool ascending = false;
};

/// Outside of kernels, it never emits the same pure op twice. So extents and
/// patterns that were derived alike are one value, and can be compared.
class KernelBuilder : public CheckBuilder {
public:
  explicit KernelBuilder(mlir::Block &function);

  /// Has `fill` emit into a block of a loop or a branch. What is made there is
  /// forgotten afterwards, as nothing outside can use it.
  void emitInto(mlir::Block &inner, llvm::function_ref<void()> fill);

  mlir::Value share(mlir::Value value) override;
  /// A pure op, which is placed before the kernel that is being built.
  template <typename OpT, typename... Args>
  OpT pure(Args &&...args) {
    InsertionGuard guard(*this);
    if (getInsertionBlock() != body)
      setInsertionPoint(
          body->findAncestorOpInBlock(*getInsertionBlock()->getParentOp()));
    return cast<OpT>(intern(OpT::create(*this, std::forward<Args>(args)...)));
  }
  /// Calls `make` only once for a `purpose` and its `input`.
  mlir::Value once(llvm::StringRef purpose, mlir::Value input,
                   llvm::function_ref<mlir::Value()> make);

  static mlir::MemRefType getBufferType(mlir::Type element, size_t rank);
  mlir::Value alloc(mlir::Type element, mlir::ValueRange extents);
  void kernel(llvm::function_ref<void()> fill);
  /// A buffer, and a kernel that stores `element(indices)` all over it.
  mlir::Value generate(mlir::Type type, mlir::ValueRange extents,
                       ElementAt element);
  /// A matrix, and a kernel that scatters into it.
  mlir::Value scatter(mlir::Type type, const Writes &writes);
  /// A buffer of rank 3, and a kernel that goes along its middle axis. Each
  /// element is `next(indices, last)`, which is carried on in the type
  /// `carried`.
  mlir::Value scan(mlir::Type type, mlir::ValueRange extents,
                   mlir::Type carried,
                   llvm::function_ref<Element(Indices, const Element &)> next);

  // A loop whose extent is the constant 1 is left out.
  void loop(Space space, llvm::function_ref<void(mlir::Value)> fill);
  Element reduce(Space space, skc::Combiner combiner, mlir::Type type,
                 llvm::function_ref<Element(mlir::Value)> term);
  /// Likewise, with a loop for each extent.
  void nest(mlir::ValueRange extents, llvm::function_ref<void(Indices)> fill);
  Element reduceNest(mlir::ValueRange extents, skc::Combiner combiner,
                     mlir::Type type, ElementAt term);

  Element load(mlir::Value buffer, Indices indices, Indices guards = {});
  /// Likewise, but `otherwise` unless all the guards hold.
  Element loadOr(const Element &otherwise, mlir::Value buffer, Indices indices,
                 Indices guards);
  Index loadIndex(mlir::Value buffer, Indices indices, Indices guards = {});
  void store(const Element &element, mlir::Value buffer, Indices indices);
  Element constant(mlir::Type type, Scalar number);
  /// An index or a condition as an element.
  Element asElement(mlir::Value value);

protected:
  bool isUnchecked(mlir::Value condition) override;

private:
  using Purpose = std::pair<llvm::StringRef, mlir::Value>;

  mlir::Operation *intern(mlir::Operation *op);

  /// The function's block, and the one that kernels are being added to.
  mlir::Block &function, *body;
  /// The pure ops that can be used here, and the order that they came in.
  llvm::DenseSet<mlir::Operation *, SameComputation> known;
  llvm::SmallVector<mlir::Operation *> interned;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  llvm::MapVector<Purpose, mlir::Value> made;
};

inline mlir::Type getElementType(mlir::Value buffer) {
  return mlir::cast<mlir::MemRefType>(buffer.getType()).getElementType();
}

} // namespace skerry::split
