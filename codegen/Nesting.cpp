#include "skerry/codegen/Nesting.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace skerry;
using llvm::StringRef;

namespace {

bool isNameCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.';
}

void skipSpaceAndComments(StringRef &text) {
  for (text = text.ltrim(); text.starts_with("//"); text = text.ltrim())
    text = text.drop_until([](char c) { return c == '\n' || c == '\r'; });
}

/// The length of the first token, as far as nesting tells tokens apart.
size_t measureToken(StringRef text) {
  if (text.starts_with("->") || text.starts_with("<="))
    return 2;
  if (text[0] == '"') {
    size_t end = 1;
    while (end < text.size() && text[end] != '"')
      end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  if (StringRef("#!%^").contains(text[0]))
    return text.find_if_not(
        [](char c) { return isNameCharacter(c) || c == '-'; }, 1);
  if (llvm::isDigit(text[0]))
    return text.find_if_not(llvm::isDigit);
  return isNameCharacter(text[0]) ? text.find_if_not(isNameCharacter) : 1;
}

class Scanner {
public:
  /// `rest` is what follows the token, from the next one on.
  void consume(StringRef token, StringRef rest) {
    size_t opening = StringRef("([{<").find(token);
    if (opening != StringRef::npos && token.size() == 1)
      open(")]}>"[opening]);
    else if (!levels.empty())
      consumeInBrackets(token);

    Extent named;
    if (token[0] == '#' || token[0] == '!') {
      bool defines = levels.empty() && rest.starts_with("=");
      // An alias cannot name itself, so its definition must be over.
      if (defines || token == defined)
        endDefinition();
      if (defines)
        defined = token;
      else
        named = aliases.lookup(token);
    } else if (token[0] == '%') {
      endDefinition();
    }

    reached = depth + named.depth;
    if (!defined.empty()) {
      definition.depth = std::max(definition.depth, reached);
      definition.bytes += token.size() + named.bytes;
    }
  }

  /// At the last token.
  size_t getDepth() const { return reached; }
  size_t getAliasBytes() const { return definition.bytes; }

private:
  struct Extent {
    size_t depth = 0, bytes = 0;
  };
  struct Level {
    char closer;
    size_t outerDepth;
  };

  void open(char closer) { levels.push_back({closer, depth++}); }

  void consumeInBrackets(StringRef token) {
    Level level = levels.back();
    if (token[0] == level.closer) {
      depth = level.outerDepth;
      levels.pop_back();
    } else if (level.closer == ')') {
      // Each operator of an affine expression is a level of recursion.
      if (llvm::is_contained({"+", "-", "*", "mod", "floordiv", "ceildiv"},
                             token))
        ++depth;
      else if (token == ",")
        depth = level.outerDepth + 1;
    }
  }

  void endDefinition() {
    if (!defined.empty())
      aliases[defined] = definition;
    defined = {};
    definition = {};
  }

  llvm::SmallVector<Level> levels;
  size_t depth = 0, reached = 0;
  llvm::StringMap<Extent> aliases;
  /// The alias being defined, if any. Taking in too much text does no harm.
  StringRef defined;
  Extent definition;
};

} // namespace

std::optional<Excess> skerry::findExcessiveNesting(StringRef text) {
  size_t maxAliasBytes = text.size() + maxAliasGrowth;
  Scanner scanner;
  skipSpaceAndComments(text);
  while (!text.empty()) {
    StringRef token = text.take_front(measureToken(text));
    text = text.drop_front(token.size());
    skipSpaceAndComments(text);
    scanner.consume(token, text);
    if (scanner.getDepth() > maxNesting)
      return Excess{token.data(),
                    llvm::formatv("brackets, aliases or expressions are nested "
                                  "more than {0} deep",
                                  maxNesting)};
    if (scanner.getAliasBytes() > maxAliasBytes)
      return Excess{token.data(),
                    llvm::formatv("this alias expands to more than {0} MiB",
                                  maxAliasGrowth >> 20)};
  }
  return std::nullopt;
}
