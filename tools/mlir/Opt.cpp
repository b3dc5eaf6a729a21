// skerry-opt: runs any of Skerry's passes on a file.
#include "skerry/codegen/Pipeline.h"
#include "skerry/tools/mlir/DebugOnly.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  skerry::registerCompiler(registry);
  skerry::registerPipeline();
  skerry::registerDebugOnlyOption();
  mlir::registerTransformsPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Skerry's passes\n", registry));
}
