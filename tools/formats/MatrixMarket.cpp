// The body is cut into chunks of whole lines. One parallel pass counts each
// chunk's entries, and a second parses them straight into their places. So
// memory follows what the file holds, never what its header claims.
#include "skerry/tools/formats/MatrixMarket.h"

#include "skerry/tools/formats/MatrixMarketText.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

using namespace skerry;
using namespace skerry::formats;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
using Symmetry = MatrixMarketHeader::Symmetry;

namespace {

constexpr size_t chunkBytes = 256 << 10;
/// Between rounds, progress is reported and an error ends the read.
constexpr size_t chunksPerThreadAndRound = 32;

/// Lines of the body, starting with the end of the line before.
struct Chunk {
  StringRef text;
  int64_t first = 0, count = 0;
  const char *badLine = nullptr;
};

/// Runs on the context's threads, as compiled code does.
Error forEachChunk(llvm::MutableArrayRef<Chunk> chunks, const Context &context,
                   llvm::function_ref<void(Chunk &)> function) {
  auto body = [&](int64_t position) { function(chunks[position]); };
  SkerryFrame *frame = skerryFrameBegin(context.get());
  if (frame)
    skerryFrameParallelFor(
        frame, "parsing", std::ssize(chunks), /*scratchBytes=*/0,
        [](void *captures, int64_t position, void *) {
          (*static_cast<decltype(body) *>(captures))(position);
        },
        &body);
  return toError(Status(skerryFrameEnd(frame, /*results=*/nullptr)));
}

/// How many lines hold more than blanks and a comment.
int64_t countEntries(StringRef text) {
  // Where no line is indented or a comment, first characters tell. This loop
  // is vectorized, and its counters are bytes to fill the vectors.
  int64_t count = 0;
  uint8_t unsure = 0;
  const uint8_t *bytes = text.bytes_begin();
  for (size_t first = 1; first < text.size() && !unsure; first += 256) {
    uint8_t starts = 0;
    for (size_t i = first; i < std::min(first + 256, text.size()); ++i) {
      uint8_t before = bytes[i - 1], c = bytes[i];
      uint8_t isStart =
          ((before == '\n') | (before == '\r')) & (c != '\n') & (c != '\r');
      starts += isStart;
      unsure |= isStart & (c <= '%');
    }
    count += starts;
  }
  if (!unsure)
    return count;
  count = 0;
  for (Scanner scanner(text); scanner.findWord(); scanner.takeLine())
    ++count;
  return count;
}

/// Reads values as `Number`s: int64_t for an integer tensor, otherwise double.
template <typename Number>
class BodyReader {
public:
  BodyReader(StringRef file, const MatrixMarketHeader &header,
             const Request &request)
      : file(file), header(header), request(request), context(request.context),
        axes(header.axes()), parts(std::max<int64_t>(header.parts, 1)),
        isMirrored(header.symmetry != Symmetry::General) {}

  Expected<Contents> read() {
    if (Error error = split())
      return error;
    if (Error error = allocate())
      return error;
    if (Error error = parseChunks())
      return error;
    if (count != header.entries)
      return errorAt(header.sizeLine,
                     fail("the size line promises {0} {1}, but the file "
                          "has {2}{3}",
                          header.entries,
                          header.entries == 1 ? "entry" : "entries", count,
                          count < header.entries ? "; was it cut short?" : ""));
    return header.isSparse ? finishSparse() : finishDense();
  }

private:
  Error split() {
    for (StringRef rest = header.body; !rest.empty();) {
      size_t end = rest.find_if(isLineEnd, std::min(chunkBytes, rest.size()));
      chunks.push_back({rest.take_front(end)});
      rest = rest.substr(end);
    }
    if (Error error = forEachChunk(chunks, context, [](Chunk &chunk) {
          chunk.count = countEntries(chunk.text);
        }))
      return error;
    for (Chunk &chunk : chunks)
      chunk.first = std::exchange(count, count + chunk.count);
    return Error::success();
  }

