#include "skerry/tools/formats/Npz.h"

#include "skerry/tools/formats/Compression.h"
#include "skerry/tools/formats/Npy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace skerry;
using namespace skerry::formats;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

namespace {

/// An archive's arrays by their keys. Errors name the key.
class Archive {
public:
  Archive(ZipReader zip, const Context &context)
      : zip(std::move(zip)), context(context) {}

  llvm::SmallVector<StringRef> keys() const {
    return llvm::to_vector(llvm::map_range(zip.members(), keyOf));
  }
  bool has(StringRef key) const { return llvm::is_contained(keys(), key); }

  /// `shape` is what it must have, and may hold SKERRY_DYNAMIC.
  Expected<Array> numbers(StringRef key,
                          std::optional<ArrayRef<int64_t>> shape = {}) {
    return withMember<Array>(
        key, [&](const Member &member, const NpyHeader &header) {
          return readNumbers(member, header, shape);
        });
  }

  /// Likewise, as `index`; or if that is 0, as i32 or i64, whichever is nearer.
  Expected<Array> integers(StringRef key, ArrayRef<int64_t> shape,
                           int64_t index = 0) {
    return withMember<Array>(
        key,
        [&](const Member &member, const NpyHeader &header) -> Expected<Array> {
          Expected<Array> array = readNumbers(member, header, shape);
          if (!array || (!index && array->element == NumberType{PartType::I32}))
            return array;
          return array->convert(index ? index : SKERRY_I64, context);
        });
  }

  /// A short ASCII string, saved as bytes or as UTF-32.
  Expected<std::string> word(StringRef key) {
    return withMember<std::string>(
        key,
        [&](const Member &member,
            const NpyHeader &header) -> Expected<std::string> {
          int64_t size = member.size - header.size;
          if (header.descr.find_first_of("SU") == std::string::npos ||
              size > 256)
            return fail("it is not a short string");
          std::string text(size, '\0');
          if (Error error = zip.read(member, header.size, size, text.data()))
            return error;
          std::erase(text, '\0');
          return text;
        });
  }

private:
  using Member = ZipReader::Member;

  static StringRef keyOf(const Member &member) {
    StringRef key = member.name;
    key.consume_back(".npy");
    return key;
  }

  template <typename T, typename Function>
  Expected<T> withMember(StringRef key, Function function) {
    const Member *member = llvm::find_if(
        zip.members(), [&](const Member &each) { return keyOf(each) == key; });
    if (member == zip.members().end())
      return fail("the archive lacks the array {0}", quote(key));
    Expected<NpyHeader> header = readHeader(*member);
    Expected<T> result =
        header ? function(*member, *header) : Expected<T>(header.takeError());
    if (result)
      return result;
    return fail("array {0}: {1}", quote(key), toString(result.takeError()));
  }

  Expected<NpyHeader> readHeader(const Member &member) {
    std::string start(std::min(member.size, npyHeaderLimit), '\0');
    if (Error error = zip.read(member, 0, std::ssize(start), start.data()))
      return error;
    return NpyHeader::parse(start);
  }

  /// Checks all that the header says before it unpacks anything.
  Expected<Array> readNumbers(const Member &member, const NpyHeader &header,
                              std::optional<ArrayRef<int64_t>> shape) {
    Expected<NumberType> element = header.check(member.size);
    if (!element)
      return element.takeError();
    if (shape && !fits(header.shape, *shape))
      return fail("expected the shape {0}, but it has {1}", formatShape(*shape),
                  formatShape(header.shape));
    Expected<Array> data = Array::allocate(*element, header.shape, context);
    if (!data)
      return data;
    if (Error error =
            zip.read(member, header.size, data->bytes(), data->mutableData()))
      return error;
    return header.normalize(*data, context);
  }

  ZipReader zip;
  const Context &context;
};

/// Reads the layouts of scipy.sparse.save_npz, and Skerry's extensions of them.
class SparseReader {
public:
  SparseReader(Archive &archive, const Context &context)
      : archive(archive), context(context) {}

