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

static bool isCsr(ArrayRef<LevelType> levels) {
  return (levels.size() == 2 || levels.size() == 3) &&
         isCompressedLT(levels.back()) && isUniqueLT(levels.back()) &&
         llvm::all_of(levels.drop_back(), [](LevelType level) {
           return isDenseLT(level) || isBatchLT(level);
         });
}

static bool isCoo(ArrayRef<LevelType> levels) {
  return isCompressedLT(levels.front()) &&
         llvm::all_of(levels.drop_front(), isSingletonLT);
}

static std::optional<Format> getFormat(SparseTensorEncodingAttr encoding) {
  ArrayRef<LevelType> levels = encoding.getLvlTypes();
  auto getWidth = [](unsigned written) { return written ? written : 64; };
  unsigned width = getWidth(encoding.getCrdWidth());
  bool csr = isCsr(levels);
  if ((!csr && !isCoo(levels)) || !encoding.isIdentity() ||
      encoding.isSlice() || encoding.getExplicitVal() ||
      (width != 32 && width != 64) ||
      (csr && getWidth(encoding.getPosWidth()) != width))
    return std::nullopt;
  return Format{csr ? SKERRY_CSR : SKERRY_COO,
                IntegerType::get(encoding.getContext(), width)};
}

namespace {
struct ConvertSparseEncodingsPass
    : skerry::impl::ConvertSparseEncodingsBase<ConvertSparseEncodingsPass> {
  void runOnOperation() override {
    Attribute refused;
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](SparseTensorEncodingAttr encoding) {
      std::optional<Format> format = getFormat(encoding);
      if (!format)
        refused = encoding;
      return std::pair(format ? format->getEncoding() : encoding,
                       WalkResult::skip());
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
