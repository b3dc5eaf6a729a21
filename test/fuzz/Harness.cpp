#include "skerry/test/fuzz/Harness.h"

#include "skerry/tools/formats/MatrixMarket.h"
#include "skerry/tools/formats/Npy.h"
#include "skerry/tools/formats/Npz.h"

#include "llvm/Support/MemoryBuffer.h"

#include <sys/mman.h>

using namespace skerry;
using namespace skerry::formats;
using llvm::StringRef;

/// LLVM's inline containers would poison memory that its library then uses.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

namespace {

void require(bool condition, const llvm::Twine &fault) {
  if (condition)
    return;
  llvm::errs() << fault << '\n';
  std::abort();
}

template <typename T>
T require(llvm::Expected<T> value) {
  if (!value)
    require(false, toString(value.takeError()));
  return std::move(*value);
}

/// With no pool, so that the sanitizers see where each array ends.
Context makeContext(size_t largestArray) {
  SkerryContextOptions options = {};
  options.threads = 1;
  options.allocatorState = reinterpret_cast<void *>(largestArray);
  options.allocate = [](void *largest, size_t bytes, size_t) {
    return bytes > reinterpret_cast<size_t>(largest) ? nullptr
                                                     : std::malloc(bytes);
  };
  options.deallocate = [](void *, void *data, size_t) { std::free(data); };
  return require(toExpected(Context::create(options)));
}

Shape listCoordinates(const Tensor &tensor) {
  Shape all;
  if (Pattern pattern = tensor.pattern())
    forEachEntry(pattern.indices(), [&](int64_t, llvm::ArrayRef<int64_t> at) {
      llvm::append_range(all, at);
    });
  return all;
}

void checkReadsBack(const Tensor &tensor, StringRef file) {
  static const Context roomy = makeContext(SIZE_MAX);
  Tensor copy = require(parseTensor({file, "copy"}, tensor.type(), roomy));
  require(listCoordinates(copy) == listCoordinates(tensor),
          "the entries changed");
  NumberType element = NumberType::of(tensor.type().element);
  int64_t size = element.scalarBytes();
  auto bytesOf = [&](const Tensor &of, int64_t i) {
    return StringRef(static_cast<const char *>(of.data()) + i * size, size);
  };
  // Only the payload of a NaN may change, and it is not printed.
  for (int64_t i = 0; i < tensor.count() * element.parts(); ++i)
    if (bytesOf(copy, i) != bytesOf(tensor, i))
      require(formatScalar(element.scalar, copy.data(), i) ==
                  formatScalar(element.scalar, tensor.data(), i),
              "a value changed");
}

void checkTensor(const Tensor &tensor, const SkerryType &wanted) {
  const SkerryType &type = tensor.type();
  require(std::memcmp(&type, &wanted, offsetof(SkerryType, shape)) == 0,
          "wanted " + toString(wanted) + ", but got " + toString(type));
  printTensor(llvm::nulls(), tensor);

  if (type.format == SKERRY_DENSE) {
    Array values(NumberType::of(type.element),
                 llvm::ArrayRef(type.shape, type.rank), tensor.data());
    return checkReadsBack(tensor, makeNpyHeader(values.element, values.shape) +
                                      values.text().str());
  }
  checkReadsBack(tensor, fuzz::capture([&](llvm::raw_fd_ostream &os) {
                   return writeNpz(os, tensor);
                 }));
  if (type.rank == 2 && type.denseDims == 0) {
    std::string text;
    llvm::raw_string_ostream os(text);
    writeMatrixMarket(os, tensor);
    checkReadsBack(tensor, text);
  }
}

} // namespace

fuzz::Input::Input(const uint8_t *data, size_t size)
    : text(reinterpret_cast<const char *>(data), size) {}

int64_t fuzz::Input::choose(size_t position, int64_t count) const {
  if (position >= text.size())
    return 0;
  return static_cast<uint8_t>(text[position] - '0') % count;
}

void fuzz::Input::check(StringRef file) const {
  SkerryType wanted = {};
  wanted.element = choose(0, SKERRY_UI64 + 1);
  wanted.rank = choose(1, SKERRY_MAX_RANK + 1);
  std::fill_n(wanted.shape, wanted.rank, SKERRY_DYNAMIC);
  wanted.format = wanted.rank ? choose(2, SKERRY_COO + 1) : SKERRY_DENSE;
  if (wanted.format == SKERRY_CSR && wanted.rank != 2 && wanted.rank != 3)
    wanted.format = SKERRY_COO;
  if (wanted.format != SKERRY_DENSE)
    wanted.index = choose(3, 2) ? SKERRY_I64 : SKERRY_I32;
  if (wanted.format == SKERRY_COO)
    wanted.denseDims = choose(4, wanted.rank);

  static const Context small = makeContext(256 << 10);
  // A copy of the exact size has no terminator to hide a read past the end.
  std::vector<char> exact(file.begin(), file.end());
  if (llvm::Expected<Tensor> tensor =
          parseTensor({{exact.data(), exact.size()}, "input"}, wanted, small)) {
    checkTensor(*tensor, wanted);
  } else {
    std::string message = toString(tensor.takeError());
    require(message.starts_with("input:") && message.size() < 1000 &&
                llvm::all_of(message, [](char c) { return c >= ' '; }) &&
                !message.ends_with("changed while it was read"),
            "a poor message: " + message);
  }
  require(small.statistic(SKERRY_CURRENT_BYTES) == 0, "an array leaked");
}

std::string
fuzz::capture(llvm::function_ref<llvm::Error(llvm::raw_fd_ostream &)> write) {
  int file = memfd_create("capture", 0);
  llvm::raw_fd_ostream os(file, /*shouldClose=*/true);
  if (llvm::Error error = write(os))
    require(false, toString(std::move(error)));
  os.flush();
  return require(llvm::errorOrToExpected(
                     llvm::MemoryBuffer::getOpenFile(file, "capture", -1)))
      ->getBuffer()
      .str();
}
