// A compiled function as bytes, which only the same build reads. Internal.
#pragma once

#include "skerry/codegen/Driver.h"
#include "skerry/ir/Target.h"

namespace skerry {

struct Image {
  /// Only the CPU and its features are kept.
  Target target;
  Signature signature;
  /// The SkerryEntryPoint's name in the `objects`.
  std::string symbol;
  std::vector<llvm::StringRef> objects;
};

std::string encodeImage(const Image &image);
/// The result's objects lie in `bytes`.
Result<Image> decodeImage(llvm::StringRef bytes);

/// A digest of the compiler's code, and of the libraries that shape its output.
uint64_t getBuildDigest();

} // namespace skerry
