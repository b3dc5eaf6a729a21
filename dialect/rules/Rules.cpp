#include "skerry/dialect/rules/Rules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

void skerry::registerRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, skp::SkpDialect *) {
    Rules rules(*context);
    for (auto add : {addEinsumRules, addElementwiseRules, addFunctionRules,
                     addGridRules, addIndexRules, addLossRules, addOrderRules,
                     addPrimitiveRules, addProductRules, addShapeRules,
                     addSoftmaxRules, addSolverRules, addSparseRules})
      add(rules);
  });
  registry.addExtension(+[](MLIRContext *context, tensor::TensorDialect *) {
    Rules rules(*context);
    addUpstreamRules(rules);
  });
}