  Error allocate() {
    capacity = header.isSparse && isMirrored ? 2 * count : count;
    bool isSmall = std::max(*llvm::max_element(header.shape), capacity) <=
                   std::numeric_limits<int32_t>::max();
    index = isSmall ? SKERRY_I32 : SKERRY_I64;
    if (Error error =
            Array::allocate(NumberType::of(index), {axes, capacity}, context)
                .moveInto(coordinates))
      return error;
    NumberType element = {NumberType::of(elementOf<Number>).scalar, parts == 2};
    if (Error error =
            Array::allocate(element, capacity, context).moveInto(values))
      return error;
    indices = coordinates.mutableData();
    numbers = values.mutableData<Number>();
    return Error::success();
  }

  Error parseChunks() {
    size_t round = chunksPerThreadAndRound * context.threads();
    for (size_t done = 0; done < chunks.size();) {
      auto some = llvm::MutableArrayRef(chunks).slice(done).take_front(round);
      if (Error error = forEachChunk(some, context,
                                     [&](Chunk &chunk) { parseChunk(chunk); }))
        return error;
      for (const Chunk &chunk : some)
        if (chunk.badLine)
          return errorAt(chunk.badLine, explain(chunk.badLine));
      done += some.size();
      request.progress(static_cast<double>(done) / chunks.size());
    }
    return Error::success();
  }

  void parseChunk(Chunk &chunk) const {
    Scanner scanner(chunk.text);
    for (int64_t entry = chunk.first, end = entry + chunk.count;
         entry < end && scanner.findWord(); ++entry) {
      const char *line = scanner.position();
      if (!parseEntry(scanner, entry)) {
        chunk.badLine = line;
        return;
      }
    }
  }

  bool parseEntry(Scanner &scanner, int64_t entry) const {
    for (int64_t axis = 0; axis < axes; ++axis) {
      int64_t position;
      if (!scanner.takeNumber(position) || position < 1 ||
          position > header.shape[axis])
        return false;
      storeIndex(indices, index, axis * capacity + entry, position - 1);
    }
    if (header.parts == 0)
      numbers[entry] = 1;
    for (int64_t part = 0; part < header.parts; ++part)
      if (!scanner.takeNumber(numbers[entry * parts + part]))
        return false;
    return !scanner.findWordInLine();
  }

  /// Why `parseEntry` refused the line.
  Error explain(const char *line) const {
    auto words = Scanner(file.substr(line - file.data())).takeWords();
    if (std::ssize(words) != axes + header.parts)
      return explainLength(words);
    for (int64_t axis = 0; axis < axes; ++axis) {
      int64_t position;
      if (Error error = parseNumber(words[axis], position))
        return error;
      StringRef name = axes == 1 ? "index" : axis == 0 ? "row" : "column";
      if (position == 0)
        return fail("the {0} is 0, but Matrix Market counts from 1; are the "
                    "indices zero-based?",
                    name);
      if (position < 0 || position > header.shape[axis])
        return fail("the {0} is {1}, outside the size line's 1 to {2}", name,
                    position, header.shape[axis]);
    }
    for (StringRef word : llvm::drop_begin(words, axes)) {
      Number value;
      if (Error error = parseNumber(word, value))
        return error;
    }
    return fail("the file changed while it was read");
  }

  Error explainLength(llvm::ArrayRef<StringRef> words) const {
    constexpr const char *indexNames[] = {"", "INDEX ", "ROW COLUMN "};
    constexpr const char *valueNames[] = {"", "VALUE", "REAL IMAGINARY"};
    constexpr const char *fields[] = {"pattern", "real", "complex"};
    std::string wanted =
        std::string(indexNames[axes]) + valueNames[header.parts];
    std::string found, hint;
    for (StringRef word : words)
      found += word.take_front(100).str() + " ";
    int64_t foundParts = std::ssize(words) - axes;
    if (StringRef(found).find_first_of(",;") != StringRef::npos)
      hint = "; only spaces and tabs separate numbers";
    else if (!header.isSparse && foundParts > header.parts)
      hint = "; an array has one value a line, column by column";
    else if (foundParts < header.parts && words.back().end() == file.end())
      hint = "; was the file cut short?";
    else if (foundParts >= 0 && foundParts <= 2)
      hint =
          llvm::formatv("; should the banner say '{0}'?", fields[foundParts]);
    return fail("expected '{0}', but found {1}{2}", StringRef(wanted).rtrim(),
                quote(StringRef(found).rtrim()), hint);
  }

