#pragma once

// How a lambda becomes an op's grad maker or its decomposition.

#include "skerry/passes/differentiate/Expr.h"

namespace skerry {

using Values = llvm::SmallVector<mlir::Value>;

/// Attaches rules to ops. A rule is a lambda with no captures, whose first
/// parameter names the op. It may leave out any of the trailing `Expr`s.
class Rules {
public:
  explicit Rules(mlir::MLIRContext &context) : context(context) {}

  /// `(op, result gradients..., operands...)` gives the operands' gradients.
  template <typename Rule>
  void grad(Rule) {
    OpOf<Rule>::template attachInterface<GradModel<Rule>>(context);
  }

  /// `(op, operands...)` gives the results.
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
    mlir::ImplicitLocOpBuilder b(op->getLoc(), builder);
    llvm::append_range(inputs, op->getOperands());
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

  mlir::MLIRContext &context;
};

void addElementwiseRules(Rules &rules);
void addLossRules(Rules &rules);
void addShapeRules(Rules &rules);
void addSparseRules(Rules &rules);

} // namespace skerry
