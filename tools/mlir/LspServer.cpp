// skerry-lsp-server: diagnostics, completion and navigation for editors.
#include "skerry/codegen/Pipeline.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  skerry::registerCompiler(registry);
  return llvm::failed(mlir::MlirLspServerMain(argc, argv, registry));
}