  Error errorAt(const char *position, Error cause) const {
    return llvm::make_error<LineError>(file, position, std::move(cause));
  }

  Error errorAtEntry(int64_t entry, Error cause) const {
    Scanner scanner(header.body);
    while (scanner.findWord() && entry-- > 0)
      scanner.takeLine();
    return errorAt(scanner.position(), std::move(cause));
  }

  /// Stores the value that faces `entry` across the diagonal.
  Error mirrorValue(int64_t entry, Number *target) const {
    for (int64_t part = 0; part < parts; ++part) {
      Number value = numbers[entry * parts + part];
      bool negate = header.symmetry == Symmetry::SkewSymmetric ||
                    (header.symmetry == Symmetry::Hermitian && part == 1);
      if constexpr (std::is_integral_v<Number>)
        if (negate && value == std::numeric_limits<Number>::min())
          return errorAtEntry(
              entry, fail("the negative of {0} does not fit in i64", value));
      target[part] = negate ? -value : value;
    }
    return Error::success();
  }

  using Cell = std::array<int64_t, 2>;
  Cell cellOf(int64_t entry) const {
    return {loadIndex(indices, index, entry),
            loadIndex(indices, index, capacity + entry)};
  }

  /// A cell may be given in either triangle. If it is in both, the writer may
  /// have meant the value once or twice.
  Error checkTriangles(int64_t above) const {
    Expected<Array> memory =
        Array::allocate({PartType::I64}, {above, 2}, context);
    if (!memory)
      return memory.takeError();
    Cell *first = memory->mutableData<Cell>(), *last = first;
    for (int64_t entry = 0; entry < count; ++entry)
      if (auto [row, column] = cellOf(entry); row < column)
        *last++ = {column, row};
    std::sort(first, last);
    for (int64_t entry = 0; entry < count; ++entry)
      if (Cell cell = cellOf(entry); std::binary_search(first, last, cell))
        return errorAtEntry(
            entry, fail("both ({0}, {1}) and ({1}, {0}) are given, but a file "
                        "with a symmetry has only one; should the banner say "
                        "'general'?",
                        cell[0] + 1, cell[1] + 1));
    return Error::success();
  }

  /// Appends the other triangle, and returns how many entries there are then.
  Expected<int64_t> mirrorEntries() const {
    int64_t total = count, above = 0;
    for (int64_t entry = 0; entry < count; ++entry) {
      auto [row, column] = cellOf(entry);
      if (row == column) {
        if (header.symmetry == Symmetry::SkewSymmetric &&
            !values.isZero(entry, 1))
          return errorAtEntry(entry, fail("the diagonal of a skew-symmetric "
                                          "matrix must be zero"));
        continue;
      }
      above += row < column;
      storeIndex(indices, index, total, column);
      storeIndex(indices, index, capacity + total, row);
      if (Error error = mirrorValue(entry, numbers + total++ * parts))
        return error;
    }
    if (above > 0 && above < total - count)
      if (Error error = checkTriangles(above))
        return error;
    return total;
  }

  /// The format keeps a vector as a matrix of one column, or of one row.
  std::optional<int64_t> vectorAxis() const {
    if (request.wanted.rank != 1 || header.shape.size() != 2 ||
        !llvm::is_contained(header.shape, 1))
      return std::nullopt;
    return header.shape[1] == 1 ? 0 : 1;
  }

