// An image is a checksum of the rest, the build's digest, and then fields that
// each start with their length.
#include "skerry/codegen/Image.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFTypes.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

#include <gnu/libc-version.h>
#include <llvm-c/Core.h>

using namespace skerry;
using llvm::ArrayRef;
using llvm::StringRef;
using llvm::object::ELF64LE;

/// This library's own header, which the linker defines.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];

/// This library's notes, which hold the linker's hash of its contents. They are
/// read from memory, as the file may have been replaced since it was loaded.
static std::string getNotes() {
  auto *header = reinterpret_cast<const ELF64LE::Ehdr *>(__ehdr_start);
  auto *segments =
      reinterpret_cast<const ELF64LE::Phdr *>(__ehdr_start + header->e_phoff);
  std::string notes;
  for (const ELF64LE::Phdr &segment : ArrayRef(segments, header->e_phnum))
    if (segment.p_type == llvm::ELF::PT_NOTE)
      notes.append(__ehdr_start + segment.p_vaddr, segment.p_memsz);
  return notes;
}

uint64_t skerry::getBuildDigest() {
  static const uint64_t digest = [] {
    unsigned major, minor, patch;
    LLVMGetVersion(&major, &minor, &patch);
    return llvm::xxh3_64bits(llvm::formatv("{0} {1}.{2}.{3} {4}", getNotes(),
                                           major, minor, patch,
                                           gnu_get_libc_version())
                                 .str());
  }();
  return digest;
}

static StringRef toBytes(ArrayRef<SkerryType> types) {
  return {reinterpret_cast<const char *>(types.data()),
          types.size() * sizeof(SkerryType)};
}

static std::vector<SkerryType> toTypes(StringRef bytes) {
  std::vector<SkerryType> types(bytes.size() / sizeof(SkerryType));
  std::copy_n(bytes.data(), toBytes(types).size(),
              reinterpret_cast<char *>(types.data()));
  return types;
}

std::string skerry::encodeImage(const Image &image) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  llvm::support::endian::Writer writer(os, llvm::endianness::little);
  writer.write<uint64_t>(0);
  writer.write<uint64_t>(getBuildDigest());
  std::vector<StringRef> fields = {image.target.cpu,
                                   image.target.features,
                                   image.target.triple,
                                   image.signature.name,
                                   toBytes(image.signature.arguments),
                                   toBytes(image.signature.results),
                                   image.symbol};
  llvm::append_range(fields, image.objects);
  for (StringRef field : fields) {
    writer.write<uint64_t>(field.size());
    os << field;
  }
  llvm::support::endian::write64le(
      bytes.data(),
      llvm::xxh3_64bits(StringRef(bytes).substr(sizeof(uint64_t))));
  return bytes;
}

Result<Image> skerry::decodeImage(StringRef bytes) {
  // Past the end, it reads zeros and empty fields.
  llvm::DataExtractor reader(bytes, /*IsLittleEndian=*/true, sizeof(void *));
  uint64_t offset = 0;
  if (reader.getU64(&offset) !=
      llvm::xxh3_64bits(bytes.substr(sizeof(uint64_t))))
    return Status(SKERRY_INVALID_INPUT,
                  "the function's image is damaged, or is no image");
  if (reader.getU64(&offset) != getBuildDigest())
    return Status(SKERRY_UNSUPPORTED,
                  "the function's image is from another build of Skerry");

  auto next = [&] { return reader.getBytes(&offset, reader.getU64(&offset)); };
  // Braced lists are evaluated in order.
  Image image{
      {.cpu = next().str(), .features = next().str(), .triple = next().str()},
      {next().str(), toTypes(next()), toTypes(next())},
      next().str(),
      {}};
  for (StringRef object = next(); !object.empty(); object = next())
    image.objects.push_back(object);
  return image;
}
