#include "skerry/tools/formats/Npy.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <optional>

using namespace skerry;
using namespace skerry::formats;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

static_assert(std::endian::native == std::endian::little);

namespace {

/// NumPy's names without the byte order. ml_dtypes saves bf16 as two raw bytes.
constexpr struct {
  llvm::StringLiteral name;
  NumberType element;
} numpyTypes[] = {{"b1", {PartType::Bool}},
                  {"i1", {PartType::I8}},
                  {"i2", {PartType::I16}},
                  {"i4", {PartType::I32}},
                  {"i8", {PartType::I64}},
                  {"u1", {PartType::U8}},
                  {"u2", {PartType::U16}},
                  {"u4", {PartType::U32}},
                  {"u8", {PartType::U64}},
                  {"f2", {PartType::F16}},
                  {"V2", {PartType::BF16}},
                  {"f4", {PartType::F32}},
                  {"f8", {PartType::F64}},
                  {"f16", {PartType::LongDouble}},
                  {"c8", {PartType::F32, true}},
                  {"c16", {PartType::F64, true}},
                  {"c32", {PartType::LongDouble, true}}};

/// Parses the Python dictionary in a header. Each method is false on failure.
class DictionaryParser {
public:
  explicit DictionaryParser(StringRef text) : rest(text) {}

  bool parse(NpyHeader &header) {
    bool hasDescr = false, hasOrder = false, hasShape = false;
    auto parseItem = [&] {
      std::string key;
      if (!parseString(key) || !consume(":"))
        return false;
      if (key == "descr")
        return hasDescr = parseString(header.descr);
      if (key == "fortran_order") {
        header.fortranOrder = consume("True");
        return hasOrder = header.fortranOrder || consume("False");
      }
      header.shape.clear();
      return hasShape = key == "shape" && parseList("(", ")", [&] {
                          return parseExtent(header.shape.emplace_back());
                        });
    };
    return parseList("{", "}", parseItem) && hasDescr && hasOrder && hasShape &&
           rest.trim().empty();
  }

  /// Whether parsing stopped at a list, which only a record's fields are.
  bool stoppedAtFields() { return consume("[("); }

private:
  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  bool parseList(StringRef open, StringRef close,
                 llvm::function_ref<bool()> parseItem) {
    if (!consume(open))
      return false;
    while (!consume(close)) {
      if (!parseItem())
        return false;
      if (!consume(","))
        return consume(close);
    }
    return true;
  }

  bool parseString(std::string &value) {
    for (StringRef mark : {"'", "\""}) {
      if (!consume(mark))
        continue;
      auto [inside, after] = rest.split(mark);
      value = inside;
      rest = after;
      return true;
    }
    return false;
  }

  bool parseExtent(int64_t &extent) {
    rest = rest.ltrim();
    if (rest.consumeInteger(10, extent))
      return false;
    rest.consume_front("L"); // Python 2's long integers
    return extent >= 0;
  }

  StringRef rest;
};

Expected<NumberType> parseDescr(StringRef descr) {
  StringRef name = descr.ltrim("<>|=");
  for (const auto &type : numpyTypes)
    if (type.name == name)
      return type.element;
  if (name.starts_with("O"))
    return fail("it holds pickled Python objects, which are never loaded; save "
                "numbers with numpy.save, and a sparse matrix with "
                "scipy.sparse.save_npz");
  return fail("its dtype {0} is not a supported type of number", quote(descr));
}

} // namespace

Expected<NpyHeader> NpyHeader::parse(StringRef start) {
  StringRef rest = start;
  if (!rest.consume_front(npyMagic))
    return fail("it is not a NumPy array");
  auto cutShort = [] { return fail("it is cut short within its header"); };
  if (rest.size() < 6)
    return cutShort();
  int version = static_cast<uint8_t>(rest[0]);
  if (version < 1 || version > 3)
    return fail("it has version {0} of the .npy format, not 1, 2 or 3",
                version);
  int64_t length = version == 1
                       ? llvm::support::endian::read16le(rest.data() + 2)
                       : llvm::support::endian::read32le(rest.data() + 2);
  rest = rest.drop_front(version == 1 ? 4 : 6);

  NpyHeader header;
  header.size = rest.data() - start.data() + length;
  if (header.size > npyHeaderLimit)
    return fail("its header claims {0} bytes, and the limit is {1}",
                header.size, npyHeaderLimit);
  if (header.size > std::ssize(start))
    return cutShort();
  StringRef text = rest.take_front(length);
  if (DictionaryParser parser(text); !parser.parse(header)) {
    if (parser.stoppedAtFields())
      return fail("it holds records; save one of their fields instead");
    return fail("its header {0} is malformed", quote(text.trim()));
  }
  if (header.shape.size() > SKERRY_MAX_RANK)
    return fail("it has {0} axes, and the limit is {1}", header.shape.size(),
                SKERRY_MAX_RANK);
  return header;
}

Expected<NumberType> NpyHeader::check(int64_t fileSize) const {
  Expected<NumberType> element = parseDescr(descr);
  if (!element)
    return element;
  Expected<int64_t> bytes = countBytes(*element, shape);
  if (!bytes)
    return bytes.takeError();
  if (int64_t found = fileSize - size; found != *bytes)
    return fail("its shape {0} takes {1} bytes, but {2} follow the header; {3}",
                formatShape(shape), *bytes, found,
                found < *bytes ? "was it cut short?"
                               : "were several arrays saved to one file?");
  return element;
}

Expected<Array> NpyHeader::normalize(Array data, const Context &context) const {
  if (descr.starts_with('>'))
    if (Error error = data.swapBytes(context).moveInto(data))
      return error;
  if (fortranOrder)
    return data.fromColumnMajor(context);
  return data;
}

Expected<Array> formats::readNpy(StringRef file, const Context &context) {
  Expected<NpyHeader> header = NpyHeader::parse(file);
  if (!header)
    return header.takeError();
  Expected<NumberType> element = header->check(std::ssize(file));
  if (!element)
    return element.takeError();
  return header->normalize(
      Array(*element, header->shape, file.data() + header->size), context);
}

std::string formats::makeNpyHeader(StringRef descr,
                                   llvm::ArrayRef<int64_t> shape) {
  std::string text = llvm::formatv(
      "{{'descr': '{0}', 'fortran_order': False, 'shape': ({1}{2}), }", descr,
      llvm::iterator_range(shape), shape.size() == 1 ? "," : "");
  char versionAndLength[4] = {1, 0};
  // Spaces and a newline pad the header, so that the data are aligned.
  size_t before = npyMagic.size() + sizeof versionAndLength;
  text.resize(llvm::alignTo(before + text.size() + 1, 64) - before, ' ');
  text.back() = '\n';
  llvm::support::endian::write16le(versionAndLength + 2, text.size());
  return npyMagic.str().append(versionAndLength, sizeof versionAndLength) +
         text;
}

std::string formats::makeNpyHeader(NumberType element,
                                   llvm::ArrayRef<int64_t> shape) {
  const auto *type = llvm::find_if(
      numpyTypes, [&](const auto &type) { return type.element == element; });
  return makeNpyHeader((element.bytes() == 1 ? "|" : "<") + type->name.str(),
                       shape);
}
