// NumPy's .npy files, which are also the members of an .npz archive.
#pragma once

#include "skerry/tools/formats/Array.h"

namespace skerry::formats {

inline constexpr llvm::StringLiteral npyMagic = "\x93NUMPY";
/// A header ends within this many bytes.
inline constexpr int64_t npyHeaderLimit = 1 << 17;

struct NpyHeader {
  /// NumPy's name of the element type, such as "<f4".
  std::string descr;
  bool fortranOrder = false;
  Shape shape;
  /// Where the data start.
  int64_t size = 0;

  /// `start` is the file, or at least its first `npyHeaderLimit` bytes.
  static llvm::Expected<NpyHeader> parse(llvm::StringRef start);
  /// Fails unless the elements are numbers, and fill a file of `fileSize`.
  llvm::Expected<NumberType> check(int64_t fileSize) const;
  /// Brings the file's data into row-major and native byte order.
  llvm::Expected<Array> normalize(Array data, const Context &context) const;
};

/// The result may borrow from `file`.
llvm::Expected<Array> readNpy(llvm::StringRef file, const Context &context);

/// What precedes row-major data, in native byte order.
std::string makeNpyHeader(llvm::StringRef descr, llvm::ArrayRef<int64_t> shape);
std::string makeNpyHeader(NumberType element, llvm::ArrayRef<int64_t> shape);

} // namespace skerry::formats