  Expected<Contents> read() {
    Expected<std::string> format = archive.word("format");
    if (!format)
      return format.takeError();
    if (Error error = readShape())
      return error;
    if (*format == "coo")
      return readCoo();
    if (*format == "csr" && shape.size() <= 3)
      return shape.size() == 1 ? readCsrVector() : readCsr(shape);
    if (*format == "csc" && shape.size() == 2)
      return readCsc();
    if (*format == "bsr" && shape.size() == 2)
      return readBsr();
    if (*format == "dia" && shape.size() == 2)
      return readDia();
    return fail("there is no sparse format {0} of rank {1}", quote(*format),
                shape.size());
  }

private:
  static constexpr int64_t any = SKERRY_DYNAMIC;

  Error readShape() {
    Expected<Array> extents = archive.integers("shape", any, SKERRY_I64);
    if (!extents)
      return extents.takeError();
    if (extents->count() < 1 || extents->count() > SKERRY_MAX_RANK)
      return fail("it has {0} axes, and a sparse tensor has 1 to {1}",
                  extents->count(), SKERRY_MAX_RANK);
    for (int64_t axis = 0; axis < extents->count(); ++axis) {
      shape.push_back(load<int64_t>(extents->data(), axis));
      if (shape.back() < 0)
        return fail("its shape has the negative extent {0}", shape.back());
    }
    return Error::success();
  }

  /// Two index arrays of the given lengths, in one type.
  Expected<std::pair<Array, Array>> readPair(StringRef firstKey,
                                             int64_t firstLength,
                                             StringRef secondKey,
                                             int64_t secondLength) {
    Array first, second;
    if (Error error = archive.integers(firstKey, firstLength).moveInto(first))
      return error;
    if (Error error =
            archive.integers(secondKey, secondLength).moveInto(second))
      return error;
    if (first.element != second.element)
      for (Array *array : {&first, &second})
        if (Error error = array->convert(SKERRY_I64, context).moveInto(*array))
          return error;
    return std::pair(first, second);
  }

  Expected<Contents> readCoo() {
    bool hasCoords = archive.has("coords");
    Array coordinates;
    if (hasCoords)
      if (Error error =
              archive.integers("coords", {any, any}).moveInto(coordinates))
        return error;
    int64_t sparseRank = hasCoords ? coordinates.shape[0] : 2;
    if (sparseRank < 1 || sparseRank > std::ssize(shape))
      return fail("it has coordinates on {0} axes, but the shape {1}",
                  sparseRank, formatShape(shape));
    ArrayRef<int64_t> sparseShape = ArrayRef(shape).take_front(sparseRank);

    Shape dataShape = {hasCoords ? coordinates.shape[1] : any};
    dataShape.append(shape.begin() + sparseRank, shape.end());
    Expected<Array> data = archive.numbers("data", dataShape);
    if (!data)
      return data.takeError();
    if (hasCoords)
      return Contents::fromCoordinates(sparseShape, coordinates, *data);

    int64_t count = data->shape[0];
    auto pair = readPair("row", count, "col", count);
    if (!pair)
      return pair.takeError();
    auto [rows, columns] = *pair;
    SkerryIndices indices =
        describeIndices(SKERRY_COO, sparseShape, count, rows);
    indices.coordinates[0] = rows.data();
    indices.coordinates[1] = columns.data();
    return Contents{*data, indices, {rows, columns}};
  }

  /// `indptr` and `indices` as CSR of `csrShape`, with an entry per item of
  /// `data`. Both may have spare room after the last row, as in SciPy.
  Expected<Contents> readCompressed(ArrayRef<int64_t> csrShape, Array data) {
    Expected<int64_t> rows = countBytes({PartType::U8}, csrShape.drop_back());
    if (!rows)
      return rows.takeError();
    int64_t count = data.shape[0];
    auto pair = readPair("indptr", std::min(*rows, INT64_MAX - 1) + 1,
                         "indices", count);
    if (!pair)
      return pair.takeError();
    auto [offsets, columns] = *pair;
    SkerryIndices indices =
        describeIndices(SKERRY_CSR, csrShape, count, offsets);
    indices.offsets = offsets.data();
    data.shape[0] = indices.count = std::clamp<int64_t>(
        loadIndex(indices.offsets, indices.index, *rows), 0, count);
    indices.coordinates[indices.rank - 1] = columns.data();
    return Contents{data, indices, {offsets, columns}};
  }

