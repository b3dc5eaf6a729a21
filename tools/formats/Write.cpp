// Gives each result its file's name and format.
#include "skerry/tools/formats/Formats.h"
#include "skerry/tools/formats/MatrixMarket.h"
#include "skerry/tools/formats/Npy.h"
#include "skerry/tools/formats/Npz.h"
#include "skerry/tools/output/Replacements.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace skerry;
using namespace skerry::formats;
using llvm::Error;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace {

constexpr llvm::StringLiteral npy = ".npy", npz = ".npz", mtx = ".mtx";

StringRef suffixFor(const SkerryType &type, SparseFile sparseFile) {
  if (type.format == SKERRY_DENSE)
    return npy;
  bool isMatrix = type.rank == 2 && type.denseDims == 0;
  return isMatrix && sparseFile == SparseFile::MatrixMarket ? mtx : npz;
}

Error writeTensor(llvm::raw_fd_ostream &os, const Tensor &tensor,
                  StringRef suffix) {
  if (suffix == npz)
    return writeNpz(os, tensor);
  if (suffix == mtx) {
    writeMatrixMarket(os, tensor);
  } else {
    const SkerryType &type = tensor.type();
    Array values(NumberType::of(type.element),
                 llvm::ArrayRef(type.shape, type.rank), tensor.data());
    os << makeNpyHeader(values.element, values.shape) << values.text();
  }
  return Error::success();
}

} // namespace

Error skerry::writeResults(StringRef folder, llvm::ArrayRef<Tensor> results,
                           SparseFile sparseFile) {
  if (std::error_code code = fs::create_directories(
          folder, /*IgnoreExisting=*/true, fs::perms::all_all))
    return fail("{0}: cannot create the folder: {1}", folder, code.message());

  Replacements replacements;
  for (size_t position = 0; position < results.size(); ++position) {
    const Tensor &tensor = results[position];
    StringRef suffix = suffixFor(tensor.type(), sparseFile);
    llvm::SmallString<128> path = folder;
    llvm::sys::path::append(path, "result" + llvm::Twine(position) + suffix);
    if (Error error = replacements.add(path, [&](llvm::raw_fd_ostream &os) {
          return writeTensor(os, tensor, suffix);
        }))
      return error;
  }
  return replacements.commit();
}
