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
      replacer.replaceElementsIn(op, /*replaceAttrs=*/true,
                                 /*replaceLocs=*/false, /*replaceTypes=*/true);
      if (!refused)
        return WalkResult::advance();
      emitError(op->getLoc())
          << "Skerry has no format for " << refused
          << "; it has CSR and COO, with axes in order and 32-bit or 64-bit "
             "indices";
      signalPassFailure();
      return WalkResult::interrupt();
    });
  }
};
} // namespace