  Expected<Contents> readCsr(ArrayRef<int64_t> csrShape) {
    Expected<Array> data = archive.numbers("data", any);
    if (!data)
      return data.takeError();
    return readCompressed(csrShape, *data);
  }

  /// Turns a CSR matrix into COO of `shape` with the same values.
  /// `place(row, column, item)` gives the coordinates of an entry's item.
  template <typename Place>
  Expected<Contents> expand(Expected<Contents> csr, Place place) {
    if (!csr)
      return csr;
    const SkerryIndices &indices = *csr->indices;
    if (Error error = checkCompressed(indices))
      return error;
    Array values = csr->values;
    int64_t count = values.count(), items = product(csr->denseShape());
    values.shape = {count};
    Expected<Array> coordinates =
        Array::allocate({PartType::I64}, {std::ssize(shape), count}, context);
    if (!coordinates)
      return coordinates.takeError();
    auto *target = coordinates->mutableData<int64_t>();
    forEachEntry(indices, [&](int64_t entry, ArrayRef<int64_t> at) {
      for (int64_t item = 0; item < items; ++item)
        for (auto [axis, value] : llvm::enumerate(place(at[0], at[1], item)))
          target[axis * count + entry * items + item] = value;
    });
    return Contents::fromCoordinates(shape, *coordinates, values);
  }

  /// The runtime checks CSR too, but only after `expand` has relied on it, and
  /// would call the columns of CSC rows.
  static Error checkCompressed(const SkerryIndices &csr) {
    int64_t previous = 0;
    for (int64_t i = 0; i <= csr.shape[0]; ++i) {
      int64_t offset = loadIndex(csr.offsets, csr.index, i);
      if (offset < previous || (i == 0 && offset != 0) ||
          (i == csr.shape[0] && offset != csr.count))
        return fail("'indptr' must rise from 0 to {0}, but indptr[{1}] is {2}",
                    csr.count, i, offset);
      previous = offset;
    }
    for (int64_t i = 0; i < csr.count; ++i)
      if (int64_t index = loadIndex(csr.coordinates[1], csr.index, i);
          index < 0 || index >= csr.shape[1])
        return fail("indices[{0}] is {1}, out of range for the extent {2}", i,
                    index, csr.shape[1]);
    return Error::success();
  }

  Expected<Contents> readCsrVector() {
    return expand(readCsr({1, shape[0]}), [](int64_t, int64_t column, int64_t) {
      return std::array{column};
    });
  }

  Expected<Contents> readCsc() {
    return expand(readCsr({shape[1], shape[0]}),
                  [](int64_t column, int64_t row, int64_t) {
                    return std::array{row, column};
                  });
  }

  Expected<Contents> readBsr() {
    Expected<Array> data = archive.numbers("data", Shape{any, any, any});
    if (!data)
      return data.takeError();
    int64_t height = data->shape[1], width = data->shape[2];
    if (!height || !width || shape[0] % height || shape[1] % width)
      return fail("blocks of {0} by {1} do not tile the shape {2}", height,
                  width, formatShape(shape));
    return expand(readCompressed({shape[0] / height, shape[1] / width}, *data),
                  [&](int64_t row, int64_t column, int64_t item) {
                    return std::array{row * height + item / width,
                                      column * width + item % width};
                  });
  }

