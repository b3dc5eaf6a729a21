#include "skerry/codegen/Source.h"

#include "skerry/codegen/Nesting.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace skerry;

/// Longer lines are not quoted.
static constexpr size_t maxQuotedLine = 300;

Source::Source(MLIRContext &context, StringRef program,
               const CompileOptions &options)
    : context(context), options(options),
      handler(&context, [this](Diagnostic &diagnostic) {
        report(diagnostic);
        for (const Diagnostic &note : diagnostic.getNotes())
          report(note);
      }) {
  context.printOpOnDiagnostic(false);
  program.consume_front("\xEF\xBB\xBF"); // a byte-order mark
  buffers.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(program, options.name), SMLoc());
}

OwningOpRef<ModuleOp> Source::parse() {
  const llvm::MemoryBuffer &program =
      *buffers.getMemoryBuffer(buffers.getMainFileID());
  if (!isBytecode(program) && failed(checkText(program.getBuffer())))
    return nullptr;
  return parseSourceFile<ModuleOp>(
      buffers, ParserConfig(&context, /*verifyAfterParse=*/false));
}

LogicalResult Source::checkText(StringRef text) {
  if (text.contains('\0'))
    return emitError(UnknownLoc::get(&context),
                     "expected MLIR text in UTF-8, or MLIR bytecode, but this "
                     "is UTF-16 or some other binary file");
  std::optional<Excess> excess = findExcessiveNesting(text);
  if (!excess)
    return success();
  auto [line, column] =
      buffers.getLineAndColumn(SMLoc::getFromPointer(excess->position));
  return emitError(FileLineColLoc::get(&context, options.name, line, column),
                   excess->message);
}

static std::pair<SkerrySeverity, llvm::SourceMgr::DiagKind>
convertSeverity(DiagnosticSeverity severity) {
  if (severity == DiagnosticSeverity::Error)
    return {SKERRY_ERROR, llvm::SourceMgr::DK_Error};
  if (severity == DiagnosticSeverity::Warning)
    return {SKERRY_WARNING, llvm::SourceMgr::DK_Warning};
  return {SKERRY_NOTE, llvm::SourceMgr::DK_Note};
}

/// The op that `unknown` may stand for: a slip of the finger, a missing or
/// wrong dialect, or a part of the name, as `sum` is of `reduce_sum`.
static StringRef findSimilarOp(MLIRContext &context, StringRef unknown) {
  std::string given = unknown.substr(unknown.rfind('.') + 1).lower();
  StringRef best;
  size_t tolerance = (given.size() + 2) / 3, least = tolerance + 1;
  for (StringRef dialect : {"skerry", "func"}) {
    context.getOrLoadDialect(dialect);
    for (RegisteredOperationName op :
         context.getRegisteredOperationsByDialect(dialect)) {
      StringRef name = op.stripDialect();
      size_t distance = name.edit_distance(given, /*AllowReplacements=*/true,
                                           /*MaxEditDistance=*/least);
      // Two swapped letters are one slip.
      if (distance == 2 && std::ranges::is_permutation(name, given))
        distance = 1;
      if (distance > 0 && name.ends_with("_" + given))
        distance = 0;
      if (distance < least || name == given) {
        best = op.getStringRef();
        least = distance;
      }
    }
  }
  return best;
}

/// MLIR's parser has no hook for an op that it does not know, only messages.
static std::string suggestOp(MLIRContext &context, StringRef message) {
  SmallVector<StringRef, 3> match;
  if (!llvm::Regex("(custom op|unregistered operation) '([^']+)'"
                   "( is unknown| found in dialect| \\(tried| ?$)")
           .match(message, &match))
    return "";
  StringRef similar = findSimilarOp(context, match[2]);
  return similar.empty() ? "" : ("; did you mean '" + similar + "'?").str();
}

void Source::report(const Diagnostic &diagnostic) {
  auto [severity, kind] = convertSeverity(diagnostic.getSeverity());
  std::string file = options.name, message = diagnostic.str();
  message += suggestOp(context, message);
  int line = 0, column = 0;
  if (auto at = diagnostic.getLocation()->findInstanceOf<FileLineColRange>()) {
    file = at.getFilename().str();
    line = at.getStartLine();
    column = at.getStartColumn();
  }
  if (options.diagnose)
    options.diagnose({severity, file.c_str(), line, column, message.c_str()});

  StringRef quoted;
  const llvm::MemoryBuffer &program =
      *buffers.getMemoryBuffer(buffers.getMainFileID());
  if (file == options.name && line > 0 && column > 0 && !isBytecode(program)) {
    SMLoc start =
        buffers.FindLocForLineAndColumn(buffers.getMainFileID(), line, column);
    if (start.isValid())
      quoted =
          StringRef(start.getPointer() - (column - 1)).take_until([](char c) {
            return c == '\n' || c == '\r';
          });
  }
  llvm::raw_string_ostream os(messages);
  auto printAt = [&](StringRef place, int line, int column) {
    llvm::SMDiagnostic(buffers, SMLoc(), place, line, column, kind, message,
                       quoted, /*Ranges=*/{})
        .print(/*ProgName=*/nullptr, os, /*ShowColors=*/false);
  };
  // Given a line and a column, LLVM always draws the line and a caret.
  if (line <= 0)
    printAt(file, -1, -1);
  else if (quoted.empty() || quoted.size() > maxQuotedLine)
    printAt(llvm::formatv("{0}:{1}:{2}", file, line, column).str(), -1, -1);
  else
    printAt(file, line, column - 1);
}

Status Source::refuse() const {
  return {SKERRY_INVALID_PROGRAM, StringRef(messages).rtrim().str()};
}
