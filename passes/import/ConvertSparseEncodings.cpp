#include "skerry/ir/TensorTypes.h"
#include "skerry/passes/Passes.h"

#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace skerry {
#define GEN_PASS_DEF_CONVERTSPARSEENCODINGS
#include "skerry/passes/Passes.h.inc"
} // namespace skerry

using namespace mlir;
using namespace mlir::sparse_tensor;
using namespace skerry;

namespace {
struct ConvertSparseEncodingsPass
    : skerry::impl::ConvertSparseEncodingsBase<ConvertSparseEncodingsPass> {
  void runOnOperation() override {
    Attribute refused;
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](SparseTensorEncodingAttr encoding) {
      Attribute format = Format::of(encoding).getEncoding();
      if (!format)
        refused = encoding;
      return std::pair(format ? format : encoding, WalkResult::skip());
    });
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->hasAttr(foreignAttrName))
        return WalkResult::skip();
      replacer.replaceElementsIn(op, /*replaceAttrs=*/true,
                                 /*replaceLocs=*/false, /*replaceTypes=*/true);
      if (!refused)
        return WalkResult::advance();
      emitError(op->getLoc()) << "Skerry has no format for " << refused
                              << "; it has none for blocks, slices, structured "
                                 "levels or implicit values, "
                                 "nor for last levels that are dense, if they "
                                 "are alone or permuted";
      signalPassFailure();
      return WalkResult::interrupt();
    });
  }
};
} // namespace
