// Matrix Market files.
#pragma once

#include "skerry/tools/formats/Contents.h"

namespace skerry::formats {

/// `text` has no byte-order mark. Most errors are a LineError.
llvm::Expected<Contents> readMatrixMarket(llvm::StringRef text,
                                          const Request &request);

/// Writes a sparse tensor of rank 2 that has no dense axes.
void writeMatrixMarket(llvm::raw_ostream &os, const Tensor &tensor);

} // namespace skerry::formats
