// Writes results beside their final names, and renames them once all are whole.
#include "skerry/tools/formats/Formats.h"
#include "skerry/tools/formats/MatrixMarket.h"
#include "skerry/tools/formats/Npy.h"
#include "skerry/tools/formats/Npz.h"
#include "skerry/tools/formats/Temporary.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <atomic>
#include <csignal>
#include <deque>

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
    Array values(Element::of(type.element),
                 llvm::ArrayRef(type.shape, type.rank), tensor.data());
    os << makeNpyHeader(values.element, values.shape) << values.text();
  }
  return Error::success();
}

/// A result under a temporary name.
class PendingResult {
public:
  PendingResult(StringRef folder, size_t position, StringRef suffix)
      : stem(folder), temporary(folder, getName(position) + "."),
        suffix(suffix) {
    llvm::sys::path::append(stem, getName(position));
  }

  Error write(const Tensor &tensor) const {
    // Renaming would fail, but only after earlier results had been replaced.
    if (fs::is_directory(stem + suffix))
      return check(std::make_error_code(std::errc::is_a_directory));
    std::error_code code;
    llvm::raw_fd_ostream os(temporary.name, code, fs::CD_CreateNew);
    if (code)
      return check(code);
    Error error = writeTensor(os, tensor, suffix);
    os.close();
    if (!os.has_error())
      return check(std::move(error));
    llvm::consumeError(std::move(error));
    code = os.error();
    os.clear_error();
    return check(code);
  }

  Error commit() const {
    return check(fs::rename(temporary.name, stem + suffix));
  }

  Error removeOtherSuffixes() const {
    for (StringRef other : {npy, npz, mtx})
      if (other != suffix && fs::is_regular_file(stem + other))
        if (std::error_code code = fs::remove(stem + other))
          return fail("{0}{1}: cannot remove this earlier result: {2}", stem,
                      other, code.message());
    return Error::success();
  }

private:
  static std::string getName(size_t position) {
    return "result" + std::to_string(position);
  }
  Error check(Error error) const {
    if (!error)
      return error;
    return fail("{0}{1}: cannot write it: {2}", stem, suffix,
                toString(std::move(error)));
  }
  Error check(std::error_code code) const {
    return check(llvm::errorCodeToError(code));
  }

  llvm::SmallString<128> stem;
  Temporary temporary;
  StringRef suffix;
};

/// Holds back interrupts while it lives. A signal mask would not do, as the
/// runtime's threads could take the signal.
class DeferredInterrupts {
public:
  DeferredInterrupts() {
    struct sigaction note = {};
    note.sa_handler = [](int signal) { received = signal; };
    note.sa_flags = SA_RESTART;
    for (auto [signal, action] : llvm::zip_equal(signals, previous))
      sigaction(signal, &note, &action);
  }
  DeferredInterrupts(const DeferredInterrupts &) = delete;
  ~DeferredInterrupts() {
    for (auto [signal, action] : llvm::zip_equal(signals, previous))
      sigaction(signal, &action, nullptr);
    if (int signal = received.exchange(0))
      std::raise(signal);
  }

private:
  static constexpr int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  static inline std::atomic<int> received;
  struct sigaction previous[std::size(signals)];
};

} // namespace

Error skerry::writeResults(StringRef folder, llvm::ArrayRef<Tensor> results,
                           SparseFile sparseFile) {
  if (std::error_code code = fs::create_directories(
          folder, /*IgnoreExisting=*/true, fs::perms::all_all))
    return fail("{0}: cannot create the folder: {1}", folder, code.message());

  std::deque<PendingResult> pending;
  for (auto [position, tensor] : llvm::enumerate(results)) {
    pending.emplace_back(folder, position,
                         suffixFor(tensor.type(), sparseFile));
    if (Error error = pending.back().write(tensor))
      return error;
  }

  // So that the folder never holds a mix of two runs.
  DeferredInterrupts deferred;
  for (const PendingResult &result : pending)
    if (Error error = result.commit())
      return error;
  for (const PendingResult &result : pending)
    if (Error error = result.removeOtherSuffixes())
      return error;
  return Error::success();
}
