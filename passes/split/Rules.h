#pragma once

// How each tensor op is lowered.
//
// This is not a dialect conversion, because a rule must see which patterns and
// extents are one value, and that framework's placeholders would hide it.

#include "skerry/dialect/Ops.h"
#include "skerry/passes/split/Parts.h"

namespace skerry::split {

/// A builder that knows what became of the values lowered so far.
class Splitter : public CoreBuilder {
public:
  using CoreBuilder::CoreBuilder;

  Parts get(mlir::Value tensor) const { return tensors.at(tensor); }
  /// Records the parts of `tensor`, after fitting them to its type.
  void set(mlir::Value tensor, Parts parts);

  void setExtent(mlir::Value index, mlir::Value extent) {
    extents[index] = extent;
  }
  /// The shape of `type`, given a value of type `index` for each `?`.
  Values getShape(mlir::RankedTensorType type, mlir::ValueRange dynamic);

private:
  llvm::DenseMap<mlir::Value, Parts> tensors;
  llvm::DenseMap<mlir::Value, mlir::Value> extents;
};

class Rules {
public:
  using Rule = std::function<void(Splitter &, mlir::Operation *)>;

  /// `(splitter, op)` gives the parts of the op's result, or sets its results
  /// itself. A sparse result may be in any format.
  template <typename Lower>
  void add(Lower lower) {
    using OpT = typename llvm::function_traits<Lower>::template arg_t<1>;
    rules[mlir::TypeID::get<OpT>()] = [=](Splitter &b, mlir::Operation *op) {
      if constexpr (std::is_void_v<decltype(lower(b, OpT()))>)
        lower(b, cast<OpT>(op));
      else
        b.set(op->getResult(0), lower(b, cast<OpT>(op)));
    };
  }

  Rule find(mlir::Operation *op) const {
    return rules.lookup(op->getName().getTypeID());
  }

private:
  llvm::DenseMap<mlir::TypeID, Rule> rules;
};

/// The one rule for all ops that have a formula.
Parts splitElementwise(Splitter &b, ElementwiseOpInterface op);
void addConstructionRules(Rules &rules);
void addShapeRules(Rules &rules);
void addWindowRules(Rules &rules);
void addSumRules(Rules &rules);
void addIndexRules(Rules &rules);
void addProductRules(Rules &rules);

} // namespace skerry::split
