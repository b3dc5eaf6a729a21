#pragma once

// How a lambda becomes an op's grad maker or its decomposition.

#include "skerry/dialect/rules/Primitives.h"

namespace skerry {

/// Attaches rules to ops. A rule is a lambda with no captures, whose first
/// parameter names the op. It may leave out any of the trailing `Expr`s.
class Rules {
  struct Always {
    bool operator()(mlir::Operation *) const { return true; }
  };

public:
  explicit Rules(mlir::MLIRContext &context) : context(context) {}
  mlir::MLIRContext &getContext() const { return context; }

  /// `(op, result gradients..., operands...)` gives the operands' gradients.
  template <typename Rule>
  void grad(Rule) {
    OpOf<Rule>::template attachInterface<GradModel<Rule>>(context);
  }

  /// Likewise for an op that is linear, or is so if `condition(op)` holds.
  template <typename Rule, typename Condition = Always>
  void linear(Rule rule, Condition = {}) {
    grad(rule);
    OpOf<Rule>::template attachInterface<LinearModel<OpOf<Rule>, Condition>>(
        context);
  }

  /// `(op, operands...)` gives the results, from other ops or from primitives.
  /// They need not have the element types and formats that the op states.
  template <typename Rule>
  void composite(Rule) {
    OpOf<Rule>::template attachInterface<CompositeModel<Rule>>(context);
  }

private:
  template <typename Rule>
  using OpOf = typename llvm::function_traits<Rule>::template arg_t<0>;

  template <typename Rule>
  static Values run(mlir::Operation *op, mlir::OpBuilder &builder,
                    Values inputs) {
    CheckBuilder b(op->getLoc(), builder);
    llvm::append_range(inputs, op->getOperands());
    // So that a rule can have a builder even if its op has no operand.
    inputs.emplace_back();
    return [&]<size_t... Is>(std::index_sequence<Is...>) {
      return Values{Rule()(cast<OpOf<Rule>>(op), Expr(b, inputs[Is])...)};
    }(std::make_index_sequence<llvm::function_traits<Rule>::num_args - 1>());
  }

  template <typename Rule>
  struct GradModel
      : GradMakerOpInterface::ExternalModel<GradModel<Rule>, OpOf<Rule>> {
    Values makeGrad(mlir::Operation *op, mlir::OpBuilder &builder,
                    llvm::ArrayRef<mlir::Value> resultGrads) const {
      return run<Rule>(op, builder, Values(resultGrads));
    }
  };

  template <typename Rule>
  struct CompositeModel
      : CompositeOpInterface::ExternalModel<CompositeModel<Rule>, OpOf<Rule>> {
    Values decompose(mlir::Operation *op, mlir::OpBuilder &builder) const {
      return run<Rule>(op, builder, {});
    }
  };

  template <typename OpT, typename Condition>
  struct LinearModel
      : LinearOpInterface::ExternalModel<LinearModel<OpT, Condition>, OpT> {
    bool isLinear(mlir::Operation *op) const {
      return Condition()(cast<OpT>(op));
    }
  };

  mlir::MLIRContext &context;
};

/// Attaches all the rules, once the primitives' dialect is loaded.
void registerRules(mlir::DialectRegistry &registry);

void addEinsumRules(Rules &rules);
void addElementwiseRules(Rules &rules);
void addFunctionRules(Rules &rules);
void addGridRules(Rules &rules);
void addIndexRules(Rules &rules);
void addLossRules(Rules &rules);
void addOrderRules(Rules &rules);
void addPrimitiveRules(Rules &rules);
void addProductRules(Rules &rules);
void addShapeRules(Rules &rules);
void addSoftmaxRules(Rules &rules);
void addSolverRules(Rules &rules);
void addSparseRules(Rules &rules);
void addUpstreamRules(Rules &rules);

} // namespace skerry
