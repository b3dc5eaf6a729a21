// Gets a file's bytes, tells its format and hands it to that format's reader.
#include "skerry/tools/formats/Compression.h"
#include "skerry/tools/formats/Formats.h"
#include "skerry/tools/formats/MatrixMarket.h"
#include "skerry/tools/formats/MatrixMarketText.h"
#include "skerry/tools/formats/Npy.h"
#include "skerry/tools/formats/Npz.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace skerry;
using namespace skerry::formats;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace {

/// Smaller files are read too fast to be worth a report of progress.
constexpr size_t longReadBytes = 16 << 20;
constexpr llvm::StringLiteral utf8Mark = "\xEF\xBB\xBF";

enum class Kind { Npy, Zip, Gzip, Text, Utf16Text, Unknown };

Kind identify(StringRef start) {
  if (start.starts_with(npyMagic))
    return Kind::Npy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6"))
    return Kind::Zip;
  if (start.starts_with("\x1F\x8B"))
    return Kind::Gzip;
  if (llvm::hasUTF16ByteOrderMark({start.data(), start.size()}))
    return Kind::Utf16Text;
  start.consume_front(utf8Mark);
  start = start.drop_while(isSpace);
  return start.empty() || isCommentMark(start.front()) ? Kind::Text
                                                       : Kind::Unknown;
}

bool isKnown(StringRef start) { return identify(start) != Kind::Unknown; }

/// What Windows PowerShell makes of redirected output.
Expected<Array> decodeUtf16(StringRef file, const Context &context) {
  int64_t count = std::ssize(file) / 2;
  Array units, text;
  if (Error error =
          Array::allocate({PartType::U16}, count, context).moveInto(units))
    return error;
  std::memcpy(units.mutableData(), file.data(), units.bytes());
  if (file.front() == '\xFE')
    if (Error error = units.swapBytes(context).moveInto(units))
      return error;
  if (Error error = Array::allocateBytes(3 * count, context).moveInto(text))
    return error;
  const auto *source = units.mutableData<const llvm::UTF16>();
  auto *first = text.mutableData<llvm::UTF8>(), *target = first;
  if (file.size() % 2 ||
      llvm::ConvertUTF16toUTF8(&source, source + count, &target,
                               first + text.bytes(), llvm::lenientConversion))
    return fail("its UTF-16 text is cut short");
  text.shape = {target - first};
  return text;
}

Expected<Contents> readText(StringRef text, const Request &request) {
  text.consume_front(utf8Mark);
  return readMatrixMarket(text, request);
}

/// The result may borrow from `file`.
Expected<Contents> readContents(StringRef file, const Request &request) {
  if (file.empty())
    return fail("the file is empty");
  switch (identify(file)) {
  case Kind::Npy: {
    Expected<Array> array = readNpy(file, request.context);
    if (!array)
      return array.takeError();
    return Contents{*array};
  }
  case Kind::Zip:
    return readNpz(file, request);
  case Kind::Text:
    return readText(file, request);
  case Kind::Utf16Text: {
    Expected<Array> text = decodeUtf16(file, request.context);
    if (!text)
      return text.takeError();
    return readText(text->text(), request);
  }
  case Kind::Gzip:
    return fail("it is gzipped twice; unpack it once");
  case Kind::Unknown:
    break;
  }
  // SuiteSparse hands out its matrices as .tar.gz.
  if (file.substr(257).starts_with("ustar"))
    return fail("it is a tar archive; unpack it and give the file inside");
  return fail("expected a .npy file, an .npz archive or a '%%MatrixMarket' "
              "banner, but it starts with {0}",
              quote(file.drop_while(isSpace).take_until(isLineEnd)));
}

Expected<Tensor> parse(StringRef file, const SkerryType &wanted,
                       const Context &context, Progress progress) {
  bool isLong = progress && file.size() >= longReadBytes;
  auto between = [&](double from, double to) {
    return [=](double fraction) {
      if (isLong)
        progress(from + fraction * (to - from));
    };
  };

  // Roughly how much is done after unpacking, and after parsing.
  double unpackedAt = 0, parsedAt = 0.9;
  Array unpacked;
  if (identify(file) == Kind::Gzip) {
    unpackedAt = 0.75;
    if (Error error = gunzip(file, isKnown, context, between(0, unpackedAt))
                          .moveInto(unpacked))
      return error;
    file = unpacked.text();
  }
  Expected<Contents> contents =
      readContents(file, {wanted, context, between(unpackedAt, parsedAt)});
  if (!contents)
    return contents.takeError();
  Expected<Tensor> tensor = toTensor(std::move(*contents), wanted, context);
  if (tensor && isLong)
    progress(1);
  return tensor;
}

Expected<Tensor> openAndParse(StringRef path, const SkerryType &wanted,
                              const Context &context, Progress progress) {
  Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  llvm::scope_exit close([&] { fs::closeFile(*file); });
  fs::file_status status;
  if (std::error_code error = fs::status(*file, status))
    return llvm::errorCodeToError(error);

  if (fs::is_regular_file(status)) {
    auto buffer = llvm::MemoryBuffer::getOpenFile(
        *file, path, status.getSize(), /*RequiresNullTerminator=*/false);
    if (!buffer)
      return llvm::errorCodeToError(buffer.getError());
    return parse((*buffer)->getBuffer(), wanted, context, progress);
  }
  // MemoryBuffer reads pipes too, but aborts if memory runs out.
  Expected<Array> bytes = drain(
      [&](llvm::MutableArrayRef<char> buffer) {
        return fs::readNativeFile(*file, buffer);
      },
      /*guess=*/0, isKnown, context);
  if (!bytes)
    return bytes.takeError();
  return parse(bytes->text(), wanted, context, progress);
}

Expected<Tensor> nameErrors(StringRef path, Expected<Tensor> tensor) {
  if (tensor)
    return tensor;
  StringRef separator = tensor.errorIsA<LineError>() ? ":" : ": ";
  return llvm::createStringError(path + separator +
                                 toString(tensor.takeError()));
}

} // namespace

Expected<Tensor> skerry::readTensor(StringRef path, const SkerryType &wanted,
                                    const Context &context, Progress progress) {
  return nameErrors(path, openAndParse(path, wanted, context, progress));
}

Expected<Tensor> skerry::parseTensor(llvm::MemoryBufferRef file,
                                     const SkerryType &wanted,
                                     const Context &context,
                                     Progress progress) {
  return nameErrors(file.getBufferIdentifier(),
                    parse(file.getBuffer(), wanted, context, progress));
}
