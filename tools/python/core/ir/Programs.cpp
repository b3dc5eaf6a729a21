#include "skerry/tools/python/core/ir/Programs.h"

#include "skerry/ir/Dialect.h"
#include "skerry/tools/python/core/ir/Builder.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace skerry;

std::unique_ptr<MLIRContext> python::createContext() {
  // Few programs need these two, and they are slow to load.
  DialectRegistry registry;
  registry.insert<arith::ArithDialect, tensor::TensorDialect>();
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->loadDialect<SkerryDialect, func::FuncDialect>();
  context->printOpOnDiagnostic(false);
  return context;
}

std::string python::writeProgram(ModuleOp module) {
  std::string bytecode;
  llvm::raw_string_ostream os(bytecode);
  // It fails only when asked for an older version of the format.
  (void)writeBytecodeToFile(module, os);
  return bytecode;
}

OwningOpRef<ModuleOp> python::readProgram(StringRef bytecode,
                                          MLIRContext &context) {
  return parseSourceString<ModuleOp>(
      bytecode, ParserConfig(&context, /*verifyAfterParse=*/false));
}

std::string python::printProgram(std::string_view bytecode, bool locations) {
  std::unique_ptr<MLIRContext> context = createContext();
  std::string text;
  llvm::raw_string_ostream os(text);
  readProgram(bytecode, *context)
      ->print(os, OpPrintingFlags().enableDebugInfo(locations));
  return text;
}
