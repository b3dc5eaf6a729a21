#include "skerry/tools/formats/MatrixMarketText.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace skerry;
using namespace skerry::formats;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
using Symmetry = MatrixMarketHeader::Symmetry;

LineError::LineError(StringRef file, const char *position, Error cause)
    : text(toString(std::move(cause))) {
  StringRef before = file.take_front(position - file.data());
  line = 1 + before.count('\n') + before.count('\r') - before.count("\r\n");
  // Text copied from a web page or a PDF has these, and they cannot be seen.
  StringRef rest = file.substr(before.find_last_of("\r\n") + 1);
  if (rest.take_until(isLineEnd).contains("\xC2\xA0"))
    text += "; the line has a no-break space";
}

void LineError::log(llvm::raw_ostream &os) const { os << line << ": " << text; }

llvm::SmallVector<StringRef> Scanner::takeWords(size_t limit) {
  llvm::SmallVector<StringRef> words;
  while (words.size() < limit && findWordInLine())
    words.push_back(takeWord());
  return words;
}

namespace {

/// Longer than any double written out in full.
constexpr size_t numberLimit = 2048;

/// `word` as std::from_chars wants it.
llvm::SmallString<32> respell(StringRef word) {
  if (word.starts_with("+") && !word.starts_with("+-"))
    word = word.drop_front();
  llvm::SmallString<32> text = word;
  if (size_t mark = word.find_first_of("dD"); mark != StringRef::npos)
    text[mark] = 'e';
  // Fortran drops the letter before an exponent of three digits: 0.25-100.
  size_t sign = word.find_last_of("+-");
  if (sign != StringRef::npos && sign > 0 && sign + 4 == word.size() &&
      llvm::isDigit(word[sign - 1]) && word.contains('.'))
    text.insert(text.begin() + sign, 'e');
  return text;
}

/// std::errc::invalid_argument unless all of `text` is a number.
template <typename T>
std::errc parseWhole(StringRef text, T &value) {
  auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  return stop == text.end() ? error : std::errc::invalid_argument;
}

Error notANumber(StringRef word) {
  StringRef hint;
  if (word.contains(','))
    hint = "; is that a decimal comma or a thousands separator? Write numbers "
           "as in 1234.5";
  else if (!llvm::isASCII(word))
    hint = "; it has a character that is not ASCII";
  return fail("{0} is not a number{1}", quote(word), hint);
}

} // namespace

Error formats::parseNumber(StringRef word, double &value) {
  if (word.size() > numberLimit)
    return notANumber(word);
  llvm::SmallString<32> text = respell(word);
  std::errc error = parseWhole(text, value);
  if (error == std::errc())
    return Error::success();
  if (error != std::errc::result_out_of_range)
    return notANumber(word);
  // That is said of a number that merely rounds to zero, too.
  llvm::APFloat rounded(llvm::APFloat::IEEEdouble());
  if (llvm::errorToBool(
          rounded.convertFromString(text, llvm::APFloat::rmNearestTiesToEven)
              .takeError()) ||
      rounded.isInfinity())
    return fail("{0} does not fit in f64", quote(word));
  value = rounded.convertToDouble();
  return Error::success();
}

Error formats::parseNumber(StringRef word, int64_t &value) {
  double real;
  if (Error error = parseNumber(word, real))
    return error;
  // Beyond 2^53 a double skips integers, and a long double does not.
  long double exact = real;
  if (std::abs(real) >= 0x1p53)
    parseWhole(respell(word), exact);
  if (exact != std::trunc(exact))
    return fail("expected an integer, but found {0}", quote(word));
  if (exact < -0x1p63L || exact >= 0x1p63L)
    return fail("{0} does not fit in i64", quote(word));
  value = static_cast<int64_t>(exact);
  return Error::success();
}