  Expected<Contents> finishSparse() {
    if (isMirrored)
      if (Error error = mirrorEntries().moveInto(values.shape[0]))
        return error;
    Contents contents =
        Contents::fromCoordinates(header.shape, coordinates, values);
    if (std::optional<int64_t> axis = vectorAxis()) {
      SkerryIndices &view = *contents.indices;
      view.rank = 1;
      view.shape[0] = view.shape[*axis];
      view.coordinates[0] = view.coordinates[*axis];
    }
    return contents;
  }

  /// The whole of a matrix whose lower triangle was given.
  Expected<Array> mirrorArray() const {
    Expected<Array> matrix =
        Array::allocate(values.element, header.shape, context);
    if (!matrix)
      return matrix;
    auto *cells = matrix->mutableData<Number>();
    int64_t order = header.shape[0], entry = 0;
    auto at = [&](int64_t row, int64_t column) {
      return cells + (row * order + column) * parts;
    };
    for (int64_t column = 0; column < order; ++column) {
      if (header.symmetry == Symmetry::SkewSymmetric)
        std::fill_n(at(column, column), parts, 0);
      else
        std::copy_n(numbers + entry++ * parts, parts, at(column, column));
      for (int64_t row = column + 1; row < order; ++row, ++entry) {
        std::copy_n(numbers + entry * parts, parts, at(row, column));
        if (Error error = mirrorValue(entry, at(column, row)))
          return error;
      }
    }
    return matrix;
  }

  Expected<Contents> finishDense() {
    values.shape = header.shape;
    Expected<Array> matrix =
        isMirrored ? mirrorArray() : values.fromColumnMajor(context);
    if (!matrix)
      return matrix.takeError();
    if (vectorAxis())
      matrix->shape = {matrix->count()};
    return Contents{*matrix};
  }

  StringRef file;
  const MatrixMarketHeader &header;
  const Request &request;
  const Context &context;
  /// The indices and the stored numbers of an entry.
  const int64_t axes, parts;
  const bool isMirrored;

  std::vector<Chunk> chunks;
  /// The entries in the file, and the room for them and their mirror images.
  int64_t count = 0, capacity = 0;
  int64_t index = SKERRY_I64;
  Array coordinates, values;
  void *indices = nullptr;
  Number *numbers = nullptr;
};

} // namespace

Expected<Contents> formats::readMatrixMarket(StringRef text,
                                             const Request &request) {
  Expected<MatrixMarketHeader> header = MatrixMarketHeader::parse(text);
  if (!header)
    return header.takeError();
  // Complex values are refused for integers later, as they are from any file.
  if (NumberType::of(request.wanted.element).isFloat() || header->parts == 2)
    return BodyReader<double>(text, *header, request).read();
  return BodyReader<int64_t>(text, *header, request).read();
}

void formats::writeMatrixMarket(llvm::raw_ostream &os, const Tensor &tensor) {
  NumberType element = NumberType::of(tensor.type().element);
  SkerryIndices indices = tensor.pattern().indices();
  os << "%%MatrixMarket matrix coordinate "
     << (element.isComplex   ? "complex"
         : element.isFloat() ? "real"
                             : "integer")
     << " general\n"
     << indices.shape[0] << ' ' << indices.shape[1] << ' ' << indices.count
     << '\n';
  auto print = [&](auto number) {
    char text[32] = " ";
    os.write(text, std::to_chars(text + 1, std::end(text), number).ptr - text);
  };
  forEachEntry(indices, [&](int64_t entry, llvm::ArrayRef<int64_t> at) {
    os << at[0] + 1 << ' ' << at[1] + 1;
    for (int64_t part = 0; part < element.parts(); ++part)
      visit(element.scalar, [&]<typename T>(T) {
        auto value = load<T>(tensor.data(), entry * element.parts() + part);
        // Readers parse doubles, so a narrower float is written as one.
        if (element.isFloat())
          print(static_cast<double>(value));
        else
          print(static_cast<int64_t>(value));
      });
    os << '\n';
  });
}
