// The lines, numbers and header of a Matrix Market file.
#pragma once

#include "skerry/tools/formats/Array.h"

#include <charconv>

namespace skerry::formats {

/// An error about one line of a text file.
class LineError : public llvm::ErrorInfo<LineError> {
public:
  /// `position` points into the line, within `file`.
  LineError(llvm::StringRef file, const char *position, llvm::Error cause);

  /// Prints "LINE: MESSAGE".
  void log(llvm::raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  // NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
  static inline char ID;

private:
  int64_t line;
  std::string text;
};

inline bool isLineEnd(char c) { return c == '\n' || c == '\r'; }
/// DOS programs end a text with 0x1A.
inline bool isBlank(char c) {
  return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\x1A';
}
inline bool isSpace(char c) { return isBlank(c) || isLineEnd(c); }
inline bool isCommentMark(char c) { return c == '%' || c == '#'; }

/// Reads the whole of `word`. Beyond what std::from_chars takes, it may have a
/// plus sign or a Fortran exponent, and an integer may be written as a float.
llvm::Error parseNumber(llvm::StringRef word, double &value);
llvm::Error parseNumber(llvm::StringRef word, int64_t &value);

/// A position in text, which moves by words and lines.
class Scanner {
public:
  explicit Scanner(llvm::StringRef text) : at(text.begin()), end(text.end()) {}

  const char *position() const { return at; }
  llvm::StringRef rest() const { return {at, static_cast<size_t>(end - at)}; }

  /// Moves to the next word, past any comments. False if there is none.
  bool findWord() {
    for (;;) {
      skipWhile(isSpace);
      if (at == end || !isCommentMark(*at))
        return at != end;
      takeLine();
    }
  }
  /// Moves to this line's next word. False if only a comment, or nothing, is
  /// left of the line.
  bool findWordInLine() {
    skipWhile(isBlank);
    return at != end && !isLineEnd(*at) && !isCommentMark(*at);
  }
  llvm::StringRef takeWord() {
    return skipWhile([](char c) { return !isSpace(c); });
  }
  llvm::StringRef takeLine() {
    return skipWhile([](char c) { return !isLineEnd(c); });
  }
  /// At most `limit` of this line's words.
  llvm::SmallVector<llvm::StringRef> takeWords(size_t limit = 8);

  /// Takes this line's next word. False if there is none, or it is no T.
  template <typename T>
  [[gnu::always_inline]] bool takeNumber(T &value) {
    skipWhile(isBlank);
    if constexpr (std::is_integral_v<T>)
      if (takeShortInteger(value)) [[likely]]
        return true;
    return takePlainNumber(value) ||
           !llvm::errorToBool(parseNumber(takeWord(), value));
  }

private:
  template <typename T>
  [[gnu::always_inline]] bool takePlainNumber(T &value) {
    auto [stop, error] = std::from_chars(at, end, value);
    if (error != std::errc() || (stop != end && !isSpace(*stop)))
      return false;
    at = stop;
    return true;
  }

  /// Takes a word of up to seven digits, as most indices are, with no branch
  /// per digit. std::from_chars would spend a fifth of a read on them.
  bool takeShortInteger(int64_t &value) {
    constexpr uint64_t eachByte = 0x0101010101010101;
    if (end - at < 8)
      return false;
    uint64_t digits = load<uint64_t>(at, 0) ^ eachByte * '0';
    uint64_t aboveNine =
        (digits | (digits + eachByte * 0x76)) & eachByte * 0x80;
    int length = std::countr_zero(aboveNine) / 8;
    if (length == 0 || length == 8 || !isSpace(at[length]))
      return false;
    // Leading zeros fill the word; then neighbours merge into 2, 4 and 8
    // digits.
    digits <<= 64 - 8 * length;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    value = static_cast<uint32_t>(digits * 10000 + (digits >> 32));
    at += length;
    return true;
  }

  template <typename Predicate>
  llvm::StringRef skipWhile(Predicate predicate) {
    const char *start = at, *stop = at;
    while (stop != end && predicate(*stop))
      ++stop;
    at = stop;
    return {start, static_cast<size_t>(at - start)};
  }

  const char *at, *end;
};

/// The banner and the size line.
struct MatrixMarketHeader {
  enum class Symmetry { General, Symmetric, SkewSymmetric, Hermitian };

  /// Coordinates and values; otherwise every value, column by column.
  bool isSparse = false;
  /// The numbers in a value: 0 in a pattern file, 2 in a complex one, else 1.
  int64_t parts = 1;
  Symmetry symmetry = Symmetry::General;
  /// Of a matrix or a vector.
  Shape shape;
  /// How many lines of entries it promises.
  int64_t entries = 0;
  const char *sizeLine = nullptr;
  /// All that follows the size line.
  llvm::StringRef body;

  static llvm::Expected<MatrixMarketHeader> parse(llvm::StringRef file);

  /// The indices on a line of entries.
  int64_t axes() const { return isSparse ? std::ssize(shape) : 0; }
};

} // namespace skerry::formats
