#include "skerry/codegen/Source.h"

#include "skerry/codegen/Nesting.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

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

void Source::report(const Diagnostic &diagnostic) {
  auto [severity, kind] = convertSeverity(diagnostic.getSeverity());
  std::string file = options.name, message = diagnostic.str();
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