namespace {

constexpr llvm::StringLiteral exampleBanner =
    "'%%MatrixMarket matrix coordinate real general'";

/// Moves past "%%MatrixMarket", and any comments before it.
bool findBanner(Scanner &scanner) {
  for (;;) {
    StringRef text = scanner.rest().drop_while(isSpace);
    if (text.empty() || !isCommentMark(text.front()))
      return false;
    StringRef banner = text.ltrim("% \t");
    if (banner.consume_front_insensitive("MatrixMarket") && !banner.empty() &&
        isSpace(banner.front())) {
      scanner = Scanner(banner);
      return true;
    }
    scanner = Scanner(text);
    scanner.takeLine();
  }
}

/// Sets `value` to what `word` stands for, in any letter case.
template <typename T>
Error choose(StringRef word, ArrayRef<std::pair<StringRef, T>> choices,
             T &value) {
  for (auto [name, meaning] : choices)
    if (word.equals_insensitive(name)) {
      value = meaning;
      return Error::success();
    }
  return fail("the banner has {0} in the place of one of: {1}", quote(word),
              llvm::join(llvm::make_first_range(choices), ", "));
}

Error parseBanner(ArrayRef<StringRef> words, MatrixMarketHeader &header) {
  if (words.size() != 4)
    return fail(
        "expected a banner of five words, such as {0}, but it ends in {1}",
        exampleBanner, quote(llvm::join(words, " ")));
  int64_t rank;
  if (Error error =
          choose<int64_t>(words[0], {{"matrix", 2}, {"vector", 1}}, rank))
    return error;
  header.shape.resize(rank);
  if (Error error = choose<bool>(
          words[1], {{"coordinate", true}, {"array", false}}, header.isSparse))
    return error;
  if (Error error = choose<int64_t>(words[2],
                                    {{"real", 1},
                                     {"double", 1},
                                     {"integer", 1},
                                     {"unsigned-integer", 1},
                                     {"complex", 2},
                                     {"pattern", 0}},
                                    header.parts))
    return error;
  if (Error error =
          choose<Symmetry>(words[3],
                           {{"general", Symmetry::General},
                            {"symmetric", Symmetry::Symmetric},
                            {"skew-symmetric", Symmetry::SkewSymmetric},
                            {"hermitian", Symmetry::Hermitian}},
                           header.symmetry))
    return error;
  if (header.parts == 0 &&
      (!header.isSparse || header.symmetry == Symmetry::SkewSymmetric))
    return fail("a pattern has no values, so it can be neither an array nor "
                "skew-symmetric");
  return Error::success();
}

Error parseSizes(ArrayRef<StringRef> words, MatrixMarketHeader &header) {
  Shape &shape = header.shape;
  if (words.size() != shape.size() + header.isSparse)
    return fail("expected the size line '{0}{1}', but found {2}",
                shape.size() == 2 ? "ROWS COLUMNS" : "LENGTH",
                header.isSparse ? " ENTRIES" : "",
                words.empty() ? "the end of the file"
                              : quote(llvm::join(words, " ")));
  for (auto [position, word] : llvm::enumerate(words)) {
    int64_t &size = position < shape.size() ? shape[position] : header.entries;
    if (Error error = parseNumber(word, size))
      return error;
    if (size < 0)
      return fail("the size {0} is negative", size);
  }
  bool isGeneral = header.symmetry == Symmetry::General;
  if (!isGeneral && (shape.size() != 2 || shape[0] != shape[1]))
    return fail("only a square matrix has a symmetry, and the shape is {0}",
                formatShape(shape));
  if (header.isSparse)
    return Error::success();

  if (Error error = countBytes({PartType::F64}, shape).takeError())
    return error;
  int64_t cells = product(shape);
  if (isGeneral)
    header.entries = cells;
  else if (header.symmetry == Symmetry::SkewSymmetric)
    header.entries = (cells - shape[0]) / 2;
  else
    header.entries = (cells + shape[0]) / 2;
  return Error::success();
}

} // namespace

Expected<MatrixMarketHeader> MatrixMarketHeader::parse(StringRef file) {
  Scanner scanner(file);
  if (!findBanner(scanner))
    return llvm::make_error<LineError>(
        file, file.data(),
        fail("expected a Matrix Market banner, such as {0}", exampleBanner));
  MatrixMarketHeader header;
  if (Error error = parseBanner(scanner.takeWords(), header))
    return llvm::make_error<LineError>(file, scanner.position(),
                                       std::move(error));
  scanner.findWord();
  header.sizeLine = scanner.position();
  if (Error error = parseSizes(scanner.takeWords(), header))
    return llvm::make_error<LineError>(file, header.sizeLine, std::move(error));
  header.body = scanner.rest();
  return header;
}