  /// data[k, j] lies in column j and row j - offsets[k]. Zeros pad diagonals,
  /// so they are no entries, as in SciPy.
  Expected<Contents> readDia() {
    Array data, offsets;
    if (Error error = archive.numbers("data", Shape{any, any}).moveInto(data))
      return error;
    if (Error error = archive.integers("offsets", data.shape[0], SKERRY_I64)
                          .moveInto(offsets))
      return error;
    auto forEachCell = [&](auto function) {
      for (int64_t k = 0; k < data.shape[0]; ++k)
        for (int64_t j = 0; j < std::min(data.shape[1], shape[1]); ++j) {
          int64_t row, position = k * data.shape[1] + j;
          if (!llvm::SubOverflow(j, load<int64_t>(offsets.data(), k), row) &&
              row >= 0 && row < shape[0] && !data.isZero(position, 1))
            function(row, j, position);
        }
    };
    int64_t count = 0;
    forEachCell([&](auto...) { ++count; });

    Array coordinates, values;
    if (Error error = Array::allocate({PartType::I64}, {2, count}, context)
                          .moveInto(coordinates))
      return error;
    if (Error error =
            Array::allocate(data.element, count, context).moveInto(values))
      return error;
    auto *target = coordinates.mutableData<int64_t>();
    int64_t entry = 0, size = data.element.bytes();
    forEachCell([&](int64_t row, int64_t column, int64_t position) {
      target[entry] = row;
      target[count + entry] = column;
      std::memcpy(values.mutableData() + entry++ * size,
                  data.data() + position * size, size);
    });
    return Contents::fromCoordinates(shape, coordinates, values);
  }

  Archive &archive;
  const Context &context;
  Shape shape;
};

/// A member of `shape` whose data are `pieces`, all equally long.
ZipEntry makeMember(StringRef key, int64_t skerryElement,
                    ArrayRef<int64_t> shape, ArrayRef<const void *> pieces) {
  NumberType element = NumberType::of(skerryElement);
  ZipEntry entry{(key + ".npy").str(), makeNpyHeader(element, shape), {}};
  for (const void *piece : pieces)
    entry.body.emplace_back(static_cast<const char *>(piece),
                            product(shape) * element.bytes() / pieces.size());
  return entry;
}

} // namespace

Expected<Contents> formats::readNpz(StringRef file, const Request &request) {
  Expected<ZipReader> zip = ZipReader::open(file, request.progress);
  if (!zip)
    return zip.takeError();
  Archive archive(std::move(*zip), request.context);
  llvm::SmallVector<StringRef> keys = archive.keys();
  if (keys.size() == 1) {
    Expected<Array> array = archive.numbers(keys[0]);
    if (!array)
      return array.takeError();
    return Contents{*array};
  }
  if (!archive.has("format"))
    return fail("expected one array, or what scipy.sparse.save_npz writes, but "
                "the archive has {0} members: {1}",
                keys.size(), quote(llvm::join(keys, ", ")));
  return SparseReader(archive, request.context).read();
}

Error formats::writeNpz(llvm::raw_fd_ostream &os, const Tensor &tensor) {
  const SkerryType &type = tensor.type();
  SkerryIndices indices = tensor.pattern().indices();
  ArrayRef<const void *> coordinates(indices.coordinates, indices.rank);
  bool isCsr = type.format == SKERRY_CSR;
  Shape dataShape = {indices.count};
  dataShape.append(type.shape + indices.rank, type.shape + type.rank);
  const bool isArray = true;

  llvm::SmallVector<ZipEntry, 6> members = {
      {"format.npy", makeNpyHeader("|S3", {}), {isCsr ? "csr" : "coo"}},
      makeMember("shape", SKERRY_I64, type.rank, {type.shape}),
      makeMember("data", type.element, dataShape, {tensor.data()}),
      makeMember("_is_array", SKERRY_I1, {}, {&isArray})};
  auto addIndices = [&](StringRef key, ArrayRef<int64_t> shape,
                        ArrayRef<const void *> pieces) {
    members.push_back(makeMember(key, indices.index, shape, pieces));
  };
  if (isCsr) {
    int64_t rows = product(ArrayRef(indices.shape, indices.rank - 1));
    addIndices("indptr", rows + 1, indices.offsets);
    addIndices("indices", indices.count, coordinates.back());
  } else if (type.rank == 2 && indices.rank == 2) {
    addIndices("row", indices.count, coordinates[0]);
    addIndices("col", indices.count, coordinates[1]);
  } else {
    addIndices("coords", {indices.rank, indices.count}, coordinates);
  }
  return writeZip(os, members);
}
