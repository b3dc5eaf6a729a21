#pragma once

#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace skerry {

/// Folds, applies `patterns`, and removes what is repeated or unused.
void cleanUp(mlir::Operation *root,
             const mlir::FrozenRewritePatternSet &patterns = {},
             mlir::RewriterBase::Listener *listener = nullptr);

} // namespace skerry
